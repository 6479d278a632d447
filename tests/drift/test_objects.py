"""Objects other than Deployments, as a real API server stores them."""

import json

import pytest
import yaml

from tests.lab.cluster import Cluster
from tests.repo.harvesting import deployment
from tests.support import write

AROUND = """\
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: old}
spec:
  scaleTargetRef: {kind: Deployment, name: other, apiVersion: apps/v1}
  maxReplicas: 4
  targetCPUUtilizationPercentage: 70
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: api}
spec:
  scaleTargetRef: {kind: Deployment, name: api, apiVersion: apps/v1}
  maxReplicas: 6
  behavior: {scaleDown: {stabilizationWindowSeconds: 60}}
  metrics:
    - {type: Resource, resource: {name: memory, target: {type: AverageValue, averageValue: 1024Mi}}}
---
apiVersion: v1
kind: Service
metadata: {name: api}
spec:
  type: LoadBalancer
  sessionAffinity: ClientIP
  selector: {app: api}
  ports: [{name: http, port: 80}, {name: dns, port: 53, protocol: UDP, targetPort: dns}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: api
  annotations: {nginx.ingress.kubernetes.io/proxy-read-timeout: "60"}
spec:
  rules:
    - host: shop.example
      http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: api, port: {number: 80}}}}]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api}
spec: {minAvailable: 1, selector: {matchLabels: {app: api}}}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: api}
spec:
  scaleTargetRef: {name: worker}
  triggers: [{type: rabbitmq, metadata: {value: "20", host: "amqp://guest:hunter2@mq"}}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: api}
data: {PASSWORD: hunter2, WORKERS: "4"}
"""
ROLLOUT = """
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: api}
spec:
  replicas: 3
  workloadRef: {apiVersion: apps/v1, kind: Deployment, name: api, scaleDown: onsuccess}
  strategy: {canary: {steps: [{setWeight: 20}, {pause: {}}]}}
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as own:
        own.define("keda.sh/v1alpha1", "ScaledObject")
        own.define("argoproj.io/v1alpha1", "Rollout")
        yield own


@pytest.fixture
def shop(cluster, trueup, tmp_path):
    namespace = cluster.new_namespace()

    def kubectl(*arguments):
        return cluster.kubectl("-n", namespace, *arguments)

    def scan(kubeconfig=cluster.kubeconfig):
        report = trueup.json(
            "scan", "shop", "--cluster", "--kubeconfig", kubeconfig, "-n", namespace, "--check", "drift"
        )
        results = report.of("drift/object") + report.of("drift/workload")
        return {one["subject"].removeprefix(f"{namespace}/"): one for one in results}

    write(tmp_path, {"shop/around.yaml": AROUND, "shop/api.yaml": deployment()})
    kubectl("apply", "-f", tmp_path / "shop")
    return kubectl, scan


def failures(results):
    return {subject: one["message"] for subject, one in results.items() if one["verdict"] != "pass"}


def test_what_the_server_fills_in_is_no_drift_and_each_change_by_hand_is(shop, trueup):
    kubectl, scan = shop
    assert (len(found := scan()), failures(found)) == (8, {})

    def patch(name, change):
        kubectl("patch", name, "--type=merge", "-p", json.dumps(change))

    patch("hpa/api", {"spec": {"maxReplicas": 20}})
    target = {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 50}}
    patch("hpa/old", {"spec": {"metrics": [{"type": "Resource", "resource": target}]}})
    patch("service/api", {"spec": {"selector": {"track": "canary"}}})
    patch(
        "ingress/api",
        {"metadata": {"annotations": {"nginx.ingress.kubernetes.io/proxy-read-timeout": "600"}}},
    )
    patch("scaledobject/api", {"spec": {"maxReplicaCount": 3}})
    patch("configmap/api", {"data": {"WORKERS": "8"}})
    kubectl("delete", "pdb/api")
    found = scan()
    assert failures(found) == {
        "HorizontalPodAutoscaler/api": "maxReplicas is 6 in git, 20 live",
        "HorizontalPodAutoscaler/old": "metrics[cpu].resource.target.averageUtilization is 70 in git, "
        "50 live",
        "Service/api": "selector[track] is absent in git, canary live",
        "Ingress/api": "annotations[nginx.ingress.kubernetes.io/proxy-read-timeout] is 60 in git, 600 live",
        "ScaledObject/api": "maxReplicaCount is absent in git, 3 live",
        "ConfigMap/api": "data[WORKERS] is 4 in git, 8 live",
        "PodDisruptionBudget/api": found["PodDisruptionBudget/api"]["message"],
    }
    assert found["PodDisruptionBudget/api"]["observed"] == "absent"
    assert AROUND.split("\n")[found["HorizontalPodAutoscaler/old"]["line"] - 1].endswith("Percentage: 70")
    assert "hunter2" not in str(trueup.sql("FROM internal.object_fields"))


def test_an_older_role_leaves_only_the_new_kinds_unknown(shop, cluster):
    _, scan = shop
    older = [
        "deployments",
        "statefulsets",
        "daemonsets",
        "cronjobs",
        "jobs",
        "pods",
        "horizontalpodautoscalers",
        "configmaps",
    ]
    found = scan(cluster.restricted(older))
    assert {subject: one["verdict"] for subject, one in found.items() if one["verdict"] != "pass"} == {
        f"{kind}/api": "unknown" for kind in ("Service", "Ingress", "PodDisruptionBudget", "ScaledObject")
    }


def test_an_ignored_field_is_left_to_its_owner_and_others_are_not(shop, tmp_path):
    kubectl, scan = shop
    write(
        tmp_path,
        {
            "trueup.toml": '[[drift.ignore]]\nkind = "Deployment"\n'
            'fields = ["resources", "env[OTEL_*]"]\nowner = "the VPA"'
        },
    )
    kubectl("set", "resources", "deploy/api", "--limits=cpu=2")
    kubectl("set", "env", "deploy/api", "OTEL_RATE=1")
    assert "resources.limits.cpu is left to the VPA" in scan()["Deployment/api"]["message"]
    kubectl("set", "env", "deploy/api", "MODE=1")
    assert failures(scan()) == {"Deployment/api": "app env[MODE] is absent in git, set live"}


def test_a_rollout_that_borrows_a_template_owns_the_replicas_of_its_deployment(shop, tmp_path):
    kubectl, scan = shop
    kubectl("apply", "-f", write(tmp_path, {"shop/rollout.yaml": ROLLOUT}) / "shop/rollout.yaml")
    kubectl("scale", "deploy/api", "--replicas=0")
    assert "Rollout/api" in (found := scan()) and failures(found) == {}
    change = [{"op": "replace", "path": "/spec/strategy/canary/steps/0/setWeight", "value": 50}]
    kubectl("patch", "rollout/api", "--type=json", "-p", json.dumps(change))
    assert failures(scan()) == {"Rollout/api": "strategy.canary.steps[0].setWeight is 20 in git, 50 live"}


def verdict_on(trueup, tmp_path, declared, live):
    write(
        tmp_path,
        {"shop/a.yaml": json.dumps(declared), "dump.json": json.dumps(live | {"status": {"replicas": 1}})},
    )
    (result,) = trueup.json("scan", "shop", "--dump", "dump.json", "--check", "drift/workload").results
    return result["verdict"]


@pytest.mark.parametrize(
    ("submitted", "live", "verdict"), [("10m", "250m", "pass"), ("20m", "250m", "fail"), ("10m", "1", "fail")]
)
def test_what_autopilot_adjusts_is_compared_as_it_was_submitted(trueup, tmp_path, submitted, live, verdict):
    ours, theirs = (yaml.safe_load(deployment(namespace="shop")) for _ in range(2))
    ours["spec"]["template"]["spec"]["containers"][0]["resources"] = {"requests": {"cpu": "10m"}}
    pod = theirs["spec"]["template"]["spec"]
    pod["containers"][0] |= {
        "resources": {"requests": {"cpu": live, "memory": "2Gi"}},
        "securityContext": {"capabilities": {"drop": ["NET_RAW"]}},
    }
    pod["tolerations"] = [{"key": "kubernetes.io/arch", "value": "amd64", "effect": "NoSchedule"}]
    sides = {"input": {"cpu": submitted}, "output": {"cpu": "250m", "memory": "2Gi"}}
    adjustment = {
        side: {"containers": [{"name": "app", "requests": amounts}]} for side, amounts in sides.items()
    }
    theirs["metadata"]["annotations"] = {"autopilot.gke.io/resource-adjustment": json.dumps(adjustment)}
    assert verdict_on(trueup, tmp_path, ours, theirs) == verdict


@pytest.mark.parametrize(("triggered", "verdict"), [(True, "pass"), (False, "fail")])
def test_a_deployment_config_takes_its_image_from_its_trigger(trueup, tmp_path, triggered, verdict):
    ours, theirs = (
        yaml.safe_load(deployment(namespace="shop", image=image))
        for image in ("api", "registry/api@sha256:ab")
    )
    trigger = {"type": "ImageChange", "imageChangeParams": {"automatic": True, "containerNames": ["app"]}}
    for one in (ours, theirs):
        one |= {"apiVersion": "apps.openshift.io/v1", "kind": "DeploymentConfig"}
        one["spec"] |= {"selector": {"app": "api"}} | ({"triggers": [trigger]} if triggered else {})
    theirs["spec"].setdefault("triggers", [{"type": "ConfigChange"}])
    theirs["spec"] |= {
        "test": False,
        "strategy": {
            "type": "Rolling",
            "activeDeadlineSeconds": 21600,
            "rollingParams": {"timeoutSeconds": 600, "maxSurge": "25%"},
        },
    }
    assert verdict_on(trueup, tmp_path, ours, theirs) == verdict


def test_a_workload_of_an_unknown_kind_is_listed_on_both_sides(trueup, tmp_path):
    clone_set = (
        deployment("odd", namespace="shop")
        .replace("apps/v1", "apps.kruise.io/v1alpha1")
        .replace("Deployment", "CloneSet")
    )
    dump = f"{clone_set}---\n{deployment(namespace='shop')}status: {{replicas: 1}}"
    trueup(
        "collect",
        write(tmp_path / "shop", {"odd.yaml": clone_set}),
        "--dump",
        write(tmp_path, {"d.yaml": dump}) / "d.yaml",
    )
    unread = trueup.sql("SELECT path FROM unread WHERE reason LIKE '%trueup does not know%' ORDER BY path")
    assert unread == [{"path": "odd.yaml"}, {"path": "shop/CloneSet/odd"}]
