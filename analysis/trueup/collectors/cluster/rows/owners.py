"""Follow a pod's controllers up to its workload."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from trueup.collectors.cluster.rows.objects import KubeObject, dig, mappings

# A CronJob names each Job after its scheduled time, in minutes (once in seconds) since 1970.
_SCHEDULED_JOB = re.compile(r"(.+)-(?:[23]\d{7}|1\d{9})")
_HASH_LABELS = {"pod-template-hash": "Deployment", "rollouts-pod-template-hash": "Rollout"}


class Owner(NamedTuple):
    kind: str
    name: str


def controller_of(obj: KubeObject) -> Owner | None:
    for reference in mappings(dig(obj, "metadata", "ownerReferences")):
        if reference.get("controller") and reference.get("kind") and reference.get("name"):
            return Owner(str(reference["kind"]), str(reference["name"]))
    return None


def likely_owners(pod: KubeObject) -> list[Owner]:
    """A pod's controllers, nearest first, as far as the pod alone shows them."""
    owner = controller_of(pod)
    if owner is None:
        return []
    labels = dig(pod, "metadata", "labels")
    if owner.kind == "ReplicaSet":
        for label, kind in _HASH_LABELS.items():
            if (revision := dig(labels, label)) and owner.name.endswith(f"-{revision}"):
                return [owner, Owner(kind, owner.name.removesuffix(f"-{revision}"))]
    if owner.kind == "Job" and (scheduled := _SCHEDULED_JOB.fullmatch(owner.name)):
        return [owner, Owner("CronJob", scheduled[1])]
    if owner.kind == "ReplicationController" and (config := dig(labels, "deploymentconfig")):
        return [owner, Owner("DeploymentConfig", str(config))]
    return [owner]


def confirmed_owners(
    likely: list[Owner],
    namespace: str | None,
    controllers: Mapping[tuple[str, str | None, str], Owner | None],
) -> list[Owner]:
    """Prefer what the pod's ReplicaSet or Job says, where it was read."""
    if not likely or (key := (likely[0].kind, namespace, likely[0].name)) not in controllers:
        return likely
    above = controllers[key]
    return [likely[0], above] if above else likely[:1]


def workload_of(pod_name: str, owners: list[Owner]) -> Owner:
    if not owners:
        return Owner("Pod", pod_name)
    if owners[-1].kind == "Node":
        # A static pod: the kubelet of each node appends the node's name.
        return Owner("Pod", pod_name.removesuffix(f"-{owners[-1].name}"))
    return owners[-1]
