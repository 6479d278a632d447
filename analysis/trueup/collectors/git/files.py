"""List the files of a checkout."""

import os
import posixpath
from pathlib import Path

from trueup.collectors.git.commands import git
from trueup.errors import SourceError
from trueup.programs import work_folder

_NEVER_ENTERED = frozenset({".git", ".trueup", ".venv", "node_modules"})


def list_files(folder: Path) -> list[str]:
    """Return sorted paths relative to `folder`, less what git ignores. Linked folders are not entered."""
    if not folder.is_dir():
        raise SourceError(f"{folder} is not a folder", "Give the path of a checkout, or --dump for a dump.")
    paths = sorted(set(_listed(folder)))
    if not paths:
        raise SourceError(f"{folder} holds no files", "Give the path of a checkout with manifests or code.")
    return paths


def closed_folders(folder: Path, paths: list[str]) -> dict[str, str]:
    """Return why each folder could not be entered, which `list_files` passes over. `paths` is its answer."""
    listed = {parent for path in {posixpath.dirname(path) for path in paths} for parent in _lineage(path)}
    errors: list[OSError] = []
    for parent, folders, files in os.walk(folder, onerror=errors.append):
        ignored = files and Path(parent).relative_to(folder) not in listed
        folders[:] = [] if ignored else [name for name in folders if name not in _NEVER_ENTERED]
    closed = {Path(error.filename).relative_to(folder).as_posix(): str(error.strerror) for error in errors}
    return {path: why for path, why in closed.items() if not git(folder, "check-ignore", "--", f"./{path}")}


def absent_files(folder: Path, paths: list[str]) -> dict[str, str]:
    """Return why each submodule or linked file that git tracks has nothing to read."""
    absent, listed = {}, set(paths)
    for entry in (git(folder, "ls-files", "-z", "--stage") or "").split("\0"):
        mode, path = entry[:6], entry.partition("\t")[2]
        if mode == "160000" and not os.path.exists(folder / path / ".git"):  # noqa: PTH110
            absent[path] = (
                "a submodule that is not checked out. To read it, run `git submodule update --init`"
            )
        elif mode == "120000" and path not in listed and path.endswith((".yaml", ".yml", ".json")):
            absent[path] = "a link that leads nowhere. Mend or remove it"
    return absent


def _lineage(path: str) -> list[Path]:
    return [Path(path), *Path(path).parents]


def _listed(folder: Path) -> list[str]:
    # A folder that an enclosing checkout ignores lists as empty, and is then read as a plain one.
    return _listed_by_git(folder) or _listed_outside_a_checkout(folder) or _walked(folder)


def _listed_outside_a_checkout(folder: Path) -> list[str]:
    """Git applies a plain folder's `.gitignore` files when lent an empty repository."""
    with work_folder() as empty:
        git(Path(empty), "init", "--bare", "--template=")
        return _listed_by_git(folder, f"--git-dir={empty}", "--work-tree=.")


def _listed_by_git(folder: Path, *options: str) -> list[str]:
    listing = git(folder, *options, "ls-files", "-z", "--cached", "--others", "--exclude-standard") or ""
    paths = []
    for path in filter(None, listing.split("\0")):
        entry = folder / path
        if not _NEVER_ENTERED.isdisjoint(path.split("/")):
            continue
        # Unlike pathlib's, these tests do not raise inside a folder that cannot be entered.
        if os.path.isfile(entry):  # noqa: PTH113
            paths.append(path)
        elif os.path.exists(entry / ".git") and not entry.is_symlink():  # noqa: PTH110
            paths += [f"{path.rstrip('/')}/{inner}" for inner in _listed(entry)]
    return paths


def _walked(folder: Path) -> list[str]:
    paths: list[str] = []
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name not in _NEVER_ENTERED]
        entries = (Path(parent, name) for name in files)
        paths += [entry.relative_to(folder).as_posix() for entry in entries if entry.is_file()]
    return paths
