"""Name a repository by its remote or its history, so that it is the same wherever it is checked out."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from trueup.collectors.git.commands import (
    commit_named,
    git,
    is_ignored,
    remote_urls,
    top_folder,
    way_from_top,
)
from trueup.config.sources import RepoSpec
from trueup.decoding import text_with_lf

_BY_HISTORY = "commit:"
_PROJECT_NAMES = {
    "package.json": re.compile(r'\A[^\[{]*\{[^\[{]*?"name"\s*:\s*"(?:@[\w.-]+/)?([\w.-]+)"'),
    "pyproject.toml": re.compile(r"""^\[project]\n(?:[^\[\n].*\n|\n)*?name *= *["']([\w.-]+)""", re.M),
    "go.mod": re.compile(r"^module +(?:\S*?/)??([\w.-]+)(?:/v\d+)?$", re.M),
}
_MOST_LOCAL_CLONES = 5


def address(url: str) -> list[str]:
    """Host and path, the same for the HTTPS and SSH spellings of one repository."""
    return [part.lower() for part in _parts(url)]


def _parts(url: str) -> list[str]:
    bare = re.sub(r"^(?:[\w+]+://)?(?:[^/]*@|[^/:]*:[^@]*@)?", "", url.strip()).partition("?")[0]
    bare = re.sub(r"^([^/:]+):(?:\d+/)?", r"\1/", bare)
    return bare.rstrip("/").removesuffix(".git").rstrip("/").split("/")


@dataclass(frozen=True)
class _Found:
    # None for a folder that git knows nothing of.
    identity: str | None
    # The usual name, then ever longer ones for when it is taken.
    names: list[str]


def identified(specs: Sequence[RepoSpec], known: Sequence[Mapping[str, Any]] = ()) -> list[RepoSpec]:
    """Give each checkout its name and identity. `known` are the repositories that the store shows."""
    found = {spec.folder: _found(spec.folder) for spec in specs}
    named: list[RepoSpec] = []
    for spec in specs:
        own = found[spec.folder]
        earlier = next((row for row in known if _continues(row, spec.folder, own)), None)
        # Two checkouts of one repository in one collection are two sources.
        if earlier and any(other.name == earlier["target"] for other in named):
            earlier = None
        identity = (earlier and earlier["identity"]) or own.identity
        if identity and any(other.identity == identity for other in named):
            identity = f"{identity} in {spec.folder}"
        taken = {row["target"] for row in known if row is not earlier} | {other.name for other in named}
        taken |= {other.names[0] for folder, other in found.items() if folder != spec.folder}
        name = next((name for name in own.names if name not in taken), str(spec.folder))
        if earlier and (earlier["target"] in own.names or not _has_remote(own.identity)):
            name = earlier["target"]
        named.append(replace(spec, name=name, identity=identity))
    return [
        replace(spec, others=tuple((other.name, other.folder) for other in named if other is not spec))
        for spec in named
    ]


def _continues(row: Mapping[str, Any], folder: Path, own: _Found) -> bool:
    """Whether an earlier attempt was at this repository."""
    same_place, same_name = row["location"] == str(folder), row["target"] == own.names[0]
    if row["identity"] and own.identity:
        # A remote may be added, move to another host, or be a fork.
        may_have_moved = same_name or (same_place and not _has_remote(row["identity"]))
        return row["identity"] == own.identity or (may_have_moved and _holds(folder, row["revision"]))
    if same_place:
        return same_name or not _has_remote(own.identity)
    return same_name and (_holds(folder, row["revision"]) or bool(own.identity) or not _exists(row))


def _exists(row: Mapping[str, Any]) -> bool:
    return Path(row["location"]).is_dir()


def _holds(folder: Path, commit: str | None) -> bool:
    return bool(commit and commit_named(folder, commit))


def _has_remote(identity: str | None) -> bool:
    return bool(identity and not identity.startswith(_BY_HISTORY))


def _found(folder: Path) -> _Found:
    top = top_folder(folder)
    inside = way_from_top(folder).rstrip("/")
    if not top or (inside and is_ignored(folder)) or not (whole := _of_checkout(top, _MOST_LOCAL_CLONES)):
        return _Found(None, list(_endings(folder.parts[1:])) or [str(folder)])
    if not inside:
        return whole
    names = [f"{name}/{inside}" for name in whole.names]
    return _Found(f"{whole.identity}//{inside}", [folder.name] * (folder.name == whole.names[0]) + names)


def _of_checkout(top: Path, hops: int) -> _Found | None:
    for _, url in sorted(remote_urls(top), key=lambda remote: remote[0] != "origin")[:1]:
        original = (top / url.removeprefix("file://")).resolve()
        if hops and top_folder(original) == original:
            return _of_checkout(original, hops - 1)
        if parts := list(filter(None, _parts(url))):
            return _Found("/".join(parts).lower(), list(_endings(parts)))
    roots = (git(top, "rev-list", "--max-parents=0", "--first-parent", "HEAD") or "").split()
    if not roots:
        return None
    return _Found(_BY_HISTORY + roots[-1], [*_project_names(top), f"repo-{roots[-1][:8]}"])


def _project_names(top: Path) -> Iterator[str]:
    for file, pattern in _PROJECT_NAMES.items():
        with suppress(OSError):
            if (top / file).is_file():
                with (top / file).open("rb") as opened:
                    yield from pattern.findall(text_with_lf(opened.read(4096)))[:1]


def _endings(parts: Sequence[str]) -> Iterator[str]:
    return ("/".join(parts[start:]) for start in reversed(range(len(parts))))
