"""Classify what became of each failure between two judgements. docs/ci.md defines the classes."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self, get_args

from trueup.changes.coverage import (
    CoverageChange,
    Sight,
    continues,
    coverage_changes,
    place_of,
    unread_change,
)
from trueup.checks.faults import Fault
from trueup.checks.findings import findings
from trueup.checks.gate import narrow, within
from trueup.checks.judgement import SEVERITIES, Judgement
from trueup.checks.run import CheckRun
from trueup.checks.source_states import SourceState, needed_sources
from trueup.tables.results import Result

Status = Literal["no longer observable", "regressed", "new", "fixed", "removed", "waived", "persisting"]
STATUSES: tuple[Status, ...] = get_args(Status)
# A finding is fixed in part while some of its subjects still fail, or went out of sight.
ChangeClass = Status | Literal["fixed in part"]
CLASSES: tuple[ChangeClass, ...] = (*STATUSES[:4], "fixed in part", *STATUSES[4:])

_Site = tuple[str | int | None, ...]
_LOSSES = ("failed", "stale", "lost", "narrowed", "no longer read")
_WORKLOADS = ("Deployment", "StatefulSet", "DaemonSet", "Rollout", "CronJob", "Job", "ReplicaSet", "Pod")
_WORKLOAD_SUBJECT = re.compile(rf"(?:([^/]+)/)?({'|'.join(_WORKLOADS)})/")
_OBJECT_SUBJECT = re.compile(rf"(?:([^/]+)/)?({'|'.join(_WORKLOADS)}|Application)/")
# Kinds that say nothing of another workload. Events expire, so they leave a dump by themselves.
_BESIDE_THE_POINT = {*_WORKLOADS, "Event", "Application"} - {"Pod"}


@dataclass(frozen=True)
class Change:
    """One subject that fails, or is waived, on at least one side."""

    status: Status
    # The later result where there is one, else the earlier.
    result: Result
    then: Result | None
    now: Result | None
    note: str | None = None
    # It could not be seen before, so it may have been failing all along.
    newly_visible: bool = False

    @property
    def failure(self) -> Result:
        return self.result if _failing(self.result) else self.then or self.result


@dataclass(frozen=True)
class Comparison:
    then: Judgement
    now: Judgement
    coverage: list[CoverageChange]
    changes: list[Change]
    # Results that are `unknown` now, of subjects that passed.
    passes_lost: list[Result]

    def of(self, status: Status) -> list[Change]:
        return [change for change in self.changes if change.status == status]

    @cached_property
    def findings(self) -> dict[ChangeClass, list[list[Change]]]:
        """By class, the changes that share a cause, worst first. Every report counts these."""
        left = {
            change.failure.finding_key for change in self.changes if change.status not in ("fixed", "removed")
        }
        classes: dict[ChangeClass, list[list[Change]]] = {name: [] for name in CLASSES}
        for status in STATUSES:
            by_id = {change.failure.id: change for change in self.of(status)}
            for finding in findings(replace(change.failure, verdict="fail") for change in by_id.values()):
                in_part = status == "fixed" and finding.lead.finding_key in left
                classes["fixed in part" if in_part else status].append(
                    [by_id[one.id] for one in finding.results]
                )
        return classes

    def finding_counts(self) -> dict[ChangeClass, int]:
        return {name: len(groups) for name, groups in self.findings.items()}

    def counts(self) -> dict[Status, int]:
        """Count subjects, not causes."""
        found = Counter(change.status for change in self.changes)
        return {status: found[status] for status in STATUSES}

    def only(self, wanted: Callable[[Result], bool]) -> Self:
        """Filter after comparing, so that a subject which changed hands is not taken for removed."""
        changes = [c for c in self.changes if any(wanted(side) for side in (c.then, c.now) if side)]
        return replace(self, changes=changes, passes_lost=list(filter(wanted, self.passes_lost)))

    def narrowed(
        self, services: Sequence[str] = (), teams: Sequence[str] = (), envs: Sequence[str] = ()
    ) -> Self:
        then, now = (narrow(within(side, envs), services, teams) for side in (self.then, self.now))
        coverage = [change for change in self.coverage if not envs or change.env in (None, *envs)]
        kept = {result.id for result in (*then.results, *now.results)}
        return replace(self.only(lambda result: result.id in kept), then=then, now=now, coverage=coverage)

    def looking_back(self, earlier: Judgement) -> Self:
        """What is new against `then`, but passed at an earlier time, has regressed."""
        passed = {result.id for result in earlier.results if result.verdict == "pass"}
        note = f"it passed in snapshot {earlier.snapshot}"
        changes = [
            replace(change, status="regressed", note=note)
            if change.status == "new" and change.result.id in passed
            else change
            for change in self.changes
        ]
        return replace(self, changes=changes)

    def outcome(self) -> tuple[int, str]:
        """Return the exit status and its reason."""
        if any(run.error for run in (*self.then.runs, *self.now.runs)):
            return 2, "a check could not be run"
        if self.of("new") or self.of("regressed"):
            return 1, "there are new or regressed findings"
        if self.of("no longer observable") or self.passes_lost or any(c.loss for c in self.coverage):
            return 3, "something can no longer be observed"
        if (later := self.now.outcome(fail_on=None))[0]:
            return later
        return 0, "nothing is new, and nothing went out of sight"


def compare(then: Sight, now: Sight) -> Comparison:
    """Both must be judged by the same checks and config: `Sight.of(analysis.db, analysis.judge())`."""
    forward, backward = _Direction(then, now), _Direction(now, then)
    before = {result.id: result for result in then.judgement.results}
    after = {result.id: result for result in now.judgement.results}
    changes, passes_lost = [], []
    for key, result in (before | after).items():
        old, new = before.get(key), after.get(key)
        if new and new.verdict == "waived":
            unseen = not (old and _failing(old)) and _arrival(old, new, backward).newly_visible
            changes.append(Change("waived", result, old, new, new.waiver, unseen))
        elif old and new and _failing(old) and (reason := forward.left_behind(new)):
            changes.append(Change("no longer observable", old, old, None, reason))
        elif old and _failing(old):
            status, note = _fate(old, new, forward)
            changes.append(Change(status, result, old, new, note))
        elif new and new.verdict == "fail":
            changes.append(_arrival(old, new, backward))
        elif old and new and (old.verdict, new.verdict) == ("pass", "unknown") and not forward.retired(old):
            passes_lost.append(new)
    changes = _joined(changes, set(after))
    changes.sort(
        key=lambda change: (STATUSES.index(change.status), SEVERITIES.index(change.failure.severity))
    )
    return Comparison(then.judgement, now.judgement, forward.coverage, changes, passes_lost)


def _joined(changes: list[Change], judged_now: set[str]) -> list[Change]:
    """One line of git is judged in no environment until a source places it in one, and the reverse."""
    departed: dict[_Site, list[Result]] = defaultdict(list)
    for change in changes:
        if (old := change.then) and old.line and old.id not in judged_now:
            departed[_site(old)].append(old)
    joined, continued = [], set()
    for change in changes:
        new = change.result
        arrived = change.status == "new" and change.then is None
        earlier = [
            old
            for old in departed[_site(new)]
            if arrived and (old.env is None) != (new.env is None) and not _news(old, new)
        ]
        if not earlier:
            joined.append(change)
            continue
        continued |= {old.id for old in earlier}
        note = f"the same line failed in {earlier[0].env or 'no environment'}, as {earlier[0].subject}"
        joined.append(Change("persisting", new, None, new, note, newly_visible=True))
    # Where access to the environment was lost, that is still said.
    return [
        change
        for change in joined
        if change.result.id not in continued or (change.result.env and change.status != "removed")
    ]


def _site(result: Result) -> _Site:
    return result.check_id, result.severity, result.service, result.repo, result.path, result.line


class _Direction:
    """Why a result of `here` may be out of sight `there`."""

    def __init__(self, here: Sight, there: Sight) -> None:
        self.coverage = coverage_changes(here, there)
        self._sources, self._sources_there = here.judgement.sources, there.sources
        self._there = there
        self._runs = {run.check.id: run for run in here.judgement.runs}
        self._runs_there = {run.check.id: run for run in there.judgement.runs}
        self._unread = [
            unread_change(row, self._sources_there[row["source"]])
            for row in there.judgement.unread
            if row["source"] in self._sources_there
        ]

    def loss(self, result: Result, *kinds_of_loss: str) -> str | None:
        """Name a loss of coverage that may bear on it."""
        run = self._runs[result.check_id]
        for change in self.coverage:
            if change.loss and change.what in kinds_of_loss and _bears_on(change, result, run):
                return _in_words(change)
        return None

    def hidden(self, result: Result, *, gone: bool) -> str | None:
        """A subject that is gone must be accounted for more strictly than one that was judged again."""
        run = self._runs_there.get(result.check_id)
        if run is None or run.not_run or run.error:
            return "its check did not run" + (f": it needs {run.not_run}" if run and run.not_run else "")
        for change in self._unread:
            if (
                _names(change, result)
                and (gone or change in self.coverage)
                and _bears_on(change, result, run)
            ):
                return _in_words(change)
        if not gone:
            return self.loss(result, *_LOSSES)
        return self.loss(result, *_LOSSES, "unread") or self._maybe_filtered(result)

    def _maybe_filtered(self, result: Result) -> str | None:
        """A dump shows that a subject is gone only where it is known to be whole."""
        own = str(result.details.get("source", "cluster:"))
        needed = needed_sources(self._runs[result.check_id].check.header, list(self._sources_there.values()))
        clusters = [each for each in needed if place_of(each)[:2] == ("cluster", result.env)]
        if not own.startswith("cluster:") or not clusters or any(each.attempt.live for each in clusters):
            return None
        if (result.env, "/".join(result.subject.split("/")[:3])) in self._there.dumped:
            return None
        named = _OBJECT_SUBJECT.match(result.subject)
        namespace, kind = named.groups() if named else (None, None)
        for row in self._there.coverage:
            in_scope = kind in (None, row["kind"]) and namespace in (None, row["namespace"])
            if in_scope and row["source"] == clusters[0].id:
                return None
        return (
            f"{clusters[0].id} may have left it out. If a dump was saved with no filter, say so with --whole"
        )

    def retired(self, result: Result) -> str | None:
        """Name a forgotten source that it may rest on, unless access that it needs was lost as well."""
        run, own = self._runs[result.check_id], result.details.get("source")
        standing = self._sources_there.get(own) if isinstance(own, str) else None
        for change in self.coverage:
            if change.what != "forgotten" or not _bears_on(change, result, run):
                continue
            if standing and standing.attempt.kind == change.source_kind:
                continue
            if own == change.source or not self.loss(result, *_LOSSES, "unread"):
                return _in_words(change)
        return None

    def left_behind(self, result: Result) -> str | None:
        """The result still stands only because the store keeps a reading that was not renewed."""
        for change in self.coverage:
            if change.what == "narrowed" and change.source == result.details.get("source"):
                return _in_words(change)
        return self.loss(result, "narrowed")

    def read_again(self, result: Result) -> bool:
        """Whether a source that it needs has a newer observation, and none went back to an older one."""
        known = {(source.id, source.snapshot) for source in self._sources}
        needed = needed_sources(self._runs[result.check_id].check.header, list(self._sources_there.values()))
        renewed = [
            source
            for source in needed
            if (source.id, source.snapshot) not in known
            and not source.trouble
            and any(_same_place(result, *place_of(each)[1:]) for each in self._also_known_as(source))
        ]
        return bool(renewed) and not any(map(self._is_older, renewed))

    def _also_known_as(self, source: SourceState) -> list[SourceState]:
        return [source, *(earlier for earlier in self._sources if continues(source, earlier))]

    def _is_older(self, source: SourceState) -> bool:
        # A time after its own collection came from a wrong clock.
        return any(
            source.attempt.captured_at < earlier.attempt.captured_at <= source.attempt.collected_at
            for earlier in self._sources
            if place_of(earlier) == place_of(source) and not earlier.trouble and not source.attempt.live
        )


def _fate(old: Result, new: Result | None, forward: _Direction) -> tuple[Status, str | None]:
    if not (new and _failing(new)) and (reason := forward.retired(old)):
        return "removed", reason
    if new is None:
        if reason := forward.hidden(old, gone=True):
            return "no longer observable", reason
        if not forward.read_again(old):
            return "no longer observable", "nothing that it rests on was read again"
        return "removed", None
    if new.verdict == "unknown":
        return "no longer observable", None
    if new.verdict == "pass":
        if reason := forward.hidden(old, gone=False):
            return "no longer observable", f"it passes on less evidence; {reason}"
        if not forward.read_again(old):
            return "no longer observable", "it passes, but nothing newer was observed"
        return "fixed", None
    if news := _news(old, new):
        return "new", f"it failed before, but {news}"
    if old.verdict == "waived":
        return "persisting", "its waiver has expired"
    return "persisting", None if forward.read_again(old) else "not read again"


def _arrival(old: Result | None, new: Result, backward: _Direction) -> Change:
    if old and old.verdict == "pass":
        return Change("regressed", new, old, new)
    if old or backward.hidden(new, gone=True) or backward.retired(new):
        return Change("new", new, old, new, "it could not be seen before, so it may be older", True)
    return Change("new", new, old, new)


def _news(old: Result, new: Result) -> str | None:
    return Fault.of(new).beyond(Fault.of(old))


def _failing(result: Result) -> bool:
    return result.verdict in ("fail", "waived")


def _in_words(change: CoverageChange) -> str:
    return f"{change.source} {change.what}: {change.detail}"


def _same_place(result: Result, env: str | None, repo: str | None) -> bool:
    return (not env or result.env in (None, env)) and (not repo or result.repo in (None, repo))


def _names(change: CoverageChange, result: Result) -> bool:
    """Whether an unread path holds the result's file, or is its object."""
    inside = (f"{name}/".startswith(f"{change.path}/") for name in (result.path, result.subject) if name)
    return change.path == "." or any(inside)


def _bears_on(change: CoverageChange, result: Result, run: CheckRun) -> bool:
    needs = {kind for need in run.check.header.needs for kind in need.split("|")}
    if (needs and change.source_kind not in needs) or not _same_place(result, change.env, change.repo):
        return False
    workload = _WORKLOAD_SUBJECT.match(result.subject)
    if change.source_kind != "cluster" or not workload:
        return True
    namespace, kind = workload.groups()
    if namespace and (change.namespace not in (None, namespace) or namespace in change.except_namespaces):
        return False
    # Nodes belong to no namespace, so they go whenever one is picked.
    return not change.kinds or kind in change.kinds or bool({*change.kinds} - _BESIDE_THE_POINT - {"Node"})
