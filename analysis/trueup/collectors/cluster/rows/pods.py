"""Reduce a pod to the little that its rows and boots need."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from itertools import pairwise
from typing import get_args

from trueup.collectors.cluster.rows.objects import KubeObject, MalformedObject, dig, mappings, timestamp
from trueup.collectors.cluster.rows.owners import Owner, likely_owners
from trueup.collectors.cluster.rows.probes import ProbeValues, read_probes
from trueup.collectors.cluster.rows.rollouts import written_at
from trueup.collectors.cluster.rows.status import conditions, holds, text, whole
from trueup.collectors.cluster.rows.workloads import containers_of
from trueup.measures.startup.sightings import ProbedContainer, elapsed
from trueup.tables.pods import ContainerState, Pod, PodContainer, PodProbe
from trueup.tables.workloads import ContainerRole, ProbeType

DEFAULT_GRACE_S = 30
_MOMENT_S = 5
MESH_PROXIES = ("istio-proxy", "linkerd-proxy", "consul-dataplane", "kuma-sidecar", "daprd")
_REVISION_LABELS = ("pod-template-hash", "rollouts-pod-template-hash", "controller-revision-hash")
_SHORTAGE = re.compile(r"Insufficient [\w./-]{0,80}\w")
# The scheduler's own phrases. The rest of its message is left out, as that of an event is.
_NO_NODE = {
    "node affinity/selector": "no node matches its selector or affinity",
    "untolerated taint": "a taint that it does not tolerate",
    "unbound": "an unbound volume claim",
    "persistentvolumeclaim": "a missing volume claim",
    "volume node affinity": "its volume is in another zone",
    "anti-affinity": "its anti-affinity rules",
    "topology spread": "its topology spread constraints",
    "Too many pods": "nodes are full of pods",
    "free ports": "its host port is taken",
    "were unschedulable": "cordoned nodes",
}
_STATES: tuple[ContainerState, ...] = get_args(ContainerState)


@dataclass(slots=True)
class PodRecord:
    """`row` names the pod as its own workload until its owners are resolved."""

    row: Pod
    owners: list[Owner]
    containers: list[ProbedContainer]
    probes: list[tuple[str, bool, ProbeType, ProbeValues]]
    uid: str | None
    # When the kubelet wrote its status.
    written_at: datetime | None
    # Whether a watch saw it on the way, and the status just before if nothing came between.
    watched: bool = False
    previous: Sequence[ProbedContainer] = ()

    def takes_back(self, earlier: "PodRecord") -> bool:
        """A kubelet that restarts calls every container ready for a moment, before it has probed any."""
        lasted_s = elapsed(earlier.written_at, self.written_at)
        pairs = ((a.status, b.status) for a, b in zip(earlier.containers, self.containers, strict=False))
        return (lasted_s is None or lasted_s <= _MOMENT_S) and any(
            now.state == "running"
            and now.started_at == then.started_at
            and (then.ready > now.ready or bool(then.started) > bool(now.started))
            for then, now in pairs
        )

    def times(self) -> Iterator[datetime | None]:
        for container in self.containers:
            yield container.status.started_at
            yield container.status.last_finished_at


def read_pod(obj: KubeObject, env: str) -> PodRecord:
    """Raises `MalformedObject`."""
    listed = list(containers_of(obj.get("spec")))
    if not listed or not all(container.get("name") for _, _, container in listed):
        raise MalformedObject("it has no containers, or one without a name")
    uid, written = text(obj["metadata"].get("uid")), written_at(obj, "f:status", "f:containerStatuses")
    record = PodRecord(_pod_row(obj, env), likely_owners(obj), [], [], uid, written)
    statuses = {
        str(status.get("name")): status
        for key in ("initContainerStatuses", "containerStatuses")
        for status in mappings(dig(obj, "status", key))
    }
    long_running = sum(role != "init" for _, role, _ in listed)
    for _, role, container in listed:
        name, probes = str(container["name"]), read_probes(container)
        row = _container_row(record.row, container, role, statuses.get(name, {}))
        hooked = bool(dig(container, "lifecycle", "postStart"))
        record.containers.append(ProbedContainer(row, probes, _grace_s(obj, container), hooked))
        injected = name in MESH_PROXIES and long_running > 1
        record.probes += [(name, injected, kind, values) for kind, values in probes.items()]
    # The kubelet reports a container, and so probes it, only once it has started those that follow.
    mains = [container for container in record.containers if container.status.role == "main"]
    for later, earlier in pairwise(reversed(mains)):
        apart_s = elapsed(earlier.status.started_at, later.status.started_at)
        at_once = later.status.restarts or earlier.status.restarts or (apart_s is not None and apart_s <= 1)
        earlier.probed_late |= later.probed_late or not at_once
    return record


def pod_probe_rows(records: list[PodRecord]) -> Iterator[PodProbe]:
    """The distinct probes among one workload's pods."""
    newest = max(
        records, key=lambda record: record.row.created_at.timestamp() if record.row.created_at else 0
    )
    counts = Counter((record.row.template_hash, probe) for record in records for probe in record.probes)
    for (template_hash, probe), pods in counts.items():
        container, injected, kind, values = probe
        yield PodProbe(
            env=newest.row.env,
            namespace=newest.row.namespace,
            workload_kind=newest.row.workload_kind,
            workload=newest.row.workload,
            template_hash=template_hash,
            container=container,
            injected=injected,
            type=kind,
            pods=pods,
            in_newest_pod=template_hash == newest.row.template_hash and probe in newest.probes,
            **asdict(values),
        )


def _pod_row(obj: KubeObject, env: str) -> Pod:
    metadata, found = obj["metadata"], conditions(obj)
    name, namespace = str(metadata["name"]), text(metadata.get("namespace"))
    revisions = (text(dig(metadata, "labels", label)) for label in _REVISION_LABELS)

    def changed_at(condition: str) -> datetime | None:
        return timestamp(dig(found, condition, "lastTransitionTime"))

    return Pod(
        env=env,
        namespace=namespace,
        workload_kind="Pod",
        workload=name,
        pod=name,
        pod_uid=text(metadata.get("uid")) or f"{namespace}/{name}",
        owners=[],
        template_hash=next(filter(None, revisions), None),
        node=text(dig(obj, "spec", "nodeName")),
        phase=text(dig(obj, "status", "phase")),
        containers_ready=holds(found.get("ContainersReady")),
        ready=holds(found.get("Ready")),
        terminating=bool(metadata.get("deletionTimestamp")),
        created_at=timestamp(metadata.get("creationTimestamp")),
        scheduled_at=changed_at("PodScheduled") if holds(found.get("PodScheduled")) else None,
        initialized_at=changed_at("Initialized") if holds(found.get("Initialized")) else None,
        containers_ready_changed_at=changed_at("ContainersReady"),
        ready_changed_at=changed_at("Ready"),
        unschedulable=_unschedulable(found.get("PodScheduled")),
    )


def _unschedulable(condition: KubeObject | None) -> str | None:
    if dig(condition, "reason") != "Unschedulable":
        return None
    message = str(dig(condition, "message")).partition("preemption:")[0]
    found = [words for pattern, words in _NO_NODE.items() if pattern in message]
    return ", ".join([*dict.fromkeys(map(str.lower, _SHORTAGE.findall(message))), *found]) or "no node fits"


def _container_row(pod: Pod, container: KubeObject, role: ContainerRole, status: KubeObject) -> PodContainer:
    state = next((name for name in _STATES if dig(status, "state", name) is not None), None)
    current = dig(status, "state", state) if state else None
    finished = current if state == "terminated" else dig(status, "lastState", "terminated")
    started = status.get("started")
    return PodContainer(
        env=pod.env,
        namespace=pod.namespace,
        pod=pod.pod,
        pod_uid=pod.pod_uid,
        container=str(container["name"]),
        role=role,
        image=text(container.get("image")),
        image_id=text(status.get("imageID")),
        state=state,
        reason=text(dig(current, "reason")),
        started=started if isinstance(started, bool) else None,
        ready=status.get("ready") is True,
        restarts=whole(status.get("restartCount")) or 0,
        started_at=timestamp(dig(current, "startedAt")),
        last_started_at=timestamp(dig(finished, "startedAt")),
        last_finished_at=timestamp(dig(finished, "finishedAt")),
        last_exit_code=whole(dig(finished, "exitCode")),
        last_reason=text(dig(finished, "reason")),
    )


def _grace_s(pod: KubeObject, container: KubeObject) -> int:
    killing_probe = container.get("startupProbe") or container.get("livenessProbe")
    for holder in (killing_probe, pod["spec"]):
        if (seconds := whole(dig(holder, "terminationGracePeriodSeconds"))) is not None:
            return seconds
    return DEFAULT_GRACE_S
