"""Joins on a real Prometheus, and names that an upgrade changes. The answers are model-labelled."""

import pytest

from tests.prometheus.collecting import Collected, declare
from trueup.measures.alerts.inventory import Export, Inventory
from trueup.measures.alerts.verdicts import judge_alerts
from trueup.tables.metrics import LabelValues, Metric, SelectorLookup

APART = {
    'sum(lamp_on) / on(room) lamp_on{room="a"}': "room is absent on the left",
    'up{job="api"} and up{job="worker"}': 'job is "api" on the left and "worker"',
    'label_replace(lamp_on,"job","x","","") * on(job) group_left up{job="api"}': 'job is "x"',
    "http_requests_total / sends_total > 5": 'the right {job="api"}',
    "sum(sends_total) / sends_total": "the left has {}",
    "lamp_on and on(job) sends_total": "shared no label set",
    'up{job="api"} * on(job) sends_total{job!="api"}': "shared no label set",
}
MEETING = [
    "http_requests_total / ignoring(code,route) sends_total",
    "(http_requests_total > 99) * on(job) group_left() (sends_total < 0)",
    'label_replace(lamp_on{room="a"},"job","${1}pi","room","(.)") and on(job) up',
    "sum(lamp_on) / on(pod) sum(sends_total)",
    "lamp_on unless on(job) sends_total",
    "lamp_on > scalar(sum(up))",
]
WAITING = 'up{job="api"} and on(job) sends_total{job!="api"}'


@pytest.fixture(scope="module")
def alerts(shop):
    recorded = [declare("new:ratio", "sum(up) / up", "record"), "new:ratio > 1"]
    return Collected(shop.url, [*APART, *MEETING, WAITING, *recorded]).alerts()


@pytest.mark.parametrize("expr", APART)
def test_sides_that_never_match_cannot_fire(alerts, shop, expr):
    assert (alerts[expr].ability, alerts[expr].diagnosis) == ("cannot_fire", "join_mismatch")
    assert APART[expr] in alerts[expr].explanation
    assert shop.query(expr) == shop.query(alerts[expr].confirm_query) == []


@pytest.mark.parametrize("expr", MEETING)
def test_sides_that_match_can_fire_whatever_their_values(alerts, expr):
    assert alerts[expr].ability == "can_fire", alerts[expr].explanation


def test_a_rule_may_be_waiting_for_its_sides_to_meet(alerts):
    assert (alerts[WAITING].ability, alerts[WAITING].diagnosis) == ("unknown", "unproven")


def test_a_dead_join_in_a_new_recording_rule_is_the_cause(alerts):
    assert "new:ratio" in alerts["new:ratio > 1"].cause


def test_a_join_that_gets_no_answer_is_unknown(proxy):
    url = proxy(lambda request, _: (500, {}, b"") if "group without" in request.text else None)
    assert Collected(url, ["sum(up) / up"]).abilities()["sum(up) / up"] == "unknown"


def judged(expr, names, outcomes, **known):
    inventory = Inventory(
        history=None,
        metrics=[Metric(env="prod", name=name, series=1, jobs=["api"]) for name in names],
        lookups=[SelectorLookup(env="prod", selector=s, metric=None, outcome=o) for s, o in outcomes.items()],
        complete=True,
        rules_listed=True,
        **{"announced": [], "label_values": [], **known},
    )
    return judge_alerts("prod", "prom", inventory, [declare("A", expr)])[0]


@pytest.mark.parametrize(
    ("expr", "selector", "stored", "words"),
    [
        ("wait_seconds_bucket", "wait_seconds_bucket", "wait_seconds", "native histogram"),
        ("wait_seconds_count", "wait_seconds_count", "wait_seconds", "native histogram"),
        ("http_errors_total", "http_errors_total", "http.errors.total", 'spells it "http.errors.total"'),
        ('{"http.wait"} > 1', '{__name__="http.wait"}', "http_wait", 'spells it "http_wait"'),
    ],
)
def test_a_metric_stored_in_another_form_is_named(expr, selector, stored, words):
    row = judged(expr, [stored], {selector: "never"}, announced=["wait_seconds_bucket", "wait_seconds_count"])
    assert (row.ability, words in row.explanation) == ("cannot_fire", True), row.explanation


def test_a_bucket_bound_is_compared_as_text():
    outcomes = {'a_bucket{le="1"}': "never", "a_bucket": "present", 'a_bucket{le!=""}': "present"}
    values = [LabelValues(env="prod", metric="a_bucket", label="le", examples=["+Inf", "1.0", "10.0"])]
    row = judged('a_bucket{le="1"}', ["a_bucket"], outcomes, label_values=values)
    assert (row.ability, 'spells that number "1.0"' in row.explanation) == ("cannot_fire", True)


@pytest.mark.parametrize(("services", "ability"), [(["api"], "unknown"), (["api", "b", "c"], "cannot_fire")])
def test_code_says_which_services_should_export_a_failure_counter(services, ability):
    exports = [Export("bus_drops_total", service, True, False) for service in services]
    row = judged("bus_drops_total", ["bus_sends_total"], {"bus_drops_total": "never"}, exports=exports)
    assert row.ability == ability
