"""Choose commits from a checkout's past."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from trueup.collectors.git.commands import (
    commit_named,
    git,
    is_ignored,
    way_from_top,
)
from trueup.errors import SourceError

FETCH_HISTORY = "Run `git fetch --unshallow`, or in GitHub Actions check out with `fetch-depth: 0`."


@dataclass(frozen=True)
class Commit:
    id: str
    at: datetime
    # 1 for the oldest of a line. Dates alone do not order commits.
    position: int


def is_shallow(folder: Path) -> bool:
    return git(folder, "rev-parse", "--is-shallow-repository") == "true\n"


def merge_base(folder: Path, ref: str) -> str:
    """The commit at which HEAD left `ref`."""
    _require_commits(folder)
    tip = commit_named(folder, ref)
    if tip and (base := git(folder, "merge-base", "HEAD", tip)):
        return base.strip()
    if not tip:
        branch = ref.removeprefix("origin/") if ref.startswith("origin/") else "BRANCH"
        remedy = f"Check the name, or fetch it: `git fetch origin {branch}:refs/remotes/origin/{branch}`."
        deepen = f" The clone is also shallow. {FETCH_HISTORY}" if is_shallow(folder) else ""
        raise SourceError(f"git has no commit named {ref}", remedy + deepen)
    if is_shallow(folder):
        raise SourceError(f"the clone is too shallow to show where HEAD left {ref}", FETCH_HISTORY)
    raise SourceError(
        f"HEAD and {ref} share no history", "Name the branch that this one will be merged into."
    )


def first_parents(folder: Path) -> list[Commit]:
    """HEAD's own line, oldest first. For a subfolder, the commits that changed it."""
    _require_commits(folder)
    only_here = ["."] if way_from_top(folder) else []
    listing = git(folder, "rev-list", "--first-parent", "--timestamp", "--reverse", "HEAD", "--", *only_here)
    if listing is None:
        raise incomplete("HEAD", "its history")
    if not listing:
        raise SourceError(f"no commit holds {folder}", "Commit it first.")
    return [
        Commit(commit, datetime.fromtimestamp(int(seconds), UTC).replace(tzinfo=None), position)
        for position, (seconds, commit) in enumerate(map(str.split, listing.splitlines()), 1)
    ]


def spread_over_time(commits: list[Commit], count: int, since: datetime | None = None) -> list[Commit]:
    """The newest and the oldest, then each time the commit furthest in time from those already taken."""
    if since:
        # The last commit before the date is the state on that date.
        start = max((index for index, commit in enumerate(commits) if commit.at <= since), default=0)
        commits = commits[start:]
    taken = list(dict.fromkeys([commits[-1], commits[0]]))[:count]
    gaps = {each: min(abs(each.at - other.at) for other in taken) for each in commits if each not in taken}
    while gaps and len(taken) < count:
        taken.append(new := max(gaps, key=gaps.__getitem__))
        gaps = {each: min(gap, abs(each.at - new.at)) for each, gap in gaps.items() if each is not new}
    return sorted(taken, key=lambda commit: commit.position)


def _require_commits(folder: Path) -> None:
    if not commit_named(folder, "HEAD") or is_ignored(folder):
        remedy = "Scan a clone with its .git folder, and see that `git log` works there."
        raise SourceError(f"git has no commits for {folder}", remedy)


def incomplete(commit: str, what: str) -> SourceError:
    return SourceError(
        f"the clone lacks {what} at {commit[:8]}, and trueup fetches nothing",
        "Clone without --filter, and with the whole history of any submodule.",
    )
