"""How long containers took to start, and how their runs ended."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Literal

from trueup.tables.schema import Row, table
from trueup.tables.workloads import ContainerRole, ProbeType

Bound = Literal["tick", "at_most", "at_least"]
EndedBy = Literal["probe", "readiness", "pod readiness", "next container", "survival", "kill"]
ExitCause = Literal["startup probe", "liveness probe", "out of memory", "crash", "clean exit"]
ExitEvidence = Literal["event", "timing", "status"]


class Exclusion(StrEnum):
    """Why a start gives no usable reading. Queries match on these words."""

    NO_PROBE = "no startup or readiness probe"
    RESTARTED = "restarted"
    SIBLING_RESTARTED = "a sibling container restarted"
    NOT_RUNNING = "not running"
    BAD_TIMES = "timestamps missing or out of order"
    FLAP = "readiness changed after the start"
    OUTLIER = "far slower than its sibling pods"
    SIBLING_UNREADY = "a sibling container is not ready"
    STARTING = "still starting"
    KILLED = "killed by its probe"
    MAYBE_KILLED = "ended when its probe would have killed it"
    NEVER_READY = "never seen ready"
    UNKNOWN_PROBES = "its probes were not read"


@table("boots", fed_by=("cluster",))
class Boot(Row):
    """One start of a container. Boots accumulate across snapshots, and the tightest bounds win."""

    env: Annotated[str, "Environment"]
    namespace: Annotated[str | None, "Namespace"]
    workload_kind: Annotated[str, "The workload's kind"]
    workload: Annotated[str, "The workload's name"]
    pod: Annotated[str, "The pod's name"]
    pod_uid: Annotated[str, "As in `pods`"]
    container: Annotated[str, "The container's name"]
    started_at: Annotated[datetime | None, "When the container started; NULL if it has not"]
    seconds: Annotated[
        float | None, "By when its killing probe had passed; or until a kill, or the last look"
    ]
    bound: Annotated[Bound | None, "`tick` (known to within one attempt), `at_most` or `at_least`"]
    at_least_s: Annotated[float | None, "How long that probe was certainly still failing"] = None
    ended_by: Annotated[EndedBy | None, "The event that `seconds` runs to"] = None
    ready_s: Annotated[float | None, "By when it was ready, which may be much later"] = None
    excluded: Annotated[str | None, "NULL when usable, else the reason"]
    completed: Annotated[bool, "True when the start was seen to end, in readiness or a kill"]
    image: Annotated[str | None, "Image reference"]
    template_hash: Annotated[str | None, "As in `pods`"]
    node: Annotated[str | None, "The node it ran on"]
    node_age_s: Annotated[float | None, "That node's age at the start, where nodes were read"] = None
    scheduling_s: Annotated[float | None, "From the pod's creation until it got a node"] = None
    pull_and_init_s: Annotated[float | None, "From then until the container's first start"] = None


@table("internal.past_boots", fed_by=("cluster", "prometheus"), stored=False)
class PastBoot(Boot):
    """A row of `pod_starts`, read with the probes that the cluster shows."""

    source: Annotated[str, "As in `pod_starts`"]
    snapshot: Annotated[str, "As in `pod_starts`"]


@table("container_exits", fed_by=("cluster",))
class ContainerExit(Row):
    """A run that ended when it should not have. A pod keeps only its last; a watch sees each."""

    env: Annotated[str, "Environment"]
    namespace: Annotated[str | None, "Namespace"]
    workload_kind: Annotated[str, "The workload's kind"]
    workload: Annotated[str, "The workload's name"]
    pod: Annotated[str, "The pod's name"]
    container: Annotated[str, "The container's name"]
    started_at: Annotated[datetime | None, "When the run began"]
    ended_at: Annotated[datetime, "When it ended"]
    exit_code: Annotated[int | None, "Its exit code"]
    cause: Annotated[ExitCause, "`startup probe`, `liveness probe`, `out of memory`, `crash` or `clean exit`"]
    evidence: Annotated[ExitEvidence, "What shows the cause: an `event`, its `timing` or the pod's `status`"]
    while_starting: Annotated[bool, "True when the probe that ended it, or is suspected, had never passed"]
    suspect: Annotated[ProbeType | None, "A probe that may have ended it, where that is not certain"]


@table("application_starts", fed_by=("prometheus",))
class ApplicationStart(Row):
    """How long an application says that it took to start: the least of its runs in one pod."""

    env: Annotated[str, "Environment"]
    namespace: Annotated[str, "Namespace"]
    pod: Annotated[str, "The pod's name"]
    container: Annotated[str | None, "The container, where the series names it"]
    seconds: Annotated[float, "Its own figure, which leaves out the start of its runtime"]


@table("pod_starts", fed_by=("prometheus",))
class PodStart(Row):
    """A container's first start, as kube-state-metrics reported it. `boots` judges it."""

    env: Annotated[str, "Environment"]
    cluster: Annotated[str | None, "The labels that name its cluster in a shared store"] = None
    namespace: Annotated[str, "Namespace"]
    workload_kind: Annotated[str, "The workload's kind"]
    workload: Annotated[str, "The workload's name"]
    pod: Annotated[str, "The pod's name"]
    pod_uid: Annotated[str, "The pod's uid"]
    template_hash: Annotated[str | None, "The end of its ReplicaSet's name"]
    container: Annotated[str, "The container's name"]
    role: Annotated[ContainerRole, "`main`, or `sidecar` for a native sidecar, whose start is not reported"]
    image: Annotated[str | None, "Image reference"]
    restarts: Annotated[int, "Restarts in the pod's first hours or days"]
    node: Annotated[str | None, "The node it ran on"]
    node_created_at: Annotated[datetime | None, "When that node joined"]
    created_at: Annotated[datetime | None, "When the pod was created"]
    scheduled_at: Annotated[datetime | None, "When it got a node"]
    started_at: Annotated[datetime | None, "The container's earliest start that was scraped"]
    ready_at: Annotated[datetime | None, "The pod's earliest `ContainersReady` that was scraped"]


@table("internal.probed_by_command", fed_by=("cluster", "prometheus"), stored=False)
class ProbedByCommand(Row):
    """A container that a command has ever probed. Filled only where applications report their starts."""

    env: Annotated[str, "Environment"]
    namespace: Annotated[str | None, "Namespace"]
    workload: Annotated[str, "The workload's name"]
    container: Annotated[str, "The container's name"]
