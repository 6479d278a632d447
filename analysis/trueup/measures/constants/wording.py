"""Figures and histories, as a sentence gives them."""

from datetime import datetime

from trueup.units import Quantity, size_in_words
from trueup.wording import significant

_SUFFIXES = {"_share": "share", "_s": "seconds", "_cores": "cores", "_bytes": "bytes"}
_COUNTS = ("kills", "requests", "timeouts", "runs", "exceeded", "per_second", "connected")
_STEPS = (("year", 31557600), ("month", 2629800), ("day", 86400), ("hour", 3600), ("minute", 60))


def unit_of(figure: str, own: str) -> str:
    """A figure is in its constant's unit unless its name says otherwise."""
    named = next((unit for suffix, unit in _SUFFIXES.items() if figure.endswith(suffix)), None)
    return named or ("count" if figure in _COUNTS else "seconds" if own == "cron" else own)


def as_quantity(value: float, unit: str) -> Quantity:
    """As a comment records it."""
    return (
        Quantity(100 * value, "percent")
        if unit == "share"
        else Quantity(value, {"seconds": "s", "bytes": "bytes"}.get(unit))
    )


def in_words(value: float, unit: str) -> str:
    if unit == "bytes":
        return size_in_words(value)
    if unit == "share":
        return f"{significant(100 * value, 2)}%" if 0 < value < 0.01 or 0.995 <= value < 1 else f"{value:.0%}"
    if unit in ("seconds", "cron") and value > 7200:
        return span_in_words(value)
    number = f"{value:,.0f}" if value >= 100 else f"{float(f'{value:.2g}'):g}"
    return number + {"seconds": " s", "cron": " s", "cores": " core" if value == 1 else " cores"}.get(
        unit, ""
    )


def span_in_words(seconds: float) -> str:
    noun, size = next((step for step in _STEPS if seconds >= 1.5 * step[1]), _STEPS[-1])
    count = max(round(seconds / size), 1)
    return f"{count} {noun}{'s' * (count != 1)}"


def as_written(text: str, value: float, unit: str) -> str:
    """A bare number is given in words, since its unit is the program's to know."""
    if unit == "cron":
        return f"`{text}`"
    return (
        in_words(value, unit)
        if unit in ("seconds", "bytes", "share") and text.replace(".", "", 1).isdecimal()
        else text
    )


def history_in_words(
    set_at: datetime | None, previous: str | None, rose: bool | None, subject: str | None
) -> str | None:
    if not set_at:
        return None
    change = f"{'raised' if rose else 'cut'} from {previous} in" if previous else "set"
    return f"{change} {set_at:%Y-%m}" + (f' ("{subject}")' if subject else "")
