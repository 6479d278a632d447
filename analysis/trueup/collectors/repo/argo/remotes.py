"""Where a remote's branches stand: as of the last fetch, or by asking it."""

import os
import subprocess
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from trueup.collectors.git.commands import (
    command,
    git,
    remote_urls,
    top_folder,
)
from trueup.programs import run_program, work_folder

_TIMEOUT_S = 30
_USUAL_DEFAULTS = ("main", "master", "trunk")


@dataclass
class Remote:
    name: str
    url: str
    # Branch to commit.
    tips: dict[str, str]
    default: str | None
    asked: bool = False
    # Why asking it failed.
    problem: str | None = None


def read_remotes(folder: Path, *, ask: bool) -> list[Remote]:
    """`origin` comes first."""
    remotes = [_as_fetched(folder, name, url) for name, url in dict(remote_urls(folder)).items()]
    for remote in remotes:
        if ask:
            _ask(folder, remote)
        if remote.default not in remote.tips:
            remote.default = next((name for name in _USUAL_DEFAULTS if name in remote.tips), None)
    return sorted(remotes, key=lambda remote: remote.name != "origin")


def fetched_at(folder: Path, remote: str, branch: str) -> datetime | None:
    """A fetch, a push and the clone each leave their time on one of these files."""
    names = ("FETCH_HEAD", f"logs/refs/remotes/{remote}/{branch}", f"logs/refs/remotes/{remote}/HEAD")
    # A fetch that failed leaves FETCH_HEAD empty.
    times = [stat.st_mtime for file in _git_files(folder, *names) if (stat := file.stat()).st_size]
    return datetime.fromtimestamp(max(times), UTC) if times else None


def last_fetched(folder: Path) -> list[str]:
    """Commits that came from a remote, even under no tracking ref, as a pull request's do."""
    lines = (line for file in _git_files(folder, "FETCH_HEAD") for line in file.read_bytes().splitlines())
    return [commit.decode() for line in lines if (commit := line.partition(b"\t")[0]).isalnum()]


def _git_files(folder: Path, *names: str) -> list[Path]:
    listing = git(folder, "rev-parse", *(word for name in names for word in ("--git-path", name))) or ""
    return [folder / line for line in listing.splitlines() if (folder / line).is_file()]


def _as_fetched(folder: Path, name: str, url: str) -> Remote:
    prefix, remote = f"refs/remotes/{name}/", Remote(name, url, {}, None)
    listing = git(folder, "for-each-ref", "--format=%(refname) %(objectname) %(symref)", prefix) or ""
    for ref, commit, target in (line.split(" ") for line in listing.split("\n") if line):
        if target:
            remote.default = target.removeprefix(prefix)
        else:
            remote.tips[ref.removeprefix(prefix)] = commit
    return remote


def _ask(folder: Path, remote: Remote) -> None:
    """Ask from outside the checkout, whose own settings could name a program to run."""
    top = top_folder(folder) or Path()
    url = remote.url if ":" in remote.url else str(top / remote.url)
    settings = {"GIT_TERMINAL_PROMPT": "0", "GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file"}
    try:
        with work_folder() as empty:
            done = run_program(
                command(Path(empty), "ls-remote", "--symref", "--", url, "HEAD", "refs/heads/*"),
                env=os.environ | settings,
                timeout_s=_TIMEOUT_S,
                may_prompt=True,
            )
            done.check_returncode()
    except (OSError, subprocess.SubprocessError):
        remote.problem = f"{remote.name} could not be asked. Confirm: git ls-remote {remote.name}"
        return
    remote.tips, remote.asked = {}, True
    for value, _, ref in (line.partition("\t") for line in os.fsdecode(done.stdout).split("\n")):
        if ref == "HEAD" and value.startswith("ref: "):
            remote.default = value.removeprefix("ref: refs/heads/")
        elif ref.startswith("refs/heads/"):
            remote.tips[ref.removeprefix("refs/heads/")] = value
