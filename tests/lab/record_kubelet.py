"""Record what a real kubelet makes of the lab's workloads: `python -m tests.lab.record_kubelet`."""

import gzip
import json
import re
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.lab.node import Node, is_ready
from tests.lab.node_image import NEXT_IMAGE
from tests.lab.node_workloads import ROLLED_BACK, SETTLED_S, WORKLOADS
from tests.lab.objects import stamp

FOLDER = Path(__file__).parents[1] / "startup" / "kubelet"
NAMESPACE = "shop"
LABEL = "Scripted workloads, run by a real kubelet. Made by `python -m tests.lab.record_kubelet`."
PRIVATE = re.compile(r"/(?:root|home|tmp|run|var)/|-----BEGIN|Bearer ")


def roll_forward_and_back(node):
    def rollout(verb):
        for workload in ROLLED_BACK.values():
            node.kubectl("rollout", verb, f"{workload.kind}/{workload.name}", "--namespace", NAMESPACE)

    rollout("status")
    node.apply(*(workload.manifest(NAMESPACE, NEXT_IMAGE) for workload in ROLLED_BACK.values()))
    rollout("status")
    rollout("undo")
    rollout("status")


def has_settled(node):
    """Whether each workload has reached its fate, which takes longer on a busy machine."""
    for pod in node.pods(NAMESPACE):
        workload = (WORKLOADS | ROLLED_BACK)[pod["metadata"]["labels"]["app"]]
        if any(container.exit_code is not None for container in workload.containers.values()):
            if not any(status["restartCount"] for status in pod["status"].get("containerStatuses", [])):
                return False
        elif not workload.failure and not is_ready(pod):
            return False
    return True


def logged_times(node):
    """When each running container printed each line, by pod. A status has only whole seconds."""
    times = {}
    for pod in node.pods(NAMESPACE):
        name, status = pod["metadata"]["name"], pod["status"]
        for container in status.get("initContainerStatuses", []) + status.get("containerStatuses", []):
            if "running" in container["state"] and not container["restartCount"]:
                log = node.kubectl("logs", "--timestamps", "-n", NAMESPACE, name, "-c", container["name"])
                lines = (line.split(" ", 1) for line in log.splitlines())
                times.setdefault(name, {})[container["name"]] = {word: at for at, word in lines}
    return times


def record(node):
    dumps, times = {}, {}

    def capture(name):
        dumps[name], times[name] = node.dump(NAMESPACE), stamp(datetime.now(UTC))
        assert not (found := PRIVATE.search(dumps[name])), f"{name} holds {found[0]!r}"

    node.kubectl("create", "namespace", NAMESPACE)
    times["applied"], settled = stamp(datetime.now(UTC)), time.monotonic() + SETTLED_S
    node.apply(*(workload.manifest(NAMESPACE) for workload in (WORKLOADS | ROLLED_BACK).values()))
    roll_forward_and_back(node)
    node.wait_until(lambda: time.monotonic() > settled and has_settled(node), 3 * SETTLED_S)
    capture("before-restart")
    logged = logged_times(node)
    times["kubelet-restarted"] = stamp(datetime.now(UTC))
    node.restart_kubelet()
    capture("after-restart")
    return dumps, {"label": LABEL, "namespace": NAMESPACE, "times": times, "logged": logged}


def main():
    try:
        with Node() as node:
            dumps, notes = record(node)
    except pytest.skip.Exception as reason:
        sys.exit(str(reason))
    FOLDER.mkdir(exist_ok=True)
    for name, text in dumps.items():
        (FOLDER / f"{name}.json.gz").write_bytes(gzip.compress(text.encode(), mtime=0))
    (FOLDER / "captures.json").write_text(json.dumps(notes, indent=1) + "\n")


if __name__ == "__main__":
    main()
