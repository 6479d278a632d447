"""Boots from the history of kube-state-metrics, on a real Prometheus."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.lab.kube_state import add_node, add_pod
from tests.lab.objects import booted_pod, deployment, probe
from tests.lab.prometheus import DAY, History, Prometheus
from tests.support import Trueup
from trueup.collectors.prometheus import pod_starts

NOW = datetime.now(UTC).replace(microsecond=0)
REVISION = "5d8f7c9b64"
API = deployment("api", startup=probe(delay=10, threshold=30))
MESHED = deployment("meshed", startup=probe(threshold=30))


def ago(**span):
    return NOW - timedelta(**span)


def exported(labels):
    clashing = {
        f"exported_{name}": labels[name] for name in ("namespace", "pod", "container") if name in labels
    }
    return labels | clashing | {"namespace": "monitoring", "pod": "exporter", "container": "exporter"}


def history():
    past = History(NOW).add("up", {"job": "kube-state-metrics"}, since=44 * DAY)

    def add(suffix, at, seconds, workload="api", **more):
        owner = f"{workload}-{REVISION}"
        return add_pod(past, f"{owner}-{suffix}", at, seconds, owner=("ReplicaSet", owner), **more)

    add_node(past, "fresh", ago(days=40, minutes=3))
    add("old", ago(days=40), 50, node="fresh", containers={"app": "app:0"})
    add("quick", ago(days=20), 15)
    add("overlap", ago(days=3, hours=1), 30)
    add("relabelled", ago(days=19), 31, relabel=exported)
    add("flapped", ago(days=2), 40, uid=f"shop-api-{REVISION}-flapped")
    add("flapped", ago(days=2), 400, uid=f"shop-api-{REVISION}-flapped", scraped_after=timedelta(hours=2))
    add("both", ago(days=1), 35)
    add("late", ago(days=11), 7200, scraped_after=timedelta(hours=3))
    add("restarted", ago(days=10), 30, restarts=2)
    add("wedged", ago(days=8), None)
    add("backwards", ago(days=7), -5)
    add("zero", ago(days=5), -int(ago(days=5).timestamp()))
    add("unwatched", ago(days=30), 30, scraped_after=timedelta(days=20))
    add("proxy", ago(days=4), 30, "meshed", containers={"app": "app:1", "istio-proxy": "proxy:1"})
    native = add("native", ago(days=5), 30, "meshed")
    native("kube_pod_init_container_info", container="logs", restart_policy="Always")
    native("kube_pod_init_container_status_restarts_total", 1, container="logs")
    add("argo", ago(days=1), 30, "canary")
    owner = {"replicaset": f"canary-{REVISION}", "owner_kind": "Rollout", "owner_name": "canary"}
    past.add("kube_replicaset_owner", {"namespace": "shop", **owner}, since=2 * DAY)
    add_pod(past, "backup-job", ago(days=1), 0, owner=("Job", "backup"))
    return past


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Prometheus(tmp_path_factory.mktemp("history") / "server", history(), retention="60d") as running:
        yield running


@pytest.fixture(scope="module")
def boots(server, tmp_path_factory):
    folder, trueup = tmp_path_factory.mktemp("boots"), Trueup()
    meshed = booted_pod(MESHED, "live", ago(hours=1), 30)
    meshed["spec"]["containers"].append({"name": "istio-proxy", "readinessProbe": probe(period=2)})
    pods = [booted_pod(API, "flapped", ago(days=2), 400), booted_pod(API, "both", ago(days=1), 35), meshed]
    (folder / "dump.json").write_text(json.dumps({"kind": "List", "items": [API, MESHED, *pods]}))
    store = ("--store", folder / "store")
    for _ in range(2):
        run = trueup(
            "collect", "--env", "prod", "--dump", folder / "dump.json", "--prometheus", server.url, *store
        )
        assert run.status == 0, run.stdout
    rows = trueup.sql("FROM boots WHERE container = 'app'", *store)
    by_suffix = {row["pod"].rpartition("-")[2]: row for row in rows}
    assert len(by_suffix) == len(rows), "a boot was counted twice"
    return by_suffix


def test_usable_boots_from_history_are_upper_bounds(boots):
    assert {name: (row["seconds"], row["bound"]) for name, row in boots.items() if not row["excluded"]} == {
        "old": (50, "at_most"),
        "quick": (15, "at_most"),
        "overlap": (30, "at_most"),
        "relabelled": (31, "at_most"),
        "flapped": (40, "at_most"),
        "both": (35, "at_most"),
        "proxy": (30, "at_most"),
        "live": (30, "at_most"),
    }
    assert boots["both"]["source"].startswith("cluster:")


def test_the_rest_are_excluded_with_their_reason(boots):
    assert {name: row["excluded"] for name, row in boots.items() if row["excluded"]} == {
        "late": "readiness changed after the start",
        "restarted": "restarted",
        "wedged": "never seen ready",
        "backwards": "timestamps missing or out of order",
        "zero": "never seen ready",
        "native": "a sibling container restarted",
        "argo": "its probes were not read",
    }


def test_owners_images_and_phases(boots):
    shown = ("workload_kind", "workload", "image", "node_age_s", "scheduling_s", "pull_and_init_s")
    assert [boots["old"][name] for name in shown] == ["Deployment", "api", "app:0", 180, 1, 6]
    assert (boots["argo"]["workload_kind"], boots["argo"]["workload"]) == ("Rollout", "canary")


def test_a_spent_budget_is_noted_and_leaves_the_source_whole(trueup, server, monkeypatch):
    monkeypatch.setattr(pod_starts, "BUDGET_S", -1)
    trueup("collect", "--prometheus", server.url)
    assert trueup.sql("SELECT status FROM sources") == [{"status": "ok"}]
    (note,) = trueup.sql("SELECT reason FROM unread WHERE path LIKE 'boots before%'")
    assert "budget" in note["reason"]


def test_a_server_without_kube_state_metrics_is_whole(trueup, shop):
    trueup("collect", "--prometheus", shop.url)
    assert trueup.sql("SELECT status FROM sources") == [{"status": "ok"}]
    assert trueup.sql("SELECT path FROM unread WHERE path LIKE '%boots%' UNION SELECT pod FROM boots") == []


def test_a_shared_store_gives_only_this_clusters_boots_and_spring_gives_a_lower_bound(trueup, tmp_path):
    past, owner = History(NOW).add("up", {"job": "kube-state-metrics"}, since=3 * DAY), f"api-{REVISION}"
    for cluster, suffix, seconds in (("ours", "live", 35), ("ours", "gone", 30), ("theirs", "other", 200)):
        name = f"{owner}-{suffix}"
        more = {"uid": f"shop-{name}", "relabel": lambda labels, of=cluster: labels | {"cluster": of}}
        add = add_pod(past, name, ago(days=1), seconds, owner=("ReplicaSet", owner), **more)
        add("application_started_time_seconds", seconds - 4.5, container="app")
    items = [API, booted_pod(API, "live", ago(days=1), 35)]
    (tmp_path / "dump.json").write_text(json.dumps({"kind": "List", "items": items}))
    with Prometheus(tmp_path / "server", past) as server:
        trueup("collect", "--env", "prod", "--dump", "dump.json", "--prometheus", server.url)
    assert trueup.sql("SELECT at_least_s, seconds FROM usable_boots ORDER BY 1") == [
        {"at_least_s": 25, "seconds": 30},
        {"at_least_s": 30, "seconds": 35},
    ]
    assert "cluster=theirs" in str(trueup.sql("SELECT reason FROM unread"))
