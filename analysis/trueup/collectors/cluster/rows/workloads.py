"""Turn a workload into rows."""

import re
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from trueup.collectors.cluster.rows.deploys import deploy_rows
from trueup.collectors.cluster.rows.fields import field_rows
from trueup.collectors.cluster.rows.objects import KubeObject, MalformedObject, dig, mappings, timestamp
from trueup.collectors.cluster.rows.origin import FieldPath, Origin
from trueup.collectors.cluster.rows.probe_targets import Network, probe_target
from trueup.collectors.cluster.rows.probes import HANDLER_FIELDS, TIMING_DEFAULTS, read_probes, timing
from trueup.tables.readiness import ProbeTarget
from trueup.tables.schema import Row
from trueup.tables.workloads import Container, ContainerRole, Probe, ProbeSetting, Workload

# Kind to the API groups that serve it; other groups reuse these names for other things.
WORKLOAD_KINDS: dict[str, tuple[str, ...]] = {
    "Deployment": ("apps", "extensions"),
    "StatefulSet": ("apps",),
    "DaemonSet": ("apps", "extensions"),
    "ReplicaSet": ("apps", "extensions"),
    "Rollout": ("argoproj.io",),
    "DeploymentConfig": ("apps.openshift.io", ""),
    "CronJob": ("batch",),
    "Job": ("batch",),
    "Pod": ("",),
}
# With a controller these are parts of a workload. An operator's Deployment is still a workload.
_PARTS = ("Pod", "ReplicaSet", "Job")


def template_path(obj: KubeObject) -> FieldPath:
    """The way to the pod spec."""
    if obj.get("kind") == "Pod":
        return ("spec",)
    if obj.get("kind") == "CronJob":
        return ("spec", "jobTemplate", "spec", "template", "spec")
    return ("spec", "template", "spec")


def is_workload(obj: KubeObject) -> bool:
    kind, api_version = obj.get("kind"), obj.get("apiVersion")
    if not isinstance(kind, str) or kind not in WORKLOAD_KINDS:
        return False
    if api_version and str(api_version).rpartition("/")[0] not in WORKLOAD_KINDS[kind]:
        return False
    owners = mappings(dig(obj, "metadata", "ownerReferences"))
    if kind in _PARTS and any(owner.get("controller") for owner in owners):
        return False
    return borrows_template(obj) or bool(mappings(dig(obj, *template_path(obj), "containers")))


def borrows_template(obj: KubeObject) -> bool:
    return obj.get("kind") == "Rollout" and bool(dig(obj, "spec", "workloadRef", "name"))


def is_unknown_workload(obj: KubeObject) -> bool:
    """It makes pods, as a Knative Service or a CloneSet does, but trueup cannot read it."""
    holders = (dig(obj, "spec"), dig(obj, "spec", "jobTargetRef"))
    templates = (
        dig(holder, key, "spec", "containers") for holder in holders for key in ("template", "podTemplate")
    )
    has_image = any(container.get("image") for listed in templates for container in mappings(listed))
    group = str(obj.get("apiVersion") or "").rpartition("/")[0]
    is_owned = mappings(dig(obj, "metadata", "ownerReferences"))
    return (
        has_image
        and "apiVersion" in obj
        and not is_owned
        and group not in WORKLOAD_KINDS.get(str(obj.get("kind")), ())
    )


def containers_of(pod_spec: Any) -> Iterator[tuple[FieldPath, ContainerRole, KubeObject]]:
    """Each container with its path from the pod spec."""
    for key in ("initContainers", "containers"):
        listed = dig(pod_spec, key)
        for index, container in enumerate(listed if isinstance(listed, list) else []):
            if not isinstance(container, dict):
                continue
            if key == "containers":
                yield (key, index), "main", container
            else:
                is_sidecar = container.get("restartPolicy") == "Always"
                yield (key, index), "sidecar" if is_sidecar else "init", container


def workload_rows(obj: KubeObject, origin: Origin) -> list[Row]:
    """All the rows of one workload, or `MalformedObject`."""
    name = dig(obj, "metadata", "name") or dig(obj, "metadata", "generateName")
    if not name:
        raise MalformedObject(f"a {obj['kind']} has no name")
    namespace, labels = dig(obj, "metadata", "namespace"), dig(obj, "metadata", "labels")
    place = origin.locate(())
    workload = Workload(
        side=origin.side,
        env=origin.env,
        namespace=str(namespace) if namespace else None,
        kind=obj["kind"],
        name=str(name),
        replicas=_count(dig(obj, "spec", "replicas")),
        ready_replicas=_ready_replicas(obj) if origin.side == "live" else None,
        created_at=timestamp(dig(obj, "metadata", "creationTimestamp")),
        labels={key: str(value) for key, value in labels.items()} if isinstance(labels, dict) else {},
        renderer=origin.renderer,
        doubt=origin.guess.reason if origin.guess and not origin.guess.other else None,
        root=origin.root,
        repo=origin.repo,
        path=place.path,
        line=place.line,
    )
    rows: list[Row] = [workload]
    spec_path = template_path(obj)
    for path, role, container in containers_of(dig(obj, *spec_path)):
        rows += _container_rows(workload, container, role, spec_path + path, origin, _network(obj))
    return [*rows, *deploy_rows(obj, workload), *field_rows(obj, origin)]


def _network(obj: KubeObject) -> Network:
    listed = [dig(obj, "status", "podIP"), *(one.get("ip") for one in mappings(dig(obj, "status", "podIPs")))]
    return Network(
        tuple(map(str, filter(None, listed))), dig(obj, *template_path(obj), "hostNetwork") is True
    )


def _container_rows(
    workload: Workload,
    container: KubeObject,
    role: ContainerRole,
    path: FieldPath,
    origin: Origin,
    network: Network,
) -> Iterator[Row]:
    if not container.get("name"):
        raise MalformedObject(f"a container of {workload.kind} {workload.name} has no name")
    identity: dict[str, Any] = {
        "env": workload.env,
        "namespace": workload.namespace,
        "workload_kind": workload.kind,
        "workload": workload.name,
        "container": str(container["name"]),
        "root": origin.root,
        "repo": origin.repo,
    }

    def set_at(*steps: str) -> dict[str, Any]:
        place = origin.locate((*path, *steps))
        return {"path": place.path, "line": place.line}

    image = str(container["image"]) if container.get("image") else None
    place = set_at("image") if image else set_at()
    yield Container(side=origin.side, role=role, image=image, **identity, **place)

    for probe_type, values in read_probes(container).items():
        key = f"{probe_type}Probe"
        written = container[key]
        place = set_at(key, "failureThreshold") if written.get("failureThreshold") else set_at(key)
        yield Probe(side=origin.side, type=probe_type, **asdict(values), **identity, **place)
        if probe_type != "startup":
            target = probe_target(container, written, workload.name, network)
            yield ProbeTarget(side=origin.side, type=probe_type, **target, **identity, **set_at(key))
        if origin.side == "declared":
            for field in (*HANDLER_FIELDS, *TIMING_DEFAULTS):
                if written.get(field) is not None:
                    value = str(timing(written, field) if field in TIMING_DEFAULTS else values.handler)
                    yield ProbeSetting(
                        type=probe_type, field=field, value=value, **identity, **set_at(key, field)
                    )


def _ready_replicas(obj: KubeObject) -> int | None:
    if obj["kind"] in ("Pod", "Job", "CronJob"):
        return None
    return _count(dig(obj, "status", "numberReady" if obj["kind"] == "DaemonSet" else "readyReplicas")) or 0


def _count(value: Any) -> int | None:
    if isinstance(value, str | float) and re.fullmatch(r"[0-9]{1,10}(\.0)?", str(value)):
        value = int(float(value))
    return value if type(value) is int and 0 <= value < 2**31 else None
