"""Kubernetes objects with the status a kubelet would have written, to seed the lab or to dump."""

import copy
from datetime import UTC, datetime, timedelta


def stamp(time):
    return time.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def probe(delay=0, period=10, threshold=3, timeout=1, path="/health"):
    return {
        "httpGet": {"path": path, "port": 8080},
        "initialDelaySeconds": delay,
        "periodSeconds": period,
        "timeoutSeconds": timeout,
        "failureThreshold": threshold,
    }


def deployment(name, namespace="shop", image="registry.example/app:1", **probes):
    """A Deployment with one container, `app`. Name its probes as `startup=probe(...)` and so on."""
    container = {"name": "app", "image": image, **{f"{kind}Probe": value for kind, value in probes.items()}}
    return {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name, "namespace": namespace},
        "spec": {
            "selector": {"matchLabels": {"app": name}},
            "template": {"metadata": {"labels": {"app": name}}, "spec": {"containers": [container]}},
        },
    }


def booted_pod(workload, suffix, started_at, seconds, template_hash="5d8f7c9b64"):
    """A pod of a Deployment, whose containers all started at once and were ready `seconds` later."""
    owner = f"{workload['metadata']['name']}-{template_hash}"
    namespace = workload["metadata"]["namespace"]
    template = copy.deepcopy(workload["spec"]["template"])
    scheduled, ready = (
        stamp(started_at - timedelta(seconds=4)),
        stamp(started_at + timedelta(seconds=seconds)),
    )
    transitions = {
        "PodScheduled": scheduled,
        "Initialized": scheduled,
        "ContainersReady": ready,
        "Ready": ready,
    }
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {
            "name": f"{owner}-{suffix}",
            "namespace": namespace,
            "uid": f"{namespace}-{owner}-{suffix}",
            "creationTimestamp": scheduled,
            "labels": {**template["metadata"]["labels"], "pod-template-hash": template_hash},
            "ownerReferences": [
                {
                    "apiVersion": "apps/v1",
                    "kind": "ReplicaSet",
                    "name": owner,
                    "uid": owner,
                    "controller": True,
                }
            ],
        },
        "spec": template["spec"],
        "status": {
            "phase": "Running",
            "startTime": scheduled,
            "conditions": [
                {"type": kind, "status": "True", "lastTransitionTime": at} for kind, at in transitions.items()
            ],
            "containerStatuses": [
                {
                    "name": container["name"],
                    "image": container["image"],
                    "imageID": "",
                    "ready": True,
                    "started": True,
                    "restartCount": 0,
                    "state": {"running": {"startedAt": stamp(started_at)}},
                }
                for container in template["spec"]["containers"]
            ],
        },
    }


def failed_probes(pod, kind, first_s, last_s, *, count):
    """The event for attempts that failed so many seconds after the start of the pod's first container."""
    status = pod["status"]["containerStatuses"][0]
    began = datetime.fromisoformat(status["state"]["running"]["startedAt"])
    about = {key: pod["metadata"].get(key) for key in ("name", "namespace", "uid")}
    return {
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {"name": f"{about['name']}.{kind}.{first_s}", "namespace": about["namespace"]},
        "involvedObject": {"kind": "Pod", **about, "fieldPath": f"spec.containers{{{status['name']}}}"},
        "reason": "Unhealthy",
        "message": f"{kind} probe failed: connection refused",
        "firstTimestamp": stamp(began + timedelta(seconds=first_s)),
        "lastTimestamp": stamp(began + timedelta(seconds=last_s)),
        "count": count,
    }
