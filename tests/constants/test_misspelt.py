import pytest

from trueup.measures.constants.comments import read_comment


@pytest.mark.parametrize("clause", ["reveiw 2020-01-01", "flor 10s", "mesured on 2026-05-14: 3s"])
def test_a_misspelt_clause_is_not_taken_as_a_reason(clause):
    assert "did you mean" in read_comment(f"trueup: {clause}").problems[0]


@pytest.mark.parametrize("clause", ["reviewed 2026-01-01", "for 3 replicas", "allows 2 retries"])
def test_prose_with_a_number_stays_a_reason(clause):
    assert read_comment(f"trueup: {clause}").reason == clause
