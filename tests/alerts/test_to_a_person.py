"""One platform with a fault at each step from the scrape to a person, and a healthy twin of each."""

import time
from datetime import timedelta
from types import SimpleNamespace

import pytest
import yaml

from tests.lab.alertmanager import Alertmanager, webhook
from tests.lab.prometheus import DAY, HOUR, History, Prometheus
from tests.lab.servers import free_ports
from tests.lab.stand_in import serving
from tests.lab.victoria import victoria_metrics
from tests.support import Trueup, write

SECRET = "hook-path-8f3a1c"
P95 = "histogram_quantile(0.95, sum by (le) (rate(wait_seconds_bucket[5m])))"
SHARE = 'sum(rate(calls_total{code="500"}[5m])) / sum(rate(calls_total[5m]))'
# Name: expression, `for`, team, and the step at which it stops.
ALERTS = {
    "RepairerBusy": ('repairer_busy{job="repairer"} > 5', "0s", "shop", "scraped"),
    "TillBusy": ('till_busy{job="till"} > 5', "0s", "shop", None),
    "Misspelt": ("lamp_onn > 5", "0s", "shop", "series exist"),
    "Spelt": ("lamp_on > 5", "0s", "shop", None),
    "AboveTheBuckets": (f"{P95} > 30", "0s", "shop", "can be true"),
    "AtTheTopBucket": (f"{P95} > 10", "0s", "shop", "can be true"),
    "WithinTheBuckets": (f"{P95} > 5", "0s", "shop", None),
    "ShareAsPercent": (f"{SHARE} > 5", "0s", "shop", "can be true"),
    "ShareTimesHundred": (f"100 * ({SHARE}) > 55", "0s", "shop", None),
    "HourlyJobFails": ("increase(job_failures_total[5m]) > 0", "15m", "shop", "lasts long enough"),
    "StrayErrors": ("increase(stray_errors_total[5m]) > 0", "15m", "shop", None),
    "CrashLooping": ("backing_off == 1", "15m", "shop", "lasts long enough"),
    "HourlyBlip": ("queue_depth > 100", "15m", "shop", None),
    "Heard": ("lamp_on == 1", "0s", "shop", None),
    "Unheard": ("lamp_on == 1", "0s", "nobody", "reaches a person"),
    "Hollow": ("lamp_on == 1", "0s", "hollow", "reaches a person"),
    "Muted": ("lamp_on == 1", "0s", "muted", "reaches a person"),
    "Silenced": ("lamp_on == 1", "0s", "shop", "reaches a person"),
    "Snoozed": ("lamp_on == 7", "0s", "shop", None),
    "Inhibited": ("till_busy == 1", "4s", "quiet", "reaches a person"),
    "OwnTeam": ('door_open{team="shop"} == 1', "0s", None, None),
    "SomeTeams": ("door_open == 7", "0s", None, "reaches a person"),
    "Watchdog": ("vector(1)", "0s", None, None),
}
NOT_LOADED = {"NeverDeployed": ("lamp_on > 9", "0s", "shop", "loaded")}
MONITOR = """
---
apiVersion: v1
kind: Service
metadata: {{name: {0}, namespace: shop, labels: {{app: {0}}}}}
spec: {{ports: [{{name: admin, port: 8080}}]}}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{name: {0}, namespace: shop}}
spec: {{selector: {{matchLabels: {{app: {0}}}}}, endpoints: [{{port: {1}}}]}}
"""


def rule_file(alerts):
    rules = [
        {"alert": name, "expr": expr, "for": holds, "labels": labels(team)}
        for name, (expr, holds, team, _) in alerts.items()
    ]
    return yaml.safe_dump({"groups": [{"name": "g", "rules": rules}]})


def labels(team):
    return {"severity": "critical"} | ({"team": team} if team else {})


def routing(hook):
    return {
        "route": {
            "receiver": "null",
            "group_by": ["alertname"],
            "group_wait": "0s",
            "routes": [
                {"matchers": ['team=~"shop|quiet"'], "receiver": "pager"},
                {"matchers": ["team=hollow"], "receiver": "hollow"},
                {"match": {"team": "muted"}, "receiver": "pager", "mute_time_intervals": ["always"]},
            ],
        },
        "time_intervals": [{"name": "always", "time_intervals": [{"weekdays": ["sunday:saturday"]}]}],
        "inhibit_rules": [{"source_matchers": ["alertname=Watchdog"], "target_matchers": ["team=quiet"]}],
        "receivers": [
            {"name": "null"},
            {"name": "hollow"},
            {"name": "pager", "webhook_configs": [{"url": f"{hook}/{SECRET}"}]},
        ],
    }


def samples():
    history, steady = History(), {"since": 3 * DAY, "until": 20, "every": 600}
    for name in ("up", "lamp_on", "job_failures_total", "stray_errors_total"):
        history.add(name, {"job": "shop"}, **steady)
    history.add("queue_depth", {"job": "shop"}, since=DAY, until=20, every=60)
    for team in ("shop", "other"):
        history.add("door_open", {"team": team}, **steady)
    for edge in ("1", "10", "+Inf"):
        history.add("wait_seconds_bucket", {"le": edge}, **steady)
    for code in ("200", "500"):
        history.add("calls_total", {"code": code}, **steady)

    def pending(name, starts, also=None):
        own = {"alertname": name, "alertstate": "pending", "job": "shop", **labels("shop")}
        for series in filter(None, (("ALERTS", own), also)):
            for start in starts:
                history.add(*series, since=start, until=start - 240, every=30)

    hourly = range(12 * HOUR, 0, -HOUR)
    pending("HourlyJobFails", hourly)
    pending("HourlyBlip", hourly)
    pending("StrayErrors", [minutes * 60 for minutes in (900, 870, 610, 500, 480, 200, 45)])
    pending("CrashLooping", range(3900, 0, -360), also=("backing_off", {"job": "shop"}))
    return history


@pytest.fixture(scope="module")
def platform(tmp_path_factory):
    folder, history = tmp_path_factory.mktemp("platform"), samples()
    exposed = (200, {"Content-Type": "text/plain; version=0.0.4"}, b"till_busy 1\n")
    with (
        webhook() as (hook, received),
        Alertmanager(folder / "alertmanager", routing(hook)) as alertmanager,
        serving(lambda _request: exposed) as till,
    ):
        alertmanager.silence(timedelta(days=365), comment=SECRET, alertname="Silenced")
        alertmanager.silence(timedelta(days=2), alertname="Snoozed")
        targets = {
            "serviceMonitor/shop/till/0": till,
            "serviceMonitor/shop/repairer/0": None,
            "gone": f"127.0.0.1:{free_ports(1)[0]}",
        }
        with Prometheus(
            folder / "prometheus",
            history,
            rules={"g.yaml": rule_file(ALERTS)},
            targets=targets,
            labels={"serviceMonitor/shop/till/0": {"job": "till"}},
            alertmanager=alertmanager.address,
        ) as server:
            server.wait_for_rules().wait_for("till_busy").wait_for("up == 0")
            server.wait_for('ALERTS{alertname="Inhibited",alertstate="firing"}')
            files = {
                "rules.yaml": rule_file(ALERTS | NOT_LOADED),
                "monitors.yaml": MONITOR.format("repairer", "health") + MONITOR.format("till", "admin"),
            }
            repo, store = write(folder / "repo", files), folder / "store"
            sources = ("--env", "prod", "--prometheus", server.url, "--alertmanager", alertmanager.url)
            report = Trueup().json("scan", repo, *sources, "--store", store)
            yield SimpleNamespace(**locals())


def by_name(report, check):
    return {one["subject"].removeprefix("g/").partition("{")[0]: one for one in report.of(check)}


def test_each_fault_is_named_at_its_step_and_each_twin_passes(platform, trueup):
    steps = "scraped AND series_exist AND loaded AND can_be_true AND lasts IS NOT false AND reaches"
    names = "(SELECT subject, name FROM rule_states)"
    query = f"SELECT name, stops_at, {steps} AS whole FROM alert_ladder JOIN {names} USING (subject)"
    rows = trueup.sql(query, "--store", platform.store)

    expected = {name: step for name, (*_, step) in (ALERTS | NOT_LOADED).items()}
    assert {
        row["name"]: None if row["stops_at"] == "has fired" else row["stops_at"] for row in rows
    } == expected
    healthy = {name for name, step in expected.items() if not step} - {"Watchdog"}
    assert {row["name"] for row in rows if row["whole"]} == healthy


def test_the_routing_verdicts_are_what_the_webhook_sees(platform):
    firing = {one["metric"]["alertname"] for one in platform.server.query('ALERTS{alertstate="firing"}')}
    verdicts = by_name(platform.report, "alerts/unrouted")
    passing = {name for name in firing - {"Watchdog"} if verdicts[name]["verdict"] == "pass"}
    deadline = time.monotonic() + 30
    while not passing <= platform.received and time.monotonic() < deadline:
        time.sleep(0.1)

    assert platform.received == passing == {"Heard", "OwnTeam"}
    assert {name: verdicts[name]["details"]["outcome"] for name in firing - passing} == {
        "Unheard": "no_route",
        "Hollow": "no_integration",
        "Muted": "muted",
        "Silenced": "silenced",
        "Inhibited": "inhibited",
        "Watchdog": "dropped_on_purpose",
    }
    assert verdicts["SomeTeams"]["message"].startswith("for team=other, it reaches nobody")


def test_a_blind_monitor_is_the_cause_of_the_alerts_behind_it(platform, trueup):
    assert platform.report.verdicts("metrics/no-target") == {
        "shop/ServiceMonitor/repairer": "fail",
        "shop/ServiceMonitor/till": "pass",
        "job gone": "fail",
        "job shop": "pass",
    }
    monitor = by_name(platform.report, "metrics/no-target")["shop/ServiceMonitor/repairer"]
    alert = by_name(platform.report, "alerts/cannot-fire")["RepairerBusy"]
    assert alert["cause"] == monitor["cause"]
    assert "so 1 alert cannot fire" in monitor["message"]
    shown = " ".join(trueup("explain", alert["id"], "--store", platform.store).stdout.split())
    assert "scraped no <- it stops here: shop/ServiceMonitor/repairer is not scraped has series no" in shown


def test_nothing_of_a_receiver_or_of_a_silence_s_comment_is_stored(platform, trueup):
    [row] = trueup.sql("FROM internal.routings", "--store", platform.store)
    assert '"pager":["webhook"]' in row["routing"]
    assert SECRET not in str(row) + str(platform.report.document)


def test_victoriametrics_gives_the_same_verdicts(platform, trueup, tmp_path):
    platform.history.add("till_busy", {"job": "till"}, since=20, until=20)
    # A second Alertmanager, so that vmalert's alerts do not reach the first one's webhook.
    with (
        webhook() as (hook, _),
        Alertmanager(tmp_path / "alertmanager", routing(hook)) as alertmanager,
        victoria_metrics(tmp_path / "vm", platform.history, rule_file(ALERTS), alertmanager.url) as (
            store,
            ruler,
        ),
    ):
        alertmanager.silence(timedelta(days=365), alertname="Silenced")
        sources = ("--env", "prod", "--prometheus", store, "--alertmanager", alertmanager.url)
        report = trueup.json("scan", platform.repo, *sources, "--ruler", ruler)
        alone = trueup.json("scan", "--prometheus", ruler, "--store", "other")

    assert {source["status"] for source in report.sources} == {"ok"}
    for check in ("alerts/cannot-fire", "alerts/not-loaded", "alerts/unhealthy", "alerts/unrouted"):
        assert report.verdicts(check) == platform.report.verdicts(check)
    # The one real difference: its rate() also uses the sample before the window.
    assert set(report.verdicts("alerts/rate-window").values()) == {"pass"}
    assert "give it as --ruler" in alone.sources[0]["detail"]


def test_an_address_that_is_no_alertmanager_fails_with_the_remedy(platform, trueup):
    report = trueup.json("scan", "--alertmanager", platform.server.url)
    assert report.status == 3
    assert "which serves /api/v2/status" in report.sources[0]["detail"]
