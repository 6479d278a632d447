"""Flatten the objects around a workload, such as its Service, into fields that drift can compare."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from trueup.collectors.cluster.rows.fields import At, Field, rows_of
from trueup.collectors.cluster.rows.objects import KubeObject, MalformedObject, dig, mappings
from trueup.collectors.cluster.rows.origin import Origin
from trueup.collectors.cluster.rows.values import guarded, quantity, spelled
from trueup.measures.drift.fields import OBJECT
from trueup.redact import redacted
from trueup.tables.drift import ObjectField

# Kind to the API groups that serve it.
OBJECT_KINDS: dict[str, tuple[str, ...]] = {
    "HorizontalPodAutoscaler": ("autoscaling",),
    "ScaledObject": ("keda.sh",),
    "Service": ("",),
    "Ingress": ("networking.k8s.io",),
    "PodDisruptionBudget": ("policy",),
    "ConfigMap": ("",),
}
# What names an item in each list whose order means nothing.
_LIST_KEYS: dict[str, tuple[tuple[str, ...], ...]] = {
    "ports": (("port",), ("protocol",)),
    "rules": (("host",),),
    "paths": (("path",),),
    "tls": (("secretName",),),
    "triggers": (("type",), ("name",)),
    "policies": (("type",),),
    "matchExpressions": (("key",),),
    "metrics": (
        *((source, "name") for source in ("resource", "containerResource")),
        *((source, "metric", "name") for source in ("pods", "object", "external")),
    ),
}
_DEFAULTS = {
    "type": "ClusterIP",
    "sessionAffinity": "None",
    "internalTrafficPolicy": "Cluster",
    "externalTrafficPolicy": "Cluster",
    "ipFamilyPolicy": "SingleStack",
    "allocateLoadBalancerNodePorts": "true",
    "publishNotReadyAddresses": "false",
    "minReplicas": "1",
}
_ANY_TEXT = ("annotations", "data", "binaryData", "metadata")
_NAMED_ENTRIES = ("labels", "matchLabels", *_ANY_TEXT)
# These change with each release, which the workload's own comparison shows.
_OF_THE_RELEASE = frozenset(
    {"helm.sh/chart", "chart", "heritage", "kubectl.kubernetes.io/last-applied-configuration"}
    | {f"app.kubernetes.io/{key}" for key in ("version", "managed-by", "instance")}
)
_MAX_DEPTH = 20


def is_compared_object(obj: KubeObject) -> bool:
    kind, api_version = obj.get("kind"), str(obj.get("apiVersion") or "")
    if not isinstance(kind, str) or kind not in OBJECT_KINDS or not dig(obj, "metadata", "name"):
        return False
    # An older Ingress has other fields, and no cluster takes it now.
    if kind == "Ingress" and "beta" in api_version:
        return False
    return not api_version or api_version.rpartition("/")[0] in OBJECT_KINDS[kind]


def object_rows(obj: KubeObject, origin: Origin) -> list[ObjectField]:
    """Raises `MalformedObject`."""
    return list(rows_of(ObjectField, obj, _fields, origin))


def _fields(obj: KubeObject) -> Iterator[Field]:
    yield Field(At((), OBJECT), "present")
    for key in ("labels", "annotations"):
        for one in _value(key, dig(obj, "metadata", key), At(("metadata",)).key(key)):
            if one.at.path[-1] not in _OF_THE_RELEASE:
                yield one
    if obj["kind"] == "ConfigMap":
        for key in ("data", "binaryData"):
            yield from _value(key, obj.get(key), At(()).key(key))
        return
    spec = obj["spec"] if isinstance(obj.get("spec"), dict) else {}
    if obj["kind"] == "HorizontalPodAutoscaler":
        yield from _metrics(obj, spec)
        spec = {key: spec[key] for key in spec if key not in ("metrics", "targetCPUUtilizationPercentage")}
    for key, value in spec.items():
        is_labels = key == "selector" and obj["kind"] == "Service"
        yield from _value("labels" if is_labels else key, value, At(("spec",)).key(key))


def _metrics(obj: KubeObject, spec: KubeObject) -> Iterator[Field]:
    """As `autoscaling/v2` has them, whichever version the object is written in."""
    at = At(("spec",)).key("metrics")
    hidden = dig(obj, "metadata", "annotations", "autoscaling.alpha.kubernetes.io/metrics")
    if hidden or str(obj.get("apiVersion")).endswith("v2beta1"):
        yield Field(at, "in an older form")
    elif spec.get("metrics"):
        yield from _value("metrics", spec["metrics"], at)
    else:
        target = {
            "type": "Utilization",
            "averageUtilization": spec.get("targetCPUUtilizationPercentage") or 80,
        }
        for one in _value(
            "metrics", [{"type": "Resource", "resource": {"name": "cpu", "target": target}}], at
        ):
            one.at.path = ("spec", "targetCPUUtilizationPercentage")
            yield one


def _value(key: str, value: Any, at: At) -> Iterator[Field]:
    if len(at.path) > _MAX_DEPTH:
        raise MalformedObject(f"it is nested more than {_MAX_DEPTH} levels deep")
    if isinstance(value, dict) and key in _NAMED_ENTRIES:
        for name, entry in value.items():
            text = guarded(name, entry) if key in _ANY_TEXT else spelled(entry) or '""'
            yield Field(at.item(name, name), text, None, entry)
    elif isinstance(value, dict):
        for name, child in value.items():
            yield from _value(name, child, at.key(name))
    elif mappings(value):
        yield from _items(key, mappings(value), at)
    elif value not in (None, "", []):
        text = " ".join(sorted(map(spelled, value))) if isinstance(value, list) else spelled(value)
        text = quantity(text) if key in ("averageValue", "value") else redacted(text)
        yield Field(at, text, _DEFAULTS.get(at.name), value)


def _items(key: str, items: list[KubeObject], at: At) -> Iterator[Field]:
    seen: Counter[str] = Counter()
    for index, item in enumerate(items):
        if key == "ports":
            item = item | {
                "targetPort": item.get("targetPort") or item.get("port"),
                "protocol": _protocol(item),
            }
        name = "/".join(filter(None, (spelled(dig(item, *path)) for path in _LIST_KEYS.get(key, ())))) or "*"
        seen[name] += 1
        here = at.item(index, name if seen[name] == 1 else f"{name}~{seen[name]}")
        naming = next((path for path in _LIST_KEYS.get(key, ()) if dig(item, *path)), ())
        yield Field(replace(here, path=here.path + naming), "present", None, name)
        yield from _value("", item, here.inside())


def _protocol(port: KubeObject) -> Any:
    return None if port.get("protocol") == "TCP" else port.get("protocol")
