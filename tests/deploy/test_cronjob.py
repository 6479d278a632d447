"""deploy/cronjob, applied to the lab as it ships."""

import copy
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.cluster.harvests import START, live
from tests.lab.aws import serve_aws
from tests.lab.objects import booted_pod, deployment, probe
from tests.lab.programs import program
from tests.support import write

FOLDER = Path(__file__).parents[2] / "deploy/cronjob"
NOT_IN_THE_LAB = ("scaledobjects", "deploymentconfigs", "rollouts")
ACCOUNT = "system:serviceaccount:trueup:trueup"


@pytest.fixture(scope="module")
def shipped():
    built = subprocess.run([program("kustomize"), "build", FOLDER], capture_output=True, check=True)
    return list(yaml.safe_load_all(built.stdout))


def only(objects, kind):
    (found,) = (obj for obj in objects if obj["kind"] == kind)
    return found


@pytest.fixture(scope="module")
def pod(shipped):
    return only(shipped, "CronJob")["spec"]["jobTemplate"]["spec"]["template"]["spec"]


@pytest.fixture(scope="module")
def token(cluster, shipped):
    cluster.kubectl("apply", "--warnings-as-errors", "-f", "-", stdin=yaml.safe_dump_all(shipped))
    wait_for_listing(cluster, "", "pods", allowed=True)
    request = {"spec": {"expirationSeconds": 3600}}
    yield cluster.request("POST", "/api/v1/namespaces/trueup/serviceaccounts/trueup/token", request)[
        "status"
    ]["token"]
    # Other tests list the whole cluster.
    cluster.request("DELETE", "/apis/batch/v1/namespaces/trueup/cronjobs/trueup")


@pytest.fixture(scope="module")
def namespace(cluster):
    name = cluster.new_namespace()
    api = deployment("api", name, startup=probe(period=1, threshold=90))
    cluster.apply(api, booted_pod(api, "a", START, seconds=33))
    return name


def wait_for_listing(cluster, group, resource, allowed):
    attributes = {"verb": "list", "group": group, "resource": resource}
    review = {"spec": {"user": ACCOUNT, "resourceAttributes": attributes}}
    path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
    assert any(cluster.request("POST", path, review)["status"]["allowed"] == allowed for _ in range(2000))


@pytest.mark.usefixtures("token")
def test_the_pod_is_admitted_where_a_looser_one_is_not(cluster, pod):
    def create(spec):
        body = {"metadata": {"name": "trial"}, "spec": spec}
        cluster.request("POST", "/api/v1/namespaces/trueup/pods?dryRun=All&fieldValidation=Strict", body)

    create(pod)
    with pytest.raises(AssertionError, match=r"violates PodSecurity.*restricted"):
        create(pod | {"securityContext": {}})


def test_the_role_reads_what_an_admin_reads(cluster, token, namespace):
    ours = live(cluster.write_kubeconfig({"token": token}))
    assert ours == live(cluster.kubeconfig)
    assert any(row["namespace"] == namespace for row in ours["workloads"])
    assert (ours["gaps"], ours["unread"]) == ({}, [])


def test_the_role_only_lists_and_needs_all_of_it(cluster, token, shipped):
    role, kubeconfig = only(shipped, "ClusterRole"), cluster.write_kubeconfig({"token": token})
    assert all(rule["verbs"] == ["list"] and len(rule["apiGroups"]) == 1 for rule in role["rules"])
    granted = [(at, resource) for at, rule in enumerate(role["rules"]) for resource in rule["resources"]]
    assert not {"secrets", "*"} & {resource for _, resource in granted}
    try:
        for at, resource in (one for one in granted if one[1] not in NOT_IN_THE_LAB):
            less = copy.deepcopy(role)
            (group,) = less["rules"][at]["apiGroups"]
            less["rules"][at]["resources"].remove(resource)
            cluster.apply(less | {"rules": [rule for rule in less["rules"] if rule["resources"]]})
            wait_for_listing(cluster, group, resource, allowed=False)
            assert [row["path"] for row in live(kubeconfig)["unread"]] == [resource]
    finally:
        cluster.apply(role)
        wait_for_listing(cluster, group, resource, allowed=True)


def start(shipped, pod, root, programs, changes=()):
    """Run the container's command, with its volumes under `root` and its own variables."""
    (container,) = pod["containers"]
    maps = {obj["metadata"]["name"]: obj["data"] for obj in shipped if obj["kind"] == "ConfigMap"}
    volumes, command = {volume["name"]: volume for volume in pod["volumes"]}, container["command"]
    for mount in container["volumeMounts"]:
        folder = root / mount["name"]
        folder.mkdir()
        command = [word.replace(f" {mount['mountPath']}/", f" {mount['name']}/") for word in command]
        for name, text in maps.get(volumes[mount["name"]].get("configMap", {}).get("name"), {}).items():
            for old, new in changes:
                text = text.replace(old, new)
            (folder / name).write_text(text)
    env = os.environ | maps[container["envFrom"][0]["configMapRef"]["name"]]
    env |= {"PATH": f"{programs}:{env['PATH']}", "HOME": str(root / "tmp"), "TMPDIR": str(root / "tmp")}
    return subprocess.Popen(command, cwd=root, env=env, stdout=subprocess.PIPE, text=True)


def test_its_command_collects_and_pushes(cluster, shipped, pod, token, namespace, trueup, tmp_path):
    server = json.loads(cluster.kubeconfig.read_text())["clusters"][0]["cluster"]
    write(
        tmp_path,
        {"account/token": token, "account/ca.crt": Path(server["certificate-authority"]).read_bytes()},
    )
    changes = {
        "https://kubernetes.default.svc": cluster.url,
        "/var/run/secrets/kubernetes.io/serviceaccount": str(tmp_path / "account"),
    }
    # Were one of them spelled otherwise, the command would look outside the lab.
    assert all(old in (FOLDER / "kubeconfig.yaml").read_text() for old in changes)
    with serve_aws() as aws:
        aws.client("s3", "us-east-1").create_bucket(Bucket="example-bucket")
        with start(shipped, pod, tmp_path, Path(sys.executable).parent, changes.items()) as job:
            said = job.stdout.read()
        assert job.returncode == 0, said
        pulled = trueup("snapshots", "pull", "s3://example-bucket/trueup")
        aws.reset()
    assert pulled.status == 0, pulled.stderr
    assert trueup.sql("SELECT env, status FROM sources") == [{"env": "edit-me", "status": "ok"}]
    assert trueup.sql(f"SELECT seconds FROM boots WHERE namespace = '{namespace}'") == [{"seconds": 33}]


def stand_in(folder, script):
    write(folder, {"bin/trueup": f"#!/bin/sh\n{script}\n"})
    (folder / "bin/trueup").chmod(0o755)
    return folder / "bin"


@pytest.mark.parametrize(("collect", "push", "job_status"), [(3, 0, 3), (0, 2, 2)])
def test_a_failed_source_is_pushed_and_either_failure_fails_the_job(
    shipped, pod, tmp_path, collect, push, job_status
):
    programs = stand_in(tmp_path, f"echo $1; [ $1 = collect ] && exit {collect}; exit {push}")
    with start(shipped, pod, tmp_path, programs) as job:
        assert job.stdout.read().split() == ["collect", "snapshots"]
    assert job.returncode == job_status


def test_sigterm_reaches_the_collector(shipped, pod, tmp_path):
    script = "trap 'echo cleaned; exit' TERM; echo $1; for n in $(seq 200); do sleep 0.05; done"
    with start(shipped, pod, tmp_path, stand_in(tmp_path, script)) as job:
        assert job.stdout.readline() == "collect\n"
        job.send_signal(signal.SIGTERM)
        assert job.stdout.read() == "cleaned\n"
    assert job.returncode == 143
