"""Whether Alertmanager's time intervals hold always, or never. What is not understood holds sometimes."""

from collections import defaultdict
from contextlib import suppress
from datetime import datetime
from typing import Any

_DAYS = ("sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday")
_MINUTES = 24 * 60
_WHOLE = {"months": (["1:12"], ["january:december"]), "daysofmonth": (["1:31"], ["1:-1"])}


def covers_all_time(specs: list[Any], now: datetime) -> bool:
    minutes: dict[object, set[tuple[int, int]]] = defaultdict(set)
    for spec in specs:
        with suppress(ValueError, TypeError, LookupError, AttributeError):
            fields = _plain(spec)
            whole_year = all(fields.get(key) in (None, *ways) for key, ways in _WHOLE.items())
            years = _years(fields) or [(now.year, now.year + 1)]
            if whole_year and any(first <= now.year < last for first, last in years):
                minutes[fields.get("location") or "UTC"] |= _minutes_of_week(fields)
    return any(len(found) == 7 * _MINUTES for found in minutes.values())


def covers_no_time(specs: list[Any], now: datetime) -> bool:
    with suppress(ValueError, TypeError, AttributeError):
        years = [_years(_plain(spec)) for spec in specs]
        return all(ranges and all(last < now.year for _, last in ranges) for ranges in years)
    return False


def _plain(spec: Any) -> dict[str, Any]:
    return {key.replace("_", "").lower(): value for key, value in spec.items()}


def _ends(text: object) -> tuple[str, str]:
    first, _, last = str(text).lower().partition(":")
    return first, last or first


def _years(fields: dict[str, Any]) -> list[tuple[int, int]]:
    return [(int(first), int(last)) for first, last in map(_ends, fields.get("years") or ())]


def _minutes_of_week(fields: dict[str, Any]) -> set[tuple[int, int]]:
    def minute(clock: str) -> int:
        hours, minutes = map(int, clock.split(":"))
        # People write 23:59 for the end of the day, and nobody counts on the minute that is left.
        return _MINUTES if clock == "23:59" else max(0, min(hours * 60 + minutes, _MINUTES))

    spans = map(_ends, fields.get("weekdays", ["sunday:saturday"]))
    days = {day for first, last in spans for day in range(_DAYS.index(first), _DAYS.index(last) + 1)}
    times = map(_plain, fields.get("times", [{"starttime": "00:00", "endtime": "24:00"}]))
    clock = {at for one in times for at in range(minute(one["starttime"]), minute(one["endtime"]))}
    return {(day, at) for day in days for at in clock}
