import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import write
from trueup.collectors.cluster.rows.values import command_line, guarded, quantity

BORN = "2026-01-01T00:00:00Z"


def thing(api_version, kind, name, **body):
    metadata = {"name": name, "namespace": "shop", **body.pop("metadata", {})}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **body}


def till(replicas=2, **container):
    pod = {"containers": [{"name": "app", "image": "till:1", **container}]}
    return thing("apps/v1", "Deployment", "till", spec={"replicas": replicas, "template": {"spec": pod}})


def autoscaler(target, **metadata):
    spec = {"scaleTargetRef": {"kind": "Deployment", "name": target}, "minReplicas": 2, "maxReplicas": 9}
    return thing("autoscaling/v2", "HorizontalPodAutoscaler", target, spec=spec, metadata=metadata)


def pod_of(workload, started_at=BORN):
    owner = {"kind": "ReplicaSet", "name": "till-abc", "controller": True}
    metadata = {"ownerReferences": [owner], "labels": {"pod-template-hash": "abc"}}
    running = [{"name": "app", "state": {"running": {"startedAt": started_at}}}]
    spec = copy.deepcopy(workload["spec"]["template"]["spec"])
    status = {"phase": "Running", "containerStatuses": running}
    return thing("v1", "Pod", "till-abc-x", metadata=metadata, spec=spec, status=status)


@pytest.fixture
def judge(trueup, tmp_path):
    def run(declared, *live, check="drift/workload", at=BORN):
        items = [*copy.deepcopy(live), thing("v1", "Event", "clock", lastTimestamp=at)]
        for item in items:
            item["metadata"]["creationTimestamp"] = BORN
        dump = {"apiVersion": "v1", "kind": "List", "items": items}
        write(tmp_path, {"dump.json": json.dumps(dump), "git/till.yaml": json.dumps(declared)})
        report = trueup.json("scan", tmp_path / "git", "--dump", "dump.json", "--whole", "--check", check)
        (result,) = report.of(check)
        return result["verdict"], result["message"]

    return run


def test_a_hand_added_variable_is_named_without_its_value(judge):
    mode = {"name": "MODE", "value": "live"}
    live = till(env=[{"name": "SKIP_AUDIT", "value": "true"}, mode])
    assert judge(till(env=[mode]), live) == ("fail", "app env[SKIP_AUDIT] is absent in git, set live")


@pytest.mark.parametrize(("threshold", "verdict"), [(3, "pass"), (40, "fail")])
def test_a_dropped_zero_and_defaults(judge, threshold, verdict):
    tcp = {"tcpSocket": {"port": 7000}}
    filled = {"periodSeconds": 10, "timeoutSeconds": 1, "successThreshold": 1, "failureThreshold": threshold}
    declared = till(livenessProbe=tcp | {"initialDelaySeconds": 0})
    assert judge(declared, till(livenessProbe=tcp | filled))[0] == verdict


@pytest.mark.parametrize(
    ("live", "verdict", "says"),
    [
        ([till(7), autoscaler("till")], "pass", "`replicas: 2` in git is redundant"),
        ([till(7), autoscaler("other", namespace="far")], "fail", "replicas is 2 in git, 7 live"),
        ([till(7)], "unknown", "HorizontalPodAutoscalers were not read"),
        ([till(0), autoscaler("till")], "fail", "0 live"),
        ([till(0), autoscaler("till", labels={"scaledobject.keda.sh/name": "till"})], "pass", "owns its 0"),
    ],
)
def test_autoscaled_replicas(judge, live, verdict, says):
    found, message = judge(till(), *live)
    assert found == verdict
    assert says in message


@pytest.mark.parametrize("check", ["drift/workload", "drift/stale-pods"])
def test_mesh_injection_is_not_drift(judge, check):
    workload = till(readinessProbe={"httpGet": {"path": "/up", "port": 7000}})
    pod = pod_of(till(readinessProbe={"httpGet": {"path": "/app-health/till/readyz", "port": 15020}}))
    pod["spec"]["containers"].append({"name": "istio-proxy", "image": "proxyv2:1"})
    assert judge(workload, workload, pod, check=check)[0] == "pass"


def test_the_order_of_variables_matters_only_where_one_uses_another(judge):
    host, url = {"name": "HOST", "value": "db"}, {"name": "URL", "value": "tcp://$(HOST)"}
    assert judge(till(env=[host, url]), till(env=[url, host]))[0] == "fail"


def test_earlier_snapshots_date_a_config_map(judge):
    workload = till(envFrom=[{"configMapRef": {"name": "settings"}}])

    def on(day, value, started_at="2026-01-02T00:00:00Z"):
        config_map = thing("v1", "ConfigMap", "settings", data={"MODE": value})
        live = workload, pod_of(workload, started_at), config_map
        return judge(workload, *live, check="drift/stale-pods", at=f"2026-01-0{day}T00:00:00Z")[0]

    assert [on(3, "a"), on(4, "b"), on(6, "b", "2026-01-05T00:00:00Z")] == ["unknown", "fail", "pass"]


def test_managed_fields_date_a_config_map(judge):
    workload = till(envFrom=[{"configMapRef": {"name": "settings"}}])
    write_of_data = {"time": "2026-01-02T00:00:00Z", "fieldsV1": {"f:data": {}}}
    config_map = thing("v1", "ConfigMap", "settings", metadata={"managedFields": [write_of_data]})
    live = workload, pod_of(workload), config_map
    assert judge(workload, *live, check="drift/stale-pods", at="2026-01-03T00:00:00Z")[0] == "fail"


@pytest.mark.parametrize(
    ("reason", "verdict"), [("ReplicaSetUpdated", "unknown"), ("ProgressDeadlineExceeded", "fail")]
)
def test_a_later_file_in_a_dump_does_not_stall_a_rollout(judge, reason, verdict):
    progress = {"type": "Progressing", "reason": reason, "lastUpdateTime": BORN}
    live = till() | {"status": {"replicas": 2, "updatedReplicas": 1, "conditions": [progress]}}
    found, _ = judge(till(), live, pod_of(live), check="drift/stale-pods", at="2026-06-01T00:00:00Z")
    assert found == verdict


def test_only_harmless_values_are_kept():
    assert [guarded("TIMEOUT", "30s"), guarded("DEBUG", True)] == ["30s", "true"]
    assert guarded("DB_PASSWORD", "123456").startswith("#")
    line = command_line(["--port=80", "--password", "123456", "-p", "123456", "-phunter2", "--url=hunter2"])
    assert line.startswith("--port=80 --password #")
    assert "123456" not in line
    assert "hunter2" not in line


@settings(derandomize=True, max_examples=50)
@given(st.integers(1, 10**6))
def test_a_quantity_has_one_spelling(n):
    assert quantity(f"{n}Gi") == quantity(f"{n * 1024}Mi") == quantity(n * 2**30) != quantity(f"{n}G")
    assert quantity(n / 1000) == quantity(f"{n}m") != quantity(f"{n + 1}m")


@pytest.mark.parametrize(
    ("annotation", "verdict"),
    [("helm.sh/hook", "unknown"), ("argocd.argoproj.io/hook", "unknown"), ("team", "fail")],
)
def test_an_absent_hook_is_not_missing(judge, annotation, verdict):
    declared = till()
    declared["metadata"] |= {"name": "warm-up", "annotations": {annotation: "pre-install"}}
    assert judge(declared, till())[0] == verdict


def test_a_finding_names_what_could_not_be_compared(judge):
    verdict, message = judge(till(), till(replicas=4, image="till:2"))
    assert verdict == "fail"
    assert "replicas" in message.partition("Not compared: ")[2]
