"""What one look at a pod shows of a container: its status, its probes and the kubelet's events."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from trueup.tables.pods import Event, Pod, PodContainer
from trueup.tables.workloads import ProbeType

# Times are cut to whole seconds, and the kubelet reports a moment after it acts.
SLACK_S = 2


class Timing(Protocol):
    @property
    def initial_delay_s(self) -> int: ...
    @property
    def period_s(self) -> int: ...
    @property
    def timeout_s(self) -> int: ...
    @property
    def failure_threshold(self) -> int: ...


@dataclass(slots=True)
class ProbedContainer:
    status: PodContainer
    probes: Mapping[ProbeType, Timing]
    # Between the decision to kill it and SIGKILL.
    grace_s: int
    # A postStart hook, or a later container's pull, may have put off its first probe.
    probed_late: bool = False

    @property
    def gates(self) -> list[Timing]:
        """The probes that readiness waits for."""
        return [probe for kind, probe in self.probes.items() if kind != "liveness"]

    @property
    def killing_type(self) -> ProbeType:
        return "startup" if "startup" in self.probes else "liveness"

    @property
    def holds_back_the_rest(self) -> bool:
        """The kubelet starts nothing after a native sidecar until its startup probe has passed."""
        return self.status.role == "sidecar" and "startup" in self.probes


@dataclass(slots=True)
class Sighting:
    pod: Pod
    # In start order.
    containers: list[ProbedContainer]
    now: datetime
    events: Sequence[Event] = ()
    # False where the source may have left out failed probes, so that their absence says nothing.
    reports_failures: bool = False
    # When the kubelet wrote this status.
    written_at: datetime | None = None
    # The status just before, where a watch saw both.
    previous: Sequence[ProbedContainer] = ()

    def events_of(self, container: ProbedContainer, reason: str, probe: str | None = None) -> list[Event]:
        wanted = (container.status.container, reason, probe)
        return [event for event in self.events if (event.container, event.reason, event.probe) == wanted]

    def siblings(self, container: ProbedContainer) -> list[ProbedContainer]:
        return [other for other in self.containers if other is not container and other.status.role != "init"]


def attempt_s(probe: Timing) -> int:
    return max(probe.period_s, probe.timeout_s)


def first_result_by_s(probe: Timing) -> int:
    return probe.initial_delay_s + probe.period_s + probe.timeout_s


def earliest_kill_s(probe: Timing) -> int:
    return probe.initial_delay_s + (probe.failure_threshold - 1) * probe.period_s


def latest_kill_s(probe: Timing) -> int:
    return first_result_by_s(probe) + (probe.failure_threshold - 1) * attempt_s(probe)


def elapsed(start: datetime | None, end: datetime | None) -> float | None:
    return (end - start).total_seconds() if start and end and end >= start else None
