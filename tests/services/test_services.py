"""Matching code, workloads and targets, and the metrics checks on a real Prometheus."""

import json

import pytest

from tests.lab.prometheus import DAY, History, Prometheus
from tests.support import write
from trueup.measures.services.matching import Configured, match_services


def matched(folders, workloads=(), targets=(), **settings):
    services = match_services(
        {name: Configured(**one) for name, one in settings.items()},
        [{"repo": "r", "service": path.split("/")[-1], "path": path, "kind": "service"} for path in folders],
        [{"namespace": "shop", "name": name, "labels": labels} for name, labels in workloads],
        [{"job": job, "instance": "a:1", "labels": labels, "health": "up"} for job, labels in targets],
    )
    return {
        one.name: (
            one.code and one.code["path"],
            [w["name"] for w in one.workloads],
            [s.job for s in one.scrapes],
        )
        for one in services
    }


def test_config_wins_over_label_and_label_over_name():
    workloads = [("cart", {"app": "orders"}), ("legacy", {"app": "orders"})]
    found = matched(
        ["orders", "cart", "apps/b"], workloads, billing={"path": "./apps/b/", "workload": ["shop/legacy"]}
    )
    assert found == {
        "orders": ("orders", ["cart"], []),
        "cart": ("cart", [], []),
        "billing": ("apps/b", ["legacy"], []),
    }


def test_names_match_in_other_spellings():
    found = matched(["src/OrderService"], [("order-svc", {})], [("shop/order-metrics", {})])
    assert found == {"OrderService": ("src/OrderService", ["order-svc"], ["shop/order-metrics"])}


def test_the_clusters_apiserver_is_not_a_service_named_api():
    assert matched(["api"], targets=[("apiserver", {})])["api"] == ("api", [], [])


def test_a_label_that_all_services_share_names_none():
    found = matched(
        ["shop", "orders", "cart"], targets=[(job, {"app": "shop"}) for job in ("orders", "cart")]
    )
    assert [found[name][2] for name in ("shop", "orders", "cart")] == [[], ["orders"], ["cart"]]


def test_a_name_that_fits_two_folders_matches_neither():
    found = matched(["a/api", "b/api"], targets=[("api", {})])
    assert found == {"r:a/api": ("a/api", [], []), "r:b/api": ("b/api", [], []), "api": (None, [], ["api"])}


LIBRARY = """
    import { Counter, Gauge, Histogram } from 'prom-client';
    export const lag = new Gauge({ name: 'bus_lag', help: '.' });
    export const wait = new Histogram({ name: 'bus_wait_seconds', help: '.' });
    export const depth = new Gauge({ name: 'bus_depth', help: '.' });
    export const errors = new Counter({ name: 'bus_errors_total', help: '.', labelNames: ['topic'] });
"""
CONFIG = """
    [service.billing]
    path = "services/invoices"
    job = "legacy"
    exports = "invoices_open"

    [[signal]]
    metric = "bus_lag"

    [[signal]]
    metric = "bus_wait_seconds"
"""
RULES = "groups: [{name: bus, rules: [{alert: Lagging, expr: bus_lag > 5}]}]"
PANEL = {"type": "timeseries", "title": "Lag", "targets": [{"expr": "bus_lag"}]}


def repository(folder):
    files = {
        "packages/bus/package.json": '{"name": "@shop/bus"}',
        "packages/bus/src/index.ts": LIBRARY,
        "grafana/bus.json": json.dumps({"title": "Bus", "schemaVersion": 39, "panels": [PANEL]}),
        "trueup.toml": CONFIG,
    }
    for name in ("orders", "cart", "search", "mail", "invoices", "batch"):
        files[f"services/{name}/package.json"] = json.dumps(
            {"name": name, "dependencies": {"@shop/bus": "1"}}
        )
        files[f"services/{name}/src/main.ts"] = "import { lag } from '@shop/bus';\nlag.set(1);\n"
    return write(folder, files)


def test_the_checks_on_a_server_whose_one_job_scrapes_many_services(trueup, tmp_path):
    history = History()
    pods = {
        app: {"job": "kubernetes-pods", "app": app, "instance": app}
        for app in ("orders", "cart", "search", "mail")
    }
    pods["billing"] = {"job": "legacy", "instance": "vm"}
    for app, labels in pods.items():
        history.add("up", labels, value=int(app != "mail"), since=2 * DAY)
    for app in ("orders", "search", "billing"):
        history.add("bus_lag", pods[app], since=2 * DAY).add("bus_wait_seconds_count", pods[app], since=DAY)
    repo = repository(tmp_path / "shop")
    with Prometheus(tmp_path / "server", history, rules={"bus.yml": RULES}) as server:
        server.wait_for_rules()
        report = trueup.json(
            "scan", repo, "--config", repo / "trueup.toml", "--prometheus", server.url, "--env", "prod"
        )

    silent = report.verdicts("metrics/silent-service")
    assert {subject: verdict for subject, verdict in silent.items() if verdict != "pass"} == {
        "cart/bus_lag": "fail",
        "cart/bus_wait_seconds": "unknown",
        "billing/invoices_open": "fail",
        "mail": "unknown",
        "batch": "unknown",
    }
    assert silent["orders/bus_lag"] == silent["billing/bus_wait_seconds"] == "pass"
    assert report.verdicts("metrics/never-emitted") == {
        "bus_lag": "pass",
        "bus_wait_seconds": "pass",
        "bus_depth": "fail",
        "bus_errors_total": "unknown",
    }
    assert report.verdicts("metrics/unwatched") == {"bus_lag": "pass", "bus_wait_seconds": "fail"}


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[service.a]\njobs = 'x'", "`job`"),
        ("[[signal]]\nmetric = []", "metric"),
        ("[[signal]]\nmetric = 'a{b}'", "metric"),
    ],
)
def test_a_wrong_setting_is_named(trueup, tmp_path, text, named):
    run = trueup("scan", tmp_path, "--config", write(tmp_path, {"t.toml": text}) / "t.toml")
    assert run.status == 2
    assert named in run.stderr


def test_the_demo_has_one_service_that_exports_and_an_unwatched_cache(trueup, demo_store):
    query = (
        "SELECT check_id, verdict, count(*) AS n FROM results WHERE check_id LIKE 'metrics/%' GROUP BY ALL"
    )
    counts = {(row["check_id"], row["verdict"]): row["n"] for row in trueup.sql(query, "--store", demo_store)}
    assert counts["metrics/silent-service", "fail"] == 16
    assert counts["metrics/never-emitted", "fail"] == 10
    assert counts["metrics/unwatched", "fail"] == 1
