import json

import pytest
import yaml

from trueup.measures.drift.ignored import explain
from trueup.tables.drift import ComparedValue

APPLIED, BEHIND = "gitops/synced-but-not-applied", "gitops/revision-behind"
RESOURCE = {"group": "apps", "kind": "Deployment", "namespace": "shop", "name": "api", "status": "Synced"}


def deployment(threshold=9, variables=("MODE",)):
    container = {
        "name": "api",
        "image": "example/api:1",
        "env": [{"name": name, "value": "hunter2"} for name in variables],
        "startupProbe": {"tcpSocket": {"port": 80}, "failureThreshold": threshold},
    }
    metadata = {"name": "api", "namespace": "shop"}
    spec = {"template": {"spec": {"containers": [container]}}}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec}


def declare(clone, threshold):
    return clone.commit({"deploy/api.yaml": yaml.dump(deployment(threshold))})


def application(clone, revision, **spec):
    source = {"repoURL": str(clone.origin), "path": "deploy", "targetRevision": "main"}
    destination = {"server": "https://kubernetes.default.svc", "namespace": "shop"}
    return {
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Application",
        "metadata": {"name": "api", "namespace": "argocd", "uid": "1"},
        "spec": {"source": source, "destination": destination, **spec},
        "status": {
            "sync": {"status": "Synced", "revision": revision},
            "operationState": {"phase": "Succeeded", "syncResult": {"revision": revision}},
            "resources": [RESOURCE],
        },
    }


def scan(trueup, items, *arguments):
    dump = json.dumps({"apiVersion": "v1", "kind": "List", "items": items}).encode()
    report = trueup.json("scan", *arguments, "--dump", "-", stdin=dump)
    assert "hunter2" not in json.dumps(report.document)
    return {row["check_id"]: row for row in report.results if row["subject"].endswith("/api")}


def test_an_ignored_image_blocks_its_neighbour(trueup, clone):
    rule = {"group": "apps", "kind": "Deployment", "jsonPointers": ["/spec/template/spec/containers/0/image"]}
    policy = {"syncOptions": ["RespectIgnoreDifferences=true"]}
    app = application(clone, declare(clone, 9), ignoreDifferences=[rule], syncPolicy=policy)
    found = scan(trueup, [app, deployment(200)], clone.folder, "-n", "shop")
    assert (found[APPLIED]["verdict"], found[BEHIND]["verdict"]) == ("fail", "pass")
    assert "9 in git, 200 live; ignoreDifferences is the likely cause" in found[APPLIED]["message"]
    assert found[APPLIED]["cause"] == found["drift/workload"]["cause"]


def test_a_hand_added_variable(trueup, clone):
    live = deployment(variables=("MODE", "SKIP_AUDIT"))
    found = scan(trueup, [application(clone, declare(clone, 9)), live], clone.folder)
    assert found[APPLIED]["verdict"] == "fail"
    assert "SKIP_AUDIT" in found[APPLIED]["message"]


def test_a_checkout_that_is_merely_ahead(trueup, clone):
    items = [application(clone, declare(clone, 200)), deployment(200)]
    clone.commit({"README.md": "Other files do not count."})
    assert scan(trueup, items, clone.folder)[BEHIND]["verdict"] == "pass"
    declare(clone, 9)
    found = scan(trueup, items, clone.folder)
    assert (found[APPLIED]["verdict"], found[BEHIND]["verdict"]) == ("pass", "fail")
    assert "1 later commit changes deploy/api.yaml" in found[BEHIND]["message"]
    assert found[BEHIND]["cause"] == found["drift/workload"]["cause"]
    assert clone.git("status", "--porcelain") == ""


def test_a_commit_that_the_checkout_lacks(trueup, clone):
    declare(clone, 9)
    found = scan(trueup, [application(clone, "a" * 40), deployment(200)], clone.folder)
    for check in (APPLIED, BEHIND):
        assert found[check]["verdict"] == "unknown"
        assert "git fetch" in found[check]["message"]


def test_a_hub_is_not_compared_with_what_it_deploys_elsewhere(trueup, clone):
    app = application(clone, declare(clone, 9), destination={"name": "edge", "namespace": "shop"})
    found = scan(trueup, [app, deployment(200)], clone.folder)
    assert found[APPLIED]["verdict"] == "unknown"
    assert "another cluster, edge" in found[APPLIED]["message"]


@pytest.mark.parametrize(("compared", "verdict"), [("a" * 40, "fail"), ("b" * 40, "unknown")])
def test_succeeded_with_a_missing_resource_in_a_dump_of_applications(trueup, clone, compared, verdict):
    app = application(clone, "a" * 40)
    app["status"]["sync"] = {"status": "OutOfSync", "revision": compared}
    app["status"]["resources"] = [RESOURCE | {"status": "OutOfSync", "health": {"status": "Missing"}}]
    assert scan(trueup, [app])[APPLIED]["verdict"] == verdict


@pytest.mark.parametrize(
    ("rule", "container", "field", "hidden"),
    [
        ("/spec/replicas", None, "replicas", True),
        ("/spec/replicas", "api", "image", False),
        (".spec.template.spec.containers[].image", "api", "image", True),
        ("/spec/template/spec/containers/0/resources", "api", "resources.limits.cpu", True),
        ('.spec.template.spec.containers[] | select(.name == "proxy") | .image', "api", "image", False),
        ('.spec.template.spec.containers[].env[] | select(.name == "A")', "api", "env[A]", True),
        ('.spec.template.spec.containers[].env[] | select(.name == "A")', "api", "env[B]", False),
        ("/spec/template/metadata/annotations/a.io~1b", None, "template.annotations[a.io/b]", True),
    ],
)
def test_which_rule_hides_a_field(rule, container, field, hidden):
    where = {"env": "prod", "namespace": "shop", "kind": "Deployment", "name": "api", "container": container}
    difference = ComparedValue(**where, field=field, declared="1", observed="2", outcome="differs")
    assert (explain(difference, [rule], respected=False) is not None) == hidden


CHART = {
    "deploy/Chart.yaml": "{apiVersion: v2, name: api, version: 1.0.0}",
    "deploy/templates/api.yaml": yaml.dump(deployment(777)).replace("777", "{{ .Values.threshold }}"),
}
OVERLAY = {
    "deploy/kustomization.yaml": "resources: [../base]",
    "base/kustomization.yaml": "resources: [a.yaml]",
}


@pytest.mark.parametrize(
    ("fixed", "changing", "text"),
    [(CHART, "deploy/values.yaml", "threshold: 777"), (OVERLAY, "base/a.yaml", yaml.dump(deployment(777)))],
    ids=["helm", "kustomize"],
)
def test_a_past_commit_is_rendered(trueup, clone, lab_path, fixed, changing, text):
    synced = clone.commit({**fixed, changing: text.replace("777", "200")})
    clone.commit({changing: text.replace("777", "9")})
    found = scan(trueup, [application(clone, synced), deployment(200)], clone.folder)
    assert (found[APPLIED]["verdict"], found[BEHIND]["verdict"]) == ("pass", "fail")
    assert found[BEHIND]["path"] == changing
