"""Read boot times from a pod's status. docs/startup.md gives the method and its limits."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from statistics import median_low
from typing import NamedTuple, Protocol

from trueup.tables.boots import Boot, Bound, Exclusion
from trueup.tables.pods import Pod, PodContainer
from trueup.tables.workloads import ProbeType

SIGNAL_EXIT_CODES = (137, 143)
# Times are cut to whole seconds, and the kubelet reports a moment after it acts.
SLACK_S = 2
# Readiness may come well after the killing probe has passed, so a flap must be far beyond the budget.
FLAP_BUDGETS = 2
FLAP_AFTER_DELAY_S = 600
# Above the sixfold of a cold start, which is a real boot and must count.
OUTLIER_RATIO = 10
OUTLIER_EXCESS_S = 300
OUTLIER_MIN_PODS = 3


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


class BootReading(NamedTuple):
    excluded: Exclusion | None
    seconds: float | None = None
    bound: Bound | None = None
    completed: bool = False


def earliest_kill_s(probe: Timing) -> int:
    return probe.initial_delay_s + (probe.failure_threshold - 1) * probe.period_s


def latest_kill_s(probe: Timing) -> int:
    return probe.initial_delay_s + probe.failure_threshold * max(probe.period_s, probe.timeout_s)


def read_boots(
    pod: Pod,
    containers: list[ProbedContainer],
    *,
    kill_events: Mapping[tuple[str | None, str | None], datetime],
    node_created_at: datetime | None,
    now: datetime,
) -> Iterator[Boot]:
    """A boot for each container that keeps running, and one more for an earlier run that its probe killed.

    `containers` are in start order. `kill_events` gives the latest `Killing` event by container and probe.
    """

    def boot(status: PodContainer, started_at: datetime | None, reading: BootReading) -> Boot:
        return Boot(
            env=pod.env,
            namespace=pod.namespace,
            workload_kind=pod.workload_kind,
            workload=pod.workload,
            pod=pod.pod,
            pod_uid=pod.pod_uid,
            container=status.container,
            started_at=started_at,
            seconds=reading.seconds,
            bound=reading.bound,
            excluded=reading.excluded,
            completed=reading.completed,
            image=status.image,
            template_hash=pod.template_hash,
            node=pod.node,
            node_age_s=_elapsed(node_created_at, started_at),
            scheduling_s=_elapsed(pod.created_at, pod.scheduled_at),
            pull_and_init_s=None if status.restarts else _elapsed(pod.scheduled_at, started_at),
        )

    for container in containers:
        status = container.status
        if status.role == "init":
            continue
        if killed := _killed(container, kill_events.get((status.container, container.killing_type))):
            yield boot(status, status.last_started_at, killed)
        if not (killed and status.state == "terminated"):
            yield boot(status, status.started_at, _current_run(pod, container, containers, now))


def exclude_outliers(boots: Iterable[Boot]) -> None:
    """Among one workload's boots, exclude those that dwarf the rest of their revision: readiness flapped."""
    revisions: dict[tuple[str | None, ...], list[tuple[float, Boot]]] = defaultdict(list)
    for boot in boots:
        if boot.excluded is None and boot.seconds is not None:
            revisions[boot.container, boot.template_hash, boot.image].append((boot.seconds, boot))
    for readings in revisions.values():
        if len(readings) < OUTLIER_MIN_PODS:
            continue
        typical = median_low(seconds for seconds, _ in readings)
        for seconds, boot in readings:
            if seconds > max(OUTLIER_RATIO * typical, typical + OUTLIER_EXCESS_S):
                boot.excluded, boot.bound = Exclusion.OUTLIER, None


def _killed(container: ProbedContainer, event_at: datetime | None) -> BootReading | None:
    status, probe = container.status, container.probes.get(container.killing_type)
    ran_s = _elapsed(status.last_started_at, status.last_finished_at)
    if probe is None or ran_s is None or status.last_reason == "OOMKilled":
        return None
    if ran_s > latest_kill_s(probe) + probe.timeout_s + container.grace_s + SLACK_S:
        return None
    announced = _elapsed(status.last_started_at, event_at) is not None
    signalled = status.last_exit_code in SIGNAL_EXIT_CODES and ran_s >= earliest_kill_s(probe) - SLACK_S
    if not (announced or signalled):
        return None
    # The rest of the run may be the grace period, in which nothing was probed.
    return BootReading(Exclusion.KILLED, min(ran_s, earliest_kill_s(probe)), "at_least", completed=True)


def _current_run(
    pod: Pod, container: ProbedContainer, containers: list[ProbedContainer], now: datetime
) -> BootReading:
    status = container.status
    siblings = [other for other in containers if other is not container and other.status.role != "init"]
    if container.gates and _is_starting(pod, container):
        waited_s = _elapsed(status.started_at, now)
        return BootReading(Exclusion.STARTING, waited_s, None if waited_s is None else "at_least")
    if status.restarts:
        # Also while it waits in a crash loop: "not running" would hide that its starts are failing.
        return BootReading(Exclusion.RESTARTED)
    if any(other.status.restarts for other in siblings):
        return BootReading(Exclusion.SIBLING_RESTARTED)
    if status.state != "running":
        return BootReading(Exclusion.NOT_RUNNING)
    if not container.gates:
        return BootReading(Exclusion.NO_PROBE)
    if not pod.containers_ready:
        if status.ready and not all(other.status.ready for other in siblings):
            return BootReading(Exclusion.SIBLING_UNREADY)
        return BootReading(Exclusion.FLAP if pod.containers_ready_changed_at else Exclusion.BAD_TIMES)

    seconds = _elapsed(status.started_at, _ready_by(pod, container, containers))
    if seconds is None:
        return BootReading(Exclusion.BAD_TIMES)
    if seconds > max(_longest_credible_s(each) for each in (container, *siblings)):
        return BootReading(Exclusion.FLAP, seconds, completed=True)
    hidden = (
        status.role == "sidecar"
        or seconds <= _first_attempt_by_s(container)
        or any(_may_have_been_last(pod, other) for other in siblings)
    )
    return BootReading(None, seconds, "at_most" if hidden else "tick", completed=True)


def _is_starting(pod: Pod, container: ProbedContainer) -> bool:
    status = container.status
    if status.state != "running" or status.ready or pod.terminating or pod.containers_ready:
        return False
    if "startup" in container.probes and status.started is False:
        return True
    # A pod that has been unready since before this run began has not seen it ready.
    unready_since = pod.containers_ready_changed_at
    if not (unready_since and status.started_at):
        return False
    return (unready_since - status.started_at).total_seconds() <= SLACK_S


def _ready_by(pod: Pod, container: ProbedContainer, containers: list[ProbedContainer]) -> datetime | None:
    if container.holds_back_the_rest:
        later = containers[containers.index(container) + 1 :]
        if starts := [other.status.started_at for other in later if other.status.started_at]:
            return min(starts)
    return pod.containers_ready_changed_at


def _longest_credible_s(container: ProbedContainer) -> int:
    killing = container.probes.get(container.killing_type)
    delay_s = max((gate.initial_delay_s for gate in container.gates), default=0)
    return max(FLAP_BUDGETS * latest_kill_s(killing) if killing else 0, delay_s + FLAP_AFTER_DELAY_S)


def _first_attempt_by_s(container: ProbedContainer) -> int:
    # On a tie the startup probe counts, since its success triggers the readiness probe at once.
    gate = max(container.gates, key=lambda probe: probe.initial_delay_s)
    return gate.initial_delay_s + gate.period_s


def _may_have_been_last(pod: Pod, sibling: ProbedContainer) -> bool:
    """Whether the shared condition may have waited for this sibling."""
    if sibling.gates:
        return not sibling.holds_back_the_rest
    ran_s = _elapsed(sibling.status.started_at, pod.containers_ready_changed_at)
    return ran_s is None or ran_s <= SLACK_S


def _elapsed(start: datetime | None, end: datetime | None) -> float | None:
    return (end - start).total_seconds() if start and end and end >= start else None
