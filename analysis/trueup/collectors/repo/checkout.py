"""The files of one checkout, read as YAML."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

from trueup.collectors.git.files import list_files
from trueup.decoding import as_utf8, text_with_lf
from trueup.parsers.yaml_text import YamlError, load_documents

MAX_FILE_BYTES = 32 * 2**20
# The one thing that JSON may hold and YAML may not.
_SURROGATE_PAIR = re.compile(rb"(?i)(?<!\\)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}")
_CONTAINERS = re.compile(rb'containers"?:\s*+[-\[]')
_ALERTING = re.compile(
    rb'[\r\n][ \t-]*+"?(?:receiver|alertmanagerSpec|prometheusSpec|rule_files|alertmanager\.ya?ml)"?:'
    rb"|route: *\{"
)


class Unreadable(Exception):
    """A file or root that gives no objects. The message says why; a `gap` makes the source `partial`."""

    def __init__(self, reason: str, *, gap: bool = True, line: int | None = None) -> None:
        super().__init__(reason)
        self.gap, self.line = gap, line


class TooLarge(Unreadable):
    pass


class Checkout:
    def __init__(self, folder: Path, kinds: Iterable[str]) -> None:
        """`kinds` are the Kubernetes kinds that someone reads. Text that names none is never parsed."""
        self.paths = list_files(folder)
        self.folder = folder.resolve()
        self.listed = frozenset(self.paths)
        self._real = cache(os.path.realpath)
        self.lines, self.numbered_lines = lru_cache(256)(self._lines), lru_cache(256)(self._numbered_lines)
        names = "|".join(kinds)
        self._wanted = re.compile(rf"""kind["']?\s*:\s*["']?(?:{names})(?:List)?\b""".encode(), re.IGNORECASE)

    def resolve(self, folder: str, reference: str = ".") -> str:
        """Return the path that a reference leads to, with links followed."""
        real = self._real(self.folder / folder / reference)
        top = f"{self.folder}{os.sep}"
        inner = real.removeprefix(top) if real.startswith(top) else os.path.relpath(real, self.folder)
        return inner.replace(os.sep, "/")

    def read(self, path: str) -> bytes:
        try:
            with (self.folder / path).open("rb") as file:
                data = file.read(MAX_FILE_BYTES + 1)
        except OSError as error:
            raise Unreadable(f"{path} cannot be opened: {error.strerror}") from None
        if len(data) > MAX_FILE_BYTES:
            raise TooLarge(f"{path} is larger than {MAX_FILE_BYTES >> 20} MB, the limit. Split it")
        return data

    def names_wanted_kind(self, data: bytes) -> bool:
        """Or holds a pod's template or the routing of alerts, whatever its kind."""
        text = as_utf8(data)
        found = self._wanted.search(text) or (b"kind" in text and _CONTAINERS.search(text))
        return bool(found or _ALERTING.search(text))

    def in_folder(self, folder: str) -> list[str]:
        return self._by_folder.get("" if folder == "." else folder, [])

    @cached_property
    def _by_folder(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self.paths:
            found[path.rpartition("/")[0]].append(path)
        return found

    def text(self, path: str) -> str:
        return text_with_lf(self.read(path))

    def _lines(self, path: str) -> list[str]:
        """None of a file that cannot be read."""
        try:
            return self.text(path).split("\n")
        except Unreadable:
            return []

    def _numbered_lines(self, path: str) -> dict[str, int]:
        """Where each text, without its indentation, first stands."""
        return {line.strip(): number for number, line in reversed(list(enumerate(self.lines(path), 1)))}


def parse(data: bytes | str, path: str, *, is_json: bool = False, below_line: int = 0) -> list[Any]:
    """Return the documents of a YAML or JSON text, with their lines. `below_line` is for errors alone."""
    if (is_json or path.endswith(".json")) and isinstance(data, bytes):
        data = _SURROGATE_PAIR.sub(lambda pair: json.loads(b'"%s"' % pair[0]).encode(), data)
    try:
        return list(load_documents(data, lines=True))
    except YamlError as error:
        error.line = error.line and error.line + below_line
        raise Unreadable(
            f"{path} is not valid YAML or JSON ({error}). Mend the file.", line=error.line
        ) from None
