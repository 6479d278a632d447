import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.lab.prometheus import History, Prometheus
from tests.support import write
from trueup.config.objectives import Objective
from trueup.measures.delivery import latency
from trueup.measures.delivery.derive import _through_outbox
from trueup.tables.objectives import DeliveryObjective

CHECK = "delivery/objective"
LEGS = st.lists(st.tuples(st.integers(0, 40), st.integers(0, 40)), min_size=1, max_size=200)


def quantile(times, share):
    return sorted(times)[math.ceil(share * len(times) - 1e-9) - 1]


@given(LEGS, st.sampled_from([0.5, 0.9, 0.95, 0.99]))
def test_the_bounds_hold_however_the_legs_are_related(legs, share):
    wait = latency.from_quantiles({q: quantile([leg[0] for leg in legs], q) for q in (0.5, 0.95, 0.99)})
    onward = latency.from_buckets({edge: sum(leg[1] <= edge for leg in legs) for edge in (5, 30, math.inf)})
    real, most = quantile([*map(sum, legs)], share), latency.sum_at_most(wait, onward, share)
    assert latency.sum_at_least(wait, onward, share) <= real <= (math.inf if most is None else most)


@pytest.mark.parametrize(("poll", "verdict"), [("5s", "fail"), ("1s", "unknown")])
def test_arithmetic_can_fail_but_never_pass(trueup, tmp_path, poll, verdict):
    write(
        tmp_path, {"a.py": "x = 1", "trueup.toml": f'[[objective]]\nwithin = "2s"\npoll_interval = "{poll}"'}
    )
    report = trueup.json("scan", ".")
    assert report.verdicts(CHECK) == {"delivery/direct": "unknown", "delivery/outbox": verdict}
    assert ("at least 4.75s" in report.of(CHECK)[0]["message"] + report.of(CHECK)[1]["message"]) == (
        poll == "5s"
    )


def test_a_real_histogram_is_judged_by_its_buckets(trueup, tmp_path):
    history = History()
    for job, counts in {"quick": (990, 1000), "slow": (100, 200), "between": (900, 1000)}.items():
        for edge, count in zip(("1", "5", "+Inf"), (*counts, 1000), strict=True):
            history.add("age_seconds_bucket", {"job": job, "le": edge}, value=0, since=600, until=600)
            history.add("age_seconds_bucket", {"job": job, "le": edge}, value=count, since=60, until=60)
    entry = '[[objective]]\nname="%s"\nwithin="2s"\npaths="direct"\n'
    entry += 'histogram="age_seconds"\nlabels={job="%s"}\n'
    jobs = {"quick": "pass", "slow": "fail", "between": "unknown", "absent": "unknown"}
    write(tmp_path / "repo", {"a.py": "x = 1"})
    write(tmp_path, {"trueup.toml": "".join(entry % (job, job) for job in jobs)})
    with Prometheus(tmp_path / "server", history) as server:
        report = trueup.json("scan", "repo", "--prometheus", server.url)
    assert report.verdicts(CHECK) == {f"{job}/direct": verdict for job, verdict in jobs.items()}


def test_the_demo_reports_a_figure_that_leaves_out_the_outbox(trueup, demo_store):
    rows = trueup.sql("SELECT * FROM delivery_objectives", "--store", demo_store)
    (direct,), outboxes = ([row for row in rows if row["route"] == route] for route in ("direct", "outbox"))
    assert direct["reported_s"] < direct["at_most_s"] < direct["within_s"] == 2
    assert len(outboxes) == 14
    assert sorted(row["at_least_s"] for row in outboxes)[7] == pytest.approx(4.75, abs=0.1)


def test_the_demo_has_a_consumer_of_each_verdict(trueup, demo_store):
    covers = {row["service"]: row["cover"] for row in trueup.sql("FROM consumers", "--store", demo_store)}
    assert covers == {"ledger": "inbox", "loyalty": "none", "notifications": "unknown"}


@pytest.mark.parametrize(
    ("change", "bounds"),
    [
        ({}, (0.95, 1.49)),
        ({"wait_unsent": 100}, (0.95, None)),
        ({"sample": "1%"}, (0.95, None)),
        ({"doubt": "an unknown state"}, (4.75, None)),
        ({"wait_samples": 3}, (4.75, None)),
    ],
)
def test_only_a_sound_measurement_overrides_the_poll(change, bounds):
    table = dict.fromkeys(("problem", "doubt", "sample")) | {"wait_samples": 1000, "wait_unsent": 0}
    table |= {"wait_p50_s": 0.5, "wait_p95_s": 0.95, "wait_p99_s": 0.99} | change
    row = DeliveryObjective(env="prod", objective="events", route="outbox", percentile="p95", within_s=2)
    onward = latency.from_buckets({0.5: 970, math.inf: 1000})
    _through_outbox(row, Objective(within="2s"), onward, table, {"poll_interval_s": 5})
    assert (row.at_least_s, row.at_most_s) == pytest.approx(bounds)
