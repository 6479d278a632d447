"""Whether each source can be relied on."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from trueup.checks.query_file import Header
from trueup.store.database import Database
from trueup.store.folder import CLOCK_SKEW
from trueup.tables.sources import Source
from trueup.times import brief, to_the_minute

HOW_TO_ADD = {
    "repo": "a repository",
    "code": "a repository",
    "cluster": "--context or --dump",
    "prometheus": "--prometheus",
    "alertmanager": "--alertmanager",
    "aws": "`aws` to a scanned environment in trueup.toml",
    "health": "`health` in [service.NAME]",
    "postgres": "`postgres` to a scanned environment in trueup.toml",
    "redis": "`redis` to a scanned environment in trueup.toml",
}
# Either can show by itself that a cluster exists.
_WITNESSES = {"cluster", "aws"}


@dataclass(frozen=True)
class SourceState:
    id: str
    snapshot: str
    attempt: Source
    # Why nothing that rests on it can be judged; None for one that is ok or only partial.
    trouble: str | None
    # It is too old, or its clock was wrong. A saved file is still judged, but is not today's answer.
    stale: bool
    age_note: str | None = None

    @property
    def status(self) -> str:
        return "stale" if self.stale else self.attempt.status

    @property
    def problem(self) -> str | None:
        """Why no run that includes it is green."""
        return self.trouble or self.age_note


def source_states(db: Database) -> list[SourceState]:
    states = []
    for row in db.rows("SELECT * FROM sources ORDER BY env NULLS FIRST, target, kind DESC, scope"):
        source_id, snapshot = row.pop("source"), row.pop("snapshot")
        attempt = Source(**row)
        if attempt.status == "failed":
            states.append(SourceState(source_id, snapshot, attempt, attempt.detail, stale=False))
            continue
        note = _age_note(attempt, snapshot, db.now, db.config.max_age)
        trouble = note if attempt.live and attempt.captured_at < db.now else None
        states.append(SourceState(source_id, snapshot, attempt, trouble, note is not None, note))
    return states


def _age_note(attempt: Source, snapshot: str, now: datetime, max_age: timedelta) -> str | None:
    if attempt.collected_at > now + CLOCK_SKEW:
        return (
            f"it is dated {to_the_minute(attempt.collected_at)}, in the future, so its age is unknown. "
            "Set the clock right, and collect again."
        )
    # Nothing is captured after it was collected, whatever a dump's timestamps say.
    age = now - min(attempt.captured_at, attempt.collected_at)
    # A checkout is of one commit, and says the same however long ago it was read.
    if age <= max_age or attempt.kind in ("repo", "code"):
        return None
    too_old = f"{brief(age)} ago, and max_age is {brief(max_age)}"
    if attempt.live:
        return f"last read {too_old}. Collect again, or look back with --at {snapshot}."
    if attempt.capture_inferred:
        return (
            f"its newest timestamp is from {too_old}, so its verdicts are for that time. "
            "Save a new dump; or, if this one was taken later, say when with --captured-at."
        )
    return f"captured {too_old}, so its verdicts are for that time. Save and collect a new one."


def missing_sources(header: Header, sources: list[SourceState]) -> str | None:
    """Say what to add, where a kind of source that is needed was never asked for."""
    present = {source.attempt.kind for source in sources}
    missing = [need.split("|") for need in header.needs if present.isdisjoint(need.split("|"))]
    # What meets a narrower need meets this one too.
    missing = [kinds for kinds in missing if not any(set(other) < set(kinds) for other in missing)]
    ways = (" or ".join(dict.fromkeys(HOW_TO_ADD.get(kind, kind) for kind in kinds)) for kinds in missing)
    return " and ".join(dict.fromkeys(ways)) or None


def needed_sources(header: Header, sources: list[SourceState]) -> list[SourceState]:
    """A header that states no needs may rest on any source."""
    kinds = {kind for need in header.needs for kind in need.split("|")}
    return [source for source in sources if not kinds or source.attempt.kind in kinds]


def rests_on(row: dict[str, Any], source: SourceState, sources: list[SourceState]) -> bool:
    """A row may rest on any source of its environment, unless it names another one of that kind."""
    if sole := row.get("sole_source"):
        return bool(sole == source.id)
    if source.attempt.env not in (None, row["env"]) and row["env"] is not None:
        return False
    return not any(
        row.get("source") == other.id
        or (other.attempt.env is None and row.get("repo") == other.attempt.target)
        for other in sources
        if not other.trouble
        and (
            other.attempt.kind == source.attempt.kind
            or {other.attempt.kind, source.attempt.kind} == _WITNESSES
        )
    )
