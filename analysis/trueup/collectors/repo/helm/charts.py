"""A chart's files and dependencies."""

import gzip
import posixpath
import re
import zlib
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from trueup.collectors.cluster.rows.objects import dig, mappings
from trueup.collectors.repo.checkout import MAX_FILE_BYTES, Checkout, Unreadable, parse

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
    def __init__(self, checkout: Checkout, folder: str, parents: tuple[str, ...] = ()) -> None:
        if folder in parents:
            raise Unreadable(f"not rendered: the chart {folder} depends on itself")
        self.checkout, self.folder, self._parents = checkout, folder, parents
        self._on_disk = checkout.folder / folder
        about = self._document("Chart.yaml")
        self.name = str(dig(about, "name") or self._on_disk.name)
        self.is_library = dig(about, "type") == "library"
        if (self._on_disk / "requirements.yaml").is_file():
            about = self._document("requirements.yaml")
        self._dependencies = mappings(dig(about, "dependencies"))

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
            for one in self._dependencies
            if (repository := str(one.get("repository"))).startswith("file://")
        }
        return {
            name: self._inner(folder)
            for name, folder in folders.items()
            if (self.checkout.folder / folder / "Chart.yaml").is_file()
        }

    @cached_property
    def subcharts(self) -> dict[str, "Chart"]:
        """The dependencies that are folders, by the key of their values."""
        folders = (
            self.path(f"charts/{one.parent.name}") for one in self._on_disk.glob("charts/*/Chart.yaml")
        )
        by_name = {chart.name: chart for chart in map(self._inner, folders)} | self.linked
        keys = {str(one.get("alias") or one.get("name")): str(one.get("name")) for one in self._dependencies}
        keys |= {name: name for name in by_name if name not in keys.values()}
        return {key: by_name[name] for key, name in keys.items() if name in by_name}

    def stage(self, place: Path) -> Path:
        """Lay the chart out with its dependencies, as links outside the checkout."""
        packed = list(self._on_disk.glob("charts/*.tgz"))
        unpacked = {chart.name: chart for chart in self.subcharts.values()}
        for name in (str(one.get("name")) for one in self._dependencies):
            if name not in unpacked and not any(_is_package_of(one, name) for one in packed):
                raise Unreadable(
                    f"not rendered: the dependency {name} is not in {self.path('charts')}, and rendering "
                    f"uses no network. Run `helm dependency build {self.folder}`"
                )
        if not unpacked:
            return self._on_disk
        (place / "charts").mkdir(parents=True)
        for entry in self._on_disk.iterdir():
            if entry.name not in ("charts", ".git"):
                (place / entry.name).symlink_to(entry)
        for package in packed:
            if not any(_is_package_of(package, name) for name in self.linked):
                (place / "charts" / package.name).symlink_to(package)
        for index, chart in enumerate(unpacked.values()):
            link = place / "charts" / f"chart{index}"
            if (staged := chart.stage(link)) != link:
                link.symlink_to(staged)
        return place

    def text(self) -> bytes:
        """The names and text of its templates, values and schemas, and its dependencies', to search in."""
        own = [*self._on_disk.glob("values.*"), *self._on_disk.glob("templates/**/*")]
        texts = [chart.text() for chart in self.subcharts.values()]
        for file in own:
            with suppress(Unreadable):
                if file.name.endswith(_TEXTS):
                    texts += [file.name.encode(), self.checkout.read(str(file))]
        for package in self._on_disk.glob("charts/*.tgz"):
            # Helm names a broken package itself.
            with suppress(OSError, EOFError, zlib.error), gzip.open(package) as unpacked:
                texts.append(unpacked.read(4 * MAX_FILE_BYTES))
        return b"\n".join(texts)

    def _inner(self, folder: str) -> "Chart":
        return Chart(self.checkout, self.checkout.resolve(folder), (*self._parents, self.folder))

    def _document(self, name: str) -> Any:
        return next(iter(parse(self.checkout.read(self.path(name)), self.path(name))), {})


def _is_package_of(package: Path, name: str) -> bool:
    return bool(re.fullmatch(rf"{re.escape(name)}(?:-v?\d.*)?\.tgz", package.name))
