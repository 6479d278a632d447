"""Read a number and its unit. A unit that nothing states stays unknown."""

import re
from dataclasses import dataclass

SECONDS_IN = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0, "m": 60.0, "h": 3600.0, "d": 86400.0}
_SPELLINGS = {
    spelling: unit
    for unit, spellings in {
        "ns": "ns nanos nanosecond nanoseconds",
        "us": "us µs micros microsecond microseconds",
        "ms": "ms msec msecs milli millis millisecond milliseconds",
        "s": "s sec secs second seconds",
        "m": "m min mins minute minutes",
        "h": "h hr hrs hour hours",
        "d": "d day days",
    }.items()
    for spelling in spellings.split()
}
# In a name these mean something else as often: `TIMEOUT_MIN`, `TTL_US`, `secondRetry`.
_DOUBTFUL_IN_NAMES = frozenset({"m", "min", "us", "ns", "h", "hr", "d", "second", "minute", "hour", "day"})
_MAX_LENGTH = 40
_AMOUNT = r"[0-9]+(?:\.[0-9]+)?"
_NUMBER = re.compile(r"[-+]?(?:[0-9]+(?:_[0-9]+)*(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?")
_PART = re.compile(rf"(?<![0-9])({_AMOUNT}) ?([a-zµ]+)")
_ISO = re.compile(rf"P(?:({_AMOUNT})D)?(?:T(?:({_AMOUNT})H)?(?:({_AMOUNT})M)?(?:({_AMOUNT})S)?)?")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")


@dataclass(frozen=True, slots=True)
class Quantity:
    value: float
    unit: str | None

    @property
    def seconds(self) -> float | None:
        return round(self.value * SECONDS_IN[self.unit], 9) if self.unit in SECONDS_IN else None


def name_words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def parse_quantity(text: str, unit: str | None = None) -> Quantity | None:
    """Read `30`, `30s`, `1h30m`, `PT5M` or `50%`. A bare number takes `unit`."""
    text = text.strip()
    if len(text) > _MAX_LENGTH:
        return None
    if _NUMBER.fullmatch(text):
        return Quantity(float(text), unit)
    if text.endswith("%") and _NUMBER.fullmatch(text[:-1]):
        return Quantity(float(text[:-1]), "percent")
    if iso := _ISO.fullmatch(text.upper()):
        parts = [(amount, word) for amount, word in zip(iso.groups(), "dhms", strict=True) if amount]
    elif _PART.sub("", text).strip():
        return None
    else:
        parts = _PART.findall(text)
    found = [_part(float(amount), word) for amount, word in parts]
    if not found or None in found:
        return None
    return found[0] if len(found) == 1 else Quantity(sum(one.seconds or 0 for one in found if one), "s")


def _part(amount: float, word: str) -> Quantity | None:
    if word in ("w", "y"):
        return Quantity(amount * (7 if word == "w" else 365), "d")
    return Quantity(amount, _SPELLINGS[word]) if word in _SPELLINGS else None


def unit_in_name(name: str) -> str | None:
    """The unit of `timeoutMs`, `TTL_IN_SECONDS` or `secondsToWait`."""
    words = name_words(name)
    if "per" in words:
        return None
    if not {"percent", "percentage", "pct"}.isdisjoint(words):
        return "percent"
    for word in reversed(words):
        if word in _SPELLINGS and word not in _DOUBTFUL_IN_NAMES and (word != "s" or word == words[-1]):
            return _SPELLINGS[word]
    return None
