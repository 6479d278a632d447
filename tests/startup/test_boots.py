import json
from datetime import timedelta
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.cluster.harvests import NOW, START, read
from tests.lab.objects import booted_pod, deployment, failed_probes, probe, stamp
from tests.support import slots
from trueup.measures.startup.readings import exclude_outliers


def at(seconds):
    return stamp(START + timedelta(seconds=seconds))


def pod(seconds=33, suffix="a", **probes):
    return booted_pod(deployment("api", **(probes or {"startup": probe(1, 10, 18)})), suffix, START, seconds)


def status_of(obj):
    return obj["status"]["containerStatuses"][0]


def unready(obj, since):
    for condition in obj["status"]["conditions"][2:]:
        condition.update(status="False", lastTransitionTime=at(since))
    return obj


def with_sibling(obj, *, name="proxy", started=0, native=False, restarts=0, **probes):
    spec, statuses = (
        ("initContainers", "initContainerStatuses") if native else ("containers", "containerStatuses")
    )
    container = {"name": name, **{f"{kind}Probe": value for kind, value in probes.items()}}
    obj["spec"].setdefault(spec, []).append(container | ({"restartPolicy": "Always"} if native else {}))
    state = {"running": {"startedAt": at(started)}}
    obj["status"].setdefault(statuses, []).append(
        {"name": name, "ready": True, "restartCount": restarts, "state": state}
    )
    return obj


def crash_looping(ran_s, exit_code, reason="Error", **probes):
    obj = unready(pod(**(probes or {"startup": probe(0, 5, 6)})), -4)
    ended = {"startedAt": at(0), "finishedAt": at(ran_s), "exitCode": exit_code, "reason": reason}
    waiting = {"waiting": {"reason": "CrashLoopBackOff"}}
    status_of(obj).update(ready=False, started=False, restartCount=7, state=waiting)
    status_of(obj)["lastState"] = {"terminated": ended}
    return obj


def readings(*objects):
    return [(boot["seconds"], boot["bound"], boot["excluded"]) for boot in read(*objects)["boots"]]


@pytest.mark.parametrize(
    ("seconds", "probes", "expected"),
    [
        (33, {"startup": probe(1, 10, 18)}, (33, "at_most", None)),
        (33, {"startup": probe(30, 10, 360)}, (33, "at_most", None)),
        (94, {"startup": probe(0, 2, 90), "readiness": probe(90, 5)}, (94, "at_most", None)),
        (24, {"readiness": probe(0, 5), "liveness": probe(0, 10, 2)}, (21, "at_most", None)),
        (900, {"startup": probe(30, 10, 360)}, (900, "at_most", None)),
        (0, {"liveness": probe()}, (None, None, "no startup or readiness probe")),
        (-5, {"readiness": probe()}, (None, None, "timestamps missing or out of order")),
        (9000, {"startup": probe(1, 10, 18)}, (9000, None, "readiness changed after the start")),
    ],
)
def test_a_ready_pod(seconds, probes, expected):
    assert readings(pod(seconds, **probes)) == [expected]


@pytest.mark.parametrize("scrubbed", [None, "***", "0001-01-01T00:00:00Z"])
def test_a_scrubbed_time_is_no_reading(scrubbed):
    obj = pod()
    status_of(obj)["state"]["running"]["startedAt"] = scrubbed
    assert readings(obj) == [(None, None, "timestamps missing or out of order")]


def test_a_restart_excludes_the_container_and_its_siblings():
    assert readings(with_sibling(pod(), restarts=1)) == [
        (None, None, "a sibling container restarted"),
        (None, None, "restarted"),
    ]


def test_a_retried_init_container_does_not_move_the_condition():
    obj = with_sibling(pod(), name="migrate", native=True, restarts=2)
    del obj["spec"]["initContainers"][0]["restartPolicy"]
    assert readings(obj) == [(33, "at_most", None)]


def test_a_condition_that_a_sibling_may_have_held_up_is_an_upper_limit():
    assert readings(with_sibling(pod(), readiness=probe())) == [(33, "at_most", None)] * 2


def test_a_native_sidecar_was_up_before_the_next_container_started():
    obj = with_sibling(pod(), native=True, started=-4, startup=probe(0, 1, 600))
    assert readings(obj) == [(4, "at_most", None), (33, "at_most", None)]


def test_a_cold_start_counts_but_a_reading_that_dwarfs_its_siblings_does_not():
    times = [60, 61, 62, 360, 3000]
    found = readings(*(pod(seconds, str(seconds), startup=probe(30, 10, 360)) for seconds in times))
    assert [excluded for _, _, excluded in found] == [None] * 4 + ["far slower than its sibling pods"]


def test_still_starting_is_told_apart_from_unready_later():
    starting, flapped = unready(pod(readiness=probe()), -4), unready(pod(suffix="b", readiness=probe()), 500)
    status_of(starting)["ready"] = status_of(flapped)["ready"] = False
    assert readings(starting, flapped) == [
        ((NOW - START).total_seconds(), "at_least", "still starting"),
        (None, None, "readiness changed after the start"),
    ]


@pytest.mark.parametrize(
    ("ran_s", "exit_code", "reason", "killed"),
    [
        (28, 143, "Error", True),
        (58, 137, "Error", True),
        (28, 137, "OOMKilled", False),
        (28, 0, "Completed", True),
        (50, 1, "Error", False),
        (5, 137, "Error", False),
        (4000, 137, "Error", False),
    ],
)
def test_a_kill_is_a_signal_near_the_budget(ran_s, exit_code, reason, killed):
    kills = [(25, "at_least", "killed by its probe")] if killed else []
    assert readings(crash_looping(ran_s, exit_code, reason)) == [*kills, (None, None, "restarted")]


def test_an_event_shows_a_kill_that_timing_does_not():
    obj = crash_looping(50, 2)
    about = {"kind": "Pod", **obj["metadata"], "fieldPath": "spec.containers{app}"}
    event = {
        "kind": "Event",
        "metadata": {"name": "e", "namespace": "shop"},
        "involvedObject": about,
        "reason": "Killing",
        "message": "Container app failed startup probe, will be restarted",
        "lastTimestamp": at(27),
    }
    assert readings(obj, event)[0] == (25, "at_least", "killed by its probe")
    about["uid"] = "an-earlier-pod-of-the-same-name"
    assert readings(obj, event) == [(None, None, "restarted")]


def test_the_phases_of_a_start_and_the_age_of_its_node():
    obj = pod()
    obj["spec"]["nodeName"], obj["metadata"]["creationTimestamp"] = "n1", at(-10)
    (boot,) = read(obj, {"kind": "Node", "metadata": {"name": "n1", "creationTimestamp": at(-90)}})["boots"]
    assert (boot["scheduling_s"], boot["pull_and_init_s"], boot["node_age_s"]) == (6, 4, 90)


def controlled_by(obj, kind, name):
    obj["metadata"]["ownerReferences"] = [{"kind": kind, "name": name, "controller": True}]
    return obj


@pytest.mark.parametrize(
    ("owner", "workload"),
    [
        (("ReplicaSet", "api-5d8f7c9b64"), ("Deployment", "api")),
        (("ReplicaSet", "by-hand"), ("ReplicaSet", "by-hand")),
        (("StatefulSet", "db"), ("StatefulSet", "db")),
        (("Job", "sweep-29671380"), ("CronJob", "sweep")),
        (("Job", "migrate-2"), ("Job", "migrate-2")),
        (("Node", "5d8f7c9b64-a"), ("Pod", "api")),
    ],
)
def test_a_pod_alone_names_its_workload(owner, workload):
    (boot,) = read(controlled_by(pod(), *owner))["boots"]
    assert (boot["workload_kind"], boot["workload"]) == workload


def test_a_replica_set_that_comes_later_overrules_the_guess():
    replica_set = {"kind": "ReplicaSet", "metadata": {"name": "api-5d8f7c9b64", "namespace": "shop"}}
    (row,) = read(pod(), controlled_by(replica_set, "Rollout", "canary"))["pods"]
    assert row["owners"] == ["ReplicaSet/api-5d8f7c9b64", "Rollout/canary"]
    assert (row["workload"], row["template_hash"]) == ("canary", "5d8f7c9b64")


def test_copies_other_kinds_and_secrets_leave_no_trace():
    obj = pod()
    obj["spec"]["containers"][0] |= {"env": [{"name": "KEY", "value": "hunter2"}], "args": ["hunter2"]}
    rows = read(
        obj,
        obj,
        {"kind": "Secret", "metadata": {"name": "hunter2"}},
        {"kind": "Node", "apiVersion": "longhorn.io/v1beta2", "metadata": {"name": "hunter2"}},
        {"kind": "Event", "metadata": {"name": "e"}, "message": "Liveness probe failed: hunter2"},
    )
    assert rows["summary"] == "1 workload, 1 pod, 1 usable boot"
    assert rows["events"][0]["probe"] == "liveness"
    assert "hunter2" not in json.dumps(rows)


def test_a_malformed_pod_is_a_gap_and_the_rest_are_read():
    rows = read(pod(startup=probe(threshold="many")), pod(suffix="b"))
    assert "failureThreshold" in rows["gaps"]["shop/Pod/api-5d8f7c9b64-a"]
    assert len(rows["boots"]) == 1


@pytest.mark.parametrize("killed", [True, False])
@pytest.mark.parametrize("junk", [None, "", "x", -1, 1.5, 10**30, True, [], [[]], {}, {"a": {}}])
def test_any_field_may_hold_anything(junk, killed):
    obj = crash_looping(28, 137) if killed else with_sibling(pod(), native=True, startup=probe())
    for holder, key in list(slots(obj)):
        original, holder[key] = holder[key], junk
        assert all(seconds is None or seconds >= 0 for seconds, _, _ in readings(obj))
        holder[key] = original


@given(st.integers(0, 120), st.integers(1, 30), st.integers(0, 300), st.data())
def test_an_interval_holds_the_true_boot(delay, period, true_s, data):
    ready_s = first_s = delay + data.draw(st.integers(0, period - 1))
    while ready_s < true_s:
        ready_s += period
    obj = pod(ready_s + data.draw(st.integers(0, 100)), startup=probe(delay, period, 400))
    count = (ready_s - first_s) // period
    events = [failed_probes(obj, "Startup", first_s, ready_s - period, count=count)] if count else []
    (boot,) = read(obj, *events)["boots"]
    assert (boot["at_least_s"] or 0) <= true_s <= boot["seconds"]
    assert true_s - (boot["at_least_s"] or 0) <= period + 1 or not count


@pytest.mark.parametrize(
    ("first_s", "last_s", "count", "at_least_s"), [(3, 23, 3, 22), (3, 300, 4, 2), (200, 220, 3, None)]
)
def test_a_later_liveness_failure_is_not_the_starts(first_s, last_s, count, at_least_s):
    obj = pod(400, liveness=probe(0, 10, 50), readiness=probe())
    (boot,) = read(obj, failed_probes(obj, "Liveness", first_s, last_s, count=count))["boots"]
    assert boot["at_least_s"] == at_least_s


@pytest.mark.parametrize(
    ("ran_s", "threshold", "cause", "suspect"), [(28, 6, "crash", "startup"), (98, 20, "startup probe", None)]
)
def test_any_exit_code_is_a_kill_only_within_a_narrow_window(ran_s, threshold, cause, suspect):
    (ended,) = read(crash_looping(ran_s, 1, startup=probe(0, 5, threshold)))["container_exits"]
    assert (ended["cause"], ended["suspect"]) == (cause, suspect)


def test_pods_that_share_a_scrubbed_uid_stay_apart():
    pods = [pod(suffix=suffix) for suffix in "ab"]
    for each in pods:
        each["metadata"]["uid"] = "00000000-0000-0000-0000-000000000000"
    assert len({row["pod_uid"] for row in read(*pods)["pod_containers"]}) == 2


@pytest.mark.parametrize(("slowest", "excluded"), [(400, None), (401, "outlier")])
def test_an_outlier_is_more_than_ten_times_its_siblings(slowest, excluded):
    boots = [
        SimpleNamespace(
            excluded=None, seconds=s, at_least_s=None, pod=n, container="a", template_hash="t", image="i"
        )
        for n, s in enumerate((40, 40, slowest))
    ]
    exclude_outliers(boots)
    assert [boot.excluded and "outlier" for boot in boots] == [None, None, excluded]
