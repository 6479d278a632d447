"""Verdicts against a real Prometheus. The expected answers are model-labelled."""

import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.lab.servers import local_session
from tests.prometheus.collecting import Collected, declare

DEAD = {
    "cart_items_old > 10": ("never_seen", "the nearest name is cart_items_new"),
    "lamp_on and gone_total": ("never_seen", "gone_total had no series in the last"),
    "(sum(gone_total) or vector(0)) > 0": ("never_seen", "gone_total"),
    "gone_total or vanished_total": ("never_seen", "vanished_total"),
    "legacy_sessions > 5": ("vanished", "days ago"),
    'lamp_on{floor="1"}': ("label_missing", "lamp_on has no label floor"),
    'http_requests_total{route="/chekout"}': ("wrong_value", '"/checkout"'),
    'http_requests_total{code="5xx"}': ("wrong_value", '"200"'),
    'lamp_on{room!~"a|b"}': ("wrong_value", '"a"'),
    'http_requests_total{job="api",route="/jobs"}': ("never_together", "never together"),
    "job:gone:double > 1": ("never_seen", "read through job:gone:double, job:gone:sum"),
    "job:gone:padded > 0": ("never_seen", "read through job:gone:padded"),
    "job:unwritten:sum > 1": ("never_seen", "no recording rule"),
    'ALERTS{alertname="Nobody"}': ("rule_missing", "Nobody"),
    'ALERTS{alertname="CartFull",severity="warning"}': ("never_seen", "cart_items_old"),
    'up{container="x",job="apii"} == 0': ("wrong_value", 'the nearest values of job are "api"'),
    "process_pool_size > 1": ("never_seen", "process_pool_size"),
    "process_pool_waiting > 1": ("never_seen", "process_pool_waiting"),
    "count(lamp_on) == 0": ("impossible", "absent()"),
    "kafka_send_failures_total > 0": ("never_seen", "kafka_send_failures_total"),
    "queue_failures_total > 0": ("never_seen", "only 1 of 3 services (api)"),
    '{__name__=~"gone_.+"} > 0': ("never_seen", "nothing matched"),
}
ALIVE = {
    "cart_items_new > 1000": "cart_items_new has 1 series",
    "absent(gone_total) or absent(lamp_on)": "absent() is true now",
    "lamp_on unless gone_total": "nothing suppresses it",
    "(sum(gone_total) or vector(0)) < 1": "always holds",
    "lamp_on > 1 or gone_total": "part of it is dead",
    'absent(lamp_on{room=~"a|b|c"})': 'lamp_on{room="c"} has no series now',
    'absent(lamp_on{room="c"})': "absent() is true now",
    'absent(lamp_on{room=~"c|d"})': "no room label",
    "backup_age_seconds > 1": "had series",
    "job:lamps:sum > 5": "has 1 series",
    'ALERTS{alertname="CartFull",severity="critical"}': "cart_items_new",
    "queue_depth > 9": "only 1 of 3 services (api)",
    'odd_values{path=`C:\\"x" é`}': "has 1 series",
    "vector(1)": "always holds",
}
UNPROVEN = {
    "increase(drops_total[5m]) > 0": "awaiting_event",
    'rate(http_requests_total{code=~"5.."}[5m]) > 0': "awaiting_event",
    "till_jams > 0": "awaiting_event",
    "import_rows > 1": "unproven",
    "rate(lamp_on[5m] > 0": "unparseable",
    "rate(lamp_on[1e+99]) > 0": "unparseable",
    "rate(cart_${kind}_total[5m])": "unparseable",
    "(" * 5000 + "up" + ")" * 5000: "unparseable",
    # Only Prometheus 3 takes this label name, so the server rejects the batch that it is in.
    'lamp_on{"room.name"="a"}': "unanswered",
}


@pytest.fixture(scope="module")
def collected(shop):
    return Collected(shop.url, [*DEAD, *ALIVE, *UNPROVEN])


@pytest.fixture(scope="module")
def alerts(collected):
    return collected.alerts()


@pytest.mark.parametrize("expr", DEAD)
def test_a_dead_alert_gets_its_diagnosis(alerts, shop, expr):
    row, (diagnosis, words) = alerts[expr], DEAD[expr]
    assert (row.ability, row.diagnosis) == ("cannot_fire", diagnosis), row.explanation
    assert words in row.explanation
    assert shop.query(expr) == []
    shows_real_values = diagnosis in ("wrong_value", "never_together")
    assert bool(shop.query(row.confirm_query)) == shows_real_values


@pytest.mark.parametrize("expr", ALIVE)
def test_an_alert_that_can_fire_says_what_was_seen(alerts, expr):
    assert alerts[expr].ability == "can_fire", alerts[expr].explanation
    assert ALIVE[expr] in alerts[expr].explanation


@pytest.mark.parametrize("expr", UNPROVEN, ids=lambda expr: expr[:50])
def test_what_cannot_be_shown_is_unknown(alerts, expr):
    assert (alerts[expr].ability, alerts[expr].diagnosis) == ("unknown", UNPROVEN[expr])


def test_a_rule_that_is_at_fault_does_not_make_the_source_partial(collected):
    assert collected.out.gaps == []


def test_alerts_over_one_missing_metric_share_a_cause(alerts):
    assert alerts["lamp_on and gone_total"].cause == alerts["job:gone:double > 1"].cause
    assert alerts["lamp_on and gone_total"].cause != alerts["cart_items_old > 10"].cause


def test_missing_metrics_with_one_prefix_share_a_cause(alerts):
    assert alerts["process_pool_size > 1"].cause == alerts["process_pool_waiting > 1"].cause
    assert "process_pool_*" in alerts["process_pool_size > 1"].cause


def test_the_servers_own_state_is_taken_into_account(alerts):
    assert "firing now" in alerts["LampOn"].explanation
    assert (alerts["Erroring"].ability, alerts["Erroring"].diagnosis) == ("unknown", "unhealthy")


def test_the_inventory_has_types_counts_jobs_and_the_real_retention(collected):
    metrics = {row.name: row for row in collected.rows.of("metrics")}
    assert (metrics["sends_total"].series, metrics["sends_total"].jobs) == (3, ["api", "billing", "worker"])
    assert (metrics["legacy_sessions"].series, metrics["till_open"].type) == (0, "gauge")
    (history,) = collected.rows.of("metric_history")
    assert (history.evaluated_at - history.oldest_sample_at).days in (9, 10)
    assert history.retention == "30d"


def test_a_new_alert_may_rest_on_a_recording_rule_that_arrives_with_it(shop):
    rules = [declare("new:lamps", "sum(lamp_on)", "record"), declare("new:gone", "gone_total", "record")]
    abilities = Collected(shop.url, [*rules, "new:lamps > 1", "new:gone > 1"]).abilities()
    assert (abilities["new:lamps > 1"], abilities["new:gone > 1"]) == ("can_fire", "cannot_fire")


def test_a_new_recording_rule_must_keep_the_label_that_its_alert_selects(shop):
    rules = [
        declare("new:all", "sum(lamp_on)", "record"),
        declare("new:by", "sum by(room)(lamp_on)", "record"),
    ]
    abilities = Collected(shop.url, [*rules, 'new:all{room="a"}', 'new:by{room="a"}']).abilities()
    assert (abilities['new:all{room="a"}'], abilities['new:by{room="a"}']) == ("unknown", "can_fire")


@pytest.mark.parametrize(
    ("expr", "results"),
    [
        ('absent(lamp_on{room=~"a|b|c"})', []),
        ('absent(lamp_on{room="c"})', [{"room": "c"}]),
        ('absent(lamp_on{room=~"c|d"})', [{}]),
        ("absent(gone_total) or absent(lamp_on)", [{}]),
        ("(sum(gone_total) or vector(0)) < 1", [{}]),
    ],
)
def test_the_server_does_what_the_remarks_say(shop, expr, results):
    assert [series["metric"] for series in shop.query(expr)] == results


LEAVES = st.sampled_from(
    [
        "lamp_on",
        "gone_total",
        'lamp_on{room="z"}',
        "legacy_sessions",
        "job:gone:padded",
        'lamp_on{room="a"}',
        'lamp_on{room=~"b|c"}',
        "sends_total",
        'up{job="api"}',
        'up{job!=""}',
        "http_requests_total",
        "vector(0)",
        "vector(1)",
    ]
)
WRAPPERS = ["sum({})", "count({})", "absent({})", "-({})", "vector(scalar({}))", "max_over_time(({})[5m:1m])"]
WRAPPERS += ["sum by(job)({})", "max without(room)({})", "topk(1,{})", 'count_values("job",{})', "abs({})"]
WRAPPERS += ['label_replace({},"job","api","","")', 'label_replace({},"room","$1","job","(.)pi")']
WRAPPERS += ['label_join({},"job","","room")']
MATCHING = ["", "on(job)", "on(room)", "on(job,room)", "ignoring(room)", "ignoring(job,code,route)"]
GROUPING = ["", "group_left()", "group_right()", "group_left(route)", "group_right(code)"]
OPERATORS = ["and", "or", "unless", "+", "*", "/", ">", "==", "!=", "<", "> bool"]
EXPRESSIONS = st.recursive(
    LEAVES,
    lambda inner: st.one_of(
        st.builds(str.format, st.sampled_from(WRAPPERS), inner),
        st.builds("({}) {} {}".format, inner, st.sampled_from(OPERATORS[3:]), st.sampled_from([0, 1, -1])),
        st.builds("sum({}) {} on() sum({})".format, inner, st.sampled_from(OPERATORS), inner),
        st.builds("({}) {} ({})".format, inner, st.sampled_from(OPERATORS[:3]), inner),
        st.builds("({}) {} {} ({})".format, inner, *map(st.sampled_from, (OPERATORS, MATCHING)), inner),
        st.builds("({}) * {} {} ({})".format, inner, *map(st.sampled_from, (MATCHING[1:], GROUPING)), inner),
    ),
    max_leaves=5,
)


@settings(max_examples=int(os.environ.get("TRUEUP_TEST_BATCHES", "6")), deadline=None)
@given(st.lists(EXPRESSIONS, min_size=30, max_size=30))
def test_an_expression_called_dead_returns_nothing_on_the_real_server(shop, expressions):
    alerts = Collected(shop.url, expressions).alerts()
    for expr in set(expressions):
        assert alerts[expr].diagnosis not in ("unparseable", "unanswered"), alerts[expr].explanation
        if alerts[expr].ability == "cannot_fire":
            with local_session() as session:
                answer = session.post(f"{shop.url}/api/v1/query", data={"query": expr}).json()
            # A generated join may be many-to-many, and then it returns nothing either.
            assert answer.get("errorType") == "execution" or answer["data"]["result"] == [], expr
