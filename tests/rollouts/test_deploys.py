import json
import random
from datetime import timedelta

import pytest

from tests.constants.objects import text
from tests.lab.kube_state import add_pod
from tests.lab.objects import deployment, probe
from tests.lab.prometheus import DAY, History, Prometheus
from tests.support import write
from trueup.measures.rollouts.errors import NO_DATA, chance_of, compare

CHECK = "rollout/drops-requests"


def server(name, *, hook=None, ready=True, port="http", **spec):
    workload = deployment(name, **({"readiness": probe()} if ready else {}))
    workload["spec"] |= spec
    container = workload["spec"]["template"]["spec"]["containers"][0]
    container["ports"] = [{"name": port, "containerPort": 80}]
    container["lifecycle"] = {"preStop": hook or {"sleep": {"seconds": 5}}}
    return workload


def served(workload):
    metadata = {key: workload["metadata"][key] for key in ("name", "namespace")}
    spec = {"selector": dict(workload["spec"]["template"]["metadata"]["labels"]), "ports": [{"port": 80}]}
    return {"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec}


def test_manifests_fail_only_where_a_drop_is_certain(trueup, tmp_path):
    def unavailable(amount):
        return {"rollingUpdate": {"maxUnavailable": amount}}

    cases = {
        "pass": [
            server("unserved", ready=False),
            server("sound", replicas=1),
            server("half", replicas=3, strategy=unavailable("99%")),
        ],
        "fail": [
            server("recreate", strategy={"type": "Recreate"}),
            server("all", replicas=2, strategy=unavailable(2)),
            server("unready", ready=False),
            server("sleepy", hook={"exec": {"command": ["/bin/sh", "-c", "sleep 1m; nginx -s quit"]}}),
        ],
        "unknown": [
            server("scaled", strategy=unavailable(1)),
            server("script", hook={"exec": {"command": ["/drain.sh"]}}),
        ],
        None: [server("worker", ready=False, port="metrics"), server("off", ready=False, replicas=0)],
    }
    named = {one["metadata"]["name"]: (one, verdict) for verdict, all_ in cases.items() for one in all_}
    repo = write(tmp_path / "repo", {f"{name}.yaml": json.dumps(one) for name, (one, _) in named.items()})
    write(
        repo, {"services.yaml": text([served(one) for name, (one, _) in named.items() if name != "unserved"])}
    )
    assert trueup.json("scan", repo, "--check", CHECK).verdicts(CHECK) == {
        f"shop/Deployment/{name}": verdict for name, (_, verdict) in named.items() if verdict
    }


def test_one_declaration_is_one_finding_and_a_live_one_can_be_confirmed(trueup, tmp_path, lab_path):
    files = {
        "base/api.yaml": text(api := server("api", ready=False), served(api)),
        "base/kustomization.yaml": "resources: [api.yaml]",
        **{f"overlays/{env}/kustomization.yaml": "resources: [../../base]" for env in ("dev", "prod")},
    }
    live = [server(name, strategy={"type": "Recreate"}) | {"status": {"replicas": 1}} for name in "ab"]
    write(
        tmp_path,
        {
            "dump.json": json.dumps(
                {"apiVersion": "v1", "kind": "List", "items": live + list(map(served, live))}
            )
        },
    )
    arguments = ("--dump", "dump.json", "--env", "prod", "--check", CHECK)
    results = trueup.json("scan", write(tmp_path / "repo", files), *arguments).of(CHECK)
    declared = [result for result in results if result["path"]]
    [cause] = {result["cause"] for result in declared}
    assert (len(declared), "repo:base/api.yaml" in cause) == (2, True)
    assert declared[0]["fix"].startswith("Add a readiness probe")
    assert {(result["cause"], result["confirm"]) for result in results if not result["path"]} == {
        (None, f"kubectl -n shop get deployment/{name} -o yaml") for name in "ab"
    }


def test_errors_in_rollouts_are_measured_on_a_real_prometheus(trueup, tmp_path):
    history, hours = History(), (3, 6, 9, 12)
    history.add("up", since=DAY)
    for name in ("drops", "quiet", "typo"):
        for hour, revision in zip(hours, "bcdf", strict=True):
            owner, at = f"{name}-{revision * 9}", history.now - timedelta(hours=hour)
            add_pod(history, f"{owner}-x", at, 20, owner=("ReplicaSet", owner))
    last = int(history.now.timestamp())
    for name in ("drops", "quiet"):
        for minute in range(16 * 60, -1, -1):
            rate = 2 if name == "drops" and minute + 1 in [60 * hour for hour in hours] else 0.01
            history.lines.append(f'failures{{app="{name}"}} {rate} {last - 60 * minute}')
    queries = {
        "drops": 'failures{app="drops"}',
        "quiet": 'failures{app="quiet"}',
        "typo": "failure",
        "x": "(",
    }
    entries = (f"[[rollout]]\nworkload = '{name}'\nerrors = '{expr}'\n" for name, expr in queries.items())
    write(tmp_path, {"trueup.toml": "".join(entries)})
    with Prometheus(tmp_path / "server", history) as prometheus:
        report = trueup.json("scan", "--prometheus", prometheus.url, "--check", CHECK)
        tried = json.loads(trueup("doctor", "--prometheus", prometheus.url, "--format", "json").stdout)
    assert report.verdicts(CHECK) == {
        "shop/Deployment/drops": "fail",
        "shop/Deployment/quiet": "pass",
        "shop/Deployment/typo": "unknown",
        "x": "unknown",
    }
    outcomes = trueup.sql("SELECT outcome FROM error_series ORDER BY expr")
    assert [row["outcome"] for row in outcomes] == ["failed", "no data", "measured", "measured"]
    assert tried["exit_status"] == 0
    assert sum(trial["status"] == "failed" for trial in tried["trials"]) == 2


@pytest.mark.parametrize(("extra", "fewest", "most"), [(0, 0, 1), (3, 98, 100)])
def test_noise_is_not_taken_for_dropped_requests(extra, fewest, most):
    chance, failures = random.Random(1), 0
    rollouts = [range(start, start + 5) for start in range(300, 1800, 300)]
    for _ in range(100):
        rates = [chance.expovariate(1) for _ in range(2100)]
        for minute in (minute for rollout in rollouts for minute in rollout):
            rates[minute] += extra
        failures += chance_of(sum(one.raised for one in compare(rates, rollouts)), 5) <= 0.01
    assert fewest <= failures <= most


def test_a_rollout_without_data_is_not_counted_as_clean():
    assert compare([0] * 300 + [NO_DATA] * 5 + [0] * 300, [range(300, 305), range(900, 905)]) == []
