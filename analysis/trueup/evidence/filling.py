"""What stands between a block's markers: measurements, each sealed by a stamp.

The digest is taken over what a reader sees, so that a formatter may pad, wrap and escape as it likes.
"""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from trueup.parsers.markdown import parser
from trueup.parsers.markers import NEWLINE, Block

if TYPE_CHECKING:
    from markdown_it.token import Token

_STAMP = re.compile(r"<!--\s{0,80}trueup:filled\s+(\w+)\s+from=([^\s<>]*+)([^<>]*?)-->")
_DATE = re.compile(r"Measured (\d{4}-\d\d-\d\d)")


@dataclass(frozen=True)
class Entry:
    """One measurement as a reader sees it. The first row is the heading."""

    rows: list[list[str]]
    notes: list[str]
    sources: list[str]

    @property
    def date(self) -> str | None:
        found = _DATE.search(" ".join(self.notes))
        return found[1] if found else None

    def same_figures(self, other: "Entry") -> bool:
        return self.rows[:1] == other.rows[:1] and sorted(self.rows) == sorted(other.rows)

    def digest(self, previous: str) -> str:
        """Each covers the one before, so that an entry cannot be taken out from under its addenda."""
        sealed = json.dumps([previous, self.rows, self.notes, self.sources])
        return hashlib.sha256(sealed.encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Filling:
    entries: list[Entry]
    edited: bool
    digest: str

    @property
    def empty(self) -> bool:
        return not self.entries and not self.edited


def read_filling(body: str, is_figure: bool) -> Filling:
    text = "\n".join(line.lstrip(" \t>") for line in NEWLINE.split(body))
    entries, digest, edited, done = [], "", False, 0
    for stamp in _STAMP.finditer(text):
        entries.append(read_entry(text[done : stamp.start()], stamp[2].split(","), stamp[3], is_figure))
        edited |= entries[-1].digest(digest) != stamp[1]
        digest, done = stamp[1], stamp.end()
    return Filling(entries, edited or bool(text[done:].strip()), digest)


def read_entry(text: str, sources: Sequence[str], hidden: str, is_figure: bool) -> Entry:
    rows: list[list[str]] = []
    notes = [" ".join(hidden.split())] if hidden.strip() else []
    if is_figure:
        rows = [["value"], [_seen(parser().parseInline(text))]]
    else:
        in_table = False
        for token in parser().parse(text):
            in_table = token.type == "table_open" or (in_table and token.type != "table_close")
            if token.type == "tr_open":
                rows.append([])
            elif token.content or token.type == "inline":
                (rows[-1] if in_table else notes).append(_seen([token]))
    return Entry(rows, notes, [source for source in sources if source])


def stamp(entry: Entry, previous: str = "", hidden: str = "") -> str:
    words = ("<!-- trueup:filled", entry.digest(previous), f"from={','.join(entry.sources)}", hidden, "-->")
    return " ".join(filter(None, words))


def laid_out(block: Block, text: str, *, below: bool = False) -> str:
    """Return a body that has `text` on lines of its own, inside the block's list or quote."""
    kept = block.body[: block.body.rindex("-->") + 3] if below else ""
    lines = [f"{block.indent}{line}".rstrip() for line in ("", *text.split("\n"), "")]
    return block.newline.join([kept, *lines, block.indent])


def _seen(tokens: Sequence["Token"]) -> str:
    return " ".join("".join(_pieces(tokens)).split())


def _pieces(tokens: Sequence["Token"]) -> Iterator[str]:
    for token in tokens:
        if token.type == "softbreak":
            yield " "
        elif token.type == "s_open":
            yield "~~"
        elif token.children:
            yield from _pieces(token.children)
        else:
            yield token.content
        if token.type == "image":
            yield f" ({token.attrs['src']})"
