"""The files of one checkout, read as YAML."""

import json
import os
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from trueup.collectors.git.files import list_files
from trueup.decoding import as_utf8
from trueup.parsers.yaml_text import YamlError, load_documents

MAX_FILE_BYTES = 32 * 2**20
# The one thing that JSON may hold and YAML may not.
_SURROGATE_PAIR = re.compile(rb"(?i)(?<!\\)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}")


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
        self._real = cache(os.path.realpath)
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
        return bool(self._wanted.search(as_utf8(data)))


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
