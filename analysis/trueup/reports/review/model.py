"""What a review holds. It is plain data, with no markup."""

import re
from dataclasses import dataclass
from datetime import date, datetime

from trueup.changes.compare import ChangeClass
from trueup.changes.coverage import CoverageChange
from trueup.checks.counts import Standing, Tally
from trueup.checks.findings import Finding
from trueup.checks.source_states import SourceState
from trueup.checks.waivers import WaiverState
from trueup.reports.review.periods import Period
from trueup.tables.results import Result

ACTIONS = 3
OPEN: tuple[ChangeClass, ...] = ("regressed", "new", "persisting")
WAIVER_NOTICE_DAYS = 90


@dataclass(frozen=True)
class Publishing:
    """Publish sites by kind."""

    direct: int = 0
    outbox: int = 0
    unresolved: int = 0
    unread_files: int = 0

    def __add__(self, other: "Publishing") -> "Publishing":
        return Publishing(*(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True)))

    @property
    def sites(self) -> int:
        return self.direct + self.outbox + self.unresolved


@dataclass(frozen=True)
class Point:
    """One snapshot, judged by today's checks as of its own time."""

    snapshot: str
    at: datetime
    results: list[Result]
    # By service; None where the code was not read.
    publishing: dict[str, Publishing] | None

    def tally(self, prefix: str = "") -> Tally:
        return Tally.of([result for result in self.results if result.check_id.startswith(prefix)])

    @property
    def standing(self) -> Standing:
        return Standing.of(self.results)

    @property
    def published(self) -> Publishing | None:
        return None if self.publishing is None else sum(self.publishing.values(), Publishing())


@dataclass(frozen=True)
class Item:
    """A finding: the failures that share one cause."""

    finding: Finding
    title: str
    # As in `trueup diff`; None without a period to compare with.
    change: ChangeClass | None
    # A lower bound, since only some snapshots are judged. None for one that is no longer open.
    age_days: int | None
    # Every team with a failure of this cause, in this review or outside it.
    teams: list[str]
    # Who should mend it, in words.
    owner: str
    # New, but out of sight before, so it may be older.
    newly_visible: bool = False

    @property
    def short_owner(self) -> str:
        lead, others, _ = self.owner.partition(", with ")
        return f"{lead} (shared)" if others else lead


@dataclass(frozen=True)
class Team:
    name: str
    standing: Standing
    # In the order of `trueup check --team`.
    open: list[Item]
    # As `trueup diff --team` has them.
    changes: list[Item]
    # None without a period to compare with.
    before: Standing | None

    @property
    def tally(self) -> Tally:
        return self.standing.tally

    def changed(self, change: str) -> list[Item]:
        return [item for item in self.changes if item.change == change]


@dataclass(frozen=True)
class Review:
    period: Period
    against: Period
    team: str | None
    snapshots: int
    points: list[Point]
    # The last snapshot of `against`; None when it has none.
    before: Point | None
    # Periods whose collection stopped early, with the days not covered.
    stopped_early: list[tuple[Period, date, int]]
    in_progress: bool
    sources: list[SourceState]
    coverage_changes: list[CoverageChange]
    # Checks that did not run or broke, by reason.
    not_run: dict[str, list[str]]
    open: list[Item]
    # As `trueup diff` has them. A cause that spread to a new place is both new and persisting.
    changes: list[Item]
    burn_down: list[tuple[datetime, Publishing | None]]
    waivers: list[WaiverState]
    teams: list[Team]
    platform_team: str | None
    # By check.
    titles: dict[str, str]
    whys: dict[str, str]
    unread: int
    environments: dict[str, Standing]

    @property
    def now(self) -> Point:
        return self.points[-1]

    @property
    def closed(self) -> list[Item]:
        """Failing before and not now, which is not always good news: see `change`."""
        return [item for item in self.changes if item.change not in OPEN]

    @property
    def file_name(self) -> str:
        team = re.sub(r"[^\w.-]+", "-", self.team or "all-teams")
        return f"review-{self.period}-{team}"

    def changed(self, change: str) -> list[Item]:
        return [item for item in self.changes if item.change == change]
