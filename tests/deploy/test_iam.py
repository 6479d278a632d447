"""Each policy of deploy/iam allows every call that its command makes, and holds no other action."""

import json
from fnmatch import fnmatchcase
from pathlib import Path

import pytest
from botocore.client import BaseClient
from moto.core.authorization import enable_iam_authentication

from tests.lab.aws import ACCOUNT, serve_aws
from tests.lab.objects import deployment
from tests.support import write

POLICIES = Path(__file__).parents[2] / "deploy/iam"
DESTINATION = "s3://example-bucket/trueup"
# Where the action is not named after the call.
ACTIONS = {"s3:ListObjectsV2": "s3:ListBucket", "s3:HeadObject": "s3:GetObject"}
NEEDS_NO_PERMISSION = "sts:GetCallerIdentity"


@pytest.fixture(scope="module")
def aws():
    with serve_aws() as server:
        server.reset()
        yield server
        server.reset()


def policy(name):
    return json.loads((POLICIES / f"{name}.json").read_text())


def allows(statement, action, arguments):
    resource = "*"
    if "Bucket" in arguments:
        resource = "arn:aws:s3:::" + "/".join(filter(None, (arguments["Bucket"], arguments.get("Key"))))
    prefix = statement["Condition"]["StringLike"]["s3:prefix"] if "Condition" in statement else "*"
    return (
        action in statement["Action"]
        and fnmatchcase(resource, statement["Resource"])
        and fnmatchcase(arguments.get("Prefix", ""), prefix)
    )


def assert_least(name, command):
    # A file, since each source is read in a process of its own.
    log, make_call = Path("calls.jsonl").absolute(), BaseClient._make_api_call
    log.write_text("")

    def recording(client, operation, arguments):
        action = f"{client.meta.service_model.service_name}:{operation}"
        if action != NEEDS_NO_PERMISSION:
            with log.open("a") as file:
                file.write(json.dumps((ACTIONS.get(action, action), arguments), default=str) + "\n")
        return make_call(client, operation, arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(BaseClient, "_make_api_call", recording)
        run = command()
    assert run.status == 0, run.stderr
    calls, statements = list(map(json.loads, log.read_text().splitlines())), policy(name)["Statement"]
    assert [call for call in calls if not any(allows(one, *call) for one in statements)] == []
    assert {action for action, _ in calls} == {action for one in statements for action in one["Action"]}


def test_the_collector(aws, trueup, tmp_path):
    aws.add_clusters("shop")
    sqs = aws.client("sqs")
    queue = sqs.create_queue(QueueName="orders-dlq", tags={"team": "a"})["QueueUrl"]
    sqs.send_message(QueueUrl=queue, MessageBody="{}")
    account = f'{{ account = "{ACCOUNT}", regions = "eu-west-1", tags = {{ team = "a" }} }}'
    write(tmp_path, {"trueup.toml": f"repos = []\nenv.prod.aws = {account}"})
    assert_least("collector", lambda: trueup("collect"))


def keys_of_a_user_with(aws, name):
    document = policy(name)
    # moto does not evaluate `s3:prefix`; `allows` does.
    for statement in document["Statement"]:
        statement.pop("Condition", None)
    iam = aws.client("iam")
    iam.create_user(UserName=name)
    iam.put_user_policy(UserName=name, PolicyName=name, PolicyDocument=json.dumps(document))
    key = iam.create_access_key(UserName=name)["AccessKey"]
    return {"AWS_ACCESS_KEY_ID": key["AccessKeyId"], "AWS_SECRET_ACCESS_KEY": key["SecretAccessKey"]}


def test_push_and_pull_with_moto_enforcing_the_policies(aws, trueup, monkeypatch):
    aws.client("s3", "us-east-1").create_bucket(Bucket="example-bucket")
    keys = {name: keys_of_a_user_with(aws, name) for name in ("push", "pull")}
    trueup("collect", "--dump", "-", stdin=json.dumps(deployment("api")).encode())

    def run(user, *arguments):
        for name, value in keys[user].items():
            monkeypatch.setenv(name, value)
        with enable_iam_authentication():
            return trueup("snapshots", *arguments)

    assert "s3:PutObject" in run("pull", "push", DESTINATION).stderr
    assert run("push", "push", "s3://example-bucket/other").status == 3
    assert_least("push", lambda: run("push", "push", DESTINATION))
    assert "s3:GetObject" in run("push", "pull", DESTINATION, "--store", "laptop").stderr
    assert_least("pull", lambda: run("pull", "pull", DESTINATION, "--store", "laptop"))
