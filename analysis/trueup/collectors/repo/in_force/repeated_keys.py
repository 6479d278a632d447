"""Tuning values that are lost because YAML keeps only the last of two equal keys."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from trueup.collectors.cluster.rows.objects import dig
from trueup.collectors.cluster.rows.origin import Place
from trueup.collectors.cluster.rows.values import spelled
from trueup.collectors.repo.checkout import Unreadable, parse
from trueup.collectors.repo.in_force.parts import is_switched_off, tuning_leaves
from trueup.collectors.repo.in_force.sketches import without_actions
from trueup.collectors.repo.placed import Placed
from trueup.parsers.yaml_text import LinedDict
from trueup.tables.in_force import DeadSetting

_KEY = re.compile(r"(?m)^(?:---|( *)(- +)?([\w./-]+):(?=\s))")


def repeated_keys(text: str, path: str, repo: str) -> Iterator[DeadSetting]:
    # In a template, two equal keys may stand in two branches.
    if path.endswith((".yaml", ".yml", ".gotmpl")) and _may_repeat(text) and "#@" not in text:
        is_template = bool(re.search(r"(?m)^\s*#? *(?:\{\{|\{%)", text))
        if is_template and re.search(r"(?:\{\{|\{%)[- ]*(?:if|else)", text):
            return
        text = without_actions(text) if is_template or path.endswith(".gotmpl") else text
        with suppress(Unreadable):
            for document in parse(text, path):
                yield from _lost((), document, path, repo)


def _may_repeat(text: str) -> bool:
    """Far quicker than parsing."""
    seen: dict[int, set[str]] = {}
    for indent, dash, key in _KEY.findall(text):
        depth = len(indent) + len(dash)
        seen = {at: keys for at, keys in seen.items() if key and at <= depth - bool(dash)}
        if key in seen.setdefault(depth, set()):
            return True
        seen[depth].add(key)
    return False


def _lost(keys: tuple[str, ...], value: Any, path: str, repo: str) -> Iterator[DeadSetting]:
    if is_switched_off(Placed(value, Place())):
        return
    for key, earlier, line in value.replaced if isinstance(value, LinedDict) else ():
        leaves = [
            (own, node)
            for own, node in tuning_leaves((*keys, key), Placed(earlier, Place(path, line)))
            if spelled(dig(value, *own[len(keys) :])) != spelled(node.value) and not isinstance(earlier, list)
        ]
        for own, node in leaves[:1]:
            yield DeadSetting(
                repo=repo,
                path=path,
                line=node.place.line,
                lines=[one.place.line or line for _, one in leaves],
                name=".".join(own[-4:]),
                text=spelled(node.value),
                why="overridden",
                detail=f"line {value.key_lines[key]} writes the key `{key}` again",
            )
    children = (
        value.items()
        if isinstance(value, dict)
        else [(None, one) for one in value]
        if isinstance(value, list)
        else []
    )
    for step, child in children:
        yield from _lost((*keys, step) if step else keys, child, path, repo)
