"""Judge a sample of snapshots, and gather what a review says."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta

from trueup.changes.ages import failing_since
from trueup.changes.between import Judged
from trueup.changes.compare import Change, Status, compare
from trueup.changes.coverage import Sight
from trueup.checks.findings import Finding, findings
from trueup.checks.judgement import SEVERITIES, Judgement
from trueup.checks.waivers import WaiverState
from trueup.config.model import Config
from trueup.config.section import suggestion
from trueup.errors import StoreError, UsageError
from trueup.reports.review.model import WAIVER_NOTICE_DAYS, Item, Point, Review, Tally, Team
from trueup.reports.review.periods import Period, parse_period, quarter_of, sample
from trueup.reports.review.publishing import burn_down, by_service, commits
from trueup.store.database import Database
from trueup.store.folder import Snapshot, up_to
from trueup.tables.results import UNOWNED, Result

# Weekly collection is not a stop.
_QUIET = timedelta(days=7)
# A cause takes the first of these that any of its failures has, so that part of a fix is no fix.
_OPEN: tuple[Status, ...] = ("persisting", "regressed", "new")
_CLOSED: tuple[Status, ...] = ("no longer observable", "waived", "fixed", "removed")


Opener = Callable[[list[Snapshot], datetime, Config], AbstractContextManager[Judged]]


def build_review(
    db: Database, opener: Opener, period: str | None, against: str | None, team: str | None
) -> Review:
    this = parse_period(period) if period else quarter_of(db.now)
    that = parse_period(against) if against else this.shifted(-1)
    if that.end > this.start:
        raise UsageError(f"{that} is not before {this}", "Give an earlier period to --against.")
    last, previous = this.last_of(db.snapshots), that.last_of(db.snapshots)
    if last is None:
        held = ", ".join(dict.fromkeys(str(quarter_of(each.taken_at)) for each in db.snapshots))
        raise StoreError(f"the store has no snapshot from {this}", f"It has some from {held}; give --period.")

    def owned(result: Result) -> bool:
        return team in (None, result.team or UNOWNED)

    chosen = sample(db.snapshots, that.start, [last, previous] if previous else [last])
    sights, published = [], []
    for snapshot in chosen:
        with opener(up_to(snapshot, db.snapshots), snapshot.taken_at, db.config) as then:
            sights.append(Sight.of(then.db, then.judge()))
            published.append(by_service(then.db, then.judge()))
    everything = [result for sight in sights for result in sight.judgement.results]
    if team and not any(map(owned, everything)):
        known = sorted({result.team or UNOWNED for result in everything})
        raise UsageError(f"nothing belongs to a team `{team}`", suggestion(team, known))
    owners = {r.service: r for r in everything if r.check_id == "events/direct-publish" and r.service}
    services = {name for name, result in owners.items() if owned(result)} if team else None
    points = [
        Point(
            snapshot.id,
            snapshot.taken_at,
            list(filter(owned, sight.judgement.results)),
            sites and {name: each for name, each in sites.items() if services is None or name in services},
        )
        for snapshot, sight, sites in zip(chosen, sights, published, strict=True)
    ]
    start = chosen.index(previous) if previous else None
    comparison = compare(sights[start], sights[-1]).only(owned) if start is not None else None
    changes = list(_with_relapses(comparison.changes, points[start:])) if comparison else []
    story, now = _Story.of(sights, changes), sights[-1].judgement
    still_open = story.open(points[-1].results)
    repos = {source.attempt.target for source in now.sources if source.attempt.kind == "code"}
    return Review(
        period=this,
        against=that,
        team=team,
        snapshots=sum(that.start <= each.taken_at < this.end for each in db.snapshots),
        points=points,
        before=None if start is None else points[start],
        stopped_early=list(_stopped_early(db, [this, that])),
        in_progress=db.now < this.end,
        sources=now.sources,
        coverage_changes=comparison.coverage if comparison else [],
        not_run=_not_run(now),
        open=still_open,
        closed=story.closed(still_open),
        lost_failures=sum(change.status == "no longer observable" for change in changes),
        burn_down=burn_down(commits(db, services), repos, points, that.start),
        waivers=_expiring(now, points[-1].results if team else None),
        teams=_teams(story, points[-1], None if start is None else points[start]),
    )


def _with_relapses(changes: list[Change], points: list[Point]) -> Iterator[Change]:
    """What fails at both ends, but passed at a point between them, has regressed."""
    passed = {result.id for point in points for result in point.results if result.verdict == "pass"}
    for change in changes:
        relapsed = change.status == "persisting" and change.result.id in passed
        yield replace(change, status="regressed") if relapsed else change


@dataclass(frozen=True)
class _Story:
    """Turns results into findings, each with its change, age and owners."""

    titles: dict[str, str]
    changes: dict[str, Change]
    ages: dict[str, int]
    teams: dict[str, set[str]]

    @classmethod
    def of(cls, sights: list[Sight], changes: list[Change]) -> "_Story":
        now = sights[-1].judgement
        since = failing_since(sights[-1], reversed(sights[:-1]))
        return cls(
            titles={run.check.id: run.check.header.title for run in now.runs},
            changes={change.result.id: change for change in changes},
            ages={key: (now.now - each.at).days for key, each in since.items()},
            teams={finding.lead.finding_key: _teams_of(finding) for finding in findings(now.results)},
        )

    def open(self, results: list[Result]) -> list[Item]:
        return [self._open(finding) for finding in findings(results)]

    def _open(self, finding: Finding) -> Item:
        changes = [self.changes[result.id] for result in finding.results if result.id in self.changes]
        statuses = {change.status for change in changes}
        # Otherwise it still fails, on a reading that was not renewed.
        status = next((each for each in _OPEN if each in statuses), _OPEN[0]) if changes else None
        return Item(
            finding,
            self.titles[finding.lead.check_id],
            status,
            max(self.ages[result.id] for result in finding.results),
            sorted(self.teams[finding.lead.finding_key]),
            newly_visible=status == "new" and all(change.newly_visible for change in changes),
        )

    def closed(self, still_open: list[Item]) -> list[Item]:
        failing = {result.id for item in still_open for result in item.finding.results}
        causes = {item.finding.lead.finding_key for item in still_open}
        items = []
        for finding in findings(change.then for change in self.changes.values() if change.then):
            ids = {result.id for result in finding.results}
            statuses = {self.changes[key].status for key in ids}
            status = next((each for each in _CLOSED if each in statuses), None)
            if status and ids.isdisjoint(failing) and finding.lead.finding_key not in causes:
                title = self.titles[finding.lead.check_id]
                items.append(Item(finding, title, status, None, sorted(_teams_of(finding))))
        return items


def _teams_of(finding: Finding) -> set[str]:
    return {result.team or UNOWNED for result in finding.results}


def _by_team(point: Point | None) -> dict[str, list[Result]]:
    by_team: dict[str, list[Result]] = {}
    for result in point.results if point else ():
        by_team.setdefault(result.team or UNOWNED, []).append(result)
    return by_team


def _teams(story: _Story, last: Point, before: Point | None) -> list[Team]:
    now, then = _by_team(last), _by_team(before)

    # A team's own findings lead, or one shared cause would fill every team's list.
    def usefulness(item: Item) -> tuple[int, bool]:
        return SEVERITIES.index(item.finding.lead.severity), len(item.teams) > 1

    def team(name: str) -> Team:
        results, earlier = now.get(name, []), then.get(name, [])
        still_open = sorted(story.open(results), key=usefulness)
        own = {result.id: story.changes[result.id] for result in earlier if result.id in story.changes}
        closed = replace(story, changes=own).closed(still_open)
        return Team(name, Tally.of(results), still_open, closed, Tally.of(earlier) if before else None)

    return [team(name) for name in sorted({*now, *then}, key=lambda name: (name == UNOWNED, name))]


def _stopped_early(db: Database, periods: list[Period]) -> Iterator[tuple[Period, date, int]]:
    for period in periods:
        if last := period.last_of(db.snapshots):
            unseen = min(period.end, db.now) - last.taken_at
            if unseen > max(_QUIET, db.config.max_age):
                yield period, last.taken_at.date(), unseen.days


def _not_run(judgement: Judgement) -> dict[str, list[str]]:
    reasons: dict[str, list[str]] = {}
    for run in judgement.runs:
        if run.error or run.not_run:
            reasons.setdefault(run.error or f"Add {run.not_run}.", []).append(run.check.id)
    return reasons


def _expiring(judgement: Judgement, team_results: list[Result] | None) -> list[WaiverState]:
    horizon = judgement.now.date() + timedelta(days=WAIVER_NOTICE_DAYS)
    states = [
        state
        for state in judgement.waivers
        if state.waiver.expires <= horizon
        and (
            team_results is None
            or any(state.waiver.matches(r.check_id, r.env, r.subject) for r in team_results)
        )
    ]
    return sorted(states, key=lambda state: state.waiver.expires)
