"""Collect a repository's code, then what `--against` and `--history` ask of its past."""

import gc
from collections import Counter, defaultdict
from collections.abc import Iterator

from trueup.collectors.code.collect import collect_code
from trueup.collectors.code.history.changes import changes
from trueup.collectors.code.history.reading import CommitSites, read_sites
from trueup.collectors.code.tree import WorkTree
from trueup.collectors.git.commit_files import CommitTree
from trueup.collectors.git.commits import (
    FETCH_HISTORY,
    Commit,
    first_parents,
    is_shallow,
    merge_base,
    spread_over_time,
)
from trueup.collectors.runtime.harvest import Harvest
from trueup.config.sources import RepoSpec
from trueup.errors import SourceError
from trueup.tables.publish_history import PublishBaseline, PublishCount
from trueup.tables.sources import Unread


def collect_code_and_past(spec: RepoSpec, out: Harvest) -> None:
    """A past that cannot be read is a gap: the present still stands, and the run cannot end in 0."""
    collect_code(spec, out)
    if spec.against:
        try:
            _compare(spec, spec.against, out)
        except SourceError as error:
            out.add(PublishBaseline(repo=spec.name, ref=spec.against, problem=str(error)))
            out.add(Unread(repo=spec.name, path=f"--against {spec.against}", reason=str(error), gap=True))
    if spec.history:
        try:
            _sample(spec, out)
        except SourceError as error:
            out.add(Unread(repo=spec.name, path="--history", reason=str(error), gap=True))


def _compare(spec: RepoSpec, ref: str, out: Harvest) -> None:
    out.progress(f"comparing with {ref}")
    base = merge_base(spec.folder, ref)
    with CommitTree(spec.folder, base) as tree:
        rows = list(changes(spec.name, read_sites(tree, spec), read_sites(WorkTree(spec.folder), spec)))
    out.extend([PublishBaseline(repo=spec.name, ref=ref, commit=base), *rows])
    out.summary += f", compared with {ref} at {base[:8]}"


def _sample(spec: RepoSpec, out: Harvest) -> None:
    line = first_parents(spec.folder)
    commits = spread_over_time(line, spec.history, spec.since)
    # Newest first: what a partial clone does hold is kept.
    for number, commit in enumerate(reversed(commits), 1):
        out.progress(f"reading commit {number} of {len(commits)}, from {commit.at:%Y-%m-%d}")
        with CommitTree(spec.folder, commit.id) as tree:
            out.extend(_counts(spec.name, commit, read_sites(tree, spec)))
        # A program's files refer to each other, and their syntax trees are large.
        gc.collect()
    out.summary += f", {len(commits):,} of {len(line):,} commits since {commits[0].at:%Y-%m-%d}"
    if is_shallow(spec.folder) and not (spec.since and line[0].at <= spec.since):
        raise SourceError(f"the clone is shallow, with nothing before {line[0].at:%Y-%m-%d}", FETCH_HISTORY)


def _counts(repo: str, commit: Commit, reading: CommitSites) -> Iterator[PublishCount]:
    services: dict[str | None, Counter[str]] = defaultdict(Counter)
    for site in reading.sites:
        services[site.row.service][site.row.kind] += 1
    for name in reading.unread.values():
        services[name]["unread"] += 1
    for service, counts in (services or {None: Counter()}).items():
        yield PublishCount(
            repo=repo,
            commit=commit.id,
            committed_at=commit.at,
            position=commit.position,
            service=service,
            direct=counts["direct"],
            outbox=counts["outbox"],
            ephemeral=counts["ephemeral"],
            unresolved=counts["unresolved"],
            unread_files=counts["unread"],
        )
