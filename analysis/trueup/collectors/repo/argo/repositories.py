"""Which scanned checkout a `repoURL` means."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from trueup.collectors.git.commands import git, remote_urls, way_from_top
from trueup.collectors.git.identity import address
from trueup.collectors.repo.argo.revisions import Revisions
from trueup.collectors.repo.checkout import Checkout, Unreadable
from trueup.collectors.repo.layout import Layout
from trueup.collectors.repo.readers import READERS
from trueup.collectors.repo.renderers import Renderers
from trueup.collectors.runtime.deployed import Deployed
from trueup.errors import SourceError
from trueup.redact import redacted


class Repository:
    def __init__(
        self, name: str, folder: Path, renderers: Renderers | None = None, deployed: Deployed | None = None
    ) -> None:
        self.name, self.folder, self._given, self._deployed = name, folder.resolve(), renderers, deployed
        self.revisions = Revisions(self.folder)

    @cached_property
    def renderers(self) -> Renderers:
        if self._given:
            return self._given
        try:
            checkout = Checkout(self.folder, READERS)
        except SourceError:
            raise Unreadable(f"not rendered: the repository {self.name} cannot be read") from None
        return Renderers(checkout, Layout(checkout.paths), deployed=self._deployed)

    @cached_property
    def prefix(self) -> str:
        """The way from the top of the git repository to the folder that is scanned."""
        is_tracked = bool(git(self.folder, "ls-tree", "--name-only", "HEAD"))
        return way_from_top(self.folder) if is_tracked else ""

    @cached_property
    def remotes(self) -> list[list[str]]:
        return [address(url) for _, url in remote_urls(self.folder)]

    def is_named(self, name: str) -> bool:
        """A download is often called `name-main`, and a copy `owner+name`."""
        own = {self.name.lower(), self.folder.name.lower(), *(remote[-1] for remote in self.remotes)}
        return any(re.fullmatch(rf"(?:.*(?:\+|__))?{re.escape(name)}(?:-main|-master)?", one) for one in own)

    def has(self, pattern: str) -> bool:
        pattern = pattern.strip("/").removeprefix("./")
        patterns = ("*",) if pattern in ("", ".") else (pattern, f"{pattern}/*")
        return any(fnmatchcase(path, one) for path in self.renderers.checkout.paths for one in patterns)


class Repositories:
    def __init__(self, own: Repository, others: Iterable[tuple[str, Path]] = ()) -> None:
        self.own = own
        self._all = [
            own,
            *(Repository(name, folder, deployed=own.renderers.deployed) for name, folder in others),
        ]

    def named(self, name: str | None) -> Repository:
        return next((one for one in self._all if one.name == name), self.own)

    def find(self, url: str, path: str) -> Repository:
        """By its remotes, else by its name and a path that exists. Raises `Unreadable` for one elsewhere."""
        wanted = address(url)
        found = next((one for one in self._all if wanted in one.remotes), None) or next(
            (one for one in self._all if one.is_named(wanted[-1]) and one.has(path)), None
        )
        # With no remote to say otherwise, a folder that has that very path is taken for the repository.
        if not found and not self.own.remotes and "/" in path.strip("./") and self.own.has(path):
            found = self.own
        if not found:
            raise Unreadable(
                f"not rendered: its source is in {redacted(url)}. Scan a checkout of that too",
                gap=False,
            )
        if found.prefix:
            raise Unreadable(
                f"not rendered: only {found.prefix} of its repository is scanned. Scan all of it", gap=False
            )
        return found
