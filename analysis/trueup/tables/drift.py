"""Workloads field by field, and what explains or dates a difference."""

from datetime import datetime
from typing import Annotated, Literal

from trueup.tables.schema import Row, Side, table

# Stands in place of a value, or a part of one, that only the deployer can know.
SET_AT_DEPLOY = "(set at deploy)"
Outcome = Literal["same", "differs", "unknown", "left out"]


@table("workload_fields", fed_by=("repo", "cluster"))
class WorkloadField(Row):
    """One value of a workload, spelled one way. Most live values that are at their default have no row."""

    side: Annotated[Side, "`declared` or `live`"]
    env: Annotated[str | None, "Environment"]
    namespace: Annotated[str | None, "Namespace"]
    workload_kind: Annotated[str, "The workload's kind"]
    workload: Annotated[str, "The workload's name"]
    container: Annotated[str | None, "The container; NULL for a field of the workload or its pod"]
    field: Annotated[str, "Such as `replicas`, `env[MODE]` or `resources.limits.cpu`"]
    value: Annotated[str, "The value; `#` and a digest stand for one that may be secret"]
    default_value: Annotated[str | None, "What leaving it out means"] = None
    part_of: Annotated[str | None, "The field of the container, probe or list item that holds it"] = None
    placeholder: Annotated[bool, "True when it looks like text that a pipeline fills in"] = False
    generated: Annotated[bool, "True when only the deployer can know it, so it is not compared"] = False
    doubt: Annotated[str | None, "An input of the deployer that is not known, and that it may depend on"] = (
        None
    )
    root: Annotated[str | None, "As in `workloads`"] = None
    repo: Annotated[str | None, "Repository"] = None
    path: Annotated[str | None, "File that set it last"] = None
    line: Annotated[int | None, "Line in that file"] = None


@table("internal.object_fields", fed_by=("repo", "cluster"))
class ObjectField(WorkloadField):
    """One value of an object that is no workload. `workload_kind` and `workload` name the object."""


@table("compared_values", fed_by=("repo", "cluster"), stored=False)
class ComparedValue(Row):
    """Each field of a declared object beside the live one's. An item that one side lacks is one row."""

    env: Annotated[str, "Environment"]
    namespace: Annotated[str | None, "The live workload's namespace"]
    kind: Annotated[str, "Its kind"]
    name: Annotated[str, "Its name"]
    container: Annotated[str | None, "As in `workload_fields`"]
    field: Annotated[str, "As in `workload_fields`"]
    declared: Annotated[str | None, "The value in git, or its default; NULL where there is neither"]
    observed: Annotated[str | None, "The live value, or its default; NULL where there is neither"]
    outcome: Annotated[Outcome, "`same`, `differs`, `unknown`, or `left out` where git does not own it"]
    note: Annotated[str | None, "Why it is `unknown` or left out, or why unequal values are not drift"] = None
    cause: Annotated[str | None, "For a difference, all of the workload's differences in words"] = None
    position: Annotated[int, "Order within the workload; the most telling difference is first"] = 0
    repo: Annotated[str | None, "Repository"] = None
    path: Annotated[str | None, "File that set the value, or the nearest thing that was set"] = None
    line: Annotated[int | None, "Line in that file"] = None
    fault_key: Annotated[str | None, "For a difference, what a baseline or `diff` knows it by"] = None


@table("autoscalers", fed_by=("cluster",))
class Autoscaler(Row):
    """A HorizontalPodAutoscaler, including those that KEDA makes."""

    env: Annotated[str, "Environment"]
    namespace: Annotated[str | None, "Namespace"]
    name: Annotated[str, "Name"]
    workload_kind: Annotated[str | None, "The kind that it scales"]
    workload: Annotated[str | None, "The name that it scales"]
    min_replicas: Annotated[int, "Lower bound"]
    max_replicas: Annotated[int | None, "Upper bound"]
    scales_to_zero: Annotated[bool, "True when KEDA owns it or its lower bound is 0"]
    replicas: Annotated[int | None, "How many it runs"] = None
    limited_at: Annotated[datetime | None, "Since when it has wanted more than its upper bound"] = None


@table("config_maps", fed_by=("cluster",))
class ConfigMap(Row):
    """A ConfigMap, without its values."""

    env: Annotated[str, "Environment"]
    namespace: Annotated[str | None, "Namespace"]
    name: Annotated[str, "Name"]
    created_at: Annotated[datetime | None, "Creation time"]
    written_at: Annotated[datetime | None, "Last write by a manager of its data, from `managedFields`"]
    digests: Annotated[dict[str, str], "A short digest for each key"]


@table("config_map_uses", fed_by=("cluster",))
class ConfigMapUse(Row):
    """A ConfigMap from which a long-running container of a live workload takes variables or a `subPath`."""

    env: Annotated[str, "Environment"]
    namespace: Annotated[str | None, "Namespace"]
    workload_kind: Annotated[str, "The workload's kind"]
    workload: Annotated[str, "The workload's name"]
    container: Annotated[str, "The container's name"]
    config_map: Annotated[str, "The ConfigMap's name"]
    key: Annotated[str | None, "The key; NULL for all of them"]
    optional: Annotated[bool, "True when the container starts without it"]


@table("revisions", fed_by=("cluster",))
class Revision(Row):
    """A ReplicaSet or ControllerRevision: one rollout, as far back as the cluster keeps them."""

    env: Annotated[str, "Environment"]
    namespace: Annotated[str | None, "Namespace"]
    workload_kind: Annotated[str, "The workload's kind"]
    workload: Annotated[str, "The workload's name"]
    revision: Annotated[int | None, "Its number"]
    template_hash: Annotated[str | None, "As in `pods`"]
    created_at: Annotated[datetime | None, "When its first rollout began; a rollback reuses it"]
    written_at: Annotated[datetime | None, "When its controller last wrote it, from `managedFields`"] = None
    reused_after: Annotated[datetime | None, "For a rollback, when the revision that it undid began"] = None
    changes: Annotated[list[str] | None, "How its template differs from the one before"] = None


@table("rollout_states", fed_by=("cluster",))
class RolloutState(Row):
    """How far a live workload's controller has got with its current template."""

    env: Annotated[str, "Environment"]
    namespace: Annotated[str | None, "Namespace"]
    workload_kind: Annotated[str, "The workload's kind"]
    workload: Annotated[str, "The workload's name"]
    revision: Annotated[int | None, "The current revision's number; joins `revisions`"]
    template_hash: Annotated[str | None, "The current revision's hash, where the status gives it"]
    outdated: Annotated[int | None, "Pods that the status counts as not updated"]
    held_by: Annotated[str | None, "What keeps old pods by design: `OnDelete`, `a partition` or `a pause`"]
    deadline_exceeded: Annotated[bool, "True when the controller reports `ProgressDeadlineExceeded`"]
    progressed_at: Annotated[datetime | None, "When the controller last reported progress, or the end"]
    written_at: Annotated[datetime | None, "Last write by a manager of its template, from `managedFields`"]
    deadline_s: Annotated[int | None, "The progress deadline, while the controller reports progress"] = None
    waves: Annotated[int | None, "In how many steps a rollout replaces its pods"] = None
    refused_at: Annotated[datetime | None, "Since when the API server has refused its new pods"] = None
    refused_for: Annotated[str | None, "What refuses them, such as a quota"] = None
