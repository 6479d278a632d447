"""Copies of remote charts that lie in the scanned repositories."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from trueup.collectors.cluster.rows.objects import dig, mappings
from trueup.collectors.git.files import list_files
from trueup.collectors.repo.checkout import Checkout, Unreadable, parse
from trueup.collectors.repo.helm.versions import is_near, satisfies
from trueup.errors import SourceError

PACKAGE = re.compile(r"(?P<name>.+?)(?:-(?P<version>v?\d+\.\d.*))?\.tgz")


@dataclass(frozen=True)
class Copy:
    # A folder or a package, from the top of the checkout that is being read.
    path: str
    repo: str
    name: str
    version: str
    dependencies: tuple[str, ...] = ()
    # The version that was asked for, where this is another.
    instead_of: str | None = None

    @property
    def doubt(self) -> str | None:
        return self.instead_of and (
            f"version {self.instead_of} of the chart {self.name}, of which {self.repo} has {self.version}"
        )


class Copies:
    def __init__(self, checkout: Checkout, others: Iterable[tuple[str, Path]] = ()) -> None:
        self._checkout, self._others = checkout, tuple(others)

    def find(self, name: str, version: Any, url: str, *, besides: str | None = None) -> Copy | None:
        """A name alone proves nothing: the version must fit, or the chart's URL must name the repository."""
        wanted = str(version or "*")
        named = [one for one in self._all if one.name == name and one.path != besides]
        at_home = [one for one in named if re.search(rf"/{re.escape(one.repo.rpartition('/')[2])}\b", url)]
        fitting = [one for one in (at_home if wanted == "*" else named) if satisfies(one.version, wanted)]
        near = [replace(one, instead_of=wanted) for one in at_home if is_near(one.version, wanted)]
        return next(iter(sorted(fitting, key=lambda one: one not in at_home) or near), None)

    def is_needed_by_another_repository(self, name: str) -> bool:
        return any(name in one.dependencies for one in self._all if one.path.startswith("../"))

    @cached_property
    def _all(self) -> list[Copy]:
        checkout = self._checkout
        found = list(self._in(checkout.folder.name, checkout.paths))
        for name, folder in self._others:
            with suppress(SourceError):
                top = checkout.resolve(str(folder))
                found += self._in(name, (f"{top}/{path}" for path in list_files(folder)))
        return found

    def _in(self, repo: str, paths: Iterable[str]) -> Iterator[Copy]:
        for path in paths:
            folder, file = posixpath.split(path)
            if file.endswith(".tgz") and (package := PACKAGE.fullmatch(file)) and package["version"]:
                yield Copy(path, repo, package["name"], package["version"])
            elif file == "Chart.yaml":
                with suppress(Unreadable):
                    about = dig(parse(self._checkout.read(path), path), 0)
                    needs = tuple(str(one.get("name")) for one in mappings(dig(about, "dependencies")))
                    yield Copy(
                        folder or ".", repo, str(dig(about, "name")), str(dig(about, "version")), needs
                    )
