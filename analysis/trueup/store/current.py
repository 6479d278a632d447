"""Which attempt speaks for each source."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

# A row of `sources`.
Attempt = dict[str, Any]


def last_words(attempts: Sequence[Attempt]) -> list[Attempt]:
    """Return one attempt for each source: its newest capture, unless it last failed or was forgotten."""
    times = _Times(attempts)
    by_source: dict[str, list[Attempt]] = defaultdict(list)
    for attempt in sorted(attempts, key=times.collected):
        by_source[attempt["source"]].append(attempt)
    return [_last_word(each, times) for namesakes in by_source.values() for each in _told_apart(namesakes)]


def current_attempts(attempts: Sequence[Attempt]) -> list[Attempt]:
    """Return the attempts whose rows the tables show."""
    times = _Times(attempts)
    # Reading every namespace of a cluster retires the earlier attempts at single ones, and a
    # repository that was read with its identity retires what it was called before.
    widest = times.last_by(
        (_cluster(each), each)
        for each in attempts
        if each["scope"] is None and each["status"] != "forgotten" and each["kind"] not in ("repo", "code")
    )
    identified = times.last_by(
        ((each["kind"], each[mark]), each)
        for each in attempts
        for mark in ("identity", "location")
        if each["identity"] and each["status"] != "forgotten"
    )

    def stands(attempt: Attempt) -> bool:
        own = times.collected(attempt)
        if attempt["scope"] is not None and widest.get(_cluster(attempt), own) > own:
            return False
        return identified.get((attempt["kind"], attempt["identity"] or attempt["location"]), own) <= own

    return [each for each in last_words(attempts) if each["status"] != "forgotten" and stands(each)]


_Order = tuple[datetime, bool, datetime, str]


class _Times:
    """Clocks can be wrong, but a snapshot that was in the store when another was taken came before it."""

    def __init__(self, attempts: Sequence[Attempt]) -> None:
        self._no_later_than: dict[str, datetime] = {}
        for attempt in sorted(attempts, key=lambda each: each["collected_at"], reverse=True):
            self._no_later_than |= dict.fromkeys(attempt["overtakes"] or (), attempt["collected_at"])

    def collected(self, attempt: Attempt) -> _Order:
        return self._order(attempt["collected_at"], attempt["snapshot"])

    def captured(self, attempt: Attempt) -> tuple[datetime, _Order]:
        collected = self.collected(attempt)
        return min(attempt["captured_at"], collected[0]), collected

    def last_by(self, keyed: Iterable[tuple[object, Attempt]]) -> dict[object, _Order]:
        return dict(sorted(((key, self.collected(each)) for key, each in keyed), key=lambda pair: pair[1]))

    def _order(self, time: datetime, snapshot: str) -> _Order:
        limit = self._no_later_than.get(snapshot, time)
        return min(time, limit), snapshot not in self._no_later_than, time, snapshot


def _last_word(in_order: list[Attempt], times: _Times) -> Attempt:
    """A failure counts like any other attempt, so that an older success never stands in for it."""
    if in_order[-1]["status"] in ("failed", "forgotten"):
        return in_order[-1]
    read = []
    for attempt in reversed(in_order):
        if attempt["status"] == "forgotten":
            break
        if attempt["status"] != "failed":
            read.append(attempt)
    return max(read, key=times.captured)


def _told_apart(namesakes: list[Attempt]) -> list[list[Attempt]]:
    """Two stores may each give one name to a repository of their own, and later be merged."""
    identities = dict.fromkeys(each["identity"] for each in namesakes if each["identity"]) or {None: None}
    if namesakes[-1]["status"] == "forgotten":
        return [namesakes]
    return [
        [each for each in namesakes if each["identity"] == identity or _is_for_all(each, len(identities))]
        for identity in identities
    ]


def _is_for_all(attempt: Attempt, identities: int) -> bool:
    return attempt["status"] == "forgotten" or (not attempt["identity"] and identities == 1)


def _cluster(attempt: Attempt) -> object:
    return attempt["kind"], attempt["env"], attempt["target"]
