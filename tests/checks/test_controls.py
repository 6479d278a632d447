import pytest

from trueup.checks.catalogue import load_checks
from trueup.checks.controls import run_controls
from trueup.config.model import Config

CHECKS = load_checks(Config())


@pytest.mark.parametrize("check_id", CHECKS)
def test_a_check_fails_and_passes_on_its_controls(check_id):
    outcomes = list(run_controls(CHECKS[check_id]))
    assert len(outcomes) >= 1
    assert [(outcome.name, outcome.problem) for outcome in outcomes if outcome.problem] == []


def test_every_check_says_why_and_what_to_do():
    assert [c.id for c in CHECKS.values() if not (c.header.why and c.header.fix and c.header.needs)] == []
