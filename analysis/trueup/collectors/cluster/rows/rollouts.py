"""What a live object says about scaling, rollouts and the configuration that pods started with."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from trueup.collectors.cluster.rows.deploys import rollout_waves
from trueup.collectors.cluster.rows.objects import KubeObject, dig, mappings, timestamp
from trueup.collectors.cluster.rows.owners import controller_of
from trueup.collectors.cluster.rows.status import conditions, holds, text, whole
from trueup.collectors.cluster.rows.values import spelled
from trueup.collectors.cluster.rows.workloads import containers_of, template_path
from trueup.redact import digest
from trueup.tables.drift import Autoscaler, ConfigMap, ConfigMapUse, RolloutState

ROLLING_KINDS = ("Deployment", "StatefulSet", "DaemonSet", "Rollout", "DeploymentConfig")
# The controller replaces each of these with ProgressDeadlineExceeded once the deadline has passed.
_UNDER_WAY = ("NewReplicaSetCreated", "FoundNewReplicaSet", "ReplicaSetUpdated")
_REFUSERS = {
    "quota": "a resource quota",
    "PodSecurity": "pod security admission",
    "webhook": "an admission webhook",
    "serviceaccount": "a missing service account",
}


def autoscaler_row(obj: KubeObject, env: str) -> Autoscaler:
    lowest, owner = whole(dig(obj, "spec", "minReplicas")), controller_of(obj)
    by_keda = (owner and owner.kind == "ScaledObject") or dig(
        obj, "metadata", "labels", "scaledobject.keda.sh/name"
    )
    limit = conditions(obj).get("ScalingLimited")
    return Autoscaler(
        **_scope(obj, env),
        name=str(obj["metadata"]["name"]),
        workload_kind=text(dig(obj, "spec", "scaleTargetRef", "kind")),
        workload=text(dig(obj, "spec", "scaleTargetRef", "name")),
        min_replicas=1 if lowest is None else lowest,
        max_replicas=whole(dig(obj, "spec", "maxReplicas")),
        scales_to_zero=lowest == 0 or bool(by_keda),
        replicas=whole(dig(obj, "status", "currentReplicas")) if limit else None,
        limited_at=timestamp(dig(limit, "lastTransitionTime"))
        if holds(limit) and dig(limit, "reason") == "TooManyReplicas"
        else None,
    )


def config_map_row(obj: KubeObject, env: str) -> ConfigMap:
    data, created_at = obj.get("data"), timestamp(dig(obj, "metadata", "creationTimestamp"))
    entries = data.items() if isinstance(data, dict) else ()
    return ConfigMap(
        **_scope(obj, env),
        name=str(obj["metadata"]["name"]),
        created_at=created_at,
        written_at=created_at if obj.get("immutable") is True else written_at(obj, "f:data"),
        digests={str(key): digest(str(key), spelled(value)) for key, value in entries},
    )


def rollout_rows(obj: KubeObject, env: str) -> Iterator[RolloutState | ConfigMapUse]:
    identity = _scope(obj, env) | {"workload_kind": obj["kind"], "workload": str(obj["metadata"]["name"])}
    status, progress = obj.get("status"), conditions(obj).get("Progressing")
    counted = ("currentNumberScheduled", "updatedNumberScheduled")
    total, updated = (
        whole(dig(status, key))
        for key in (counted if obj["kind"] == "DaemonSet" else ("replicas", "updatedReplicas"))
    )
    # A controller leaves out a count of 0, and so does a status that was cut down by hand.
    reported = updated is not None or dig(status, "observedGeneration") is not None
    under_way = obj["kind"] == "Deployment" and dig(progress, "reason") in _UNDER_WAY
    refusal = conditions(obj).get("ReplicaFailure")
    refusal = refusal if holds(refusal) and dig(refusal, "reason") == "FailedCreate" else None
    said = str(dig(refusal, "message"))
    yield RolloutState(
        **identity,
        revision=revision_number(obj),
        template_hash=text(dig(status, "updateRevision") or dig(status, "currentPodHash")),
        outdated=max(total - (updated or 0), 0) if total is not None and reported else None,
        held_by=_held_by(obj),
        deadline_exceeded=dig(progress, "reason") == "ProgressDeadlineExceeded",
        progressed_at=timestamp(dig(progress, "lastUpdateTime")),
        written_at=written_at(obj, "f:spec", "f:template"),
        deadline_s=(whole(dig(obj, "spec", "progressDeadlineSeconds")) or 600) if under_way else None,
        waves=rollout_waves(obj),
        refused_at=timestamp(dig(refusal, "lastTransitionTime")),
        refused_for=next((w for part, w in _REFUSERS.items() if part in said), "the API server")
        if refusal
        else None,
    )
    for _, role, container in containers_of(dig(obj, *template_path(obj))):
        references = [dig(one, "configMapRef") for one in mappings(container.get("envFrom"))]
        references += [dig(one, "valueFrom", "configMapKeyRef") for one in mappings(container.get("env"))]
        references += _sub_paths(container, dig(obj, *template_path(obj), "volumes"))
        for reference in mappings(references):
            if role != "init" and (name := text(reference.get("name"))):
                yield ConfigMapUse(
                    **identity,
                    container=str(container["name"]),
                    config_map=name,
                    key=text(reference.get("key")),
                    optional=reference.get("optional") is True,
                )


def _sub_paths(container: KubeObject, volumes: Any) -> Iterator[KubeObject]:
    """The kubelet refreshes a mounted ConfigMap, but not a file of it that is mounted alone."""
    by_name = {str(volume.get("name")): volume for volume in mappings(volumes)}
    for mount in mappings(container.get("volumeMounts")):
        volume, file = by_name.get(str(mount.get("name"))), mount.get("subPath")
        sources = mappings([volume, *mappings(dig(volume, "projected", "sources"))]) if file else []
        for source in mappings([one.get("configMap") for one in sources]):
            items = mappings(source.get("items")) or [{"key": file, "path": file}]
            yield from (source | {"key": item.get("key")} for item in items if item.get("path") == file)


def _scope(obj: KubeObject, env: str) -> dict[str, Any]:
    return {"env": env, "namespace": text(dig(obj, "metadata", "namespace"))}


def revision_number(obj: KubeObject) -> int | None:
    for key in ("deployment.kubernetes.io/revision", "rollout.argoproj.io/revision"):
        if re.fullmatch("[0-9]{1,10}", number := str(dig(obj, "metadata", "annotations", key))):
            return int(number)
    return None


def _held_by(obj: KubeObject) -> str | None:
    if dig(obj, "spec", "updateStrategy", "type") == "OnDelete":
        return "OnDelete"
    if dig(obj, "spec", "updateStrategy", "rollingUpdate", "partition"):
        return "a partition"
    return "a pause" if dig(obj, "spec", "paused") or dig(obj, "status", "pauseConditions") else None


def written_at(obj: KubeObject, *field: str) -> datetime | None:
    entries = mappings(dig(obj, "metadata", "managedFields"))
    times = (timestamp(entry.get("time")) for entry in entries if dig(entry, "fieldsV1", *field) is not None)
    return max(filter(None, times), default=None)
