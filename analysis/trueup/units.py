"""Every unit that trueup reads, and what it is worth. Readers of other syntaxes look their words up here."""

import re
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal

SECONDS_IN = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0, "m": 60.0, "h": 3600.0, "d": 86400.0}
# By each spelling of a time, its unit and how many of that it is.
TIME_WORDS = {
    spelling: (unit, count)
    for (unit, count), spellings in {
        ("ns", 1): "ns nano nanos nanosecond nanoseconds",
        ("us", 1): "us µs micro micros microsecond microseconds",
        ("ms", 1): "ms msec msecs milli millis millisecond milliseconds",
        ("s", 1): "s sec secs second seconds",
        ("m", 1): "m min mins minute minutes",
        ("h", 1): "h hr hrs hour hours",
        ("d", 1): "d day days",
        ("d", 7): "w week weeks",
        ("d", 365): "y year years",
    }.items()
    for spelling in spellings.split()
}
_OTHER_WORDS: dict[str, tuple[str | None, float]] = {
    **dict.fromkeys(("%", "percent", "per cent", "pct"), ("percent", 1)),
    **dict.fromkeys(("b", "byte", "bytes"), ("bytes", 1)),
    **{
        prefix + ending: ("bytes", base**power)
        for power, prefix in enumerate("kmgt", 1)
        for ending, base in (("b", 1000), ("i", 1024), ("ib", 1024))
    },
    **dict.fromkeys(("k", "thousand"), (None, 1e3)),
    **dict.fromkeys(("M", "million"), (None, 1e6)),
    "G": (None, 1e9),
}
WORDS = (*TIME_WORDS, *_OTHER_WORDS)
KUBERNETES_SUFFIXES = {
    **{f"{letter}i": Decimal(1024) ** power for power, letter in enumerate("KMGTPE", 1)},
    **{letter.strip(): Decimal(1000) ** power for power, letter in enumerate("num kMGTPE", -3)},
}
# In a name these mean something else as often: `TIMEOUT_MIN`, `TTL_US`, `secondRetry`.
_DOUBTFUL_IN_NAMES = re.compile(r"[mhdwy]|min|[un]s|hr|nano|micro|second|minute|hour|day|weeks?|years?")
_MAX_LENGTH = 40
_AMOUNT = r"[0-9]+(?:\.[0-9]+)?"
_NUMBER = re.compile(r"[-+]?(?:[0-9]+(?:_[0-9]+)*(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?")
_PART = re.compile(rf"(?<![0-9])({_AMOUNT}) ?([a-zµ]+)")
_ISO = re.compile(rf"P(?:({_AMOUNT})D)?(?:T(?:({_AMOUNT})H)?(?:({_AMOUNT})M)?(?:({_AMOUNT})S)?)?")
_SHORT_DURATION = re.compile(r"(?:[0-9]{1,9}(?:\.[0-9]{1,9})?(?:ms|[smhdwy])){1,7}")
_KUBERNETES = re.compile(r"([+-]?(?:\d{1,20}\.?\d{0,12}|\.\d{1,12})(?:[eE][+-]?\d)?)([KMGTPE]i|[numkMGTPE])?")
_SIZE = re.compile(r"(\d{1,20}(?:\.\d{1,6})?) ?([kmgt]i?b?|b|bytes)?")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")


@dataclass(frozen=True, slots=True)
class Quantity:
    value: float
    # One of `SECONDS_IN`, `bytes` or `percent`. None where nothing states it.
    unit: str | None = None

    @property
    def seconds(self) -> float | None:
        return round(self.value * SECONDS_IN[self.unit], 9) if self.unit in SECONDS_IN else None

    def __str__(self) -> str:
        return f"{self.value:g}" + {None: "", "percent": "%"}.get(self.unit, f" {self.unit}")


def in_unit(value: float, word: str | None) -> Quantity:
    """Bring a number to seconds, bytes, percent or a plain count. Only in `m` and `M` does case matter."""
    word = (word or "").strip()
    word = word if word in _OTHER_WORDS else word.lower()
    if word in TIME_WORDS:
        unit, count = TIME_WORDS[word]
        return Quantity(round(value * count * SECONDS_IN[unit], 9), "s")
    other, factor = _OTHER_WORDS.get(word, (None, 1))
    return Quantity(value * factor, other)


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
    else:
        parts = [] if _PART.sub("", text).strip() else _PART.findall(text)
    if not parts or any(word not in TIME_WORDS for _, word in parts):
        return None
    if len(parts) > 1:
        return Quantity(sum(in_unit(float(amount), word).value for amount, word in parts), "s")
    unit, count = TIME_WORDS[parts[0][1]]
    return Quantity(float(parts[0][0]) * count, unit)


def parse_duration(text: str) -> timedelta:
    """Read `90s`, `48h` or `1h30m`; raise ValueError for anything else."""
    quantity = parse_quantity(text) if _SHORT_DURATION.fullmatch(text.strip()) else None
    if not quantity or (quantity.seconds or 0) > timedelta.max.total_seconds() / 2:
        raise ValueError(f'{text!r} is not a duration such as "90s", "48h" or "7d"')
    return timedelta(seconds=quantity.seconds or 0)


def prometheus_seconds(text: str) -> float | None:
    """Prometheus takes no fraction, and a bare number only if it is 0."""
    is_valid = text == "0" or (_SHORT_DURATION.fullmatch(text) and "." not in text)
    quantity = parse_quantity(text, "s") if is_valid else None
    return quantity.seconds if quantity else None


def kubernetes_amount(text: str) -> Decimal | None:
    """`500m` is half a core, and `1Gi` is in bytes."""
    match = _KUBERNETES.fullmatch(text)
    return Decimal(match[1]) * KUBERNETES_SUFFIXES[match[2] or ""] if match else None


def size_in_bytes(text: str, bare: str = "") -> float | None:
    """As the JVM, Spring, nginx, Prometheus and PostgreSQL read a size: `1g` and `1GB` are binary.

    `bare` is the unit of a number alone, such as `MiB`.
    """
    found = _SIZE.fullmatch(text.strip().lower())
    if found and not found[2]:
        found = _SIZE.fullmatch(f"{found[1]}{bare.lower()}") if bare else None
    if not found or not found[2]:
        return None
    return float(float(found[1]) * 1024 ** "bkmgt".index(found[2][0]))


def size_in_words(size: float) -> str:
    power = next((power for power in (4, 3, 2, 1) if size >= 1024**power), 0)
    return f"{float(f'{size / 1024**power:.3g}'):g} {('B', 'KiB', 'MiB', 'GiB', 'TiB')[power]}"


def name_words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def unit_in_name(name: str) -> str | None:
    """The unit of `timeoutMs`, `TTL_IN_SECONDS` or `secondsToWait`."""
    words = name_words(name)
    if "per" in words:
        return None
    if not {"percent", "percentage", "pct"}.isdisjoint(words):
        return "percent"
    for word in reversed(words):
        if (
            word in TIME_WORDS
            and not _DOUBTFUL_IN_NAMES.fullmatch(word)
            and (word != "s" or word == words[-1])
        ):
            return TIME_WORDS[word][0]
    return None
