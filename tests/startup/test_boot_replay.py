from datetime import datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trueup.config.model import Config
from trueup.measures.boot_replay import Fate, ProbeTiming, fate
from trueup.measures.registry import builders
from trueup.store.database import Database

T0 = datetime.fromisoformat("2026-05-01")
PLACE = {"env": "prod", "namespace": "shop", "workload_kind": "Deployment", "workload": "orders"}
KILLS_AT_50_TO_61 = ProbeTiming(failure_threshold=6)


def rows(query, **relations):
    db = Database([], now=T0, config=Config(), builders=builders(), given=relations)
    try:
        return db.rows(query)
    finally:
        db.close()


def points(readings):
    probe = {**PLACE, "container": "app", "subject": "shop/Deployment/orders/app", "initial_delay_s": 0}
    probe |= {"period_s": 10, "timeout_s": 1, "failure_threshold": 100, "success_threshold": 1}
    boots = [
        {
            **PLACE,
            "container": "app",
            "pod": f"p{n}",
            "started_at": T0,
            "seconds": s,
            "bound": b,
            "excluded": why,
            "at_least_s": s - 11 if b == "tick" else s if why == "killed by its probe" else None,
        }
        for n, (s, b, why) in enumerate(readings)
    ]
    probes = [
        {**probe, "type": "startup", "handler": "/ready"},
        {**probe, "type": "readiness", "handler": "/ready"},
    ]
    return rows(
        "FROM boot_points ORDER BY pod", boots=boots, live_probes=probes, boot_batches=[], probe_lines=[]
    )


def test_each_outcome_rests_on_the_right_bound():
    expected = {
        (50, "tick", None): Fate.SURVIVES,
        (71, "tick", None): Fate.AT_RISK,
        (72, "tick", None): Fate.KILLED,
        (900, "at_most", None): Fate.UNKNOWN,
        (20, "at_least", "still starting"): Fate.UNKNOWN,
        (61, "at_least", "killed by its probe"): Fate.KILLED,
        (9000, None, "readiness changed after the start"): Fate.LEFT_OUT,
    }
    assert [fate(boot, KILLS_AT_50_TO_61) for boot in points(expected)] == list(expected.values())


def test_a_slow_readiness_proves_no_kill_unless_assumed():
    (boot,) = points([(900, "at_most", None)])
    assert fate(boot, KILLS_AT_50_TO_61) == Fate.UNKNOWN
    assert fate(boot, ProbeTiming(failure_threshold=6, fails_until_ready=True)) == Fate.KILLED


@settings(derandomize=True, max_examples=200, deadline=None)
@given(*(st.integers(1, high) for high in (400, 60, 20, 20)), st.floats(0, 0.99))
def test_a_claim_agrees_with_a_simulated_kubelet(true_s, delay, period, threshold, phase):
    reading = -(-true_s // 10) * 10
    boot = {"seconds": reading, "bound": "tick", "excluded": None, "at_least_s": reading - 12}
    killed = all(delay + (phase + attempt) * period < true_s for attempt in range(threshold))
    assert fate(boot, ProbeTiming(delay, period, 1, threshold)) != (Fate.SURVIVES if killed else Fate.KILLED)


@pytest.fixture(scope="module")
def timeline():
    day = timedelta(days=1)
    seen = [{"env": "prod", "namespace": "shop", "source": "c", "snapshot": str(n)} for n in range(3)]
    pod = {"pod": "orders-1", "pod_uid": "u"}
    crash = {
        "container": "app",
        "role": "main",
        "restarts": 2,
        "last_finished_at": T0 + day,
        "last_reason": "OOMKilled",
    }
    firing = {"env": "prod", "started_at": T0 + 3 * day, "ended_at": T0 + 4 * day}
    return rows(
        "FROM service_timeline ORDER BY happened_at",
        **{
            "services": [{"env": "prod", "service": "orders", "jobs": ["orders-http"]}],
            "service_workloads": [{**PLACE, "service": "orders"}],
            "deploy_times": [{**PLACE, "template_hash": "abc", "started_at": T0}],
            "history.pods": [{**PLACE, **each, **pod} for each in seen],
            "history.pod_containers": [{**each, **pod, **crash} for each in seen],
            "history.sources": [
                {"source": "c", "snapshot": str(n), "captured_at": T0 + n * day} for n in range(3)
            ],
            "history.config_maps": [
                {**each, "name": "tuning", "digests": {"k": digest}}
                for each, digest in zip(seen, "aab", strict=True)
            ],
            "config_map_uses": [{**PLACE, "config_map": "tuning"}],
            "alert_firings": [
                {**firing, "name": "Ours", "labels": {"job": "orders-http", "service": "orders"}},
                {**firing, "name": "Theirs", "labels": {"deployment": "orders", "namespace": "other"}},
            ],
        },
    )


def test_the_timeline_has_each_event_once_and_only_the_services_own(timeline):
    assert [(event["kind"], event["subject"]) for event in timeline] == [
        ("rollout", "Deployment/orders"),
        ("kill", "orders-1/app"),
        ("config change", "ConfigMap/tuning"),
        ("alert", "Ours"),
    ]


def test_a_change_between_snapshots_gets_no_exact_time(timeline):
    assert timeline[2]["detail"] == "values changed by this time, and after 2026-05-02 00:00"
