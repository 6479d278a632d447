"""Comments and relations, as people write them."""

from contextlib import suppress
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trueup.measures.constants.comments import Stated, read_comment
from trueup.parsers.amounts import BadJustification
from trueup.parsers.relations import holds
from trueup.units import Quantity

seeded = settings(derandomize=True, max_examples=150, deadline=None)
KNOWN = {"value": Quantity(3, "s"), "reading": Quantity(1.2, "s")}


@seeded
@given(
    day=st.dates(date(2000, 1, 1), date(2099, 1, 1)),
    style=st.sampled_from(["%Y-%m-%d", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y", "%Y-%m-%dT10:30:00Z"]),
    number=st.integers(1, 99_999),
    digits=st.sampled_from(["{}", "{:,}", "~{}", "{}.0"]),
    unit=st.sampled_from([("s", 1), (" Seconds", 1), ("ms", 0.001), (" min", 60), ("h", 3600)]),
    form=st.sampled_from(
        [
            "measured {day}: {amount} slowest boot",
            "Measured on {day} - p99 {amount}",
            "MEASURED: {amount} on {day}",
            "trueup: measured ({day})  3 boots over 7d, slowest {amount}; owner sre",
            "measured {day}: median 2s, worst {amount}, floor 3m",
        ]
    ),
)
def test_every_spelling_gives_the_same_reading(day, style, number, digits, unit, form):
    stated = read_comment(form.format(day=day.strftime(style), amount=digits.format(number) + unit[0]))
    assert (stated.problems, stated.recorded_on, stated.recorded.unit) == ([], day, "s")
    assert stated.recorded.value == pytest.approx(number * unit[1])


@seeded
@given(
    st.text("0123456789-/.,:; smh%()*+<>=\né²", max_size=40), st.sampled_from(["measured", "review", "floor"])
)
def test_noise_is_read_or_reported(text, key):
    assert read_comment(f"{key} {text}") != Stated()
    with suppress(BadJustification):
        assert holds(f"value > {text}", KNOWN) in (True, False)


def test_clauses():
    stated = read_comment(
        "measured 2026-05-14: 40 connections\ntrueup: owner @db; review Sep 2026; floor 1m30s"
    )
    assert (stated.recorded, stated.reason, stated.owner) == (Quantity(40), "connections", "@db")
    assert (stated.review_on, stated.floor) == (date(2026, 9, 30), Quantity(90, "s"))
    assert read_comment("measured in milliseconds") == Stated()


@pytest.mark.parametrize("text", ["2026-13-40: 9s", "05/06/2026: 9s", "2026-05-14: 1,5s", "2026-05-14: slow"])
def test_doubtful_readings_are_not_guessed(text):
    stated = read_comment(f"measured {text}")
    assert stated.problems
    assert stated.recorded is None


@pytest.mark.parametrize(
    ("relation", "expected"),
    [
        ("value >= 2 * reading", True),
        ("value >= 2 * (reading + 500ms)", False),
        ("2 * reading <= value <= 2.5 * reading", True),
        ("value / reading > 2 and value < 1 s", False),
    ],
)
def test_relations(relation, expected):
    assert holds(relation, KNOWN) is expected


@pytest.mark.parametrize(
    "relation",
    ["value > 500", "value", "value > 2x", "value > 1s / 0", "len(value) > 0", "(" * 199, "(" * 999],
)
def test_other_text_is_refused(relation):
    with pytest.raises(BadJustification):
        holds(relation, KNOWN)
