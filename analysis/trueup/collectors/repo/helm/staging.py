"""Lay a chart out for Helm, outside the checkout, with its dependencies and a deployer's changes."""

import io
import json
import re
import tarfile
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from trueup.collectors.repo.checkout import MAX_FILE_BYTES
from trueup.collectors.repo.helm.charts import Chart

REVISION = re.compile(rb"(?:\$\w{0,60})?(?:\.\w{1,60}){0,4}?\.Release\.Revision\b")
_REQUIRED = re.compile(
    rb"""([{(|=]-?\s*)required\s+(?:"(?:[^"\\\n]|\\.)*"|`[^`]*`|\((?:[^()]|\([^()]*\))*\)|\$\w+)"""
)
_FAIL = re.compile(rb"([{(|]-?\s*)fail\b")
_OTHER_VERSION = "714.2.0"


@dataclass(frozen=True)
class Changes:
    """What to make different, so that the fields which depend on it show."""

    version: bool = False
    app_version: bool = False
    # The versions of copies that stand in for a range.
    copy_versions: bool = False
    # `helm template` has no flag for it.
    revision: bool = False
    without_defaults: bool = False
    # `required` and `fail` let it through.
    lenient: bool = False


def stage(chart: Chart, place: Path, changes: Changes) -> Path:
    on_disk = chart.checkout.folder / chart.folder
    if changes == Changes() and not (chart.subcharts or chart.borrowed or chart.missing):
        return on_disk
    (place / "charts").mkdir(parents=True)
    left_out = {"charts", ".git", "Chart.yaml", "requirements.yaml"} | (
        {"values.yaml"} if changes.without_defaults else set()
    )
    for entry in on_disk.iterdir():
        if entry.name == "templates" and (changes.revision or changes.lenient):
            for file in (file for file in entry.rglob("*") if file.is_file()):
                (copy := place / file.relative_to(on_disk)).parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(_changed(chart.checkout.read(str(file)), changes))
        elif entry.name not in left_out:
            (place / entry.name).symlink_to(entry)
    _describe(chart, place, changes)
    for package in chart.packages:
        if changes.revision:
            _repack(package, place / "charts" / package.name)
        else:
            (place / "charts" / package.name).symlink_to(package)
    for index, inner in enumerate({one.name: one for one in chart.subcharts.values()}.values()):
        version = changes.copy_versions and inner.name in chart.floating
        link = place / "charts" / f"chart{index}"
        own = Changes(
            version=version,
            copy_versions=changes.copy_versions,
            revision=changes.revision,
            lenient=changes.lenient,
        )
        if (staged := stage(inner, link, own)) != link:
            link.symlink_to(staged)
    return place


def _describe(chart: Chart, place: Path, changes: Changes) -> None:
    """Helm refuses a chart that lacks a dependency, and ignores the alias of one at another version."""
    about = {key: value for key, value in chart.about.items() if key != "dependencies"}
    about |= {"version": _OTHER_VERSION} if changes.version or changes.lenient else {}
    about |= {"appVersion": _OTHER_VERSION} if changes.app_version else {}
    needs = [
        one | {"version": ">=0.0.0-0"} if changes.lenient or one.get("name") in chart.borrowed else one
        for one in chart.dependencies
        if one not in chart.missing
    ]
    (place / "Chart.yaml").write_text(json.dumps(about | {"dependencies": needs}), "utf-8")


def _changed(text: bytes, changes: Changes) -> bytes:
    if changes.lenient:
        text = _REQUIRED.sub(rb'\1default "unknown"', _FAIL.sub(rb'\1and ""', text))
    return _at_second_revision(text) if changes.revision else text


def _at_second_revision(text: bytes) -> bytes:
    return REVISION.sub(b"2", text) if b".Release.Revision" in text else text


def _repack(package: Path, copy: Path) -> None:
    # Helm names a broken package itself.
    with (
        suppress(tarfile.TarError, EOFError, zlib.error),
        tarfile.open(package) as old,
        tarfile.open(copy, "w:gz", compresslevel=1) as new,
    ):
        for member in old:
            if member.isfile() and member.size <= MAX_FILE_BYTES and (file := old.extractfile(member)):
                data = _at_second_revision(file.read())
                member.size = len(data)
                new.addfile(member, io.BytesIO(data))
