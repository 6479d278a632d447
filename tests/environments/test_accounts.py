import json

import pytest

from tests.lab.aws import ACCOUNT, serve_aws
from tests.lab.record_aws import RECORDING, record
from tests.support import write

NO_CLUSTER, UNDECLARED = "environments/no-cluster", "environments/undeclared-cluster"
REPO = {
    "terraform/envs/qa/main.tf": 'module "all" { source = "../../modules/all" }',
    "terraform/envs/production/main.tf": 'module "all" { source = "../../modules/all" }',
    "docs/testing.md": "Try it first.\nThe QA environment is reset nightly.\n",
}
POD = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a", "namespace": "b", "uid": "c"}}
DUMP = json.dumps({"kind": "List", "items": [POD | {"spec": {"containers": [{"name": "a"}]}}]})


@pytest.fixture(scope="module")
def server():
    with serve_aws() as aws:
        yield aws


@pytest.fixture
def aws(server, monkeypatch):
    monkeypatch.setattr("botocore.retries.standard.ExponentialBackoff.delay_amount", lambda *_: 0)
    server.reset()
    return server


def account(env, more="", id=ACCOUNT, regions='"eu-west-1"'):
    return f'[env.{env}]\naws = {{ account = "{id}", regions = [{regions}]{more} }}\n'


@pytest.fixture
def scan(trueup, tmp_path):
    def scan(config, *flags):
        write(tmp_path, {**REPO, "trueup.toml": config, ".gitignore": "dump.json", "dump.json": DUMP})
        report = trueup.json("scan", "--check", "environments", *flags)
        report.said = {result["subject"]: result["message"] for result in report.of(NO_CLUSTER)}
        return report

    return scan


def test_the_demo_recording_is_what_moto_answers(aws):
    assert record() == json.loads(RECORDING.read_text())


def test_an_empty_account_is_confirmed_absent_and_names_what_declares_it(aws, scan):
    ec2 = aws.client("ec2")
    gone = ec2.run_instances(ImageId="ami-12345678", MinCount=1, MaxCount=2)["Instances"]
    ec2.terminate_instances(InstanceIds=[one["InstanceId"] for one in gone])
    aws.client("rds").create_db_instance(
        DBInstanceIdentifier="left", DBInstanceClass="db.t3.micro", Engine="postgres"
    )
    report = scan(account("qa"))
    assert report.verdicts(NO_CLUSTER) == {"qa": "fail", "production": "unknown"}
    assert "no EKS cluster, 1 RDS database, no EC2 instance" in report.said["qa"]
    assert "Terraform terraform/envs/qa; doc docs/testing.md" in report.said["qa"]
    assert report.status == 1


def test_a_cluster_on_the_second_page_is_present_and_the_rest_are_undeclared(aws, scan):
    aws.add_clusters(*(f"other-{number:03}" for number in range(104)), "shop-qa")
    assert len(aws.client("eks").list_clusters()["clusters"]) == 100
    report = scan(account("qa", ', cluster = "shop-*"'))
    assert report.verdicts(NO_CLUSTER)["qa"] == "pass"
    assert sorted(report.verdicts(UNDECLARED).values()) == ["fail"] * 104 + ["pass"]


def test_environments_that_share_an_account_are_told_apart_by_tags(aws, scan):
    aws.add_clusters("main", tags={"env": "prod"})
    report = scan(account("qa", ', tags = { env = "qa" }') + account("prod", ', tags = { env = "prod" }'))
    assert report.verdicts(NO_CLUSTER) == {"qa": "fail", "prod": "pass"}
    assert report.verdicts(UNDECLARED) == {f"{ACCOUNT}/eu-west-1/main": "pass"}


def test_a_cluster_that_may_be_anothers_is_not_presence(aws, scan):
    aws.add_clusters("shop-prod")
    report = scan(account("qa"), "--strict")
    assert (report.verdicts(NO_CLUSTER)["qa"], report.status) == ("unknown", 3)


def test_a_wrong_account_is_unknown_and_an_assumed_role_reaches_the_right_one(aws, scan):
    other = "444455556666"
    role = f', role_arn = "arn:aws:iam::{other}:role/read"'
    report = scan(account("qa", id=other) + account("prod", role, id=other))
    assert report.verdicts(NO_CLUSTER) == {"qa": "unknown", f"aws:qa:{other}": "unknown", "prod": "fail"}
    assert f"belong to account {ACCOUNT}, not to {other}" in report.said["qa"]


@pytest.mark.parametrize(
    ("service", "refusal", "cause", "calls"),
    [
        ("eks", (403, "AccessDeniedException"), "Grant the permission eks:ListClusters", 2),
        ("ec2", (403, "UnauthorizedOperation"), "Grant the permission ec2:DescribeInstances", 2),
        ("rds", (400, "Throttling"), "rds:DescribeDBInstances was throttled", 5),
    ],
)
def test_a_refusal_in_one_region_is_never_absence(aws, scan, service, refusal, cause, calls):
    aws.refusals[f"{service} us-east-1"] = refusal
    report = scan(account("qa", regions='"eu-west-1", "us-east-1"'))
    assert (report.verdicts(NO_CLUSTER)["qa"], report.status) == ("unknown", 3)
    assert cause in report.said["qa"]
    assert aws.calls.count(service) == calls


def test_missing_credentials_do_not_hide_a_cluster_that_answered(aws, scan, monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    report = scan(account("qa") + account("prod", ', profile = "gone"') + 'dump = "dump.json"\n')
    assert (report.verdicts(NO_CLUSTER)["qa"], report.verdicts(NO_CLUSTER)["prod"]) == ("unknown", "pass")
    assert "no AWS credentials" in report.said["qa"]
    assert "(gone) could not be found" in report.said[f"aws:prod:{ACCOUNT}"]


def test_an_unreachable_cluster_does_not_hide_a_confirmed_absence(aws, scan):
    assert scan(account("qa") + 'context = "gone"\n').verdicts(NO_CLUSTER)["qa"] == "fail"


def test_a_mistyped_account_is_refused(trueup, tmp_path):
    write(tmp_path, {"trueup.toml": account("qa", id="1234")})
    run = trueup("scan")
    assert run.status == 2
    assert "env.qa.aws.account: give the 12 digits" in run.stderr


def test_the_demo_declares_a_qa_that_does_not_exist(trueup, demo_store):
    found = {row["env"]: row for row in trueup.sql("FROM environment_standing", "--store", demo_store)}
    assert [env for env, row in found.items() if row["presence"] != "present"] == ["qa"]
    assert found["qa"]["presence"] == "absent"
    for part in ("22 overlays", "ApplicationSet", "terraform/environments/qa", "docs/environments.md"):
        assert part in found["qa"]["declared_by"]


def test_a_cluster_that_broken_terraform_may_name_is_not_undeclared(aws, scan, tmp_path):
    aws.add_clusters("shop-qa", "tools")
    write(tmp_path, {"tools/main.tf": 'cluster_name = = "tools'})
    assert sorted(scan(account("qa")).verdicts(UNDECLARED).values()) == ["pass", "unknown"]
