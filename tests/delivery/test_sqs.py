import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.lab.aws import ACCOUNT, serve_aws
from tests.support import write

NO_DLQ, RETRIES = "delivery/no-dead-letter", "delivery/retries-unbounded"
AGEING = "delivery/dead-letters-ageing"
AT = "sqs/eu-west-1/"


@pytest.fixture(scope="module")
def server():
    with serve_aws() as aws:
        yield aws


@pytest.fixture
def aws(server, monkeypatch):
    # The other services are slow for moto to load, and have tests of their own.
    monkeypatch.setattr("trueup.collectors.aws.collect.list_service", lambda *_: iter(()))
    server.reset()
    return server


@pytest.fixture
def scan(trueup, tmp_path):
    write(tmp_path, {"trueup.toml": f'[env.prod]\naws = {{ account = "{ACCOUNT}", regions = "eu-west-1" }}'})
    return lambda: trueup.json("scan", *(f"--check={check}" for check in (NO_DLQ, RETRIES, AGEING)))


def redrive(target, attempts):
    arn = f"arn:aws:sqs:eu-west-1:{ACCOUNT}:{target}"
    return {"RedrivePolicy": json.dumps({"deadLetterTargetArn": arn, "maxReceiveCount": attempts})}


def test_each_fault_fails_and_passes_once_mended(aws, scan):
    sqs = aws.client("sqs")

    def create(name, **more):
        return sqs.create_queue(QueueName=name, **more)["QueueUrl"]

    failed, gone = create("failed", tags={"Team": "billing"}), create("gone")
    urls = [
        create("bare"),
        create("patient", Attributes=redrive("failed", 1000)),
        create("orphan", Attributes=redrive("gone", 5)),
    ]
    sqs.delete_queue(QueueUrl=gone)
    for url in (failed, create("ageless-dlq")):
        sqs.send_message(QueueUrl=url, MessageBody="{}")
    age = {"MetricName": "ApproximateAgeOfOldestMessage", "Value": 300_000}
    age |= {"Dimensions": [{"Name": "QueueName", "Value": "failed"}]}
    age |= {"Timestamp": datetime.now(UTC) - timedelta(minutes=5)}
    aws.client("cloudwatch").put_metric_data(Namespace="AWS/SQS", MetricData=[age])

    report = scan()
    assert report.verdicts(NO_DLQ) == {f"{AT}bare": "fail", f"{AT}patient": "pass", f"{AT}orphan": "fail"}
    assert report.verdicts(RETRIES)[f"{AT}patient"] == "fail"
    assert report.verdicts(AGEING) == {f"{AT}failed": "fail", f"{AT}ageless-dlq": "unknown"}
    assert "1 parked, the oldest for 3d; SQS deletes them at 4d; owned by billing" in str(report.of(AGEING))
    (message,) = sqs.receive_message(QueueUrl=failed, AttributeNames=["All"])["Messages"]
    assert message["Attributes"]["ApproximateReceiveCount"] == "1"

    sqs.delete_message(QueueUrl=failed, ReceiptHandle=message["ReceiptHandle"])
    for url in urls:
        sqs.set_queue_attributes(QueueUrl=url, Attributes=redrive("failed", 5))
    assert [row["subject"] for row in scan().results if row["verdict"] != "pass"] == [f"{AT}ageless-dlq"]


@pytest.mark.parametrize(
    ("suffix", "days", "verdict"), [("", 4, "unknown"), ("", 14, "pass"), (".fifo", 4, "pass")]
)
def test_the_wait_in_a_standard_source_counts_towards_expiry(aws, scan, suffix, days, verdict):
    sqs, name = aws.client("sqs"), f"failed{suffix}"
    kind = {"FifoQueue": "true", "ContentBasedDeduplication": "true"} if suffix else {}
    failed = sqs.create_queue(QueueName=name, Attributes=kind | {"MessageRetentionPeriod": str(days * 86400)})
    sqs.create_queue(QueueName=f"orders{suffix}", Attributes=kind | redrive(name, 5))
    sqs.send_message(QueueUrl=failed["QueueUrl"], MessageBody="{}", MessageGroupId="one")
    age = {"MetricName": "ApproximateAgeOfOldestMessage", "Value": 600}
    age |= {"Dimensions": [{"Name": "QueueName", "Value": name}]}
    age |= {"Timestamp": datetime.now(UTC) - timedelta(minutes=5)}
    aws.client("cloudwatch").put_metric_data(Namespace="AWS/SQS", MetricData=[age])
    assert scan().verdicts(AGEING) == {f"{AT}{name}": verdict}


def test_a_role_without_sqs_leaves_the_account_whole(aws, scan):
    aws.refusals["sqs"] = (403, "AccessDenied")
    report = scan()
    assert [source["status"] for source in report.sources if source["kind"] == "aws"] == ["ok"]
    for check in (NO_DLQ, RETRIES, AGEING):
        (row,) = report.of(check)
        assert row["verdict"] == "unknown"
        assert "Grant the permission sqs:ListQueues" in row["message"]


def test_environments_that_share_an_account_keep_their_own_queues(aws, trueup, tmp_path):
    table = f'aws = {{ account = "{ACCOUNT}", regions = "eu-west-1" }}'
    write(tmp_path, {"trueup.toml": f"[env.prod]\n{table}\n[env.staging]\n{table}"})
    for name in ("prod-orders", "staging-orders"):
        aws.client("sqs").create_queue(QueueName=name)
    found = {(row["env"], row["subject"]) for row in trueup.json("scan", "--check", NO_DLQ).results}
    assert found == {("prod", f"{AT}prod-orders"), ("staging", f"{AT}staging-orders")}
