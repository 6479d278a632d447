"""Undo what GKE Autopilot writes into a workload's own template."""

import copy
import json
from typing import Any

from trueup.collectors.cluster.rows.objects import KubeObject, dig, mappings
from trueup.collectors.cluster.rows.values import quantity

_ADJUSTMENT = "autopilot.gke.io/resource-adjustment"


def as_submitted(obj: KubeObject) -> KubeObject:
    """Its annotation has each container's resources as it got them, and as it left them."""
    try:
        adjustment = json.loads(dig(obj, "metadata", "annotations", _ADJUSTMENT))
    except (TypeError, ValueError, RecursionError):
        return obj
    obj = copy.deepcopy(obj)
    holder = dig(obj, "spec", "jobTemplate") or obj
    pod = dig(holder, "spec", "template", "spec") or obj["spec"]
    for key in ("initContainers", "containers"):
        before, after = (
            {str(one.get("name")): one for one in mappings(dig(adjustment, side, key))}
            for side in ("input", "output")
        )
        for container in mappings(dig(pod, key)):
            name = str(container.get("name"))
            # Otherwise someone has changed them since.
            if name in after and _amounts(after[name]) == _amounts(container.get("resources")):
                container["resources"] = {part: dig(before, name, part) for part in ("limits", "requests")}
    return obj


def _amounts(resources: Any) -> set[tuple[str, str, str]]:
    parts = ((part, dig(resources, part)) for part in ("limits", "requests"))
    return {
        (part, name, quantity(value))
        for part, given in parts
        if isinstance(given, dict)
        for name, value in given.items()
    }
