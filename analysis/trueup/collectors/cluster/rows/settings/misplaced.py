"""Tuning fields at a depth where the API server drops them."""

from collections.abc import Iterator
from typing import Any

from trueup.collectors.cluster.rows.objects import KubeObject, dig
from trueup.collectors.cluster.rows.origin import FieldPath
from trueup.collectors.cluster.rows.probes import TIMING_DEFAULTS
from trueup.collectors.cluster.rows.workloads import containers_of, template_path

_PROBES = ("startupProbe", "readinessProbe", "livenessProbe")
_AMOUNTS = ("cpu", "memory")
_OF_A_CONTAINER = (*_PROBES, "lifecycle")
_OF_A_WORKLOAD = ("replicas", "progressDeadlineSeconds", "minReadySeconds")


def misplaced(obj: KubeObject) -> Iterator[tuple[FieldPath, str]]:
    """Each with where it belongs."""
    pod = template_path(obj)

    def stray(at: FieldPath, keys: tuple[str, ...], home: str) -> Iterator[tuple[FieldPath, str]]:
        holder = dig(obj, *at)
        return (
            ((*at, key), home) for key in keys if isinstance(holder, dict) and holder.get(key) is not None
        )

    for depth in range(1, len(pod) + 1):
        yield from stray(pod[:depth], _OF_A_CONTAINER, "in a container")
        if depth < len(pod):
            yield from stray(
                pod[:depth],
                ("terminationGracePeriodSeconds", "resources"),
                "in the pod's spec or a container",
            )
        if depth > 1:
            yield from stray(pod[:depth], _OF_A_WORKLOAD, "in the workload's own spec")
    if obj["kind"] == "CronJob":
        yield from stray(("spec",), ("activeDeadlineSeconds", "backoffLimit"), "in jobTemplate.spec")
    for path, _, container in containers_of(dig(obj, *pod)):
        at = (*pod, *path)
        yield from stray(at, ("limits", "requests"), "under resources")
        yield from stray(at, ("terminationGracePeriodSeconds",), "in the pod's spec")
        yield from stray(at, tuple(TIMING_DEFAULTS), "in a probe")
        yield from stray((*at, "resources"), _AMOUNTS, "under limits or requests")
        for probe in _PROBES:
            for handler in ("httpGet", "tcpSocket", "grpc", "exec"):
                yield from stray(
                    (*at, probe, handler), tuple(TIMING_DEFAULTS), f"in the probe, beside {handler}"
                )
        for key in _keys(container.get("resources")):
            if key not in ("limits", "requests", "claims"):
                yield from stray(
                    (*at, "resources", key), _AMOUNTS, "under resources.limits or resources.requests"
                )
        for key in _keys(container):
            if key != "resources" and {"limits", "requests"} & set(_keys(container[key])):
                yield from stray((*at, key), ("limits", "requests"), "under resources")


def _keys(value: Any) -> list[str]:
    return list(value) if isinstance(value, dict) else []
