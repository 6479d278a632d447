"""Read Terraform's blocks and attributes, with their lines. Nothing is evaluated."""

import re
from dataclasses import dataclass, field

from ast_grep_py import SgNode, SgRoot

MAX_DEPTH = 50
# The grammar's time is quadratic in a run of blanks.
MAX_BLANKS = 1000
_LONG_BLANK = re.compile(rf"(?<!\s)\s{{{MAX_BLANKS + 1}}}")
_WRAPPERS = frozenset({"expression", "literal_value", "collection_value"})


class HclError(ValueError):
    """The text is not HCL. The message names the line and never quotes it."""


@dataclass(frozen=True, slots=True)
class Value:
    """An expression: an object has `fields`, a tuple `items`, and any other its `text`."""

    line: int
    # As written; for a string, what stands between the quotes.
    text: str = ""
    # A number, a boolean, null or a string without interpolation.
    is_literal: bool = False
    fields: dict[str, "Value"] = field(default_factory=dict)
    items: tuple["Value", ...] = ()


@dataclass(frozen=True, slots=True)
class Block:
    type: str
    labels: tuple[str, ...]
    line: int
    attributes: dict[str, Value]
    blocks: list["Block"]


def read_hcl(text: str) -> Block:
    """The file, as a block without a type."""
    if blank := _LONG_BLANK.search(text):
        line = text.count("\n", 0, blank.start()) + 1
        raise HclError(f"line {line}: more than {MAX_BLANKS:,} blanks in a row")
    root = SgRoot(text + "\n", "hcl").root()
    if error := root.find(kind="ERROR"):
        raise HclError(f"line {_line(error)}: not valid HCL")
    return _block(root, 0)


def _block(node: SgNode, depth: int) -> Block:
    _limit(node, depth)
    parts = _parts(node)
    heading = [part.text().strip('"') for part in parts if part.kind() in ("identifier", "string_lit")]
    members = [member for part in parts if part.kind() == "body" for member in _parts(part)]
    return Block(
        type=heading[0] if heading else "",
        labels=tuple(heading[1:]),
        line=_line(node),
        attributes=_pairs(members, "attribute", depth),
        blocks=[_block(member, depth + 1) for member in members if member.kind() == "block"],
    )


def _pairs(nodes: list[SgNode], kind: str, depth: int, on_line: int | None = None) -> dict[str, Value]:
    pairs = (_parts(node) for node in nodes if node.kind() == kind)
    return {pair[0].text().strip('"'): _value(pair[-1], depth + 1, on_line) for pair in pairs}


def _value(node: SgNode, depth: int, on_line: int | None = None) -> Value:
    _limit(node, depth)
    parts = _parts(node)
    while node.kind() in _WRAPPERS and len(parts) == 1:
        node, parts = parts[0], _parts(parts[0])
    kind, text, line = node.kind(), node.text(), on_line or _line(node)
    # Asking for a node's place costs as much as its line is long.
    on_line = None if "\n" in text else line
    if kind == "object":
        return Value(line, fields=_pairs(parts, "object_elem", depth, on_line))
    if kind == "tuple":
        items = (_value(one, depth + 1, on_line) for one in parts if one.kind() == "expression")
        return Value(line, items=tuple(items))
    if kind == "string_lit":
        return Value(line, text[1:-1], is_literal=True)
    is_negative = text.startswith("-") and text[1:].replace(".", "", 1).isdecimal()
    return Value(line, text, is_literal=is_negative or kind in ("numeric_lit", "bool_lit", "null_lit"))


def _parts(node: SgNode) -> list[SgNode]:
    return [child for child in node.children() if child.is_named() and child.kind() != "comment"]


def _line(node: SgNode) -> int:
    return node.range().start.line + 1


def _limit(node: SgNode, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise HclError(f"line {_line(node)}: nested more than {MAX_DEPTH} levels deep")
