"""What `kubectl get -o json` prints of each synthetic cluster's workloads, nodes, events and Applications."""

import copy
import random
import uuid
from datetime import UTC, datetime, timedelta
from typing import Any

from trueup.collectors.cluster.rows.objects import KubeObject
from trueup.demo import gitops, manifests
from trueup.demo.description import Platform

_WEDGED_SERVICE = "payments"
_WEDGED_FOR = timedelta(minutes=52)
# Argo CD ignores images, so in prod this service kept its release candidate, in both quarters.
_UNAPPLIED_SERVICE = "search"
# After the first quarter, whoever takes the dumps of staging could no longer read this namespace.
_LOST_NAMESPACE = "tooling"
_NODES = 3
_PULL = timedelta(seconds=6)
# The letters that Kubernetes draws generated names from.
_LETTERS = "bcdfghjklmnpqrstvwxz2456789"


def dump(platform: Platform, env: str, revision: str | None = None) -> dict[str, Any]:
    """Return a kubectl List of one environment, with Applications synced to `revision` if there is one."""
    cluster = _Cluster(platform, env)
    items = [cluster.node(index) for index in range(_NODES)]
    deployments = [
        manifests.workload(platform, name, env, platform.clock) for name in manifests.names(platform, env)
    ]
    backends = [item for item in deployments if item["metadata"]["labels"]["tier"] == "backend"]
    boots = cluster.boots(sum(item["spec"]["replicas"] - cluster.wedged(item) for item in backends))
    for deployment in deployments:
        healthy = deployment["spec"]["replicas"] - cluster.wedged(deployment)
        seconds = [
            boots.pop() if deployment in backends else cluster.random.randint(3, 8) for _ in range(healthy)
        ]
        if revision and cluster.unapplied(deployment):
            deployment["spec"]["template"]["spec"]["containers"][0]["image"] += "-rc.2"
        items += cluster.rollout(deployment, seconds)
        items.append(manifests.service(deployment["metadata"]["name"], namespace=platform.namespace))
    if revision:
        applications = zip(gitops.applications(platform, env), deployments, strict=True)
        items += [cluster.synced(app, deployment, revision) for app, deployment in applications]
    if env == "staging" and cluster.early:
        items += cluster.rollout(_load_generator(platform), [4])
        items.append(manifests.service("load-generator", namespace=_LOST_NAMESPACE))
    return {"apiVersion": "v1", "items": items, "kind": "List", "metadata": {"resourceVersion": ""}}


def _load_generator(platform: Platform) -> KubeObject:
    """A Deployment that was applied by hand, with no readiness probe."""
    deployment = manifests.workload(platform, "load-generator", "staging", platform.clock)
    deployment["metadata"] = {"name": "load-generator", "namespace": _LOST_NAMESPACE}
    containers = deployment["spec"]["template"]["spec"]["containers"]
    containers[0] = {key: containers[0][key] for key in ("name", "image", "ports")}
    return deployment


class _Cluster:
    def __init__(self, platform: Platform, env: str) -> None:
        self.platform, self.env = platform, env
        self.early = not platform.reached("boot-fixed", platform.clock)
        self.random = random.Random(f"{platform.seed}/{env}{'/early' if self.early else ''}")
        self.captured_at = platform.clock - timedelta(minutes=2)
        newest = "budget-resized" if env in platform.startup_probe.resized_in else "boot-fixed"
        last_change = platform.time_of("created" if self.early else newest)
        self.rolled_out_at, self.replaced_every = last_change + timedelta(minutes=20), timedelta(days=6)
        if env == "prod" and not self.early:
            # After the last of the rollouts that its Prometheus remembers.
            self.rolled_out_at, self.replaced_every = platform.clock - timedelta(days=3), timedelta(hours=18)

    def wedged(self, deployment: KubeObject) -> int:
        return int(
            self.env == "prod" and not self.early and deployment["metadata"]["name"] == _WEDGED_SERVICE
        )

    def unapplied(self, deployment: KubeObject) -> bool:
        mended_by_hand = self.platform.clock == self.platform.spot_check
        return (
            self.env == "prod" and not mended_by_hand and deployment["metadata"]["name"] == _UNAPPLIED_SERVICE
        )

    def boots(self, count: int) -> list[int]:
        """Boot times with exactly the described median, and a longer tail above it than below."""
        median = self.platform.boots.early_s if self.early else self.platform.boots.median_s
        side = (count - 1) // 2
        offsets = [-self.random.randint(0, 2) for _ in range(side)]
        offsets += [self.random.choice((0, 1, 1, 2, 3, 4, 6, 9)) for _ in range(side)]
        offsets += [0] * (count - len(offsets))
        self.random.shuffle(offsets)
        return [median + offset for offset in offsets]

    def node(self, index: int) -> KubeObject:
        created_at = self.platform.time_of("created")
        ready = _condition("Ready", created_at) | {"lastHeartbeatTime": _stamp(self.captured_at)}
        metadata = {"name": self._node_name(index), **self._identity(created_at)}
        return {"apiVersion": "v1", "kind": "Node", "metadata": metadata, "status": {"conditions": [ready]}}

    def rollout(self, deployment: KubeObject, boots: list[int]) -> list[KubeObject]:
        """The Deployment as the API server holds it, its ReplicaSet, and a pod for each boot."""
        counts = {"replicas": deployment["spec"]["replicas"], "readyReplicas": len(boots)}
        deployment["metadata"] |= self._identity(self.platform.time_of("created"))
        deployment["status"] = {**counts, "updatedReplicas": counts["replicas"]}

        template_hash = self._letters(10)
        spec = copy.deepcopy(deployment["spec"])
        labels = spec["template"]["metadata"]["labels"]
        labels["pod-template-hash"] = spec["selector"]["matchLabels"]["pod-template-hash"] = template_hash
        replica_set = {
            "apiVersion": "apps/v1",
            "kind": "ReplicaSet",
            "metadata": self._child_of(deployment, template_hash, self.rolled_out_at) | {"labels": labels},
            "spec": spec,
            "status": counts,
        }
        items = [deployment, replica_set]
        for index, seconds in enumerate(boots):
            # Pods were replaced on different days since the rollout, so each boot is a batch of its own.
            later = self.replaced_every * (
                index + (self.random.randint(0, 4000) / 8640 if index else 1 / 8640)
            )
            items.append(self._pod(replica_set, self.rolled_out_at + later, seconds))
        if self.wedged(deployment):
            pod = self._pod(replica_set, self.captured_at - _WEDGED_FOR, None)
            items += [pod, self._probe_failures(pod)]
        return items

    def synced(self, app: KubeObject, deployment: KubeObject, revision: str) -> KubeObject:
        """The Application as Argo CD reports it when all is well."""
        where = {key: deployment["metadata"][key] for key in ("namespace", "name")}
        resource = {"group": "apps", "version": "v1", "kind": "Deployment", **where, "status": "Synced"}
        source = app["spec"]["source"]
        app["metadata"] |= self._identity(self.platform.time_of("created"))
        app["status"] = {
            "sync": {"status": "Synced", "revision": revision, "comparedTo": {"source": source}},
            "health": {"status": "Progressing" if self.wedged(deployment) else "Healthy"},
            "reconciledAt": _stamp(self.captured_at),
            "resources": [resource],
            "operationState": {
                "phase": "Succeeded",
                "finishedAt": _stamp(self.platform.commits()[-1].at + timedelta(minutes=20)),
                "syncResult": {"revision": revision, "source": source, "resources": [resource]},
            },
        }
        return app

    def _pod(self, replica_set: KubeObject, started_at: datetime, seconds: int | None) -> KubeObject:
        """A pod that was ready after `seconds`; with None, one that is still starting."""
        template, created_at = copy.deepcopy(replica_set["spec"]["template"]), started_at - _PULL
        ready = seconds is not None
        changed_at = created_at if seconds is None else started_at + timedelta(seconds=seconds)
        conditions = [_condition(name, created_at) for name in ("PodScheduled", "Initialized")]
        conditions += [_condition(name, changed_at, ready) for name in ("ContainersReady", "Ready")]
        statuses = [
            {
                "name": container["name"],
                "image": container["image"],
                "ready": ready,
                "started": ready,
                "restartCount": 0,
                "state": {"running": {"startedAt": _stamp(started_at)}},
            }
            for container in template["spec"]["containers"]
        ]
        return {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": self._child_of(replica_set, self._letters(5), created_at) | template["metadata"],
            "spec": template["spec"] | {"nodeName": self._node_name(self.random.randrange(_NODES))},
            "status": {
                "phase": "Running",
                "startTime": _stamp(created_at),
                "conditions": conditions,
                "containerStatuses": statuses,
            },
        }

    def _probe_failures(self, pod: KubeObject) -> KubeObject:
        timing = manifests.startup_timing(self.platform, self.env, self.platform.clock)
        first_at = self.captured_at - _WEDGED_FOR + timedelta(seconds=timing.delay)
        where = {key: pod["metadata"][key] for key in ("name", "namespace", "uid")}
        name = f"{where['name']}.{self.random.getrandbits(64):016x}"
        return {
            "apiVersion": "v1",
            "kind": "Event",
            "metadata": {"name": name, "namespace": where["namespace"], **self._identity(first_at)},
            "involvedObject": {"kind": "Pod", "fieldPath": f"spec.containers{{{manifests.CONTAINER}}}"}
            | where,
            "type": "Warning",
            "reason": "Unhealthy",
            "message": "Startup probe failed: HTTP probe failed with statuscode: 503",
            "count": (self.captured_at - first_at) // timedelta(seconds=timing.period) + 1,
            "firstTimestamp": _stamp(first_at),
            "lastTimestamp": _stamp(self.captured_at),
        }

    def _child_of(self, owner: KubeObject, suffix: str, created_at: datetime) -> KubeObject:
        metadata = owner["metadata"]
        reference = {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "controller": True}
        return {
            "name": f"{metadata['name']}-{suffix}",
            "namespace": metadata["namespace"],
            **self._identity(created_at),
            "ownerReferences": [reference | {"name": metadata["name"], "uid": metadata["uid"]}],
        }

    def _identity(self, created_at: datetime) -> KubeObject:
        uid = uuid.UUID(int=self.random.getrandbits(128), version=4)
        return {"uid": str(uid), "creationTimestamp": _stamp(created_at)}

    def _node_name(self, index: int) -> str:
        return f"{self.env}-node-{index + 1}"

    def _letters(self, count: int) -> str:
        return "".join(self.random.choices(_LETTERS, k=count))


def _condition(name: str, changed_at: datetime, holds: bool = True) -> KubeObject:
    return {"type": name, "status": str(holds), "lastTransitionTime": _stamp(changed_at)}


def _stamp(time: datetime) -> str:
    return time.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
