"""Workloads and their templates, as declared in git and as found live."""

from datetime import datetime
from typing import Annotated, Literal

from trueup.tables.schema import Row, Side, table

ProbeType = Literal["startup", "readiness", "liveness"]
ContainerRole = Literal["main", "init", "sidecar"]
Renderer = Literal["kustomize", "helm", "plain"]


@table("workloads", fed_by=("repo", "cluster"))
class Workload(Row):
    """A Deployment, StatefulSet, DaemonSet, Rollout, DeploymentConfig or CronJob.

    A Job, ReplicaSet or Pod counts if it has no owner.
    One that is declared several ways appears once for each environment: Kustomize wins over plain files.
    """

    side: Annotated[Side, "`declared` or `live`"]
    env: Annotated[str | None, "Environment; NULL for a manifest that belongs to none"]
    namespace: Annotated[str | None, "Namespace; NULL where a manifest names none"]
    kind: Annotated[str, "Kubernetes kind"]
    name: Annotated[str, "Name"]
    replicas: Annotated[int | None, "Replicas asked for"] = None
    ready_replicas: Annotated[int | None, "Replicas that are ready (live)"] = None
    created_at: Annotated[datetime | None, "Creation time (live)"] = None
    labels: Annotated[dict[str, str], "Labels"]
    renderer: Annotated[Renderer | None, "How it was declared: `kustomize`, `helm` or `plain`"] = None
    doubt: Annotated[str | None, "An input of its deployer that is not known, and that it may depend on"] = (
        None
    )
    root: Annotated[str | None, "The folder that was rendered, or the plain file"] = None
    repo: Annotated[str | None, "Repository"] = None
    path: Annotated[str | None, "File that declares it"] = None
    line: Annotated[int | None, "Line in that file"] = None


@table("containers", fed_by=("repo", "cluster"))
class Container(Row):
    """A container in a workload's pod template."""

    side: Annotated[Side, "`declared` or `live`"]
    env: Annotated[str | None, "Environment"]
    namespace: Annotated[str | None, "Namespace"]
    workload_kind: Annotated[str, "The workload's kind"]
    workload: Annotated[str, "The workload's name"]
    container: Annotated[str, "Name"]
    role: Annotated[ContainerRole, "`main`, `init`, or `sidecar` for an init container that keeps running"]
    image: Annotated[str | None, "Image reference"]
    root: Annotated[str | None, "As in `workloads`"] = None
    repo: Annotated[str | None, "Repository"] = None
    path: Annotated[str | None, "File that sets the image"] = None
    line: Annotated[int | None, "Line in that file"] = None


@table("probes", fed_by=("repo", "cluster"))
class Probe(Row):
    """A probe in a workload's pod template, with Kubernetes' defaults filled in."""

    side: Annotated[Side, "`declared` or `live`"]
    env: Annotated[str | None, "Environment"]
    namespace: Annotated[str | None, "Namespace"]
    workload_kind: Annotated[str, "The workload's kind"]
    workload: Annotated[str, "The workload's name"]
    container: Annotated[str, "The container's name"]
    type: Annotated[ProbeType, "`startup`, `readiness` or `liveness`"]
    handler: Annotated[str | None, "What it asks, without headers, query or arguments"]
    initial_delay_s: Annotated[int, "Wait before the first attempt"]
    period_s: Annotated[int, "Gap between attempts"]
    timeout_s: Annotated[int, "Limit on one attempt"]
    failure_threshold: Annotated[int, "Failures in a row before it acts"]
    success_threshold: Annotated[int, "Successes in a row before it passes"]
    root: Annotated[str | None, "As in `workloads`"] = None
    repo: Annotated[str | None, "Repository"] = None
    path: Annotated[str | None, "File that sets `failureThreshold`, else the probe"] = None
    line: Annotated[int | None, "Line in that file"] = None


@table("probe_settings", fed_by=("repo",))
class ProbeSetting(Row):
    """Where each declared probe value was set. A value left at its default has no row."""

    env: Annotated[str | None, "Environment"]
    namespace: Annotated[str | None, "Namespace"]
    workload_kind: Annotated[str, "The workload's kind"]
    workload: Annotated[str, "The workload's name"]
    container: Annotated[str, "The container's name"]
    type: Annotated[ProbeType, "`startup`, `readiness` or `liveness`"]
    field: Annotated[str, "The field as Kubernetes spells it, such as `failureThreshold` or `httpGet`"]
    value: Annotated[str, "The value; for a handler, as in `probes.handler`"]
    root: Annotated[str | None, "As in `workloads`"]
    repo: Annotated[str | None, "Repository"]
    path: Annotated[str | None, "The base or patch that set it last"]
    line: Annotated[int | None, "Line in that file"]
