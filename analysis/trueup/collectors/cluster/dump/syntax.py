"""Read JSON or YAML of any length, one list item at a time."""

import json
import re
from collections.abc import Iterator
from typing import Any

from trueup.collectors.cluster.dump.files import DUMP_AGAIN, MAX_OBJECT_MB, BrokenDump, cut_short, too_large
from trueup.parsers.yaml_text import ListItem, YamlError, load_documents

_MAX_OBJECT = MAX_OBJECT_MB << 20
_SPACE = re.compile(r"[\s\ufeff]*")
_DECODER = json.JSONDecoder()
# The longest token that a piece can end inside, other than a string: a pair of \u escapes.
_LONGEST_TOKEN = 12
_MEND = f"Mend that line, or dump again. {DUMP_AGAIN}"


def yaml_values(pieces: Iterator[str]) -> Iterator[Any]:
    """Yield each `ListItem`, and each document without them."""
    feed = _YamlFeed(pieces)
    try:
        for value in load_documents(feed, stream=True):
            feed.unfinished = 0
            yield value
    except YamlError as error:
        if "end of stream" in error.reason or (feed.ended and (error.line or 0) > feed.lines):
            raise cut_short(f"at line {feed.lines + 1}") from None
        raise BrokenDump(f"is not valid YAML ({error})", _MEND) from None


def json_values(pieces: Iterator[str]) -> Iterator[Any]:
    """As `yaml_values`, for any number of JSON documents in a row."""
    cursor = _JsonCursor(pieces)
    while first := cursor.peek():
        if first == "[":
            yield from cursor.list_items()
            yield []
        elif first == "{":
            yield from _json_object(cursor)
        else:
            raise cursor.invalid("text outside any document")


def _json_object(cursor: "_JsonCursor") -> Iterator[Any]:
    document: dict[str, Any] = {}
    for _ in cursor.entries("}"):
        if cursor.peek() != '"':
            raise cursor.invalid("expected a name in double quotes")
        key = cursor.value()
        cursor.take(":")
        if key == "items" and cursor.peek() == "[":
            document[key] = []
            yield from cursor.list_items()
        else:
            document[key] = cursor.value()
    yield document


class _YamlFeed:
    """The file that libyaml reads from."""

    def __init__(self, pieces: Iterator[str]) -> None:
        self._pieces = pieces
        self.unfinished = self.lines = 0
        self.ended = False

    def read(self, _size: int = -1, /) -> str:
        piece = next(self._pieces, "")
        self.ended = not piece
        self.lines += piece.count("\n")
        self.unfinished += len(piece)
        if self.unfinished > _MAX_OBJECT:
            raise too_large()
        return piece


class _JsonCursor:
    """Walks the outer brackets itself, and leaves each item to the standard library's decoder."""

    def __init__(self, pieces: Iterator[str]) -> None:
        self._pieces = pieces
        self._text = ""
        self._at = self._lines_dropped = 0

    def peek(self) -> str:
        """The next character that is not space; nothing at the end."""
        while True:
            space = _SPACE.match(self._text, self._at)
            self._at = space.end() if space else self._at
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def take(self, expected: str) -> str:
        found = self.peek()
        if not found or found not in expected:
            raise self.invalid(f"expected {' or '.join(repr(mark) for mark in expected)}")
        self._at += 1
        return found

    def entries(self, closer: str) -> Iterator[None]:
        """Enter a list or an object, and pause before each of its entries."""
        self.take("[{")
        if self.peek() == closer:
            self.take(closer)
            return
        yield
        while self.take("," + closer) == ",":
            yield

    def list_items(self) -> Iterator[ListItem]:
        for _ in self.entries("]"):
            yield ListItem(self.value())

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                if not (error.msg.startswith("Unterminated") or self._near_end(error.pos)):
                    self._at = error.pos
                    raise self.invalid(error.msg.lower().removesuffix(" at")) from None
                if not self._read_more():
                    raise cut_short(f"at line {self._line(len(self._text))}") from None
            except (RecursionError, ValueError):
                raise self.invalid("nested too deeply, or a number is too long") from None
            else:
                # A number may go on in the next piece.
                if not (self._near_end(end) and self._read_more()):
                    self._at = end
                    return value

    def invalid(self, reason: str) -> BrokenDump:
        if self._at >= len(self._text):
            return cut_short(f"at line {self._line(self._at)}")
        return BrokenDump(f"is not valid JSON (line {self._line(self._at)}: {reason})", _MEND)

    def _near_end(self, position: int) -> bool:
        return len(self._text) - position < _LONGEST_TOKEN

    def _line(self, position: int) -> int:
        return self._lines_dropped + self._text.count("\n", 0, position) + 1

    def _read_more(self) -> bool:
        """At least double what is unread, so that a long value is decoded only a few times."""
        unread = len(self._text) - self._at
        if unread > _MAX_OBJECT:
            raise too_large()
        more, size = [], 0
        for piece in self._pieces:
            more.append(piece)
            size += len(piece)
            if size > unread or size + unread > _MAX_OBJECT:
                break
        if more:
            self._lines_dropped += self._text.count("\n", 0, self._at)
            self._text, self._at = "".join([self._text[self._at :], *more]), 0
        return bool(more)
