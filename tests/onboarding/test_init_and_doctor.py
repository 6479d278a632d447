import json
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.lab.objects import deployment
from tests.support import write
from trueup.collectors.cluster.live import RESOURCES
from trueup.config.model import load_config
from trueup.config.waivers import COVERAGE
from trueup.onboarding.contexts import Match, match_contexts
from trueup.onboarding.template import config_text

ARN = "arn:aws:eks:eu-west-1:111122223333:cluster/shop-production"


def test_init_writes_a_config_that_loads(trueup, tmp_path):
    manifest = json.dumps(deployment("api"))
    repo = write(tmp_path / "shop", {f"envs/{env}/api.yaml": manifest for env in ("prod", "staging", "qa")})
    user = {"token": "s3cret", "exec": {"command": "touch", "args": [str(tmp_path / "ran")]}}
    names = (ARN, "billing-staging", "minikube")
    kubeconfig = {
        "contexts": [{"name": name, "context": {"cluster": name, "user": "me"}} for name in names],
        "users": [{"name": "me", "user": user}],
    }
    write(tmp_path, {"kubeconfig": json.dumps(kubeconfig)})
    assert trueup("init", repo, "--kubeconfig", "kubeconfig").status == 0
    text, envs = (tmp_path / "trueup.toml").read_text(), load_config().env
    assert {name: env.context for name, env in envs.items()} == {"prod": ARN, "staging": None, "qa": None}
    assert (envs["prod"].aws.account, envs["prod"].aws.regions) == ("111122223333", ["eu-west-1"])
    assert '# context = "billing-staging"' in text
    assert "s3cret" not in text
    assert not (tmp_path / "ran").exists()

    assert trueup("init", repo).status == 2
    printed = trueup("init", repo, "--print").stdout
    assert (tmp_path / "trueup.toml").read_text() == text
    assert trueup("init", repo, "--force").status == 0
    assert (tmp_path / "trueup.toml").read_text() == printed
    assert trueup("init", "nowhere", "--print").status == 2


@given(st.text(), st.text(), st.booleans())
def test_any_name_stays_one_name(env, context, certain):
    text = config_text([env], {env: [Match(context, certain)]}, [env, context], None)
    assert tomllib.loads(text) == {"repos": [env], "env": {env: {"context": context} if certain else {}}}


@pytest.mark.parametrize(
    ("contexts", "certain"),
    [(["prod", "prod-eu"], ["prod", "prod-eu"]), (["prod", "eks-prod"], []), (["pre-prod", "product"], [])],
)
def test_only_a_sole_close_name_is_certain(contexts, certain):
    matches = match_contexts(["prod", "prod-eu"], dict.fromkeys(contexts, "c"), [])
    assert [match.context for found in matches.values() for match in found if match.certain] == certain


def doctor(trueup, *arguments):
    run = trueup("doctor", *arguments, "--format", "json")
    return run.status, {one["what"]: one for one in json.loads(run.stdout)["trials"] if one["status"] != "ok"}


def test_doctor_names_the_missing_rule(trueup, cluster, tmp_path):
    assert doctor(trueup, "--cluster", "--kubeconfig", cluster.kubeconfig) == (0, {})
    namespace = cluster.new_namespace()
    own = cluster.restricted([one.plural for one in RESOURCES if one.required], namespace=namespace)
    status, gaps = doctor(trueup, "--cluster", "--kubeconfig", own, "-n", namespace)
    assert status == 0
    assert not gaps["list events"]["required"]
    assert gaps["list events"]["costs"] == ["probes/startup-budget-tight"]

    status, gaps = doctor(trueup, "--cluster", "--kubeconfig", own)
    assert status == 3
    rule = '{"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["list"]} in a ClusterRole'
    assert gaps["list deployments.apps"]["grant"] == rule
    assert "drift/workload" in gaps["list deployments.apps"]["costs"]
    assert rule in trueup("doctor", "--cluster", "--kubeconfig", own).stdout
    assert doctor(trueup, "--cluster", "--kubeconfig", cluster.kubeconfig, "-n", "mistyped")[0] == 3
    assert not (tmp_path / ".trueup").exists()


def test_doctor_names_missing_programs_and_files(trueup, tmp_path, monkeypatch):
    write(tmp_path, {"repo/app/Chart.yaml": "name: app", "file": ""})
    monkeypatch.setenv("PATH", "")
    status, gaps = doctor(trueup, "repo", "--dump", "gone.json", "--store", "file/store")
    assert (status, set(gaps)) == (3, {"helm", "app", "git", "store", "read"})
    write(tmp_path, {"trueup.toml": "repo = 1"})
    assert trueup("doctor").status == 2


def test_doctor_names_the_missing_iam_action(trueup, tmp_path, monkeypatch):
    import boto3
    from moto import mock_aws
    from moto.core import enable_iam_authentication

    monkeypatch.delenv("AWS_ENDPOINT_URL", raising=False)
    config = 'repos = []\n[env.qa]\naws = { account = "123456789012", regions = "eu-west-1" }'
    write(tmp_path, {"trueup.toml": config})
    with mock_aws():
        assert doctor(trueup) == (0, {})
        iam = boto3.client("iam", region_name="eu-west-1")
        iam.create_user(UserName="me")
        allowed = {"Effect": "Allow", "Action": ["sts:*", "eks:*", "rds:*", "elasticache:*"], "Resource": "*"}
        policy = json.dumps({"Version": "2012-10-17", "Statement": [allowed]})
        iam.put_user_policy(UserName="me", PolicyName="most", PolicyDocument=policy)
        key = iam.create_access_key(UserName="me")["AccessKey"]
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", key["AccessKeyId"])
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", key["SecretAccessKey"])
        with enable_iam_authentication():
            _, gaps = doctor(trueup)
    assert "the IAM action ec2:DescribeInstances" in [gap["grant"] for gap in gaps.values()], gaps


def test_doctor_names_the_file_that_makes_a_scan_partial(trueup, tmp_path):
    manifest = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: [cut\n"
    write(
        tmp_path / "repo",
        {"envs/prod/api.yaml": json.dumps(deployment("api")), "envs/prod/cut.yaml": manifest},
    )
    assert "partial" in trueup("scan", "repo").stdout
    status, gaps = doctor(trueup, "repo")
    assert (status, set(gaps)) == (3, {"git", "envs/prod/cut.yaml"})

    waiver = (
        f'[[waiver]]\ncheck = "{COVERAGE}"\nsubject = "envs/prod/cut.yaml"\nreason = "A template"\nexpires = '
    )
    for expires, expected in (("2999-01-01", 0), ("2001-01-01", 3)):
        write(tmp_path, {"trueup.toml": waiver + expires})
        assert doctor(trueup, "repo")[0] == expected
