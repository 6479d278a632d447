"""Read the files of a commit from git's objects. Nothing is checked out, filtered or fetched."""

import os
import posixpath
import subprocess
import threading
from contextlib import suppress
from pathlib import Path
from typing import Self

from trueup.collectors.git.commands import (
    command,
    environment,
    git,
)
from trueup.collectors.git.commits import incomplete

_LINK, _SUBMODULE = "120000", "160000"
_CHUNK_BYTES = 2**20
_LONGEST_LINK = 4096


class Blobs:
    """Reads any number of blobs through one process. Close it after use."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._reader: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()

    def read(self, blob: str, limit: int) -> bytes | None:
        """The first `limit` bytes, or None if the clone lacks the blob."""
        with self._lock:
            self._reader = self._reader or subprocess.Popen(
                command(self._folder, "cat-file", "--batch"),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=environment(),
            )
            requests, answers = self._reader.stdin, self._reader.stdout
            assert requests is not None
            assert answers is not None
            with suppress(BrokenPipeError):
                requests.write(f"{blob}\n".encode())
                requests.flush()
            header = answers.readline().split()
            if header[1:2] != [b"blob"]:
                return None
            data = answers.read(min(int(header[2]), limit))
            # What is past the limit, and the newline that ends each answer.
            rest = int(header[2]) - len(data) + 1
            while rest and (skipped := answers.read(min(rest, _CHUNK_BYTES))):
                rest -= len(skipped)
            return None if rest else data

    def close(self) -> None:
        if self._reader:
            with suppress(OSError), self._reader:
                self._reader.kill()
            self._reader = None


class CommitTree:
    """The files under `folder` at one commit, as `list_files` would find them there. Close it after use."""

    def __init__(self, folder: Path, commit: str) -> None:
        self._folder, self._commit = folder, commit
        self._reader = Blobs(folder)
        self._submodules: list[CommitTree] = []
        # Path to the tree whose repository holds the blob, and the blob's id.
        self._blobs: dict[str, tuple[CommitTree, str]] = {}
        try:
            self._list()
        except BaseException:
            self.close()
            raise

    def paths(self) -> list[str]:
        return sorted(self._blobs)

    def read(self, path: str, limit: int) -> bytes:
        """The first `limit` bytes. A file that the commit lists and the clone lacks is a `SourceError`."""
        if path not in self._blobs:
            raise FileNotFoundError(2, "No such file at that commit", path)
        holder, blob = self._blobs[path]
        return holder._read_blob(blob, path, limit)

    def close(self) -> None:
        for submodule in self._submodules:
            submodule.close()
        self._reader.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _list(self) -> None:
        listing = git(self._folder, "ls-tree", "-r", "-z", "--end-of-options", self._commit)
        if listing is None:
            raise incomplete(self._commit, f"the files of {self._folder.name}")
        links = {}
        for entry in filter(None, listing.split("\0")):
            details, _, path = entry.partition("\t")
            mode, _, name = details.split()
            if mode == _LINK:
                links[path] = os.fsdecode(self._read_blob(name, path, _LONGEST_LINK))
            elif mode != _SUBMODULE:
                self._blobs[path] = self, name
            elif path != "./" and (self._folder / path / ".git").exists():
                self._submodules.append(inner := CommitTree(self._folder / path, name))
                self._blobs |= {f"{path}/{within}": blob for within, blob in inner._blobs.items()}
        for path, target in links.items():
            if blob := self._blobs.get(posixpath.normpath(posixpath.join(posixpath.dirname(path), target))):
                self._blobs[path] = blob

    def _read_blob(self, blob: str, path: str, limit: int) -> bytes:
        if (data := self._reader.read(blob, limit)) is None:
            raise incomplete(self._commit, path)
        return data
