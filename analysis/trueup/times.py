"""Times, as tables hold them and people read them."""

from datetime import UTC, datetime, timedelta

from trueup.units import SECONDS_IN


def utc(time: datetime) -> datetime:
    """Return UTC without a zone, as tables hold it. A time with no zone is taken as UTC."""
    return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time


def clock() -> datetime:
    return utc(datetime.now(UTC))


def brief(span: timedelta) -> str:
    """Round down to one unit: `45s`, `5m`, `47h`, `12d`."""
    seconds = max(span.total_seconds(), 0)
    unit = "d" if seconds >= 72 * 3600 else "h" if seconds >= 3600 else "m" if seconds >= 60 else "s"
    return f"{int(seconds // SECONDS_IN[unit])}{unit}"


def to_the_minute(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M} UTC"


def time_and_age(time: datetime, now: datetime) -> str:
    age = f" ({brief(now - time)} ago)" if time <= now else ""
    return to_the_minute(time) + age
