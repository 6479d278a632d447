"""Read YAML as Kubernetes does, with line numbers on request.

Values are built from libyaml's events, because PyYAML's own composer refuses a redefined anchor,
recurses without limit and cannot bound what aliases expand to.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import yaml

MAX_DEPTH = 200
MAX_ALIASED_VALUES = 1_000_000
# Long text weighs as several values, or a few aliases of it would fill the memory once written out.
_CHARACTERS_PER_VALUE = 64

_WORDS: dict[str, bool | None] = {
    spelling: value
    for value, words in ((True, "y yes true on"), (False, "n no false off"), (None, "null ~"))
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
} | {"": None}
# Longer runs of digits do not fit 64 bits, and are costly to convert.
_INTEGER = re.compile(r"[-+]?(?:0[xX][0-9a-fA-F]{1,16}|0[bB][01]{1,64}|0[oO]?[0-7]{1,22}|0|[1-9][0-9]{0,19})")
_BARE_OCTAL = re.compile(r"[-+]?0[0-7]+")
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_TYPED_TAGS = frozenset(f"tag:yaml.org,2002:{name}" for name in ("int", "float", "bool", "null"))
_MAX_REPLACED = 20
_MERGE = object()
_TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep"


class YamlError(ValueError):
    def __init__(self, reason: str, line: int | None = None) -> None:
        super().__init__(reason, line)
        self.reason = reason
        self.line = line

    def __str__(self) -> str:
        return f"line {self.line}: {self.reason}" if self.line else self.reason


class YamlLimitError(YamlError):
    """It may be valid YAML, but it is too deep or expands too far."""


class LinedDict(dict[str, Any]):
    """A mapping that knows its first line and the line of each key, counted from 1."""

    def __init__(self, line: int = 0) -> None:
        self.line = line
        self.key_lines: dict[str, int] = {}
        # Each key that was written again, with the value and line that it lost.
        self.replaced: tuple[tuple[str, Any, int], ...] = ()


class LinedList(list[Any]):
    """A sequence that knows its first line and the line of each item, counted from 1."""

    def __init__(self, line: int = 0) -> None:
        self.line = line
        self.item_lines: list[int] = []


class Readable(Protocol):
    def read(self, size: int = ..., /) -> Any: ...


@dataclass(frozen=True, slots=True)
class ListItem:
    """An entry of a document that is a list or has `items`, handed over before the document ends."""

    value: Any


@dataclass(slots=True)
class _Open:
    """A mapping or sequence whose end has not been read."""

    value: Any
    anchor: str | None
    line: int
    values_before: int
    key: Any = None
    key_line: int = 0
    depth: int = 1
    has_merged: bool = False


def load_documents(
    data: bytes | str | Readable, *, lines: bool = False, stream: bool = False
) -> Iterator[Any]:
    """Yield each document that is not empty. Keys are text, and a repeated key keeps its last value.

    `stream` is for `kubectl` output, which can outgrow memory: each `ListItem` comes first, then its
    document without them. A document's first key, repeated, then starts the next one, as after `>>`.
    """
    try:
        yield from _documents(yaml.parse(data, Loader=yaml.CSafeLoader), lines, stream)
    except yaml.MarkedYAMLError as error:
        # Not str(error): that quotes the line, which may hold a secret.
        mark = error.problem_mark or error.context_mark
        if "nesting depth" in (error.problem or ""):
            # libyaml looks ahead, and may meet its own limit first.
            raise YamlLimitError(_TOO_DEEP, mark.line + 1 if mark else None) from None
        raise YamlError(error.problem or "not YAML", mark.line + 1 if mark else None) from None
    except yaml.reader.ReaderError as error:
        raise YamlError(f"not UTF-8 text ({error.reason} at byte {error.position})") from None


def _documents(events: Iterator[Any], lines: bool, stream: bool) -> Iterator[Any]:
    stack: list[_Open] = []
    anchors: dict[str, tuple[Any, int, int]] = {}
    values = aliased = 0
    value: Any
    for event in events:
        kind = type(event)
        line = event.start_mark.line + 1
        awaits_key = bool(stack) and stack[-1].key is None and isinstance(stack[-1].value, dict)
        depth = 0
        if kind is yaml.ScalarEvent:
            size = 1 + len(event.value) // _CHARACTERS_PER_VALUE
            values += size
            if event.anchor:
                anchors[event.anchor] = (_scalar(event), size, 0)
            if awaits_key:
                value = _MERGE if event.value == "<<" and not event.style else event.value
            else:
                value = _scalar(event)
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            if kind is yaml.MappingStartEvent:
                value = LinedDict(line) if lines else {}
            else:
                value = LinedList(line) if lines else []
            stack.append(_Open(value, event.anchor, line, values))
            values += 1
            if len(stack) > MAX_DEPTH:
                raise YamlLimitError(_TOO_DEEP, line)
            continue
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            closed = stack.pop()
            value, line, depth = closed.value, closed.line, closed.depth
            if closed.anchor:
                anchors[closed.anchor] = (value, values - closed.values_before, depth)
        elif kind is yaml.AliasEvent:
            if event.anchor not in anchors:
                raise YamlError("an alias names no earlier anchor", line)
            value, size, depth = anchors[event.anchor]
            values += size
            aliased += size
            if aliased > MAX_ALIASED_VALUES:
                raise YamlLimitError(f"aliases expand to more than {MAX_ALIASED_VALUES:,} values", line)
            if len(stack) + depth > MAX_DEPTH:
                raise YamlLimitError(_TOO_DEEP, line)
        else:
            continue

        if stream and 0 < len(stack) <= 2:
            top = stack[0]
            if isinstance(stack[-1].value, list) and (len(stack) == 1 or top.key == "items"):
                yield ListItem(value)
                continue
            if len(stack) == 1 and top.key is None and top.value and value == next(iter(top.value)):
                yield top.value
                top.value = LinedDict(line) if lines else {}
        if stack:
            stack[-1].depth = max(stack[-1].depth, depth + 1)
            _place(stack[-1], value, line, lines)
        elif value is not None:
            yield value


def _place(parent: _Open, value: Any, line: int, lines: bool) -> None:
    holder = parent.value
    if isinstance(holder, list):
        holder.append(value)
        if isinstance(holder, LinedList):
            holder.item_lines.append(line)
    elif parent.key is None:
        if isinstance(value, dict | list):
            raise YamlError("a mapping or list is used as a key, as in an unrendered {{ template }}", line)
        parent.key, parent.key_line = value if value is _MERGE else str(value), line
    else:
        if parent.key is _MERGE:
            _merge(holder, value, line, lines)
            parent.has_merged = True
        else:
            if (
                lines
                and parent.key in holder
                and not parent.has_merged
                and len(holder.replaced) < _MAX_REPLACED
            ):
                holder.replaced += ((parent.key, holder[parent.key], holder.key_lines[parent.key]),)
            holder[parent.key] = value
            if lines:
                holder.key_lines[parent.key] = parent.key_line
        parent.key = None


def _merge(holder: Any, merged: Any, line: int, lines: bool) -> None:
    for source in merged if isinstance(merged, list) else [merged]:
        if not isinstance(source, dict):
            raise YamlError("`<<` needs a mapping or a list of mappings", line)
        for key in [key for key in source if key not in holder]:
            holder[key] = source[key]
            if lines and isinstance(source, LinedDict):
                holder.key_lines[key] = source.key_lines[key]


def _scalar(event: yaml.ScalarEvent) -> Any:
    text = event.value
    if event.tag not in _TYPED_TAGS and (event.style or event.tag):
        return text
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "+-.0123456789":
        return text
    digits = text.replace("_", "")
    if _INTEGER.fullmatch(digits):
        return int(digits, 8 if _BARE_OCTAL.fullmatch(digits) else 0)
    return float(digits) if _FLOAT.fullmatch(digits) else text
