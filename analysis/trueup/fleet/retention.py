"""Choose the snapshots that pruning keeps."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from trueup.store.current import last_words
from trueup.store.database import Record
from trueup.store.folder import Snapshot


@dataclass(frozen=True)
class Retention:
    """Up to which age to keep every snapshot, one a week, and one a month. One a quarter stays for good."""

    everything: timedelta
    weekly: timedelta
    monthly: timedelta


def expendable(
    snapshots: Sequence[Snapshot], attempts: Mapping[str, list[Record]], retention: Retention, now: datetime
) -> list[Snapshot]:
    """Each source has its own calendar, and a snapshot stays if any of its sources needs it."""
    kept = set()
    periods: dict[str, list[Record]] = defaultdict(list)
    for snapshot in sorted(snapshots):
        age, own = now - snapshot.taken_at, attempts.get(snapshot.id, [])
        if age <= retention.everything or any(attempt["status"] == "forgotten" for attempt in own):
            kept.add(snapshot.id)
        for period in ("ever", *_periods(snapshot.taken_at, age, retention)):
            periods[period] += own
    # The first snapshot to overtake one from a fast clock is what dates it.
    latest_first = sorted(periods["ever"], key=lambda attempt: attempt["collected_at"], reverse=True)
    kept |= set({early: one["snapshot"] for one in latest_first for early in one["overtakes"] or ()}.values())
    for made in periods.values():
        # These give the period's verdicts. If it ended with a failure, the last success has its facts.
        read = [attempt for attempt in made if attempt["status"] != "failed"]
        kept |= {attempt["snapshot"] for attempt in (*last_words(made), *last_words(read))}
        # The last to be collected may be an old dump, which still says that an earlier failure is over.
        kept |= set({attempt["source"]: attempt["snapshot"] for attempt in made}.values())
    return sorted(snapshot for snapshot in snapshots if snapshot.id not in kept)


def _periods(time: datetime, age: timedelta, retention: Retention) -> Iterator[str]:
    yield f"{time.year}Q{(time.month + 2) // 3}"
    if age <= retention.monthly:
        yield f"{time:%Y-%m}"
    if age <= retention.weekly:
        yield f"{time:%G-W%V}"
