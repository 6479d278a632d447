"""Whether the checkout holds what a pinned `targetRevision` deploys."""

import re
from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path

from trueup.collectors.git.commands import commit_named, git

# A commit, a version or a range of versions.
_LOOKS_PINNED = re.compile(r"[0-9a-f]{7,64}|refs/tags/.+|[<>=~^].+|\*|v?\d+(?:\.[\dx*]+)+(?:[-+].*)?")


class Revisions:
    def __init__(self, folder: Path) -> None:
        # Most Applications name the same revision.
        self._git = cache(partial(git, folder))
        self._commit = cache(partial(commit_named, folder))

    def why_not_at(self, revision: str, paths: Iterable[str]) -> str | None:
        """Why `paths` cannot stand for a tag or commit. None where they can, and for a branch."""
        if revision in ("", "HEAD"):
            return None
        commit = self._commit(f"refs/tags/{revision}")
        if not commit:
            if not _LOOKS_PINNED.fullmatch(revision):
                return None
            if self._git("for-each-ref", f"refs/heads/{revision}", f"refs/remotes/*/{revision}"):
                return None
            commit = self._commit(revision)
        if not commit:
            return f"is pinned to {revision}, which the checkout lacks. Fetch it, or scan a checkout of it"
        # Commits are compared, since a diff with the work tree would run the checkout's filters.
        inside = (f":(literal){path}" for path in paths if not path.startswith("../"))
        if self._git("diff-tree", "-r", "--name-only", commit, "HEAD", "--", *inside) == "":
            return None
        return f"is pinned to {revision}, where its files differ from the checkout's. Scan a checkout of that"
