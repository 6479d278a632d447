"""A watch, and a proposed patch, on a real kubelet."""

import contextlib
import signal
import time
from datetime import datetime

import pytest
import yaml

from tests.lab.node import is_ready
from tests.lab.node_workloads import SETTLED_S, WORKLOADS, Container, Workload, every
from tests.startup import truth
from tests.support import Trueup, git, write

# One batch is all that a test can wait for, and a minute's floor is more.
CONFIG = """
    [params."probes/startup-budget-oversized"]
    min_batches = 1
    floor_s = 10
    margin_few = 2
"""


def patched_probe(node, folder, namespace):
    """Run a workload with a vast budget, and return its probe as `trueup fix` leaves it."""
    manifest = Workload("vast", Container(2, startup=every(1, 900))).manifest(namespace)
    write(folder, {"vast.yaml": yaml.safe_dump(manifest), "trueup.toml": CONFIG})
    git(folder, "init", "-q")
    node.apply(manifest)
    node.wait_until(lambda: any(map(is_ready, node.pods(namespace))))
    with node.inside(), contextlib.chdir(folder):
        Trueup()(
            "collect", ".", "--cluster", "--kubeconfig", node.kubeconfig, "-n", namespace, "--env", "lab"
        )
        fix = Trueup()("fix")
    assert fix.stdout, fix.stderr
    git(folder, "apply", stdin=fix.stdout)
    pod = yaml.safe_load((folder / "vast.yaml").read_text())["spec"]["template"]["spec"]
    return every(1, pod["containers"][0]["startupProbe"]["failureThreshold"])


@pytest.fixture(scope="module")
def watched(node, tmp_path_factory):
    """Everything that takes time, at once. The watch is ended by Ctrl-C, after the kubelet's restart."""
    folder = tmp_path_factory.mktemp("watched")
    own, shop = node.new_namespace(), node.new_namespace()
    probe = patched_probe(node, tmp_path_factory.mktemp("repo"), own)
    arguments = ("--cluster", "-n", shop, "--env", "lab", "--store", folder / ".trueup")
    watch = node.start_trueup("collect", "--watch", "1h", *arguments)
    time.sleep(4)
    settled = time.monotonic() + SETTLED_S
    node.apply(*(workload.manifest(shop) for workload in WORKLOADS.values()))
    trials = {"healthy": Container(2, startup=probe), "hung": Container(None, startup=probe)}
    node.apply(*(Workload(name, container).manifest(own) for name, container in trials.items()))
    node.wait_until(lambda: time.monotonic() > settled and first_run(node, own, "hung"), 4 * SETTLED_S)
    hung_run = first_run(node, own, "hung")
    healthy = node.pods(own, "healthy")
    node.restart_kubelet()
    # The new kubelet says ContainerCreating until it has tried for itself.
    node.wait_until(lambda: "CreateContainerConfigError" in str(node.pods(shop, "config-absent")))
    time.sleep(1)
    watch.send_signal(signal.SIGINT)
    _, errors = watch.communicate(timeout=120)
    assert watch.returncode == 0, errors
    return {"folder": folder, "probe": probe, "hung_run": hung_run, "healthy": healthy}


def first_run(node, namespace, app):
    statuses = [
        one for pod in node.pods(namespace, app) for one in pod["status"].get("containerStatuses", [])
    ]
    return next((one["lastState"]["terminated"] for one in statuses if one["lastState"]), None)


@pytest.fixture
def trueup(watched, monkeypatch):
    monkeypatch.chdir(watched["folder"])
    return Trueup()


def test_a_watch_reads_every_boot_truly(trueup):
    report = trueup.json("check", "--check", "probes", "--check", truth.FAILING)
    assert len(truth.assert_intervals_hold(trueup)) >= 15
    truth.assert_no_tight_budget_passes(report)
    truth.assert_failures_are_explained(report, restarted=True)
    assert truth.called_tight(report) <= truth.really_tight()


def test_a_watch_keeps_what_the_restart_overwrote(trueup):
    query = """
        SELECT max(seconds) AS s FROM usable_boots
        WHERE workload IN ('warming', 'blip', 'twin') AND container = 'app'
    """
    assert trueup.sql(query)[0]["s"] < 20


def test_a_watch_records_every_kill(trueup):
    truth.assert_every_kill_is_found(trueup)
    counts = trueup.sql("""
        SELECT max(restarts) AS restarts, count(DISTINCT ended_at) AS kills
        FROM pod_containers JOIN container_exits USING (pod) WHERE workload = 'killed-clean'
    """)[0]
    assert 2 <= counts["restarts"] <= counts["kills"]


def test_under_a_proposed_budget_healthy_pods_start_and_a_hung_one_is_killed_when_promised(watched):
    (healthy,), run = watched["healthy"], watched["hung_run"]
    assert is_ready(healthy)
    assert healthy["status"]["containerStatuses"][0]["restartCount"] == 0
    ran = datetime.fromisoformat(run["finishedAt"]) - datetime.fromisoformat(run["startedAt"])
    earliest_s = watched["probe"]["failureThreshold"] - 1
    assert earliest_s < 60
    # The kubelet's own work, on a busy machine, comes on top.
    assert earliest_s - 1 <= ran.total_seconds() <= earliest_s + 10
