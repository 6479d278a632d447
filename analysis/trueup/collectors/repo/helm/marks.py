"""Put a mark in each value that a rendering shows. Where a mark comes out, that value went in."""

import re
from dataclasses import dataclass
from typing import Any

from trueup.collectors.cluster.rows.origin import Place
from trueup.collectors.cluster.rows.values import spelled
from trueup.collectors.repo.helm.values import Keys
from trueup.collectors.repo.placed import Placed

# Helm prints a number of seven digits as 1e+06.
_FIRST, _LAST = 410_000, 499_999
_MARK = re.compile(r"-t(4\d{5})t|(?<!\d)(4[1-9]\d{4})(?!\d)")
_COUNT = re.compile(r"(?i)replica|count|num|size|shard|node|instance|worker")


@dataclass(frozen=True)
class Span:
    """The part of a rendered text that one value gave."""

    start: int
    text: str
    keys: Keys
    place: Place

    @property
    def end(self) -> int:
        return self.start + len(self.text)


class Marks:
    def __init__(self, written: str, templates: bytes) -> None:
        self._written = written
        # A template may branch on a word, or loop over a count, so those stay as they are.
        self._words = {
            word.decode(errors="replace")
            for word in re.findall(rb'"([\w./-]{1,60})"', _conditions(templates))
        }
        self._loops = bool(re.search(rb"\b(?:until(?:Step)?|seq|repeat) ", templates))
        self.made: dict[str, Span] = {}

    def mark(self, keys: Keys, node: Placed) -> Any:
        text, number = spelled(node.value).rstrip(), _FIRST + len(self.made)
        is_number = bool(re.fullmatch(r"\d+(?:\.\d+)?", text))
        if (
            type(node.value) not in (str, int, float)
            or text in ("", "0", "true", "false")
            or text in self._words
            or (is_number and self._loops and _COUNT.search(keys[-1]))
            or number > _LAST
            or text not in self._written
        ):
            return node.value
        self.made[str(number)] = Span(0, text, keys, node.place)
        if is_number:
            return str(number) if isinstance(node.value, str) else number
        return f"{text}-t{number}t{spelled(node.value)[len(text) :]}"

    def spans(self, plain: str, marked: str) -> list[Span]:
        """Nothing where the marks changed more than their own values."""
        if (found := self._spans(plain, marked, 0)) is not None:
            return found
        lines, marked_lines, start, found = plain.split("\n"), marked.split("\n"), 0, []
        for line, other in zip(lines, marked_lines, strict=True) if len(lines) == len(marked_lines) else ():
            found += self._spans(line, other, start) or ()
            start += len(line) + 1
        return found

    def _spans(self, plain: str, marked: str, start: int) -> list[Span] | None:
        parts, spans, length, done = [], [], 0, 0
        for found in _MARK.finditer(marked):
            if mark := self.made.get(found[1] or found[2]):
                parts.append(marked[done : found.start()] + ("" if found[1] else mark.text))
                length, done = length + len(parts[-1]), found.end()
                spans.append(Span(start + length - len(mark.text), mark.text, mark.keys, mark.place))
        return spans if "".join(parts) + marked[done:] == plain else None


def _conditions(templates: bytes) -> bytes:
    return b"\n".join(re.findall(rb"\b(?:eq|ne|has|hasKey|contains|list|dict) [^}\n]{0,400}", templates))
