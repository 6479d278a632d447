"""The steps from a scrape to a person, in the words that every report uses."""

from dataclasses import dataclass
from typing import Literal

from trueup.store.database import Database, Record
from trueup.tables.results import Result

# Each step's column in `alert_ladder`, and its name.
STEPS = {
    "scraped": "scraped",
    "series_exist": "has series",
    "loaded": "loaded",
    "can_be_true": "can be true",
    "lasts": "lasts long enough",
    "reaches": "reaches a person",
}
State = Literal["yes", "no", "not seen", "not needed"]


@dataclass(frozen=True)
class Ladder:
    steps: dict[str, State]
    # The first step that fails, and why.
    stops_at: str | None
    because: str | None


def ladder_from(row: Record) -> Ladder:
    def state(column: str) -> State:
        if column == "reaches" and row["dropped_on_purpose"]:
            return "not needed"
        return "not seen" if row[column] is None else "yes" if row[column] else "no"

    steps = {name: state(column) for column, name in STEPS.items()}
    first = next((name for name, found in steps.items() if found == "no"), None)
    return Ladder(steps, first, row["stops_because"] if first else None)


def ladder_of(db: Database, result: Result) -> Ladder | None:
    """None unless the result is about an alert that a server was asked about."""
    if not result.check_id.startswith("alerts/"):
        return None
    query = "FROM alert_ladder WHERE env = $env AND subject = $subject"
    return next(map(ladder_from, db.rows(query, {"env": result.env, "subject": result.subject})), None)
