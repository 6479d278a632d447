"""Fill helmfile's Go templates. Helm has the same engine and most of the functions, and runs no command."""

import base64
import json
import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from trueup.collectors.cluster.rows.objects import dig
from trueup.collectors.cluster.rows.origin import Place
from trueup.collectors.repo.checkout import Checkout, Unreadable, parse
from trueup.collectors.repo.helm.outline import outline
from trueup.collectors.repo.helm.program import complaint, helm_template
from trueup.collectors.repo.helm.unknowns import STAND_INS, steady
from trueup.collectors.repo.placed import Placed
from trueup.programs import work_folder
from trueup.redact.text import without_values
from trueup.tables.drift import SET_AT_DEPLOY

_ACTION = re.compile(r"\{\{(?:`[^`]*+`|(?!\}\}|\{\{).)*+\}\}", re.DOTALL)
_TEXT = r'"(?:[^"\\]|\\.)*+"|`[^`]*+`'
_CALL = re.compile(
    rf"{_TEXT}|(?<![\w.$])(?:(?P<env>env|requiredEnv|fetchSecretValue)\b"
    r'|(?P<get>get|getOrNil) +"(?P<key>[\w.-]*)"'
    r"(?P<last>(?= *(?:-?\}\}|[|)])| +\$?\.[\w.]* *(?:-?\}\}|[|)])))?"
    r'|(?P<file>readFile|isFile) +"(?P<path>[^"]*)"|(?P<command>exec|envExec)\b)'
)
_FROM_STATE = re.compile(r"\.(?:Values|StateValues|Environment\.Values)\.([\w.]+)")
_SECRET_REFERENCE = re.compile(r"ref\+\w+://|secretref\+")


def fill(checkout: Checkout, text: str, start: Place, context: dict[str, Any], state: Placed) -> Placed:
    """The first YAML document that a template gives. What its variables decide is set at deploy."""
    path = start.path or ""
    scripts = list(dict.fromkeys(_for_helm(checkout, text, path, stand_in) for stand_in in (0, 1)))
    contexts = [_literal(context, stand_in) for stand_in in (0, 1)]
    cases = list(dict.fromkeys(zip((scripts[0], scripts[-1]), contexts, strict=True)))
    first, *others = (dig(parse(one, f"{path}, once filled in,"), 0) for one in _run(cases, path))
    entries = [replace(one, line=one.line + (start.line or 1) - 1) for one in outline(text.split("\n"))]

    def placed(value: Any, keys: tuple[str, ...], parent: Place) -> Placed:
        later = [one for one in entries if one.keys == keys and one.line >= (parent.line or 0)]
        place = Place(path, later[0].line) if later else parent
        if isinstance(value, dict):
            return Placed({key: placed(child, (*keys, key), place) for key, child in value.items()}, place)
        if isinstance(value, list):
            return Placed([placed(item, keys, item_place(item, keys, place)) for item in value], place)
        if later and (named := _FROM_STATE.search(later[0].value)):
            source = state.follow(state.bare(), tuple(named[1].split(".")))
            place = source.place if source.value == value else place
        elif not later:
            # It came in a block, as from `toYaml`.
            alike = (
                node for own, node in _leaves(state, ()) if own[-2:] == keys[-2:] and node.value == value
            )
            place = next(alike, Placed(value, place)).place
        return Placed(value, place)

    def item_place(item: Any, keys: tuple[str, ...], parent: Place) -> Place:
        name = str(dig(item, "name"))
        named = (one for one in entries if one.keys == (*keys, "name") and one.value.strip("\"'") == name)
        return next((Place(path, one.line) for one in named if one.line >= (parent.line or 0)), parent)

    return placed(_agreed(first, others[0]) if others else first, (), start)


def without_references(node: Placed) -> Placed:
    """helmfile fetches a value such as `ref+vault://...` at deploy."""
    if isinstance(node.value, dict):
        return replace(node, value={key: without_references(child) for key, child in node.fields().items()})
    if isinstance(node.value, list):
        return replace(node, value=list(map(without_references, node.items())))
    return replace(node, value=SET_AT_DEPLOY) if _SECRET_REFERENCE.match(str(node.value)) else node


def _leaves(node: Placed, keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Placed]]:
    yield keys, node
    for key, child in node.fields().items():
        yield from _leaves(child, (*keys, key))


def _agreed(one: Any, other: Any) -> Any:
    """A block that only a variable switches on has each of its values set at deploy."""
    if isinstance(one or other, dict) and isinstance(other or one, dict):
        return {key: _agreed(dig(one, key), dig(other, key)) for key in (one or {}) | (other or {})}
    if isinstance(one or other, list) and isinstance(other or one, list):
        if len(one or []) != len(other or []):
            return one
        return list(map(_agreed, one or [], other or []))
    return steady(one, other)


def _for_helm(checkout: Checkout, text: str, path: str, stand_in: int) -> str:
    def call(found: re.Match[str]) -> str:
        if found["command"]:
            raise Unreadable(f"not rendered: {path} runs a command, and trueup runs none", gap=False)
        if found["env"]:
            value = "" if found["env"] == "env" and not stand_in else STAND_INS[stand_in]
            return f'printf "{value}%.0s"'
        if found["get"]:
            keys = " ".join(map(json.dumps, found["key"].split(".")))
            return f"dig {keys}" + (" nil" if found["get"] == "getOrNil" or found["last"] is not None else "")
        if found["file"]:
            file = checkout.resolve(posixpath.dirname(path), found["path"])
            if found["file"] == "isFile":
                return f"eq {json.dumps(file in checkout.listed)} true"
            if file not in checkout.listed:
                raise Unreadable(
                    f"not rendered: {path} reads a file that is not in the repository", gap=False
                )
            return f"print {_literal(chr(10).join(checkout.lines(file)), 0)}"
        return found[0]

    return _ACTION.sub(lambda action: _CALL.sub(call, action[0]), text)


def _literal(value: Any, stand_in: int) -> str:
    """As a Go template writes it. Through Helm's values, every number would become a float."""
    if isinstance(value, dict):
        pairs = (f"{_literal(key, 0)} {_literal(child, stand_in)}" for key, child in value.items())
        return f"(dict {' '.join(pairs)})"
    if isinstance(value, list):
        return f"(list {' '.join(_literal(item, stand_in) for item in value)})"
    if isinstance(value, str):
        value = value.replace(SET_AT_DEPLOY, STAND_INS[stand_in])
    return "nil" if value is None else json.dumps(value, ensure_ascii=False)


def _run(cases: list[tuple[str, str]], path: str) -> list[str]:
    with work_folder() as name:
        chart = Path(name, "chart")
        (chart / "templates").mkdir(parents=True)
        (chart / "Chart.yaml").write_text("{apiVersion: v2, name: helmfile, version: 1.0.0}")
        lines = (
            f'filled{index}: "{{{{ tpl (index .Values.texts {index}) '
            f'(set {context} "Template" .Template) | b64enc }}}}"\n'
            for index, (_, context) in enumerate(cases)
        )
        (chart / "templates" / "filled.yaml").write_text("".join(lines), "utf-8")
        done = helm_template(
            ["--", "helmfile", str(chart)], {"texts": [text for text, _ in cases]}, Path(name)
        )
    found = re.findall(rb'(?m)^filled\d: "(.*)"$', done.stdout)
    if done.returncode or len(found) != len(cases):
        # Helm's message quotes the whole template, and ends with the cause.
        cause = without_values(complaint(done.stderr).rpartition(": ")[2])[:200]
        raise Unreadable(f"not rendered: trueup cannot fill in {path} ({cause})", gap=False)
    return [base64.b64decode(one).decode(errors="replace") for one in found]
