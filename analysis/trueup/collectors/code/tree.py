"""Where source files come from."""

from pathlib import Path
from typing import Protocol

from trueup.collectors.git.files import list_files


class SourceTree(Protocol):
    """The files of a repository at one time: the work tree, or a commit."""

    def paths(self) -> list[str]:
        """Sorted relative paths, with `/` between folders."""

    def read(self, path: str, limit: int) -> bytes:
        """The file's first `limit` bytes. Raises OSError."""


class WorkTree:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def paths(self) -> list[str]:
        return list_files(self._folder)

    def read(self, path: str, limit: int) -> bytes:
        with (self._folder / path).open("rb") as file:
            return file.read(limit)
