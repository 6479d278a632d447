"""The number that a literal expression stands for, in any of the languages."""

import math
import re
from typing import NamedTuple

from trueup.units import TIME_WORDS

_UNIT = r"(?P<unit>nano|micro|milli|second|minute|hour|day)(?:second)?s?"
_NUMBER = r"\d[\d_]{0,20}(?:\.\d{1,20})?(?:e\d)?"
_PLAIN = re.compile(rf"({_NUMBER})[lfdu]?", re.IGNORECASE)
_WRAPPED = re.compile(r"(?:time\.Duration|Number|int|float)?\((.*)\)|\((?:int|long)\)\s*(.*)|(.*) as const")
_WITH_UNIT = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?:\w+\.)*(?:Duration\.(?:of)?|TimeSpan\.From){_UNIT}\((?P<amount>.*)\)",
        rf"(?:\w+\.)?timedelta\(\s*{_UNIT}\s*=(?P<amount>.*)\)",
        rf"(?P<amount>{_NUMBER})\.{_UNIT}(?:\.toJavaDuration\(\)|\.inWhole\w+)?",
        rf"(?:TimeUnit\.)?{_UNIT}\.to\w+\((?P<amount>.*)\)",
        rf"Duration\.of{_UNIT}\((?P<amount>.*)\)\.to\w+\(\)",
        rf"(?P<amount>)time\.{_UNIT}",
    )
]
_NAMED_UNIT = re.compile(rf"(?:(?:Time|Chrono|Duration)Unit\.|[uU]nit\s*=\s*)(?i:{_UNIT})\b")
_FACTOR = re.compile(r"(?:[^*(]|\([^()]*\))+")
_LONGEST = 120


class Amount(NamedTuple):
    number: float
    unit: str | None


def amount_of(expression: str) -> Amount | None:
    """`5 * 1000`, `30 * time.Second`, `Duration.ofSeconds(30)`. Anything with a variable in it is None."""
    expression = expression.strip()
    if len(expression) > _LONGEST:
        return None
    if plain := _PLAIN.fullmatch(expression):
        return Amount(float(plain[1].replace("_", "")), None)
    factors = _FACTOR.findall(expression)
    if len(factors) > 1 and "*".join(factors) == expression:
        return _product([amount_of(factor) for factor in factors])
    for pattern in _WITH_UNIT:
        if (found := pattern.fullmatch(expression)) and (inner := amount_of(found["amount"] or "1")):
            return None if inner.unit else Amount(inner.number, TIME_WORDS[found["unit"].lower()][0])
    # Go converts a time to any type that is one.
    if (cast := re.fullmatch(r"[\w.]+\((.*\btime\.\w+)\)", expression)) and re.search(
        r"(?:^|\.)[A-Z]\w*\(", expression
    ):
        return amount_of(cast[1])
    wrapped = _WRAPPED.fullmatch(expression)
    return amount_of(wrapped[1] or wrapped[2] or wrapped[3] or "") if wrapped else None


def _product(factors: list[Amount | None]) -> Amount | None:
    known = [factor for factor in factors if factor]
    units = [factor.unit for factor in known if factor.unit]
    number = math.prod(factor.number for factor in known)
    if len(known) < len(factors) or len(units) > 1:
        return None
    return Amount(number, units[0] if units else None)


def unit_named_in(text: str) -> str | None:
    """The unit of `TimeUnit.SECONDS` or `unit = SECONDS`."""
    found = _NAMED_UNIT.search(text)
    return TIME_WORDS[found["unit"].lower()][0] if found else None
