"""The figures in a sentence."""

import re
from dataclasses import dataclass

from trueup.units import TIME_WORDS, WORDS, in_unit

_RATES = ("rps", "qps")
# In a sentence these are other words, or a label as in `3b`.
_DOUBTFUL = re.compile("us|ns|b|y|G|pct|nanos?|micros?|millis?")
_ANY_UNIT, _ANY_TIME = (
    "|".join(sorted((word for word in words if not _DOUBTFUL.fullmatch(word)), key=len, reverse=True))
    for words in ((*WORDS, *_RATES), TIME_WORDS)
)
_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_NUMBER = r"\d{1,3}(?:,\d{3}){1,4}|\d{1,15}(?:\.\d{1,9})?"
_QUANTITY = re.compile(
    rf"(?<![\w.,/#$-])(?:(?P<low>{_NUMBER}) ?(?:{_ANY_TIME}|%)?(?: ?[-\u2013] ?| to ))?"
    rf"(?P<number>{_NUMBER}|{'|'.join(_WORDS)})(?:[ -]?(?P<unit>{_ANY_UNIT}))?"
    rf"(?: ?(?P<more>\d{{1,2}}) ?(?P<smaller>{_ANY_TIME}))?(?![a-z\d_]|[.,:-]\d)"
    rf"(?:(?: ?[a-z]{{1,12}})?(?: ?/ ?| per )(?P<per>{_ANY_TIME})\b)?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Figure:
    """`value` is in seconds, percent, bytes or events a second. Of a range, it is the upper end."""

    value: float
    unit: str | None
    text: str
    start: int
    end: int
    is_range: bool = False


def quantities_in(text: str) -> list[Figure]:
    return [_quantity(found) for found in _QUANTITY.finditer(text)]


def _quantity(found: re.Match[str]) -> Figure:
    number = found["number"].casefold()
    unit, factor = _unit(found["unit"])
    value = factor * (float(number.replace(",", "")) if number[0].isdigit() else _word(number))
    if found["more"] and unit == "s":
        value += int(found["more"]) * _unit(found["smaller"])[1]
    if found["per"]:
        unit, value = "per_s", value / _unit(found["per"].lower())[1]
    return Figure(value, unit, found[0], found.start(), found.end(), bool(found["low"]))


def _word(number: str) -> int:
    return next((index for index, word in enumerate(_WORDS) if re.fullmatch(word, number, re.IGNORECASE)), 0)


def _unit(written: str | None) -> tuple[str | None, float]:
    one = in_unit(1, written)
    return "per_s" if (written or "").lower() in _RATES else one.unit, one.value
