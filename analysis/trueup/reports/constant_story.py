"""One constant over time: its value, the commit that set it, and what was measured against it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from trueup.measures.constants.spellings import amount, bare_unit
from trueup.measures.constants.wording import in_words
from trueup.reports.constants import Line
from trueup.store.database import Database, Record
from trueup.units import parse_quantity

READINGS = "SELECT env, subject, reading, days FROM constants_in_force WHERE reading IS NOT NULL"
_COMMIT = """
    SELECT set_commit, set_subject, previous, value, unit, seconds FROM found_constants
    WHERE (repo, path, line) = ($repo, $path, $line) LIMIT 1
"""
_BUDGET = """
    SELECT subject, budget_s, period_s, needed_s, slowest_s FROM budget_evidence
    WHERE env = $env AND subject || '/startup_tries' = $subject
"""
_BOOTS = """
    SELECT started_at, seconds FROM usable_boots
    WHERE env = $env AND subject = $subject AND started_at IS NOT NULL AND seconds IS NOT NULL ORDER BY 1
"""


@dataclass(frozen=True)
class Reading:
    """A figure that holds for a stretch of time, such as a week's peak. A boot's stretch is a moment."""

    since: datetime
    until: datetime
    value: float


@dataclass
class Story:
    now: datetime
    # What the value stands for on the chart, such as "memory limit" or "startup budget".
    label: str
    unit: str
    value: float | None
    set_at: datetime | None
    previous: float | None = None
    commit: str | None = None
    commit_subject: str | None = None
    reading_label: str = "Reading"
    reading_unit: str | None = None
    readings: tuple[Reading, ...] = ()
    # The one that today's verdict rests on.
    reading: float | None = None
    proposed: float | None = None

    def in_words(self, value: float) -> str:
        return f"{value:,.0f} s" if self.unit == "seconds" and value >= 100 else in_words(value, self.unit)


def story_of(db: Database, line: Line, past: Mapping[datetime, list[Record]]) -> Story:
    """`past` holds the answer to `READINGS` at some earlier snapshots."""
    row = line.row
    story = Story(db.now, line.constant, row["unit"] or "count", row["number"], line.set_at)
    place = {key: row[key] for key in ("repo", "path", "line")}
    for found in db.rows(_COMMIT, place) if row["line"] else ():
        story.commit, story.commit_subject = found["set_commit"], found["set_subject"]
        _take_values(story, found, row, db)
    key = {"env": line.env, "subject": row["subject"]}
    if row["kind"] and (budget := next(iter(db.rows(_BUDGET, key)), None)):
        _as_budget(story, budget, db.rows(_BOOTS, key | {"subject": budget["subject"]}))
    elif row["reading"] is not None:
        story.reading, story.reading_unit, story.proposed = (
            row["reading"],
            row["reading_unit"],
            row["proposed"],
        )
        story.readings = tuple(
            Reading(at - timedelta(days=one["days"] or 0), at, one["reading"])
            for at, rows in sorted({**past, db.now: [row]}.items())
            for one in rows
            if (one["env"], one["subject"]) == (line.env, row["subject"])
        )
    return story


def _take_values(story: Story, found: Record, row: Record, db: Database) -> None:
    if kind := db.config.catalogue.kind.get(row["kind"]):
        if row["in_git"]:
            # Another value runs, so the line's history is not its own.
            story.commit = story.commit_subject = None
        elif found["previous"]:
            story.previous = amount(kind, found["previous"], bare_unit(kind, row["text"], row["number"]))
        return
    is_time = found["seconds"] is not None
    story.value, story.unit = (found["seconds"], "seconds") if is_time else (found["value"], "count")
    if found["previous"] and (before := parse_quantity(found["previous"], found["unit"])):
        story.previous = before.seconds if is_time else before.value


def _as_budget(story: Story, budget: Record, boots: list[Record]) -> None:
    """A number of tries means little beside a boot, so it is drawn as the time that it allows."""
    allowed_s = budget["budget_s"]
    if story.previous is not None and story.value is not None:
        story.previous = allowed_s + (story.previous - story.value) * budget["period_s"]
    story.label, story.value, story.proposed = "time allowed to start", allowed_s, budget["needed_s"]
    story.unit = story.reading_unit = "seconds"
    story.reading_label, story.reading = "Boot", budget["slowest_s"]
    story.readings = tuple(Reading(one["started_at"], one["started_at"], one["seconds"]) for one in boots)
