"""Readers of different syntaxes must agree on what a unit is worth."""

import pytest

from tests.support import write
from trueup.collectors.code.outbox.polling import _seconds
from trueup.measures.constants.comments import read_comment
from trueup.measures.runbooks.quantities import quantities_in
from trueup.units import Quantity


@pytest.mark.parametrize(
    ("text", "amount"),
    [
        ("512M", Quantity(512e6)),
        ("512m", Quantity(30720, "s")),
        ("2 weeks", Quantity(1_209_600, "s")),
        ("2 MB", Quantity(2e6, "bytes")),
        ("2Mi", Quantity(2 * 2**20, "bytes")),
        ("1h 30m", Quantity(5400, "s")),
    ],
)
def test_a_comment_and_a_runbook_read_an_amount_alike(text, amount):
    [figure] = quantities_in(f"above {text} now")
    assert (
        read_comment(f"measured 2026-05-14: {text}").recorded == Quantity(figure.value, figure.unit) == amount
    )


def test_a_relays_pace_is_read_like_any_duration_in_code():
    assert _seconds("500 * time.Microsecond", "", "ms") == 0.0005


def test_every_reader_of_a_file_takes_its_byte_order_mark(trueup, tmp_path):
    text = 'resource "aws_sqs_queue" "q" {\n  name = "q"\n  visibility_timeout_seconds = 30\n}\n'
    trueup("collect", write(tmp_path / "shop", {"main.tf": text.encode("utf-16")}))
    found = "SELECT (SELECT count(*) FROM constants) AS constants, policy FROM redrive_policies"
    assert trueup.sql(found) == [{"constants": 1, "policy": "absent"}]
