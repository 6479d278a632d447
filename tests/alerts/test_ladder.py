"""The ladder's checks and the inventory, over a repository and a real Prometheus with history."""

from datetime import timedelta

import pytest

from tests.lab.prometheus import DAY, HOUR, History, Prometheus
from tests.lab.servers import free_ports
from tests.prometheus.collecting import Collected
from tests.support import write

LOADED = """
groups:
  - name: g
    rules:
      - {alert: Stuck, expr: 'lamp_on'}
      - {alert: Watchdog, expr: 'vector(1)'}
      - {alert: Burn, expr: 'lamp_on > 5', labels: {long: 1h}}
      - {alert: Burn, expr: 'lamp_on > 9', labels: {long: 6h}}
      - {alert: Short, expr: 'rate(sales_total[1m]) > 5', for: 1m}
      - {alert: Tested, expr: 'sum(rate(sales_total{job="shop",a=""}[60m])) by (job) > 1e3'}
      - {alert: Erroring, expr: 'sales_total * on() lamp_on'}
"""
DECLARED = LOADED.replace("for: 1m", "for: 5m") + "      - {alert: TillStuck, expr: lamp_on == 0}\n"
PROMTOOL_TEST = """
rule_files: [rules.yaml]
tests:
  - alert_rule_test:
      - {alertname: Tested, eval_time: 1h, exp_alerts: [{exp_labels: {job: shop}}]}
      - {alertname: Short, eval_time: 1h, exp_alerts: []}
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    history, shop, firing = History(), {"job": "shop", "namespace": "retail"}, {"alertstate": "firing"}
    history.add("up", shop, since=3 * DAY, until=int(history.now.timestamp()) % 60, every=60).add(
        "sales_total", shop, since=HOUR, every=60
    )
    history.add("lamp_on", {"room": "a"}).add("lamp_on", {"room": "b"})
    history.add("retired", shop, since=3 * DAY, until=2 * DAY)
    for name in ("Stuck", "Watchdog"):
        history.add("ALERTS", {"alertname": name, **firing}, since=3 * DAY, until=60, every=120)
    burn = {"alertname": "Burn", "long": "1h", **firing, **shop}
    history.add("ALERTS", burn, since=2 * DAY, until=2 * DAY - 1800, every=60)
    history.add("ALERTS", burn, since=DAY, until=DAY)
    history.add("ALERTS", {"alertname": "Short", "alertstate": "pending"}, since=DAY, until=DAY)
    folder, closed = tmp_path_factory.mktemp("ladder"), f"127.0.0.1:{free_ports(1)[0]}"
    with Prometheus(folder, history, rules={"g.yaml": LOADED}, targets={"gone": closed}) as running:
        yield running.wait_for_rules().wait_for("up == 0"), history.now


def test_each_rung_is_judged(trueup, server, tmp_path):
    repo = write(tmp_path / "repo", {"rules.yaml": DECLARED, "rules_test.yaml": PROMTOOL_TEST})
    report = trueup.json("scan", repo, "--env", "prod", "--prometheus", server[0].url)

    def failing(check):
        verdicts = report.verdicts(f"alerts/{check}")
        assert set(verdicts.values()) == {"pass", "fail"}
        return {subject for subject, verdict in verdicts.items() if verdict == "fail"}

    assert failing("not-loaded") == {"g/TillStuck", "g/Short"}
    assert failing("unhealthy") == {"g/Erroring"}
    assert failing("always-firing") == {"g/Stuck"}
    assert failing("rate-window") == {"g/Short"}
    assert failing("unproven") == {"g/Burn{long=6h}", "g/Short", "g/Erroring"}
    assert "not in the last 3 days" in trueup("evidence", "show", "alert-ladder").stdout


def test_the_inventory_holds_targets_exporters_and_firings(server):
    running, now = server
    rows = Collected(running.url).rows
    targets = {row.job: row for row in rows.of("targets")}
    assert {job: (row.health, row.scrape_interval_s, row.seen_in) for job, row in targets.items()} == {
        "gone": ("down", 1, "targets"),
        "shop": ("up", 60, "up"),
    }
    assert "refused" in targets["gone"].last_error
    (sales,) = (row for row in rows.of("metric_jobs") if row.metric == "sales_total")
    assert (sales.job, sales.namespace, sales.series) == ("shop", "retail", 1)
    (retired,) = (row for row in rows.of("metrics") if row.name == "retired")
    assert abs(now - timedelta(days=2) - retired.last_seen_at) <= timedelta(hours=1)

    half_hour, blip = (row for row in rows.of("alert_firings") if row.name == "Burn")
    assert half_hour.labels == {"job": "shop", "namespace": "retail", "long": "1h"}
    assert timedelta(minutes=30) <= half_hour.ended_at - half_hour.started_at <= timedelta(minutes=40)
    assert abs(now - timedelta(days=1) - blip.started_at) <= timedelta(minutes=6)
    assert not blip.ongoing


def test_refused_history_and_targets_are_not_taken_as_empty(proxy):
    url = proxy(
        lambda request, _: (404, {}, b"") if "ALERTS{" in request.text or "/targets" in request.text else None
    )
    rows = Collected(url).rows
    covered = {row.kind for row in rows.of("coverage")}
    assert "firings" not in covered
    assert {row.seen_in for row in rows.of("targets")} == {"up"}
