"""From a cluster and its repository to a verdict on the startup budget."""

import json
from datetime import timedelta

import yaml

from tests.cluster.harvests import START
from tests.lab.objects import booted_pod, deployment, probe, stamp
from tests.support import write

CHECK = "probes/startup-budget-oversized"
SCAN = ("scan", "--check", CHECK)
HOUR_LONG, RESIZED = probe(30, 10, 360), probe(1, 10, 18)


def rollouts(workload):
    times = enumerate([33, 31, 35, 33, 34, 32])
    return [booted_pod(workload, day, START + timedelta(days=day), seconds) for day, seconds in times]


def declare(folder, workload):
    """Write the manifest, and return the line of its threshold."""
    manifest = yaml.safe_dump(workload)
    write(folder, {"apps/api.yaml": manifest})
    return manifest.partition("failureThreshold")[0].count("\n") + 1


def dump(folder, *objects):
    return write(folder, {"dump.json": json.dumps({"kind": "List", "items": objects})}) / "dump.json"


def test_an_hour_long_budget_fails_a_resized_one_passes_and_an_outage_is_not_green(cluster, trueup, tmp_path):
    namespace, repo = cluster.new_namespace(), tmp_path / "platform"
    source = ("--env", "prod", "--context", "lab", "--kubeconfig", cluster.kubeconfig, "-n", namespace)
    workload = deployment("api", namespace, startup=HOUR_LONG)
    line = declare(repo, workload)
    cluster.apply(workload, *rollouts(workload))

    report = trueup.json(*SCAN, repo, *source)
    (result,) = report.of(CHECK)
    assert (report.status, result["verdict"]) == (1, "fail")
    assert (result["subject"], result["path"]) == (f"{namespace}/Deployment/api/app", "apps/api.yaml")
    assert result["line"] == line and result["cause"].endswith(f"apps/api.yaml:{line}")
    assert result["message"] == "allows 3630 s to start where 420 s would do"
    assert (
        result["observed"]
        == "slowest at most 35 s, median 33 s, of 6 boots in 6 batches; that bounds p60 with 95% confidence"
    )

    workload = deployment("api", namespace, startup=RESIZED)
    declare(repo, workload)
    cluster.apply(workload)
    report = trueup.json(*SCAN, repo, *source)
    assert (report.status, report.verdicts(CHECK)) == (0, {result["subject"]: "pass"})

    with cluster.stopped():
        report = trueup.json(*SCAN, repo, *source)
    assert report.status == 3
    assert set(report.verdicts(CHECK).values()) == {"unknown"}


def test_pods_alone_give_the_budget_but_not_an_injected_proxys(trueup, tmp_path):
    pods = rollouts(deployment("api", startup=HOUR_LONG))
    for pod in pods:
        pod["spec"]["containers"].append({"name": "istio-proxy", "startupProbe": probe(0, 1, 600)})
    line = declare(tmp_path / "platform", deployment("api", startup=HOUR_LONG))
    (result,) = trueup.json(*SCAN, tmp_path / "platform", "--dump", dump(tmp_path, *pods)).of(CHECK)
    assert (result["subject"], result["verdict"], result["line"]) == ("shop/Deployment/api/app", "fail", line)


def test_a_shared_line_is_one_cause_and_is_sized_for_its_slowest_workload(trueup, tmp_path):
    quick, slow = (deployment(name, startup=HOUR_LONG) for name in ("quick", "slow"))
    # One mapping in both, which YAML writes once and then refers to.
    write(tmp_path, {"platform/apps.yaml": yaml.safe_dump({"kind": "List", "items": [quick, slow]})})
    saved = dump(tmp_path, quick, slow, booted_pod(quick, "a", START, 33), booted_pod(slow, "a", START, 80))
    assert trueup("collect", tmp_path / "platform", "--dump", saved).status == 0
    results = trueup.json("check", "--check", CHECK).of(CHECK)
    assert [result["verdict"] for result in results] == ["fail", "fail"]
    assert results[0]["cause"] == results[1]["cause"]
    assert "failureThreshold 94 " in results[0]["fix"]


def test_a_line_that_git_has_already_mended_is_not_blamed(trueup, tmp_path):
    running = deployment("api", startup=HOUR_LONG)
    declare(tmp_path / "platform", deployment("api", startup=RESIZED))
    saved = dump(tmp_path, running, *rollouts(running))
    (result,) = trueup.json(*SCAN, tmp_path / "platform", "--dump", saved).of(CHECK)
    assert (result["verdict"], result["line"]) == ("fail", None)
    assert "git has failureThreshold: 18, which is not live" in result["message"]


def test_boots_accumulate_and_the_earliest_completed_reading_wins(trueup, tmp_path):
    workload = deployment("api", startup=HOUR_LONG)
    pending, starting = booted_pod(workload, "a", START, 0), booted_pod(workload, "a", START, 0)
    pending["status"] = {"phase": "Pending"}
    starting["status"]["containerStatuses"][0].update(ready=False, started=False)
    starting["status"]["conditions"][2:] = [
        {"type": "ContainersReady", "status": "False", "lastTransitionTime": stamp(START)}
    ]
    ready, flapped = booted_pod(workload, "a", START, 33), booted_pod(workload, "a", START, 500)
    successor = booted_pod(workload, "b", START + timedelta(days=1), 35)
    for pod in (pending, starting, flapped, ready, successor):
        assert trueup("collect", "--dump", dump(tmp_path, workload, pod)).status == 0
    assert trueup.sql("SELECT right(pod, 1) AS pod, seconds, excluded FROM boots ORDER BY pod") == [
        {"pod": "a", "seconds": 33, "excluded": None},
        {"pod": "b", "seconds": 35, "excluded": None},
    ]
    assert "| shop/Deployment/api/app " in trueup("evidence", "show", "probes-against-boots").stdout
