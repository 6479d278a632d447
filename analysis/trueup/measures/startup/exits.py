"""Say what ended a container's last run. docs/startup.md gives the method and its limits."""

from datetime import datetime, timedelta
from typing import NamedTuple

from trueup.measures.startup.sightings import (
    SLACK_S,
    ProbedContainer,
    Sighting,
    Timing,
    earliest_kill_s,
    elapsed,
    latest_kill_s,
)
from trueup.tables.boots import ContainerExit, ExitCause, ExitEvidence
from trueup.tables.pods import Event
from trueup.tables.workloads import ProbeType

SIGKILL, SIGTERM = 137, 143
_SLACK = timedelta(seconds=SLACK_S)
_KILLERS: dict[ProbeType, ExitCause] = {"startup": "startup probe", "liveness": "liveness probe"}


class _Ending(NamedTuple):
    cause: ExitCause
    evidence: ExitEvidence
    while_starting: bool = False
    suspect: ProbeType | None = None


def last_exit(seen: Sighting, container: ProbedContainer) -> ContainerExit | None:
    """None where no run has ended, or it was meant to."""
    pod, status = seen.pod, container.status
    began, ended = status.last_started_at, status.last_finished_at
    finished = status.last_exit_code == 0 and (status.role == "init" or pod.phase == "Succeeded")
    stopped = status.state == "terminated" and (pod.terminating or pod.phase == "Failed")
    if ended is None:
        return None
    if status.last_reason == "OOMKilled":
        ending = _Ending("out of memory", "status")
    elif began and began <= ended and (announced := _Run(seen, container, began, ended).announced()):
        ending = announced
    elif finished or stopped:
        return None
    elif began and began <= ended:
        ending = _Run(seen, container, began, ended).by_timing()
    else:
        ending = _Ending("crash", "status")
    return ContainerExit(
        env=pod.env,
        namespace=pod.namespace,
        workload_kind=pod.workload_kind,
        workload=pod.workload,
        pod=pod.pod,
        container=status.container,
        started_at=began,
        ended_at=ended,
        exit_code=status.last_exit_code,
        **ending._asdict(),
    )


class _Run:
    def __init__(self, seen: Sighting, container: ProbedContainer, began: datetime, ended: datetime) -> None:
        self._seen, self._container, self._began, self._ended = seen, container, began, ended
        self._ran_s, self._code = (ended - began).total_seconds(), container.status.last_exit_code
        unready_since = seen.pod.containers_ready_changed_at
        if seen.pod.containers_ready or not container.gates:
            unready_since = None
        # The pod's condition dates its latest fall, which shows whether this run was ever ready.
        was_ready = unready_since and began + _SLACK < unready_since <= ended + _SLACK
        self._fell_at = unready_since if was_ready else None
        self._never_ready = bool(unready_since and unready_since <= began + _SLACK) and all(
            other.status.ready for other in seen.siblings(container)
        )

    def announced(self) -> _Ending | None:
        """Repeats of an event are merged, so the one that ended this run may lie between two others."""
        kills = [
            (not self._during(event.last_at), kind, event)
            for kind in _KILLERS
            for event in self._seen.events_of(self._container, "Killing", kind)
            if self._overlaps(event)
        ]
        if not kills:
            return None
        _, kind, event = min(kills, key=lambda kill: kill[:2])
        decided_s = elapsed(self._began, event.last_at) if self._during(event.last_at) else None
        return _Ending(_KILLERS[kind], "event", kind == "startup" or self._failed_from_the_start(decided_s))

    def by_timing(self) -> _Ending:
        container, kind = self._container, self._container.killing_type
        own: ExitCause = "crash" if self._code else "clean exit"
        probe, liveness = container.probes.get(kind), container.probes.get("liveness")
        signalled = self._code in (SIGKILL, SIGTERM)
        if probe is None or (self._no_probe_failed() and (self._seen.reports_failures or not signalled)):
            return _Ending(own, "status")
        if not self._fell_at and self._within_reach(probe):
            if signalled or self._code == 0:
                certain = self._never_ready or self._on_time(probe) or liveness is None
            else:
                # A program may well crash within a wide window, but hardly within a narrow one.
                width_s = latest_kill_s(probe) - earliest_kill_s(probe) + 2 * SLACK_S
                certain = self._on_time(probe) and 4 * width_s <= earliest_kill_s(probe)
            if certain:
                return _Ending(_KILLERS[kind], "timing", while_starting=True)
            if kind == "liveness" and signalled:
                return _Ending("liveness probe", "timing")
            if self._on_time(probe) or signalled or self._code == 0:
                return _Ending(own, "timing", while_starting=True, suspect=kind)
        if liveness is None or self._ran_s < earliest_kill_s(liveness) - SLACK_S:
            return _Ending(own, "status")
        # A program that ends by itself is ready to the last; one that hangs is not.
        hung = bool(self._fell_at and self._fell_at + _SLACK <= self._ended)
        if signalled or (hung and self._code == 0):
            return _Ending("liveness probe", "timing")
        if hung or self._code == 0:
            return _Ending(own, "timing", suspect="liveness")
        return _Ending(own, "status")

    def _failed_from_the_start(self, decided_s: float | None) -> bool:
        probe = self._container.probes.get("liveness")
        if probe is None or self._container.killing_type == "startup" or self._fell_at:
            return False
        if self._never_ready and self._container.probed_late:
            return self._within_reach(probe)
        if decided_s is not None:
            return decided_s <= latest_kill_s(probe) + SLACK_S
        return self._on_time(probe) or (self._never_ready and self._within_reach(probe))

    def _within_reach(self, probe: Timing) -> bool:
        """Whether a kill for a slow start could have ended it, after any part of the grace period."""
        latest_s = latest_kill_s(probe) + SLACK_S
        if self._container.probed_late and self._never_ready:
            latest_s *= 2
        return earliest_kill_s(probe) - SLACK_S <= self._ran_s <= latest_s + self._container.grace_s

    def _on_time(self, probe: Timing) -> bool:
        """Whether it ended just when the budget did, or was forced to just when the grace period did."""
        waits = (0, self._container.grace_s) if self._code == SIGKILL else (0,)
        return any(
            earliest_kill_s(probe) - SLACK_S <= self._ran_s - wait_s <= latest_kill_s(probe) + SLACK_S
            for wait_s in waits
        )

    def _no_probe_failed(self) -> bool:
        seen, container = self._seen, self._container
        recorded = any(
            event.first_at and event.first_at <= self._began + _SLACK and self._overlaps(event)
            for event in seen.events_of(container, "Started")
        )
        return recorded and not any(seen.events_of(container, "Unhealthy", kind) for kind in _KILLERS)

    def _during(self, moment: datetime | None) -> bool:
        return bool(moment and self._began <= moment <= self._ended + _SLACK)

    def _overlaps(self, event: Event) -> bool:
        first, last = event.first_at or event.last_at, event.last_at
        return bool(first and last and first <= self._ended + _SLACK and last >= self._began)
