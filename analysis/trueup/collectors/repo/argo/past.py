"""A checkout's files at one commit, beside those of today."""

import re
from collections.abc import Collection
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from trueup.collectors.git.commands import commit_named, git
from trueup.collectors.git.commit_files import CommitTree
from trueup.collectors.repo.checkout import MAX_FILE_BYTES, Checkout, Unreadable
from trueup.collectors.repo.readers import READERS
from trueup.collectors.repo.renderers import Renderers
from trueup.programs import work_folder


def has_commit(folder: Path, revision: str) -> bool:
    """Only an id will do: a name in a dump may mean another commit here, or be read as an option."""
    is_id = re.fullmatch(r"[0-9a-f]{7,64}", revision)
    return bool(is_id and commit_named(folder, revision))


class Past:
    """One commit. Its files are written out only if `renderers` is asked for, and go when `stack` closes."""

    def __init__(self, today: Renderers, commit: str, recording: Path | None, stack: ExitStack) -> None:
        self._today, self._commit, self._recording, self._stack = today, commit, recording, stack
        self._folder = today.checkout.folder
        self._tree = stack.enter_context(CommitTree(self._folder, commit))
        self.paths, self._paths_today = set(self._tree.paths()), set(today.checkout.paths)

    def is_unchanged(self, files: Collection[str]) -> bool:
        """Compare bytes, since `git diff` would run the checkout's filters on the work tree."""
        then = self.paths.intersection(files)
        try:
            return then == self._paths_today.intersection(files) and all(
                self._read(path) == self._today.checkout.read(path) for path in then
            )
        except Unreadable:
            return False

    @cached_property
    def renderers(self) -> Renderers:
        folder = Path(self._stack.enter_context(work_folder()))
        for path in self.paths:
            # Git stores any name, even one that it would refuse to check out.
            if {"..", ".git", ""}.isdisjoint(path.lower().split("/")):
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_bytes(self._read(path))
        return Renderers(Checkout(folder, READERS), self._today.layout, self._recording, self._today.deployed)

    @cached_property
    def changed_since(self) -> set[str] | None:
        """The files that HEAD has changed since it left this commit's line; None where git cannot tell."""
        base = git(self._folder, "merge-base", self._commit, "HEAD")
        listing = base and git(self._folder, "diff-tree", "-r", "-z", "--name-only", base.strip(), "HEAD")
        return None if listing is None else set(filter(None, listing.split("\0")))

    def commits_until(self, tips: Collection[str], files: Collection[str]) -> set[str]:
        arguments = ("--literal-pathspecs", "rev-list", *tips, f"^{self._commit}", "--", *files)
        return set((git(self._folder, *arguments) or "").split())

    def _read(self, path: str) -> bytes:
        return self._tree.read(path, MAX_FILE_BYTES + 1)
