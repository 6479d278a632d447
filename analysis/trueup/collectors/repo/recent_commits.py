"""The latest commits, and the files that each changed."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from trueup.collectors.git.commands import git, is_ignored
from trueup.collectors.git.commits import is_shallow
from trueup.redact import redacted
from trueup.tables.deploys import RecentCommit

MOST_COMMITS = 300
MOST_PATHS = 200


def recent_commits(folder: Path, repo: str) -> Iterator[RecentCommit]:
    if is_ignored(folder):
        return
    options = (
        "--first-parent",
        "-m",
        "--name-only",
        "--no-renames",
        "--relative",
        "--no-show-signature",
        "-z",
    )
    listing = git(
        folder, "log", f"-{MOST_COMMITS}", *options, "--format=%x00%x00%x01%H %ct %P%x01%s", "--", "."
    )
    shallow = is_shallow(folder)
    for entry in (listing or "").split("\0\0\x01")[1:]:
        head, _, rest = entry.partition("\x01")
        commit, seconds, *parents = head.split()
        subject, *paths = rest.split("\0")
        # Where a shallow clone ends, one commit seems to have added every file.
        if parents or not shallow:
            yield RecentCommit(
                repo=repo,
                commit=commit,
                committed_at=datetime.fromtimestamp(int(seconds), UTC),
                subject=redacted(subject)[:200],
                paths=[path.removeprefix("\n") for path in paths if path][:MOST_PATHS],
            )
