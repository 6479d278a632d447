"""Scopes, young servers and commented rules, as they reach the report."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.lab.prometheus import History, Prometheus
from tests.prometheus.collecting import Collected
from tests.support import write
from trueup.config.prometheus import PrometheusSettings
from trueup.measures.alerts.diagnosis import diagnose
from trueup.measures.alerts.inventory import Inventory
from trueup.parsers.promql import one_line
from trueup.parsers.selectors import Selector
from trueup.tables.metrics import MetricHistory, SelectorLookup

LOADED = "groups: [{name: g, rules: [{alert: Down, expr: up == 0}]}]"
COMMENTED = """
groups:
- name: g
  rules:
  - alert: Never
    expr: |
      # it's a remark
      count(up) # another remark
        == 0
"""


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    history = History().add("up", {"cluster": "eu", "job": "cart"})
    history.add("up", {"cluster": "us", "job": "tax"}).add("tax_due", {"cluster": "us", "job": "tax"})
    with Prometheus(tmp_path_factory.mktemp("two"), history, rules={"g.yaml": LOADED}) as server:
        yield server.url


def test_another_clusters_job_is_unknown_and_a_mistyped_one_fails(url):
    rules = ['up{job="tax"} == 0', 'tax_due{job="tax"} > 1', 'up{job="crat"} == 0']
    alerts = Collected(url, rules, settings=PrometheusSettings(url=url, scope={"cluster": "eu"})).alerts()
    assert [alerts[rule].ability for rule in rules] == ["unknown", "unknown", "cannot_fire"]
    assert "only outside the scope" in alerts[rules[0]].explanation


@pytest.mark.parametrize(("held_s", "words"), [(20, "20 seconds of history"), (300, "5 minutes of history")])
def test_a_young_server_fails_a_missing_metric_and_states_its_history(held_s, words):
    now = datetime(2026, 6, 22, tzinfo=UTC)
    oldest = now - timedelta(seconds=held_s)
    inventory = Inventory(
        history=MetricHistory(env="prod", evaluated_at=now, lookback_s=2_592_000, oldest_sample_at=oldest),
        metrics=[],
        announced=[],
        lookups=[SelectorLookup(env="prod", selector="lamp_onn", metric="lamp_onn", outcome="never")],
        label_values=[],
        complete=True,
        rules_listed=True,
    )
    obstacle = diagnose(Selector("lamp_onn"), inventory)
    assert obstacle.kind == "never_seen"
    assert words in obstacle.summary


def test_a_hash_or_blanks_inside_a_string_stay():
    assert one_line('x{a="#  b"} # "why\r\n  > 1') == 'x{a="#  b"} > 1'


def test_comments_stay_out_of_the_report(url, trueup, tmp_path):
    write(tmp_path, {"repo/rules.yaml": COMMENTED})
    report = trueup.json("scan", tmp_path / "repo", "--env", "prod", "--prometheus", url)
    for check in ("alerts/not-loaded", "alerts/cannot-fire"):
        (never,) = (one for one in report.of(check) if one["subject"] == "g/Never")
        assert never["declared"] == "count(up) == 0"
        assert "remark" not in never["confirm"]


def test_a_services_own_unexported_gauge_has_one_cause(url, trueup, tmp_path):
    code = "from prometheus_client import Gauge\nITEMS = Gauge('cart_items', 'Items')\n"
    project = "[project]\nname = 'cart'\ndependencies = ['prometheus-client']\n"
    files = {"main.py": code, "pyproject.toml": project, "Dockerfile": "FROM python:3.12\n"}
    write(tmp_path / "repo" / "cart", files)
    report = trueup.json("scan", tmp_path / "repo", "--env", "prod", "--prometheus", url)
    (never,), (silent,) = report.of("metrics/never-emitted"), report.of("metrics/silent-service")
    assert never["verdict"] == silent["verdict"] == "fail"
    assert never["cause"] == silent["cause"]
