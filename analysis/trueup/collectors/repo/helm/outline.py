"""A template is not YAML, but its indentation still shows which key is inside which."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

_ENTRY = re.compile(r"""(?P<indent>[ -]*+)["']?(?P<key>[\w./-]+)["']?:(?:\s+(?P<value>.*?))?\s*""")


@dataclass(frozen=True)
class Entry:
    line: int
    keys: tuple[str, ...]
    value: str


def outline(lines: Iterable[str]) -> Iterator[Entry]:
    above: list[tuple[int, str]] = []
    for number, line in enumerate(lines, 1):
        if found := _ENTRY.fullmatch(line.partition(" #")[0].rstrip()[:500]):
            depth = len(found["indent"])
            above = [*(one for one in above if one[0] < depth), (depth, found["key"])]
            yield Entry(number, tuple(key for _, key in above), found["value"] or "")
