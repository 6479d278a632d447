"""Ask git about a checkout, without running anything that the checkout configures."""

import os
import subprocess
from pathlib import Path

from trueup.programs import run_program

_TIMEOUT_S = 120
# core.fsmonitor names a program that even `ls-files` would run.
_SAFE = ("-c", "core.fsmonitor=false", "--no-optional-locks")


def command(folder: Path, *arguments: str) -> list[str]:
    return ["git", *_SAFE, "-C", str(folder), *arguments]


def environment() -> dict[str, str]:
    """A partial clone would fetch what it lacks. Allowing no protocol stops a git too old for the switch."""
    return {**os.environ, "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}


def git(folder: Path, *arguments: str) -> str | None:
    """Return the command's output, or None where git is missing or refuses, as outside a checkout."""
    try:
        done = run_program(command(folder, *arguments), env=environment(), timeout_s=_TIMEOUT_S)
        done.check_returncode()
    except (OSError, subprocess.SubprocessError):
        return None
    return os.fsdecode(done.stdout)


def head(folder: Path) -> tuple[str | None, str | None]:
    """Return the branch and the commit, each None where there is none."""
    branch = git(folder, "symbolic-ref", "--quiet", "--short", "HEAD")
    return branch and branch.strip(), commit_named(folder, "HEAD")


def commit_named(folder: Path, name: str) -> str | None:
    found = git(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
    return found and found.strip()


def top_folder(folder: Path) -> Path | None:
    top = git(folder, "rev-parse", "--show-toplevel")
    return Path(top.removesuffix("\n")) if top else None


def way_from_top(folder: Path) -> str:
    """Such as `deploy/prod/`. Empty at the top of a checkout, and outside one."""
    return (git(folder, "rev-parse", "--show-prefix") or "").removesuffix("\n")


def is_ignored(folder: Path) -> bool:
    """An enclosing checkout that ignores the folder knows nothing of its files."""
    return git(folder, "check-ignore", "--quiet", ".") is not None


def remote_urls(folder: Path) -> list[tuple[str, str]]:
    """Each remote's name with its URL. A remote may have several."""
    listing = git(folder, "config", "--null", "--get-regexp", r"^remote\..*\.url$") or ""
    entries = (entry.partition("\n") for entry in listing.split("\0") if entry)
    return [(key.removeprefix("remote.").removesuffix(".url"), url) for key, _, url in entries]
