"""Bound a boot by the attempts of the probe that can kill it, as events and a watch show them."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from trueup.measures.startup.sightings import (
    SLACK_S,
    ProbedContainer,
    Sighting,
    Timing,
    attempt_s,
    elapsed,
    first_result_by_s,
    latest_kill_s,
)

# The kubelet drops a pod's events after the first 25.
SURELY_KEPT_EVENTS = 20
# From a probe's result until the API server holds the status that shows it.
STATUS_LAG_S = 3


class Attempts:
    """Those of a container's present run."""

    def __init__(self, seen: Sighting, container: ProbedContainer, probe: Timing, began: datetime) -> None:
        self._seen, self._container, self._probe, self._began = seen, container, probe, began
        failures = seen.events_of(container, "Unhealthy", container.killing_type)
        failures = [event for event in failures if event.last_at and event.last_at >= began]
        spans = [(elapsed(began, e.first_at), elapsed(began, e.last_at), e.count) for e in failures]
        # Each event's first and last failure, and their count. One that began in an earlier run is of no use.
        self._failures = sorted((a, b, n) for a, b, n in spans if a is not None and b is not None)
        self._all_usable = len(self._failures) == len(failures)

    def failing_for_s(self) -> float | None:
        """How much of its budget the start had certainly used."""
        known = [s for s in (self._by_events(), self._by_watch()) if s is not None and s > 0]
        return max(known, default=None)

    def passed_by_s(self) -> Iterator[float]:
        seen, status, probe = self._seen, self._container.status, self._probe
        is_startup = self._container.killing_type == "startup"
        written_s = elapsed(self._began, seen.written_at)
        if is_startup and status.started and written_s is not None:
            yield written_s
        last_s = max((last for _, last, _ in self._failures), default=probe.initial_delay_s)
        next_s = last_s + probe.period_s + probe.timeout_s
        if self._container.probed_late and not self._failures:
            return
        running_s = elapsed(self._began, seen.now) or 0
        has_passed = status.started if is_startup else running_s > next_s + attempt_s(probe)
        if has_passed and self._none_was_dropped(next_s):
            yield next_s

    def _by_events(self) -> float | None:
        """Only an unbroken series from the first attempt counts: a later failure is not the start's."""
        probe, late = self._probe, self._container.probed_late
        if not self._failures:
            return None
        first_s = reached_s = self._failures[0][0]
        # Nothing shows that a liveness probe's first failure was its first attempt, unless it came on time.
        on_time = first_s <= first_result_by_s(probe) + STATUS_LAG_S
        if not on_time and not (late and self._container.killing_type == "startup"):
            return None
        counted = 0
        for from_s, to_s, count in self._failures:
            counted += count
            if from_s > reached_s + attempt_s(probe) + SLACK_S:
                break
            if to_s - first_s <= (counted - 1) * attempt_s(probe) + SLACK_S:
                reached_s = max(reached_s, to_s)
        if reached_s - first_s > latest_kill_s(probe) or first_s > 2 * latest_kill_s(probe):
            return None
        return (probe.initial_delay_s + reached_s - first_s if late else reached_s) - 1

    def _by_watch(self) -> float | None:
        """The attempt before the one that passed had failed."""
        container, status = self._container, self._container.status
        before = next((c.status for c in self._seen.previous if c.status.container == status.container), None)
        written_s = elapsed(self._began, self._seen.written_at)
        if container.killing_type != "startup" or container.probed_late or not before or written_s is None:
            return None
        if not status.started or before.started is not False or before.started_at != self._began:
            return None
        failed_s = written_s - attempt_s(self._probe) - STATUS_LAG_S
        # A kubelet that was down or stalled also writes late. So where the pod has events, they must show
        # this run failing, and the watch only speaks for the failures that they may have dropped.
        if self._seen.events and (not self._failures or self._none_was_dropped(failed_s)):
            return None
        return failed_s if first_result_by_s(self._probe) < failed_s < latest_kill_s(self._probe) else None

    def _none_was_dropped(self, until_s: float) -> bool:
        """Events expire in the order of their last repeat, so `Started` goes before the failures do."""
        seen = self._seen
        started = any(
            abs((event.last_at - self._began).total_seconds()) <= STATUS_LAG_S
            for event in seen.events_of(self._container, "Started")
            if event.last_at
        )
        until = self._began + timedelta(seconds=until_s)
        # No probe runs more often than once a second.
        sent = sum(
            min(event.count, (until - event.first_at).total_seconds() + 1) if event.first_at else event.count
            for event in seen.events
            if not event.first_at or event.first_at <= until
        )
        return started and sent <= SURELY_KEPT_EVENTS and self._all_usable and seen.reports_failures
