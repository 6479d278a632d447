import json
from datetime import UTC, datetime, timedelta

import pytest
import yaml

from tests.cluster.harvests import read
from tests.lab.objects import booted_pod, deployment, probe, stamp
from tests.support import git, write
from trueup.collectors.cluster.rows.deploys import rollout_waves

NOW = datetime.now(UTC)


def replica_set(number, **container):
    template = {"spec": {"containers": [{"name": "app", "image": "api:1", **container}]}}
    owner = {"kind": "Deployment", "name": "api", "controller": True}
    metadata = {
        "name": f"api-{number}",
        "namespace": "shop",
        "ownerReferences": [owner],
        "creationTimestamp": stamp(NOW - timedelta(hours=9 - number)),
        "labels": {"pod-template-hash": str(number)},
        "annotations": {"deployment.kubernetes.io/revision": str(number)},
    }
    return {
        "apiVersion": "apps/v1",
        "kind": "ReplicaSet",
        "metadata": metadata,
        "spec": {"template": template},
    }


def test_a_revision_shows_figures_and_names_everything_else():
    before = replica_set(1, resources={"limits": {"memory": "1Gi"}}, args=["a"])
    env = [{"name": "PIN", "value": "hunter2"}]
    after = replica_set(
        2, image="api:2", resources={"limits": {"memory": "512Mi"}}, args=["hunter2"], env=env
    )
    assert read(after, before)["revisions"][0]["changes"] == [
        "image of app: api:1 to api:2",
        "resources.limits.memory of app: 1Gi to 512Mi",
        "args of app changed",
        "env.PIN of app added",
    ]


@pytest.mark.parametrize(
    ("kind", "replicas", "strategy", "waves"),
    [
        ("Deployment", 4, {"rollingUpdate": {"maxSurge": "100%", "maxUnavailable": 0}}, 1),
        ("Deployment", 10, {}, 2),
        ("Deployment", 3, {}, 3),
        ("Deployment", 9, {"type": "Recreate"}, 1),
        ("StatefulSet", 5, {}, 5),
        ("StatefulSet", 5, {"type": "OnDelete"}, None),
    ],
)
def test_a_rollout_takes_the_steps_that_its_surge_allows(kind, replicas, strategy, waves):
    spec = {"replicas": replicas, "strategy": strategy, "updateStrategy": strategy}
    assert rollout_waves({"kind": kind, "spec": spec}) == waves


def test_commits_syncs_and_rollouts_come_in_order(trueup, tmp_path):
    api = deployment("api", startup=probe())
    repo = write(tmp_path / "repo", {"api.yaml": yaml.safe_dump(api)})
    git(repo, "init")
    git(repo, "add", ".")
    git(repo, "commit", "-m", "Add the API", GIT_COMMITTER_DATE=stamp(NOW - timedelta(hours=20)))
    git(write(repo, {"README.md": "Other"}), "add", ".")
    git(repo, "commit", "-m", "Not about the API")
    status = {
        "resources": [{"kind": "Deployment", "namespace": "shop", "name": "api"}],
        "history": [{"revision": "a" * 40, "deployedAt": stamp(NOW - timedelta(hours=10))}],
    }
    app = {"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "status": status}
    app["metadata"] = {"name": "shop", "namespace": "argocd"}
    pod = booted_pod(api, "a", NOW, 5)
    pod["metadata"]["labels"].pop("pod-template-hash")
    pod["metadata"]["ownerReferences"][0]["name"] = "api-2"
    items = [api, app, replica_set(1), replica_set(2, image="api:2"), pod]
    write(tmp_path, {"dump.json": json.dumps({"kind": "List", "items": items})})
    trueup("collect", repo, "--env", "prod", "--dump", "dump.json")
    rows = json.loads(trueup("timeline", "api", "--format", "json").stdout)
    assert [(row["kind"], row["detail"]) for row in rows] == [
        ("commit", "Add the API"),
        ("sync", "to aaaaaaaa"),
        ("rollout", "revision 1: template 1"),
        ("rollout", "revision 2: image of app: api:1 to api:2"),
    ]


def test_objects_with_no_kind_are_read_by_their_shape(trueup, tmp_path):
    pod = booted_pod(deployment("api", startup=probe()), "a", NOW, 5)
    del pod["kind"], pod["apiVersion"]
    write(tmp_path, {"archive/config/pod/shop/a.json": json.dumps(pod)})
    assert trueup.json("scan", "--dump", "archive").verdicts("rollout/failing") == {
        "shop/Deployment/api": "pass"
    }
