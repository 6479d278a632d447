"""Count the commits of local branches that the deployed branch lacks."""

import os
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import NamedTuple

from trueup.collectors.git.commands import git, head
from trueup.collectors.git.commits import FETCH_HISTORY, is_shallow
from trueup.collectors.repo.argo.remotes import Remote, fetched_at, last_fetched, read_remotes
from trueup.collectors.runtime.harvest import Harvest
from trueup.config.sources import RepoSpec
from trueup.tables.branches import Branch, Role
from trueup.tables.sources import Unread

MAX_BRANCHES = 20
# Set in a pull request's job by GitHub, GitLab, Jenkins, Bitbucket, Azure and CircleCI.
_PULL_REQUEST = (
    "GITHUB_HEAD_REF",
    "CI_MERGE_REQUEST_IID",
    "CHANGE_ID",
    "BITBUCKET_PR_ID",
    "SYSTEM_PULLREQUEST_PULLREQUESTID",
    "CIRCLE_PULL_REQUEST",
)


class _Local(NamedTuple):
    name: str
    commit: str
    seconds: str
    upstream: str


def collect_branches(spec: RepoSpec, targets_at: Callable[[str], set[str]], out: Harvest) -> None:
    """`targets_at` gives the revisions that Applications follow at a remote's URL."""
    folder, remotes = spec.folder, read_remotes(spec.folder, ask=spec.ask_remote)
    # A folder that merely lies inside another checkout has none of its files tracked.
    if not remotes or not git(folder, "ls-tree", "--name-only", "HEAD"):
        return
    out.extend(Unread(repo=spec.name, path=r.name, reason=r.problem, gap=True) for r in remotes if r.problem)
    targets = [(remote, name) for remote in remotes for name in _targets(folder, remote, targets_at)]
    published = {*last_fetched(folder), *(tip for r in remotes if r.asked for tip in r.tips.values())}
    current, refreshed = head(folder)[0] or "HEAD", cache(fetched_at)
    in_review = current == "HEAD" or bool(spec.against) or any(map(os.environ.get, _PULL_REQUEST))
    for local in _locals(folder, current):
        unpublished = _count(folder, "--ignore-missing", local.commit, "--not", "--remotes", *published)
        for remote, name, role in _bases(local, remotes, targets):
            ahead, problem = _ahead(folder, local, remote, name)
            out.add(
                Branch(
                    repo=spec.name,
                    branch=local.name,
                    checked_out=local.name == current,
                    in_review=in_review,
                    committed_at=datetime.fromtimestamp(int(local.seconds), UTC),
                    base=f"{remote.name}/{name}",
                    role=role,
                    feeds_base=local.name == name != "HEAD",
                    ahead=ahead,
                    unpublished=unpublished,
                    asked=remote.asked,
                    fetched_at=out.captured_at if remote.asked else refreshed(folder, remote.name, name),
                    problem=problem,
                )
            )


def _targets(folder: Path, remote: Remote, targets_at: Callable[[str], set[str]]) -> list[str]:
    """Tags, commits and version ranges name no branch, so nothing is pushed to them."""
    names = {name.removeprefix("refs/heads/") for name in targets_at(remote.url)}
    names = {remote.default or "" if name in ("HEAD", "") else name for name in names}
    return [
        name
        for name in sorted(names)
        if name in remote.tips or git(folder, "show-ref", "--verify", f"refs/heads/{name}")
    ]


def _locals(folder: Path, current: str) -> list[_Local]:
    """The current branch and the newest others. One whose upstream is gone was merged or given up."""
    fields = "%(refname:lstrip=2) %(objectname) %(committerdate:unix) %(upstream) %(upstream:track)"
    listing = git(folder, "for-each-ref", "--sort=-committerdate", f"--format={fields}", "refs/heads/") or ""
    rows = [line.split(" ", 4) for line in listing.split("\n") if line]
    found = [_Local(*row[:4]) for row in rows if row[4] != "[gone]" or row[0] == current]
    if current == "HEAD" and (tip := git(folder, "rev-list", "--timestamp", "-1", "HEAD", "--")):
        seconds, commit = tip.split()
        found.append(_Local(current, commit, seconds, ""))
    return sorted(found, key=lambda local: local.name != current)[:MAX_BRANCHES]


def _bases(
    local: _Local, remotes: list[Remote], targets: list[tuple[Remote, str]]
) -> Iterator[tuple[Remote, str, Role]]:
    if targets:
        own = [(remote, name) for remote, name in targets if name == local.name]
        yield from ((remote, name, "target") for remote, name in own or targets)
        return
    for remote in remotes:
        if (name := local.upstream.removeprefix(f"refs/remotes/{remote.name}/")) in remote.tips:
            yield remote, name, "upstream"
            return
    remote = next((remote for remote in remotes if remote.default), remotes[0])
    yield remote, remote.default or "HEAD", "default"


def _ahead(folder: Path, local: _Local, remote: Remote, name: str) -> tuple[int | None, str | None]:
    base, tip = f"{remote.name}/{name}", remote.tips.get(name)
    if remote.problem:
        return None, remote.problem
    if tip == local.commit:
        return 0, None
    # A commit that was rebased or picked onto the base counts as there.
    count = _count(folder, "--cherry-pick", "--right-only", f"{tip}...{local.commit}") if tip else None
    if count is None:
        return None, f"the checkout lacks the newest commit of {base}. Run `git fetch {remote.name}`"
    if count and is_shallow(folder) and not git(folder, "merge-base", str(tip), local.commit):
        return None, f"the clone is too shallow to compare it with {base}. {FETCH_HISTORY}"
    return count, None


def _count(folder: Path, *revisions: str) -> int | None:
    count = git(folder, "rev-list", "--count", "--no-merges", *revisions, "--")
    return int(count) if count else None
