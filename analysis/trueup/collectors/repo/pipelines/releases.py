"""Turn a `helm` command into its releases, one for each values file that its variables fit."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from trueup.collectors.cluster.rows.origin import Place
from trueup.collectors.repo.pipelines.scripts import UNKNOWN, Command, find_commands
from trueup.collectors.repo.placed import Placed
from trueup.collectors.repo.releases.sites import is_feature
from trueup.collectors.repo.renderers import Renderers
from trueup.collectors.repo.roots import Release, Root
from trueup.measures.environments.names import is_stage, words
from trueup.tables.drift import SET_AT_DEPLOY

_TAKE_A_VALUE = re.compile(
    r"--(?:values|namespace|set(?:-\w+)?|version|timeout|repo|description|history-max|kube-\w+(?:-\w+)?|kubeconfig"
    r"|post-renderer(?:-args)?|username|password|ca-file|cert-file|key-file|keyring|labels|output|name|name-template"
    r"|registry-config|repository-\w+|burst-limit|qps)"
)
_SHORT = {"-f": "--values", "-n": "--namespace", "-o": "--output", "-l": "--labels"}
_NAMES_ENVIRONMENT = re.compile(r"(?i)env|stage|site|cluster|region|target|^_$|^\d$")
Bindings = dict[str, str]


def pipeline_roots(renderers: Renderers) -> Iterator[Root]:
    seen = set()
    for command in find_commands(renderers.checkout):
        for said, root in _Deploy(command, renderers).roots():
            if said not in seen:
                seen.add(said)
                yield root


class _Deploy:
    def __init__(self, command: Command, renderers: Renderers) -> None:
        self._command, self._renderers, self._checkout = command, renderers, renderers.checkout
        self._flags: dict[str, list[str]] = defaultdict(list)
        self._plain: list[str] = []
        given = iter(command.words)
        for word in given:
            flag, has_value, value = word.partition("=")
            flag = _SHORT.get(flag, flag)
            if flag.startswith("-"):
                self._flags[flag].append(
                    value if has_value or not _TAKE_A_VALUE.fullmatch(flag) else next(given, "")
                )
            elif word != "secrets" or self._plain:
                self._plain.append(word)
        self._values = [one for listed in self._flags["--values"] for one in listed.split(",")]

    def roots(self) -> Iterator[tuple[object, Root]]:
        """Each with what tells it from the same command in another file."""
        if len(self._plain) < 3 or self._flags["--dry-run"]:
            return
        # A variable among the arguments may hold more flags.
        literal = [one for one in self._plain[3:] if not UNKNOWN.fullmatch(one)]
        chart = literal[0] if literal else self._plain[2]
        chart = UNKNOWN.sub(lambda found: self._command.defaults.get(found[1], found[0]), chart)
        for bindings in self._bindings(chart):
            files = [(one, self._file(_filled(one, bindings))) for one in self._values]
            release = self._release(bindings, files)
            env, target = self._env(release, bindings), f"helm in {self._command.place.path}"
            if about := self._file(f"{_filled(chart, bindings)}/Chart.yaml"):
                root = self._renderers.chart(posixpath.dirname(about) or ".", release, env=env, target=target)
            elif release.value_files:
                url, version = self._last("--repo", bindings) or "", self._last("--version", bindings)
                name = UNKNOWN.sub(r"$\1", chart)
                root = self._renderers.remote_chart(
                    name, version, f"{url}/{name}", release, env=env, target=target
                )
            else:
                continue
            settings = [(name, node.value) for name, node in release.parameters + release.string_parameters]
            yield (root.path, env, release.name, release.namespace, release.value_files, str(settings)), root

    def _bindings(self, chart: str) -> list[Bindings]:
        found: list[Bindings] = [{}]
        charts = [f"{chart}/Chart.yaml"] if not UNKNOWN.fullmatch(chart) or self._has_one_chart() else []
        for pattern in (*charts, *self._values):
            # A variable alone may be any file.
            if not UNKNOWN.fullmatch(pattern):
                found = [
                    known | more for known in found for more in self._matches(_filled(pattern, known))
                ] or found
        return found

    def _has_one_chart(self) -> bool:
        return sum(path.endswith("Chart.yaml") for path in self._checkout.paths) == 1

    def _matches(self, pattern: str) -> list[Bindings]:
        pieces = UNKNOWN.split(pattern)
        if len(pieces) == 1:
            return [{}] if self._file(pattern) else []
        for folder in self._command.folders if len(pieces) < 8 else ():
            pieces = UNKNOWN.split(posixpath.normpath(posixpath.join(folder, pattern)))
            shape = "([^/]+)".join(map(re.escape, pieces[::2]))
            if not pieces[0] and pieces[2].startswith("/"):
                shape = shape.replace("([^/]+)", "(.+)", 1)
            matches = filter(None, (re.fullmatch(shape, path) for path in self._checkout.paths))
            if found := [dict(zip(pieces[1::2], match.groups(), strict=True)) for match in matches]:
                return [one for one in found if not any(map(is_feature, one.values()))] or found
        return []

    def _file(self, path: str) -> str | None:
        # A leading variable that is left is the workspace, or the script's own folder.
        path = re.sub(f"^{UNKNOWN.pattern}/", "", path)
        candidates = (posixpath.normpath(posixpath.join(folder, path)) for folder in self._command.folders)
        return next((one for one in candidates if one in self._checkout.listed), None)

    def _last(self, flag: str, bindings: Bindings) -> str | None:
        return _known(self._flags[flag][-1], bindings) if self._flags[flag] else None

    def _release(self, bindings: Bindings, files: list[tuple[str, str | None]]) -> Release:
        where = self._command.place.path
        doubts = [f"a values file that {where} gets at deploy" for _, path in files if not path]
        doubts += [
            f"what {flag} in {where} does"
            for flag in ("--reuse-values", "--post-renderer")
            if self._flags[flag]
        ]
        doubts += [f"flags that {where} gets at deploy"] if len(self._plain) > 3 else []
        settings: dict[str, list[tuple[str, Placed]]] = defaultdict(list)
        for flag in ("--set", "--set-string", "--set-literal", "--set-file", "--set-json"):
            for pair in (
                one for listed in self._flags[flag] for one in re.split(r"(?<!\\),(?![^{]*\})", listed)
            ):
                name, _, value = _filled(pair, bindings).partition("=")
                if UNKNOWN.search(name) or flag == "--set-json":
                    doubts.append(f"a {flag} in {where}")
                else:
                    value = SET_AT_DEPLOY if flag == "--set-file" else UNKNOWN.sub(SET_AT_DEPLOY, value)
                    settings["--set" if flag == "--set" else "text"].append(
                        (name, Placed(value, self._place_of(name)))
                    )
        return Release(
            name=_known(self._plain[1], bindings),
            namespace=self._last("--namespace", bindings),
            value_files=tuple(path for _, path in files if path),
            parameters=tuple(settings["--set"]),
            string_parameters=tuple(settings["text"]),
            is_known=not self._command.edits_files,
            doubt=next(iter(doubts), None),
        )

    def _place_of(self, name: str) -> Place:
        place = self._command.place
        lines = list(enumerate(self._checkout.lines(place.path or ""), 1))[(place.line or 1) - 1 :]
        return replace(place, line=next((number for number, line in lines if f"{name}=" in line), place.line))

    def _env(self, release: Release, bindings: Bindings) -> str | None:
        layout = self._renderers.layout
        by_file = (layout.env_of_values(path) for path in reversed(release.value_files))
        by_variable = (value for name, value in bindings.items() if _NAMES_ENVIRONMENT.search(name))
        by_job = _known(self._command.environment or "", bindings)
        names = (release.namespace, self._last("--kube-context", bindings), release.name)
        by_stage = (word for name in names for word in words(name or "") if is_stage(word))
        return layout.named(next(filter(None, (*by_file, *by_variable, by_job, *by_stage)), None))


def _filled(text: str, bindings: Bindings) -> str:
    return UNKNOWN.sub(lambda found: bindings.get(found[1], found[0]), text)


def _known(text: str, bindings: Bindings) -> str | None:
    text = _filled(text, bindings)
    return None if UNKNOWN.search(text) else text or None
