import contextlib
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.lab.objects import booted_pod, deployment, probe
from trueup.collectors.cluster.rows.objects import MalformedObject, dig, timestamp, unwrap_lists
from trueup.collectors.cluster.rows.origin import Origin, Place
from trueup.collectors.cluster.rows.probes import ProbeValues, read_probes
from trueup.collectors.cluster.rows.workloads import is_workload, workload_rows
from trueup.redact import redacted
from trueup.tables.spool import encode, fields

LIVE = Origin(side="live", env="prod")
NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)
anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=4,
)


def rows_of(table, obj, origin=LIVE):
    return [row for row in workload_rows(obj, origin) if row.table.name == table]


def startup(written):
    return read_probes({"startupProbe": written})["startup"]


def paths(value, path=()):
    steps = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for step in steps:
        yield (*path, step)
        yield from paths(value[step], (*path, step))


def test_missing_and_zero_timings_take_the_defaults():
    assert startup({"tcpSocket": {"port": 80}, "periodSeconds": 0}) == ProbeValues("tcp :80", 0, 10, 1, 3, 1)


@pytest.mark.parametrize("value", ["${THRESHOLD}", -1, 1.5, True, 2**31, [3]])
def test_a_timing_that_is_no_count_is_refused(value):
    with pytest.raises(MalformedObject, match="failureThreshold"):
        startup({"failureThreshold": value})


@pytest.mark.parametrize(
    "handler",
    [
        lambda secret: {"httpGet": {"port": 80, "path": f"/health?token={secret}"}},
        lambda secret: {"httpGet": {"port": 80, "httpHeaders": [{"name": "Token", "value": secret}]}},
        lambda secret: {"exec": {"command": ["redis-cli", "-a", secret]}},
        lambda secret: {"exec": {"command": [f"PASSWORD={secret} check"]}},
    ],
)
def test_handlers_differ_by_their_secrets_without_holding_them(handler):
    first, second = (startup(handler(secret)).handler for secret in ("hunter2", "hunter3"))
    assert first != second
    assert "hunter" not in first


@pytest.mark.parametrize("number", [2, 2.0, "2"])
def test_numbers_may_be_spelled_other_ways(number):
    api = deployment("api") | {"status": {"readyReplicas": number}}
    assert rows_of("workloads", api)[0].ready_replicas == 2
    assert startup({"tcpSocket": {"port": number}, "periodSeconds": number}) == ProbeValues(
        "tcp :2", 0, 2, 1, 3, 1
    )


def test_what_counts_as_a_workload():
    api = deployment("api")
    pod = booted_pod(api, "a", NOON, 3)
    assert is_workload(api)
    assert is_workload(pod | {"metadata": {"name": "bare"}})
    assert not is_workload(pod)
    assert not is_workload(api | {"apiVersion": "example.com/v1"})
    assert not is_workload(api | {"spec": {"replicas": 3}})


def test_a_cron_job_and_the_roles_of_its_containers():
    inits = [{"name": "migrate"}, {"name": "proxy", "restartPolicy": "Always"}]
    template = {"spec": {"containers": [{"name": "app"}], "initContainers": inits}}
    spec = {"jobTemplate": {"spec": {"template": template}}}
    rows = rows_of("containers", {"kind": "CronJob", "metadata": {"name": "nightly"}, "spec": spec})
    assert {row.container: row.role for row in rows} == {"migrate": "init", "proxy": "sidecar", "app": "main"}


def test_a_declared_probe_points_at_its_threshold():
    origin = Origin(side="declared", env="prod", locate=lambda path: Place(str(path[-1]) if path else "top"))
    api = deployment("api", startup={"grpc": {"port": 9}, "failureThreshold": 360})
    assert [row.path for row in rows_of("probes", api, origin)] == ["failureThreshold"]
    settings = {row.field: row.value for row in rows_of("probe_settings", api, origin)}
    assert settings == {"grpc": "grpc :9", "failureThreshold": "360"}


@given(st.data(), anything, st.sampled_from(["live", "declared"]))
def test_any_damage_gives_storable_rows_or_a_refusal(data, value, side):
    api = deployment("api", startup=probe(), liveness={"exec": {"command": ["check", "-v"]}})
    *way, last = data.draw(st.sampled_from(list(paths(api))))
    dig(api, *way)[last] = value
    if is_workload(api):
        with contextlib.suppress(MalformedObject):
            assert all(encode(fields(row)) for row in workload_rows(api, Origin(side=side, env=None)))


@pytest.mark.parametrize("value", [None, 5, "", "REDACTED", "0001-01-01T00:00:00Z", "1970-01-01T00:00:00Z"])
def test_a_missing_or_scrubbed_time_is_no_time(value):
    assert timestamp(value) is None


def test_times_are_in_utc():
    assert timestamp("2026-03-01T15:00:00+03:00") == timestamp("2026-03-01T12:00:00Z") == NOON


def test_typed_lists_give_their_items_a_kind():
    document = {"kind": "List", "items": [{"kind": "PodList", "apiVersion": "v1", "items": [{}, None]}]}
    assert list(unwrap_lists(document)) == [{"kind": "Pod", "apiVersion": "v1"}]


@given(st.text("abc:@%!$", min_size=1, max_size=12))
def test_urls_lose_their_credentials(password):
    text = f"GET https://me:{password}@prom.example/api?token={password} failed"
    assert redacted(text) == "GET https://prom.example/api failed"
