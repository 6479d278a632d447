"""A chart's files and dependencies."""

import gzip
import posixpath
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from trueup.collectors.cluster.rows.objects import dig, mappings
from trueup.collectors.repo.checkout import MAX_FILE_BYTES, Checkout, Unreadable, parse
from trueup.collectors.repo.helm.copies import PACKAGE, Copies, Copy
from trueup.collectors.repo.helm.versions import is_exact

_TEXTS = (".yaml", ".yml", ".tpl", ".json", ".txt")


def chart_folders(checkout: Checkout) -> list[str]:
    return [
        posixpath.dirname(path) or "." for path in checkout.paths if posixpath.basename(path) == "Chart.yaml"
    ]


def chart_parts(checkout: Checkout) -> tuple[str, ...]:
    """Prefixes of the paths that only Helm can read."""
    parts = ("templates/", "charts/", "ci/", "values")
    return tuple(
        f"{folder}/{part}".removeprefix("./") for folder in chart_folders(checkout) for part in parts
    )


class Chart:
    def __init__(
        self, checkout: Checkout, folder: str, copies: Copies | None = None, parents: tuple[str, ...] = ()
    ) -> None:
        if folder in parents:
            raise Unreadable(f"not rendered: the chart {folder} depends on itself")
        self.checkout, self.folder, self._copies, self._parents = checkout, folder, copies, parents
        self._on_disk = checkout.folder / folder
        about = self._document("Chart.yaml")
        self.about: dict[str, Any] = about if isinstance(about, dict) else {}
        self.name = str(dig(about, "name") or self._on_disk.name)
        self.is_library = dig(about, "type") == "library"
        if (self._on_disk / "requirements.yaml").is_file():
            about = self._document("requirements.yaml")
        self.dependencies = mappings(dig(about, "dependencies"))

    @property
    def release_name(self) -> str:
        return re.sub(r"[^a-z0-9]+", "-", self.name.lower())[:53].strip("-") or "release"

    def path(self, inner: str) -> str:
        return posixpath.normpath(f"{self.folder}/{inner}")

    @cached_property
    def linked(self) -> dict[str, "Chart"]:
        """The `file://` dependencies, by name. Their source is newer than any packed copy of it."""
        folders = {
            str(one.get("name")): self.checkout.resolve(self.folder, repository.removeprefix("file://"))
            for one in self.dependencies
            if (repository := str(one.get("repository"))).startswith("file://")
        }
        return {
            name: self._inner(folder)
            for name, folder in folders.items()
            if (self.checkout.folder / folder / "Chart.yaml").is_file()
        }

    @cached_property
    def _vendored(self) -> dict[str, "Chart"]:
        folders = (
            self.path(f"charts/{one.parent.name}") for one in self._on_disk.glob("charts/*/Chart.yaml")
        )
        return {chart.name: chart for chart in map(self._inner, folders)} | self.linked

    @cached_property
    def _absent(self) -> list[dict[str, Any]]:
        present = {*self._vendored, *map(_name_of, self._on_disk.glob("charts/*.tgz"))}
        return [one for one in self.dependencies if str(one.get("name")) not in present]

    @cached_property
    def borrowed(self) -> dict[str, Copy]:
        """The dependencies that are not vendored, but of which a scanned repository has a copy."""
        copies = (
            self._copies.find(
                str(one.get("name")), one.get("version"), str(one.get("repository")), besides=self.folder
            )
            for one in self._absent
            if self._copies
        )
        return {copy.name: copy for copy in copies if copy and copy.path not in self._parents}

    @property
    def floating(self) -> set[str]:
        """Those of them for which the deployer may get a later version."""
        return {
            str(one.get("name")) for one in self._absent if not is_exact(str(one.get("version")))
        } & self.borrowed.keys()

    @property
    def missing(self) -> list[dict[str, Any]]:
        return [one for one in self._absent if str(one.get("name")) not in self.borrowed]

    @property
    def packages(self) -> list[Path]:
        own = [one for one in self._on_disk.glob("charts/*.tgz") if _name_of(one) not in self.linked]
        return own + [
            self.checkout.folder / one.path for one in self.borrowed.values() if one.path.endswith(".tgz")
        ]

    def family(self, keys: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], "Chart"]]:
        """Itself and its subcharts at any depth, each with the keys that lead to its values."""
        yield keys, self
        for key, inner in self.subcharts.items():
            yield from inner.family((*keys, key))

    @cached_property
    def subcharts(self) -> dict[str, "Chart"]:
        """The dependencies that are folders, by the key of their values."""
        folders = {name: one.path for name, one in self.borrowed.items() if not one.path.endswith(".tgz")}
        by_name = {name: self._inner(folder) for name, folder in folders.items()} | self._vendored
        keys = {str(one.get("alias") or one.get("name")): str(one.get("name")) for one in self.dependencies}
        keys |= {name: name for name in by_name if name not in keys.values()}
        return {key: by_name[name] for key, name in keys.items() if name in by_name}

    @cached_property
    def text(self) -> bytes:
        """The names and text of its templates, values and schemas, and its dependencies', to search in."""
        own = [*self._on_disk.glob("values.*"), *self._on_disk.glob("templates/**/*")]
        texts = [chart.text for chart in self.subcharts.values()]
        for file in own:
            with suppress(Unreadable):
                if file.name.endswith(_TEXTS):
                    texts += [file.name.encode(), self.checkout.read(str(file))]
        for package in self.packages:
            # Helm names a broken package itself.
            with suppress(OSError, EOFError, zlib.error), gzip.open(package) as unpacked:
                texts.append(unpacked.read(4 * MAX_FILE_BYTES))
        return b"\n".join(texts)

    def _inner(self, folder: str) -> "Chart":
        return Chart(
            self.checkout, self.checkout.resolve(folder), self._copies, (*self._parents, self.folder)
        )

    def _document(self, name: str) -> Any:
        return next(iter(parse(self.checkout.read(self.path(name)), self.path(name))), {})


def _name_of(package: Path) -> str:
    return found["name"] if (found := PACKAGE.fullmatch(package.name)) else ""
