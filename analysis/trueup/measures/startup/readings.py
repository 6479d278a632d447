"""Read each boot as an interval. docs/startup.md gives the method and its limits."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from statistics import median_low
from typing import NamedTuple

from trueup.measures.startup.attempts import STATUS_LAG_S, Attempts
from trueup.measures.startup.exits import last_exit
from trueup.measures.startup.sightings import (
    SLACK_S,
    ProbedContainer,
    Sighting,
    attempt_s,
    earliest_kill_s,
    elapsed,
    latest_kill_s,
)
from trueup.tables.boots import Boot, Bound, ContainerExit, EndedBy, Exclusion
from trueup.tables.pods import PodContainer

# Readiness may come well after the killing probe has passed, so a flap must be far beyond the budget.
FLAP_BUDGETS = 2
FLAP_AFTER_DELAY_S = 600
# Above the sixfold of a cold start, which is a real boot and must count.
OUTLIER_RATIO = 10
OUTLIER_EXCESS_S = 300
OUTLIER_MIN_PODS = 3


class _Reading(NamedTuple):
    excluded: Exclusion | None
    seconds: float | None = None
    bound: Bound | None = None
    completed: bool = False
    at_least_s: float | None = None
    ready_s: float | None = None
    ended_by: EndedBy | None = None


def read_starts(seen: Sighting, node_created_at: datetime | None) -> Iterator[Boot | ContainerExit]:
    """Each container's present run and last exit, and the start that this exit cut short."""
    pod = seen.pod

    def boot(status: PodContainer, started_at: datetime | None, reading: _Reading) -> Boot:
        return Boot(
            env=pod.env,
            namespace=pod.namespace,
            workload_kind=pod.workload_kind,
            workload=pod.workload,
            pod=pod.pod,
            pod_uid=pod.pod_uid,
            container=status.container,
            started_at=started_at,
            image=status.image,
            template_hash=pod.template_hash,
            node=pod.node,
            node_age_s=elapsed(node_created_at, started_at),
            scheduling_s=elapsed(pod.created_at, pod.scheduled_at),
            pull_and_init_s=None if status.restarts else elapsed(pod.scheduled_at, started_at),
            **reading._asdict(),
        )

    for container in seen.containers:
        status, killed = container.status, None
        if ending := last_exit(seen, container):
            yield ending
            killed = _cut_short(container, ending)
        if killed:
            yield boot(status, status.last_started_at, killed)
        if status.role != "init" and not (killed and status.state == "terminated"):
            yield boot(status, status.started_at, _present_run(seen, container))


def exclude_outliers(boots: Iterable[Boot]) -> None:
    """Among one workload's boots, exclude those that dwarf the rest of their revision: readiness flapped."""
    revisions: dict[tuple[str | None, ...], list[tuple[float, Boot]]] = defaultdict(list)
    for boot in boots:
        if boot.excluded is None and boot.seconds is not None:
            revisions[boot.container, boot.template_hash, boot.image].append((boot.seconds, boot))
    for readings in revisions.values():
        if len({boot.pod for _, boot in readings}) < OUTLIER_MIN_PODS:
            continue
        typical = median_low(seconds for seconds, _ in readings)
        limit = max(OUTLIER_RATIO * typical, typical + OUTLIER_EXCESS_S)
        for seconds, boot in readings:
            if seconds > limit and (boot.at_least_s or 0) <= typical:
                boot.excluded, boot.bound = Exclusion.OUTLIER, None


def _cut_short(container: ProbedContainer, ending: ContainerExit) -> _Reading | None:
    probe = container.probes.get(container.killing_type)
    if probe is None or not ending.while_starting:
        return None
    if ending.suspect:
        return _Reading(Exclusion.MAYBE_KILLED, completed=True)
    # The rest of the run may be the grace period, in which nothing was probed.
    seconds = min(elapsed(ending.started_at, ending.ended_at) or 0, earliest_kill_s(probe))
    return _Reading(Exclusion.KILLED, seconds, "at_least", True, at_least_s=seconds, ended_by="kill")


def _present_run(seen: Sighting, container: ProbedContainer) -> _Reading:
    """The tightest of the upper bounds, with the lower bound where the two agree."""
    status, probe = container.status, container.probes.get(container.killing_type)
    reading = _by_readiness(seen, container)
    ceilings: list[tuple[float, EndedBy]] = []
    if reading.excluded is None and reading.seconds is not None and reading.ended_by:
        ceilings.append((reading.seconds, reading.ended_by))
    at_least_s = None
    if status.state == "running" and status.started_at:
        others: list[tuple[float, EndedBy]] = []
        if container.gates and status.ready and (ready_s := elapsed(status.started_at, seen.written_at)):
            others.append((ready_s, "readiness"))
        if probe:
            attempts = Attempts(seen, container, probe, status.started_at)
            at_least_s = attempts.failing_for_s()
            others += [(seconds, "probe") for seconds in attempts.passed_by_s()]
        ceilings += [one for one in others if one[0] <= _longest_credible_s(container)]
    if not ceilings:
        return reading._replace(at_least_s=at_least_s)
    if probe and not container.probed_late:
        # Had the probe not passed by then, it would have killed this run.
        ceilings.append((latest_kill_s(probe), "survival"))
    seconds, ended_by = min(ceilings, key=lambda ceiling: (ceiling[0], ceiling[1] != "probe"))
    if at_least_s is not None and at_least_s > seconds:
        at_least_s = None
    exact = probe and at_least_s and seconds - at_least_s <= attempt_s(probe) + STATUS_LAG_S
    return _Reading(
        None, seconds, "tick" if exact else "at_most", True, at_least_s, reading.ready_s, ended_by
    )


def _by_readiness(seen: Sighting, container: ProbedContainer) -> _Reading:
    pod, status, siblings = seen.pod, container.status, seen.siblings(container)
    if container.gates and _is_starting(seen, container):
        waited_s = elapsed(status.started_at, seen.now)
        return _Reading(Exclusion.STARTING, waited_s, None if waited_s is None else "at_least")
    if status.restarts:
        # Also while it waits in a crash loop: "not running" would hide that its starts are failing.
        return _Reading(Exclusion.RESTARTED)
    if any(other.status.restarts for other in siblings):
        return _Reading(Exclusion.SIBLING_RESTARTED)
    if status.state != "running":
        return _Reading(Exclusion.NOT_RUNNING)
    if not container.gates:
        return _Reading(Exclusion.NO_PROBE)
    if not pod.containers_ready:
        if status.ready and not all(other.status.ready for other in siblings):
            return _Reading(Exclusion.SIBLING_UNREADY)
        return _Reading(Exclusion.FLAP if pod.containers_ready_changed_at else Exclusion.BAD_TIMES)

    ended_at, ended_by = _ready_by(seen, container)
    seconds = elapsed(status.started_at, ended_at)
    if seconds is None:
        return _Reading(Exclusion.BAD_TIMES)
    if seconds > max(_longest_credible_s(each) for each in (container, *siblings)):
        return _Reading(Exclusion.FLAP, seconds, completed=True)
    return _Reading(None, seconds, ready_s=seconds, ended_by=ended_by)


def _is_starting(seen: Sighting, container: ProbedContainer) -> bool:
    pod, status = seen.pod, container.status
    if status.state != "running" or status.ready or pod.terminating or pod.containers_ready:
        return False
    unready_since = pod.containers_ready_changed_at
    if not (unready_since and status.started_at):
        return "startup" in container.probes and status.started is False
    # A kubelet that restarts also says `started: false`, of a run that had been ready.
    return (unready_since - status.started_at).total_seconds() <= SLACK_S


def _ready_by(seen: Sighting, container: ProbedContainer) -> tuple[datetime | None, EndedBy]:
    if container.holds_back_the_rest:
        later = seen.containers[seen.containers.index(container) + 1 :]
        if starts := [other.status.started_at for other in later if other.status.started_at]:
            return min(starts), "next container"
    shared = any(other.gates and not other.holds_back_the_rest for other in seen.siblings(container))
    return seen.pod.containers_ready_changed_at, "pod readiness" if shared else "readiness"


def _longest_credible_s(container: ProbedContainer) -> int:
    killing = container.probes.get(container.killing_type)
    delay_s = max((gate.initial_delay_s for gate in container.gates), default=0)
    return max(FLAP_BUDGETS * latest_kill_s(killing) if killing else 0, delay_s + FLAP_AFTER_DELAY_S)
