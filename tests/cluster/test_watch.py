import signal
import subprocess
import sys
import time
from datetime import UTC, datetime

from tests.lab.objects import booted_pod, deployment, probe


def test_a_watch_outlives_an_outage_and_keeps_a_pod_that_is_gone(cluster, trueup):
    namespace = cluster.new_namespace()
    api = deployment("api", namespace, startup=probe(threshold=30))
    cluster.apply(api)
    arguments = ["collect", "--watch", "1h", "--cluster", "--kubeconfig", cluster.kubeconfig, "-n", namespace]
    with subprocess.Popen([sys.executable, "-m", "trueup", *arguments], stdout=subprocess.PIPE) as watch:
        try:
            time.sleep(8)
            with cluster.stopped():
                time.sleep(1)
            cluster.apply(booted_pod(api, "a", datetime.now(UTC), 7))
            time.sleep(8)
            cluster.kubectl("delete", "pods", "--all", "--force", "-n", namespace)
        finally:
            watch.send_signal(signal.SIGINT)
        assert watch.wait(60) == 0, watch.stdout.read()
    assert trueup.sql("SELECT count(*) AS n FROM pods") == [{"n": 0}]
    assert trueup.sql("SELECT workload, bound FROM usable_boots") == [{"workload": "api", "bound": "at_most"}]


def test_without_the_right_to_watch_the_rest_is_still_listed(cluster, trueup):
    namespace = cluster.new_namespace()
    cluster.apply(deployment("api", namespace))
    kubeconfig = cluster.restricted(["pods", "deployments"], namespace=namespace)
    run = trueup("collect", "--watch", "5s", "--cluster", "--kubeconfig", kubeconfig, "-n", namespace)
    assert run.status == 3
    assert "can-i watch pods" in trueup.sql("SELECT reason FROM unread WHERE path = 'watch'")[0]["reason"]
    assert trueup.sql("SELECT name FROM workloads") == [{"name": "api"}]


def test_a_watch_needs_a_duration_and_a_cluster(trueup):
    assert "not a duration" in trueup("collect", "--cluster", "--watch", "soon").stderr
    assert "follows a live cluster" in trueup("collect", ".", "--watch", "5m").stderr
