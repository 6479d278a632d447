"""Judge a sample of snapshots, and gather what a review says."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from trueup.changes.ages import failing_since
from trueup.changes.between import Judged, looking_back
from trueup.changes.compare import ChangeClass, Comparison, compare
from trueup.changes.coverage import Sight
from trueup.checks.counts import Standing
from trueup.checks.findings import Finding, findings
from trueup.checks.gate import within
from trueup.checks.judgement import Judgement
from trueup.checks.waivers import WaiverState
from trueup.config.model import Config
from trueup.config.section import suggestion
from trueup.errors import StoreError, UsageError
from trueup.reports.names import owner_of, teams_of, titles_of
from trueup.reports.review.model import OPEN, WAIVER_NOTICE_DAYS, Item, Point, Review, Team
from trueup.reports.review.periods import Period, parse_period, quarter_of, sample
from trueup.reports.review.publishing import burn_down, by_service, commits
from trueup.store.database import Database
from trueup.store.folder import Snapshot, up_to
from trueup.tables.results import UNOWNED, Result

# Weekly collection is not a stop.
_QUIET = timedelta(days=7)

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
        return team is None or team.casefold() == (result.team or UNOWNED).casefold()

    chosen = sample(db.snapshots, that.start, [last, previous] if previous else [last])
    sights, published = [], []
    for snapshot in chosen:
        with opener(up_to(snapshot, db.snapshots), snapshot.taken_at, db.config) as then:
            sights.append(Sight.of(then.db, then.judge()))
            published.append(by_service(then.db, then.judge()))
    everything = [result for sight in sights for result in sight.judgement.results]
    if team and not any(map(owned, everything)):
        _require_team(team, db, opener)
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
    whole = None
    if previous and start is not None:
        earlier = up_to(previous, db.snapshots)[:-1]
        whole = looking_back(
            compare(sights[start], sights[-1]), lambda then, at: opener(then, at, db.config), earlier
        )
    story, now = _Story.of(sights), sights[-1].judgement
    comparison = whole and whole.narrowed(teams=[team] if team else [])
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
        open=story.open(points[-1].standing, comparison),
        changes=story.changes(comparison),
        burn_down=burn_down(commits(db, services), repos, points, that.start),
        waivers=_expiring(now, points[-1].results if team else None),
        teams=_teams(story, whole, points[-1], None if start is None else points[start]),
        platform_team=now.platform_team,
        titles=titles_of(now),
        whys={run.check.id: run.check.header.why or "" for run in now.runs},
        unread=len(now.unread),
        environments={
            env: Standing.of(list(filter(owned, within(now, [env]).results)))
            for env in sorted({result.env for result in points[-1].results if result.env})
        },
    )


def _require_team(team: str, db: Database, opener: Opener) -> None:
    """A team that had nothing in the period still gets its review, which says so."""
    with opener(db.snapshots, db.now, db.config) as today:
        known = {result.team or UNOWNED for result in today.judge().results} | db.config.team.keys()
    if team not in known:
        raise UsageError(f"nothing belongs to a team `{team}`", suggestion(team, list(known)))


@dataclass(frozen=True)
class _Story:
    """Gives each finding its change, its age and its owners."""

    now: Judgement
    titles: dict[str, str]
    ages: dict[str, int]
    # By cause, with the failures of every team.
    whole: dict[str, Finding]

    @classmethod
    def of(cls, sights: list[Sight]) -> "_Story":
        now = sights[-1].judgement
        since = failing_since(sights[-1], reversed(sights[:-1]))
        ages = {key: (now.now - each.at).days for key, each in since.items()}
        return cls(now, titles_of(now), ages, {one.lead.finding_key: one for one in findings(now.results)})

    def open(self, standing: Standing, comparison: Comparison | None) -> list[Item]:
        changed = {
            item.finding.lead.finding_key: item
            for item in reversed(self.changes(comparison))
            if item.change in OPEN
        }
        items = []
        for finding in standing.findings:
            earlier = changed.get(finding.lead.finding_key)
            change = earlier.change if earlier else "persisting" if comparison else None
            items.append(self._item(finding, change, bool(earlier and earlier.newly_visible)))
        return items

    def changes(self, comparison: Comparison | None) -> list[Item]:
        return [
            self._item(
                Finding([one.failure for one in group]),
                name,
                name == "new" and all(one.newly_visible for one in group),
            )
            for name, groups in (comparison.findings if comparison else {}).items()
            for group in groups
        ]

    def _item(self, finding: Finding, change: ChangeClass | None, newly_visible: bool) -> Item:
        is_open = change in (None, *OPEN)
        whole = self.whole.get(finding.lead.finding_key, finding) if is_open else finding
        age = max(self.ages.get(result.id, 0) for result in finding.results) if is_open else None
        owner = owner_of(whole, self.now.platform_team)
        return Item(
            finding, self.titles[finding.lead.check_id], change, age, teams_of(whole), owner, newly_visible
        )


def _by_team(point: Point | None) -> dict[str, list[Result]]:
    by_team: dict[str, list[Result]] = {}
    for result in point.results if point else ():
        by_team.setdefault(result.team or UNOWNED, []).append(result)
    return by_team


def _teams(story: _Story, whole: Comparison | None, last: Point, before: Point | None) -> list[Team]:
    now, then = _by_team(last), _by_team(before)

    def team(name: str) -> Team:
        standing, comparison = Standing.of(now.get(name, [])), whole and whole.narrowed(teams=[name])
        earlier = Standing.of(then.get(name, [])) if before else None
        return Team(name, standing, story.open(standing, comparison), story.changes(comparison), earlier)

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
