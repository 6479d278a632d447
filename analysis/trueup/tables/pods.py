"""What runs in a cluster: pods and their containers, nodes and events."""

from datetime import datetime
from typing import Annotated, Literal

from trueup.tables.schema import Row, table
from trueup.tables.workloads import ContainerRole, ProbeType

ContainerState = Literal["waiting", "running", "terminated"]


@table("pods", fed_by=("cluster",))
class Pod(Row):
    """A pod. Each condition keeps only its latest transition, so a later flap replaces the first time."""

    env: Annotated[str, "Environment"]
    namespace: Annotated[str | None, "Namespace"]
    workload_kind: Annotated[str, "The kind of the workload it belongs to; `Pod` when it stands alone"]
    workload: Annotated[str, "That workload's name"]
    pod: Annotated[str, "Name"]
    pod_uid: Annotated[str, "Its uid, or `namespace/name` where that was scrubbed"]
    owners: Annotated[list[str], "Its controllers as `Kind/name`, nearest first"]
    template_hash: Annotated[str | None, "The revision of the template that it was made from"]
    node: Annotated[str | None, "The node it was scheduled to"]
    phase: Annotated[str | None, "`Pending`, `Running`, `Succeeded`, `Failed` or `Unknown`"]
    containers_ready: Annotated[bool, "The `ContainersReady` condition"]
    ready: Annotated[bool, "The `Ready` condition, which also waits for readiness gates"]
    terminating: Annotated[bool, "True once its deletion was asked for"]
    created_at: Annotated[datetime | None, "Creation time"]
    scheduled_at: Annotated[datetime | None, "When it got a node"]
    initialized_at: Annotated[datetime | None, "When its init containers were done"]
    containers_ready_changed_at: Annotated[datetime | None, "When `containers_ready` last changed"]
    ready_changed_at: Annotated[datetime | None, "When `ready` last changed"]
    unschedulable: Annotated[str | None, "Why the scheduler finds no node for it"] = None


@table("pod_containers", fed_by=("cluster",))
class PodContainer(Row):
    """A container of a pod, with its current run and its latest finished one."""

    env: Annotated[str, "Environment"]
    namespace: Annotated[str | None, "Namespace"]
    pod: Annotated[str, "The pod's name"]
    pod_uid: Annotated[str, "Joins `pods`"]
    container: Annotated[str, "Name"]
    role: Annotated[ContainerRole, "As in `containers`"]
    image: Annotated[str | None, "Image reference in the pod's spec"]
    image_id: Annotated[str | None, "What the runtime resolved it to"]
    state: Annotated[ContainerState | None, "`waiting`, `running` or `terminated`; NULL with no status yet"]
    reason: Annotated[str | None, "Why it waits or ended, such as `CrashLoopBackOff`"]
    started: Annotated[bool | None, "True once its startup probe has passed"]
    ready: Annotated[bool, "True while its readiness probe passes"]
    restarts: Annotated[int, "Restart count"]
    started_at: Annotated[datetime | None, "Start of the current run"]
    last_started_at: Annotated[datetime | None, "Start of the latest finished run"]
    last_finished_at: Annotated[datetime | None, "End of that run"]
    last_exit_code: Annotated[int | None, "Its exit code"]
    last_reason: Annotated[str | None, "Why it ended, such as `OOMKilled`"]


@table("pod_probes", fed_by=("cluster",))
class PodProbe(Row):
    """A probe as pods run it, once for each revision. Injection can make it differ from the template."""

    env: Annotated[str, "Environment"]
    namespace: Annotated[str | None, "Namespace"]
    workload_kind: Annotated[str, "The workload's kind"]
    workload: Annotated[str, "The workload's name"]
    template_hash: Annotated[str | None, "As in `pods`"]
    container: Annotated[str, "The container's name"]
    injected: Annotated[bool, "True for a service mesh's proxy beside the pod's own containers"]
    type: Annotated[ProbeType, "`startup`, `readiness` or `liveness`"]
    handler: Annotated[str | None, "As in `probes`"]
    initial_delay_s: Annotated[int, "Wait before the first attempt"]
    period_s: Annotated[int, "Gap between attempts"]
    timeout_s: Annotated[int, "Limit on one attempt"]
    failure_threshold: Annotated[int, "Failures in a row before it acts"]
    success_threshold: Annotated[int, "Successes in a row before it passes"]
    pods: Annotated[int, "How many pods run it"]
    in_newest_pod: Annotated[bool, "True when the workload's newest pod is one of them"]


@table("nodes", fed_by=("cluster",))
class Node(Row):
    """A node, where nodes may be listed."""

    env: Annotated[str, "Environment"]
    name: Annotated[str, "Name"]
    ready: Annotated[bool, "The `Ready` condition"]
    created_at: Annotated[datetime | None, "When it joined"]
    kubelet_version: Annotated[str | None, "The kubelet's version"]
    instance_type: Annotated[str | None, "The cloud's machine type"]
    zone: Annotated[str | None, "Availability zone"]


@table("events", fed_by=("cluster",))
class Event(Row):
    """An event, which a cluster keeps for about an hour. Its message may hold secrets and is left out."""

    env: Annotated[str, "Environment"]
    namespace: Annotated[str | None, "Namespace"]
    object_kind: Annotated[str | None, "The kind of the object it is about"]
    object_name: Annotated[str | None, "That object's name"]
    object_uid: Annotated[str | None, "That object's uid"]
    container: Annotated[str | None, "The container it is about"]
    type: Annotated[str | None, "`Normal` or `Warning`"]
    reason: Annotated[str | None, "Such as `Killing` or `Unhealthy`"]
    probe: Annotated[str | None, "The probe that failed: `startup`, `readiness` or `liveness`"]
    count: Annotated[int, "How often it happened"]
    first_at: Annotated[datetime | None, "The first time"]
    last_at: Annotated[datetime | None, "The latest time"]
    timed_out: Annotated[bool | None, "True when the probe got no answer in time"] = None
