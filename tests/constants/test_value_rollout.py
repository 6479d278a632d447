"""The rollout table, from dumps."""

import json
from datetime import UTC, datetime, timedelta

from tests.lab.objects import booted_pod, deployment, probe, stamp

DAY_ONE = datetime(2026, 3, 1, tzinfo=UTC)
NEWEST = "SELECT env, value, state, carrying, workloads, boots, restarts, pending FROM rollout WHERE newest"


def service(name, threshold):
    made = deployment(name, startup=probe(threshold=threshold))
    made["metadata"] |= {"uid": name, "creationTimestamp": stamp(DAY_ONE)}
    return made | {"status": {"replicas": 1}}


def pod(workload, suffix, day, revision, restarts=0):
    made = booted_pod(workload, suffix, DAY_ONE + timedelta(days=day), 25, revision)
    made["status"]["containerStatuses"][0]["restartCount"] = restarts
    return made


def collect(trueup, tmp_path, env, *items):
    path = tmp_path / f"{env}.json"
    path.write_text(json.dumps({"kind": "List", "apiVersion": "v1", "items": items}))
    assert trueup("collect", "--dump", path, "--env", env).status == 0


def test_the_demo_is_rolled_out_in_test_and_staging_and_pending_in_prod(trueup, demo_store):
    rows = trueup.sql("FROM rollout WHERE newest AND setting LIKE '%failureThreshold'", "--store", demo_store)
    shown = ("value", "state", "carrying", "workloads", "restarts", "soak_days")
    done = (18, "rolled out", 17, 17, 0, 19.0)
    assert {row["env"]: tuple(row[name] for name in shown) for row in rows} == {
        "test": done,
        "staging": done,
        "prod": (18, "pending", 0, 17, None, None),
    }
    table = trueup("evidence", "show", "rollout", "--store", demo_store).stdout
    assert "17 of 17" in table
    assert "and 14 more (at 360)" in table


def test_a_change_between_snapshots_counts_only_what_ran_with_it(trueup, tmp_path):
    old, new, other = service("api", 90), service("api", 12), service("web", 90)
    steady = [other, pod(other, "a", 0, "w1")]
    collect(trueup, tmp_path, "prod", old, pod(old, "a", 0, "r1", restarts=5), *steady)
    assert trueup.sql(NEWEST) == []

    collect(
        trueup, tmp_path, "prod", new, pod(old, "a", 0, "r1", restarts=5), pod(new, "b", 2, "r2"), *steady
    )
    (row,) = trueup.sql(NEWEST)
    assert list(row.values()) == ["prod", 12, "under way", 0, 1, 1, 0, ["api"]]

    collect(
        trueup, tmp_path, "prod", new, pod(new, "b", 2, "r2"), pod(new, "c", 3, "r2", restarts=2), *steady
    )
    (row,) = trueup.sql(NEWEST)
    assert list(row.values()) == ["prod", 12, "rolled out", 1, 1, 1, 2, []]


def test_with_no_pod_seen_it_does_not_claim_a_quiet_rollout(trueup, tmp_path):
    collect(trueup, tmp_path, "prod", service("api", 90))
    collect(trueup, tmp_path, "prod", service("api", 12))
    (row,) = trueup.sql(NEWEST)
    assert (row["state"], row["boots"], row["restarts"]) == ("set, not seen running", None, None)
