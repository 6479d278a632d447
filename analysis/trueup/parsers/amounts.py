"""The amounts that people write in a justification."""

import re

from trueup.units import Quantity, in_unit, parse_quantity

_NUMBER_AND_WORD = re.compile(r"([0-9]{1,18}(?:\.[0-9]{1,18})?) ?([A-Za-z][A-Za-z/ ]*)")


class BadJustification(ValueError):
    """A justification that cannot be judged. The text says why, to the user."""


def parse_amount(text: str | float) -> Quantity:
    """Read `900s`, `1h 30m`, `85%`, `512Mi` or `40 connections`."""
    written = str(text).strip()
    if match := _NUMBER_AND_WORD.fullmatch(written):
        return in_unit(float(match[1]), match[2])
    if (quantity := parse_quantity(written.lower())) and quantity.value >= 0:
        return in_unit(quantity.value, quantity.unit)
    raise BadJustification(f"`{text}` is not an amount such as 900s, 85% or 40")
