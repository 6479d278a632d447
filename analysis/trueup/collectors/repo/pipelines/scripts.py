"""Find each `helm upgrade` and `helm install` that deploys, with the variables that its file gives it."""

import posixpath
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from trueup.collectors.cluster.rows.origin import Place
from trueup.collectors.cluster.rows.values import spelled
from trueup.collectors.repo.checkout import Checkout, Unreadable, parse
from trueup.collectors.repo.placed import Placed, placed_document

# Stands for a variable whose value the file does not fix.
UNKNOWN = re.compile("\ue000([^\ue001]*)\ue001")
_WORKFLOW = re.compile(
    r"(?:^|/)(?:\.github/|\.circleci/|\.gitlab|\.buildkite/|\.drone|\.woodpecker"
    r"|[\w.-]*pipelines?[\w-]*[./]|Taskfile).*ya?ml$"
)
_SCRIPT = re.compile(r"(?:^|/)(?:GNUm|[Mm])akefile$|[Jj]ustfile$|Jenkinsfile[\w.-]*$|\.(?:mk|sh|bash)$")
_COMMAND = re.compile(
    r"(?:(?<![\w-])helm3?|\$[({]?HELM[)}]?)(?: +-[\w-]+(?:[ =][^\s-]\S*)?){0,4}"
    r"(?: +secrets)? +(?:upgrade|install)\b"
)
_ACTION = re.compile(r"(?i)uses: *\S*helm")
_THROWAWAY = re.compile(r"kind create|kind load|kind-action|setup-kind|minikube|k3d|chart-testing")
_TEST_NAME = re.compile(
    r"(?i)(?<![a-z])(?:e2e|lint|tests|smoke|hack|local|examples?|docs?|benchmarks?|preview)(?![a-z])"
)
_EDITS_FILES = re.compile(r"sed +-i|yq .{0,200}(?:-i\b|--inplace)|envsubst|helm package")
_ASSIGNMENT = re.compile(
    r"""^\s*(?:export +|readonly +|local +|def +)?(\w+) *(\?|:)?= *"""
    r"""(?:"([^"]*)"|'([^']*)'|([^\s"']*))\s*(?:#.*)?$"""
)
_VARIABLE = re.compile(
    r"\$\{\{\s*(?:env\.(?P<a>\w+)|(?P<b>[^}]*?))\s*\}\}|\$?\$\{(?:env\.|params\.)?(?P<c>\w+)(?::?[-=](?P<default>[^{}]*)|[^{}]*)\}"
    r"|\$?\$\((?P<d>(?:[^()]|\([^()]*\))*)\)|\$?\$(?P<e>\w+|[*@<])|`(?P<f>[^`]*)`|<<\s*(?P<g>[\w.-]+)\s*>>|\{\{\s*\.?(?P<h>[^{}]*?)\s*\}\}"
)
_ENDS = frozenset({";", "&&", "||", "|", ">", ">>", "&", ")", "2>", ">&"})
_MAX_DEPTH = 5
_MAX_LENGTH = 20_000


@dataclass(frozen=True)
class Command:
    # What follows `helm`.
    words: list[str]
    place: Place
    # Where it may run, the likeliest first.
    folders: tuple[str, ...]
    environment: str | None
    # The defaults of variables that a caller may override.
    defaults: Mapping[str, str]
    # Its file rewrites others, so the chart that is deployed may not be the one in git.
    edits_files: bool


@dataclass(frozen=True)
class _Scope:
    variables: Mapping[str, str] = field(default_factory=dict)
    folder: str | None = None
    environment: str | None = None


def find_commands(checkout: Checkout) -> Iterator[Command]:
    for path in checkout.paths:
        is_workflow = bool(_WORKFLOW.search(path))
        if not (is_workflow or _SCRIPT.search(path)) or _TEST_NAME.search(path):
            continue
        text = "\n".join(checkout.lines(path))
        if not (_COMMAND.search(text) or _ACTION.search(text)) or _THROWAWAY.search(text):
            continue
        scripts = [(Placed(text, Place(path, 1)), _Scope())]
        if is_workflow:
            scripts = []
            with suppress(Unreadable):
                scripts = [
                    one
                    for document in parse(text, path)
                    for one in _steps(placed_document(document, path), _Scope())
                ]
        for script, scope in scripts:
            yield from _commands(script, scope, edits_files=bool(_EDITS_FILES.search(text)))


def _steps(node: Placed, scope: _Scope) -> Iterator[tuple[Placed, _Scope]]:
    if isinstance(node.value, str) and _COMMAND.search(node.value):
        yield node, scope
    given = {
        name: spelled(one.value)
        for key in ("env", "variables", "vars")
        for name, one in node[key].fields().items()
    }
    folder = node["working-directory"].value or node["defaults"]["run"]["working-directory"].value
    environment = node["environment"]["name"].value or node["environment"].value
    scope = replace(
        scope,
        variables={**scope.variables, **given},
        folder=folder if isinstance(folder, str) else scope.folder,
        environment=environment if isinstance(environment, str) else scope.environment,
    )
    if "helm" in str(node["uses"].value).lower() and (command := _as_command(node["with"])):
        yield replace(node["with"], value=command), scope
    for child in (*node.fields().values(), *node.items()):
        yield from _steps(child, scope)


def _as_command(given: Placed) -> str | None:
    """The inputs that the usual actions for Helm share."""

    def first(*names: str) -> Any:
        return next((given[name].bare() for name in names if given[name].value), None)

    name, chart = (
        first("release", "release-name", "releaseName", "name"),
        first("chart", "chart-path", "chartPath"),
    )
    if not (name and chart):
        return None
    files = re.findall(
        r"(?:\$\{\{[^}]*\}\}|[\w./-])+\.ya?ml",
        str(first("value-files", "values-files", "config-files", "valuesFile")),
    )
    flags = [f"-f {file}" for file in files] + [f"-n {first('namespace')}"] * bool(first("namespace"))
    # Inline values have no one form, so they count as flags that are not known.
    flags += ["$values"] * bool(first("values", "set", "overrides"))
    return " ".join(["helm upgrade", str(name), str(chart), *flags])


def _commands(script: Placed, scope: _Scope, *, edits_files: bool) -> Iterator[Command]:
    path, text = script.place.path or "", str(script.value)
    variables, defaults = _assigned(text, scope.variables)
    folders = tuple(filter(None, (scope.folder, posixpath.dirname(path), ".")))
    number = script.place.line or 1
    for line in re.split(r"(?<!\\)\n", text):
        place, number = Place(path, number), number + line.count("\n") + 1
        line = line.replace("\\\n", " ")
        if moved := re.search(r"(?:^|\s)cd +([\w./-]+)", line):
            folders = (*(posixpath.join(one, moved[1]) for one in folders[:3]), *folders[:6])
        found = _COMMAND.search(line)
        if not found or re.search(r"#|\becho\b|\bprintf\b", line[: found.start()]):
            continue
        with suppress(ValueError):
            words = _words(_expanded(line[found.start() :].split(" ", 1)[1], variables, defaults))
            environment = scope.environment and _expanded(scope.environment, variables, defaults)
            yield Command(words, place, folders, environment, defaults, edits_files)


def _assigned(text: str, inherited: Mapping[str, str]) -> tuple[dict[str, str], dict[str, str]]:
    """A variable that is given two values has neither."""
    values, defaults = defaultdict(set), {}
    for line in text.split("\n"):
        if found := _ASSIGNMENT.match(line[:1000]):
            value = found[3] or found[4] or found[5] or ""
            if found[2] == "?":
                defaults[found[1]] = value
            else:
                values[found[1]].add(value)
    fixed = {name: one for name, one in inherited.items() if name not in values}
    return fixed | {name: min(some) for name, some in values.items() if len(some) == 1}, defaults


def _expanded(text: str, variables: Mapping[str, str], defaults: dict[str, str], depth: int = 0) -> str:
    def value(found: re.Match[str]) -> str:
        name = next(found[group] for group in "abcdefgh" if found[group] is not None)
        if (
            name in variables
            and depth < _MAX_DEPTH
            and not re.search(rf"\${{?{re.escape(name)}\b", variables[name])
        ):
            return _expanded(variables[name], variables, defaults, depth + 1)
        if found["default"]:
            defaults.setdefault(name, found["default"])
        return "\ue000{}\ue001".format(re.sub(r"\W+", "_", name))

    if len(text) > _MAX_LENGTH:
        raise ValueError
    return _VARIABLE.sub(value, text)


def _words(line: str) -> list[str]:
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    words = []
    # A Jenkinsfile's own closing quote follows the command.
    with suppress(ValueError):
        for word in lexer:
            if word in _ENDS:
                break
            words.append(word)
    return words
