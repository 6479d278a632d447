import pytest

from tests.support import write
from trueup.collectors.repo.checkout import Checkout
from trueup.collectors.repo.layout import Layout
from trueup.collectors.repo.terraform.redrive import find_redrive_policies

POLICY = "jsonencode({ deadLetterTargetArn = aws_sqs_queue.failed.arn, maxReceiveCount = 4 })"
FAILED = 'resource "aws_sqs_queue" "failed" {}\n'
HEREDOC = '<<EOF\n{"deadLetterTargetArn": "${aws_sqs_queue.failed.arn}", "maxReceiveCount": 4}\nEOF'
ESCAPED = r'"{\"deadLetterTargetArn\":\"${aws_sqs_queue.failed.arn}\",\"maxReceiveCount\":4}"'
SQS_MODULE = 'module "a" {\n source = "terraform-aws-modules/sqs/aws"\n%s\n}\n'
PUBSUB_MODULE = 'module "a" {\n source = "terraform-google-modules/pubsub/google"\n%s\n}\n'
SUBSCRIPTION = 'resource "google_pubsub_subscription" "a" {\n%s\n}\n'
LAMBDA = (
    'resource "aws_lambda_function" "f" {\n dead_letter_config {\n target_arn = aws_sqs_queue.a.arn\n}\n}'
)


def queue(body=""):
    return f'resource "aws_sqs_queue" "a" {{\n{body}\n}}\n'


def attached(url):
    return (
        f'resource "aws_sqs_queue_redrive_policy" "p" {{\nqueue_url = {url}\nredrive_policy = {POLICY}\n}}\n'
    )


def policies(folder, files):
    checkout = Checkout(write(folder, files), ())
    return [(row.policy, row.max_attempts) for row in find_redrive_policies(checkout, Layout(()), "infra")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (queue(), [("absent", None)]),
        (queue(f"# redrive_policy = {POLICY}"), [("absent", None)]),
        (queue("count = 0"), []),
        (queue() + LAMBDA, []),
        *(
            (queue(f"redrive_policy = {one}") + FAILED, [("present", 4)])
            for one in (POLICY, HEREDOC, ESCAPED)
        ),
        (queue("redrive_policy = local.p") + FAILED + f"locals {{\n p = {POLICY}\n}}", [("present", 4)]),
        (queue(f"redrive_policy = {POLICY.replace('4', 'var.n')}"), [("present", None)]),
        (queue(f"redrive_policy = var.on ? {POLICY} : null"), [("unknown", None)]),
        (queue() + FAILED + attached("aws_sqs_queue.a.id"), [("present", 4)]),
        (queue() + attached("var.url"), [("unknown", None)]),
        (SQS_MODULE % "", [("absent", None)]),
        (SQS_MODULE % "create_dlq = true", [("present", 5)]),
        (SQS_MODULE % "create_dlq = true\nredrive_policy = { maxReceiveCount = 9 }", [("present", 9)]),
        (SUBSCRIPTION % "", [("absent", None)]),
        (
            SUBSCRIPTION % "dead_letter_policy {\ndead_letter_topic = google_pubsub_topic.d.id\n}",
            [("present", 5)],
        ),
        (SUBSCRIPTION % 'dynamic "dead_letter_policy" {\nfor_each = var.d\n}', [("unknown", None)]),
        (
            PUBSUB_MODULE % 'pull_subscriptions = [{ name = "x" }, { name = "y", dead_letter_topic = "t" }]',
            [("absent", None), ("present", 5)],
        ),
    ],
)
def test_spellings(tmp_path, text, expected):
    assert policies(tmp_path, {"main.tf": text}) == expected
    assert policies(tmp_path, {"main.tf": text.replace("\n", "\r\n").encode("utf-8-sig")}) == expected


def test_a_broken_neighbour_may_hold_the_policy(tmp_path):
    assert policies(tmp_path, {"main.tf": queue(), "more.tf": 'resource "x" {{ = '}) == [("unknown", None)]


def test_it_fails_at_its_line_and_passes_once_mended(trueup, tmp_path):
    write(tmp_path, {"envs/prod/main.tf": "\n# Orders.\n" + queue(), "examples/main.tf": queue()})
    (row,) = trueup.json("scan", "--check", "delivery/no-dead-letter").results
    assert (row["verdict"], row["env"], row["path"], row["line"]) == ("fail", "prod", "envs/prod/main.tf", 2)
    write(tmp_path, {"envs/prod/redrive.tf": FAILED + attached("aws_sqs_queue.a.url")})
    (row,) = trueup.json("scan", "--check", "delivery/no-dead-letter").results
    assert row["message"] == "sends failures to aws_sqs_queue.failed after 4 attempts"
