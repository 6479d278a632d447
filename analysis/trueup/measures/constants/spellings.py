"""Tell which kind of constant a name spells, and what its value amounts to."""

import functools
import re
from collections.abc import Iterator
from itertools import pairwise

from trueup.config.kinds import Catalogue, Kind
from trueup.units import in_unit, kubernetes_amount, parse_quantity, size_in_bytes, unit_in_name

_UNIT_AT_THE_END = re.compile(r"(?:in)?(?:ms|millis|milliseconds|seconds|secs?|minutes|[kmg]i?b|bytes)$")
_MAX_NAME = 120
_MINUTES_A_DAY = 1440


def plain(name: str) -> str:
    """As Spring's relaxed binding reads it: `maximum-pool-size` and `MAXIMUMPOOLSIZE` are one name."""
    return re.sub(r"[^a-z0-9]", "", name.lower())


@functools.lru_cache(maxsize=2**14)
def kinds_of_key(catalogue: Catalogue, name: str) -> tuple[tuple[str, str, str | None], ...]:
    """Each kind that the name spells, with the unit of a bare number and the item that it names."""
    flat, found = plain(name), []
    stated = _UNIT_AT_THE_END.search(flat)
    for kind, pattern, bare in _keys(catalogue) if len(flat) <= _MAX_NAME else ():
        if match := pattern.fullmatch(flat):
            found.append((kind, bare, match.groupdict().get("item")))
        elif stated and (match := pattern.fullmatch(flat[: stated.start()])):
            found.append(
                (kind, unit_in_name(stated[0].removeprefix("in")) or stated[0].removeprefix("in"), None)
            )
    # Of a kind's spellings, the first that fits gives the unit.
    return tuple({one[0]: one for one in reversed(found)}.values())


@functools.lru_cache(maxsize=2**14)
def kinds_of_path(catalogue: Catalogue, path: str) -> tuple[str, ...]:
    return tuple(
        name
        for name, kind in catalogue.kind.items()
        if any(re.fullmatch(one, path.lower()) for one in kind.values)
    )


@functools.lru_cache(maxsize=256)
def fields_of(catalogue: Catalogue, holder: str) -> tuple[tuple[str, tuple[str, ...]], ...]:
    spelled = (
        (name, *field.split(":", 1))
        for name, kind in catalogue.kind.items()
        for field in kind.fields
        if ":" in field
    )
    return tuple((name, tuple(path.split("."))) for name, where, path in spelled if where == holder)


@functools.lru_cache(maxsize=8)
def _keys(catalogue: Catalogue) -> list[tuple[str, re.Pattern[str], str]]:
    return [
        (name, re.compile(key), bare)
        for name, kind in catalogue.kind.items()
        for key, bare in kind.keys.items()
    ]


def amount(kind: Kind, text: str, bare: str | None = None) -> float | None:
    """With no `bare`, as Kubernetes reads it. With one, as a program does: its `G` is binary."""
    found = _amount(kind, text.strip(), bare)
    return found if found is not None and found >= 0 else None


def bare_unit(kind: Kind, text: str, value: float) -> str | None:
    """The `bare` with which `amount` gave that value, so that older figures are read in the same way."""
    return next(
        (
            bare
            for bare in (None, *kind.keys.values(), "ms", "KiB", "MiB", "GiB", "m")
            if amount(kind, text, bare) == value
        ),
        None,
    )


def _amount(kind: Kind, text: str, bare: str | None) -> float | None:
    if kind.unit == "cron":
        return _shortest_gap_s(text)
    if kind.unit == "bytes" and bare is not None:
        return size_in_bytes(text, bare)
    if kind.unit in ("bytes", "cores"):
        return None if (number := kubernetes_amount(text)) is None else float(number)
    if not (quantity := parse_quantity(text)):
        return None
    if kind.unit == "share":
        return quantity.value / 100 if quantity.unit == "percent" or bare == "%" else None
    if kind.unit == "count":
        return quantity.value if quantity.unit is None or not quantity.value else None
    in_seconds = in_unit(quantity.value, quantity.unit or ("s" if bare is None else bare))
    return in_seconds.value if in_seconds.unit == "s" else None


def _shortest_gap_s(schedule: str) -> float | None:
    """Between two runs of a day, or else a whole day."""
    fields = {"@hourly": "0 *", "@daily": "0 0", "@midnight": "0 0"}.get(schedule, schedule).split()
    try:
        times = sorted(
            {60 * hour + minute for hour in _steps(fields[1], 24) for minute in _steps(fields[0], 60)}
        )
        return 60.0 * min(later - earlier for earlier, later in pairwise([*times, times[0] + _MINUTES_A_DAY]))
    except (ValueError, IndexError):
        return None


def _steps(field: str, count: int) -> Iterator[int]:
    for part in field.split(","):
        span, has_step, step = part.partition("/")
        first, _, last = (f"0-{count - 1}" if span in "*?" else span).partition("-")
        yield from range(
            int(first), min(int(last or (count if has_step else first)) + 1, count), int(step or 1)
        )
