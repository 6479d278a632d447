"""What one judgement could see and another could not."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, Self

from trueup.checks.judgement import Judgement
from trueup.checks.source_states import SourceState
from trueup.store.database import Database, Record

What = Literal[
    "failed", "stale", "lost", "partial", "narrowed", "no longer read", "unread",
    "not read again", "added", "recovered", "now read", "forgotten",
]  # fmt: skip
# A kind of source, and the environment that it describes or else the repository that it is.
Place = tuple[str, str | None, str | None]
_FORGOTTEN = """
    SELECT source, arg_max(detail, snapshot) AS detail FROM history.sources
    WHERE status = 'forgotten' AND source NOT IN (SELECT source FROM sources) GROUP BY source
"""
_IN_DUMPS = """
    SELECT env, concat_ws('/', namespace, kind, name) AS subject FROM workloads
    WHERE source IN (SELECT source FROM sources WHERE kind = 'cluster' AND NOT live)
"""


@dataclass(frozen=True)
class Sight:
    """A judgement, with the rows of `coverage` that it rests on."""

    judgement: Judgement
    coverage: list[Record]
    # The sources that were retired on purpose, each with the reason.
    forgotten: dict[str, str] = field(default_factory=dict)
    # Environment and subject of each workload that a dump holds.
    dumped: frozenset[tuple[str, str]] = frozenset()

    @classmethod
    def of(cls, db: Database, judgement: Judgement) -> Self:
        coverage = db.rows("SELECT source, kind, namespace FROM coverage ORDER BY ALL")
        forgotten = {row["source"]: row["detail"] for row in db.rows(_FORGOTTEN)}
        dumped = frozenset((row["env"], row["subject"]) for row in db.rows(_IN_DUMPS))
        return cls(judgement, coverage, forgotten, dumped)

    @property
    def sources(self) -> dict[str, SourceState]:
        return {source.id: source for source in self.judgement.sources}


@dataclass(frozen=True, kw_only=True)
class CoverageChange:
    what: What
    source: str
    source_kind: str
    env: str | None
    repo: str | None
    detail: str
    # True when less is seen than before.
    loss: bool
    # The part of the source that it concerns. Left empty, all of it.
    namespace: str | None = None
    except_namespaces: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()
    path: str | None = None


def place_of(source: SourceState) -> Place:
    attempt = source.attempt
    return attempt.kind, attempt.env, attempt.target if attempt.kind in ("repo", "code") else None


def coverage_changes(then: Sight, now: Sight) -> list[CoverageChange]:
    """Return losses first."""
    changes = [*_source_changes(then, now), *_scopes_lost(then, now), *_newly_unread(then, now)]
    known = {source.id for source in then.judgement.sources if not source.trouble}
    for gain in _scopes_lost(now, then):
        if gain.source in known:
            changes.append(_change("now read", now.sources[gain.source], gain.detail, loss=False))
    return sorted(changes, key=lambda change: not change.loss)


def _change(what: What, source: SourceState, detail: str, *, loss: bool = True) -> CoverageChange:
    kind, env, repo = place_of(source)
    return CoverageChange(
        what=what,
        source=source.id,
        source_kind=kind,
        env=env,
        repo=repo,
        detail=detail,
        loss=loss,
        namespace=source.attempt.scope if kind == "cluster" else None,
    )


def _source_changes(then: Sight, now: Sight) -> Iterator[CoverageChange]:
    before, after, behind = then.sources, now.sources, _left_behind(then, now)
    for source in after.values():
        old, detail = before.get(source.id), source.problem or source.attempt.detail
        if source.status != "ok" and (old is None or old.status != source.status):
            status = "stale" if source.stale else source.attempt.status
            loss = old is None or not old.trouble
            yield _change("partial" if status == "ok" else status, source, detail, loss=loss)
        elif old is None:
            yield _change("added", source, detail, loss=False)
        elif old.status != source.status:
            yield _change("recovered", source, detail, loss=False)
        elif old.snapshot == source.snapshot and source.id not in behind:
            yield _change("not read again", source, f"both sides rest on {source.snapshot}", loss=False)
    # Where another source took a cluster over, its scopes tell what was lost.
    clusters = {place_of(source) for source in after.values() if source.attempt.kind == "cluster"}
    for old in before.values():
        if old.id not in after and old.id in now.forgotten:
            yield _change("forgotten", old, now.forgotten[old.id], loss=False)
        elif old.id not in after and place_of(old) not in clusters and not _renamed(old, now):
            yield _change("lost", old, "it is no longer among the sources", loss=not old.trouble)


def continues(source: SourceState, earlier: SourceState) -> bool:
    """Whether it is the same repository, perhaps under another name."""
    new, old = source.attempt, earlier.attempt
    same = new.identity == old.identity if old.identity else new.location == old.location
    return bool(new.identity) and new.kind == old.kind and same


def _renamed(old: SourceState, now: Sight) -> bool:
    return any(continues(source, old) for source in now.judgement.sources)


def _left_behind(then: Sight, now: Sight) -> set[str]:
    """Attempts that still stand in the store, though their cluster was read since without them."""
    old = {(source.id, source.snapshot) for source in then.judgement.sources}
    fresh = {place_of(each) for each in now.judgement.sources if (each.id, each.snapshot) not in old}
    return {
        source.id
        for source in now.judgement.sources
        if source.attempt.kind == "cluster"
        and (source.id, source.snapshot) in old
        and place_of(source) in fresh
    }


def _scopes(sight: Sight) -> Iterator[tuple[SourceState, str, str | None]]:
    sources = sight.sources
    for row in sight.coverage:
        if (source := sources.get(row["source"])) and not source.trouble:
            yield source, row["kind"], row["namespace"]


def _scopes_lost(then: Sight, now: Sight) -> Iterator[CoverageChange]:
    behind, after = _left_behind(then, now), now.sources
    places = {place_of(source) for source in after.values()}
    read: dict[tuple[Place, str], set[str | None]] = defaultdict(set)
    for source, kind, namespace in _scopes(now):
        if source.id not in behind:
            read[place_of(source), kind].add(namespace)
    lost: dict[tuple[str, str | None, tuple[str, ...]], list[str]] = defaultdict(list)
    for source, kind, namespace in _scopes(then):
        still = read[place_of(source), kind]
        reported = place_of(source) not in places or (source.id in after and after[source.id].trouble)
        if not reported and source.id not in now.forgotten and still.isdisjoint({None, namespace}):
            lost[source.id, namespace, () if namespace else tuple(sorted(filter(None, still)))].append(kind)
    before = then.sources
    for (source_id, namespace, kept), kinds in lost.items():
        where = f" in {namespace}" if namespace else f" outside {', '.join(kept)}" if kept else ""
        source_kind, env, repo = place_of(before[source_id])
        yield CoverageChange(
            what="narrowed" if source_id in behind else "no longer read",
            source=source_id,
            source_kind=source_kind,
            env=env,
            repo=repo,
            detail=", ".join(kinds) + where,
            loss=True,
            namespace=namespace,
            except_namespaces=kept,
            kinds=tuple(kinds),
        )


def unread_change(row: Record, source: SourceState) -> CoverageChange:
    whole = _change("unread", source, f"{row['path']}: {row['reason']}", loss=row["gap"])
    return CoverageChange(**{**vars(whole), "env": row["env"] or whole.env, "path": row["path"]})


def _newly_unread(then: Sight, now: Sight) -> Iterator[CoverageChange]:
    known = {(row["source"], row["env"], row["path"], row["gap"]) for row in then.judgement.unread}
    sources = now.sources
    for row in now.judgement.unread:
        if (row["source"], row["env"], row["path"], row["gap"]) not in known and row["source"] in sources:
            yield unread_change(row, sources[row["source"]])
