"""The stretch of time that is searched, and how much of it the server holds."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from trueup.collectors.prometheus.api import Api, expected_shape
from trueup.collectors.prometheus.failures import Unanswered
from trueup.tables.metrics import MetricHistory

LOOKBACK = timedelta(days=30)


@dataclass(frozen=True)
class Window:
    """One server's environment, and the time at which all its queries are evaluated."""

    env: str
    end: datetime

    @property
    def start(self) -> datetime:
        return self.end - LOOKBACK


def read_history(api: Api, window: Window) -> MetricHistory:
    """Both readings are optional: without them "never" is worded more carefully."""
    history = MetricHistory(env=window.env, evaluated_at=window.end, lookback_s=int(LOOKBACK.total_seconds()))
    history.speaks_metricsql = api.speaks_metricsql
    with suppress(Unanswered), expected_shape():
        # Measured, because a server that started yesterday also reports a retention of 15 days.
        roughly = _first_scrape(api, f"{LOOKBACK.days}d:1h", window.end)
        closer = _first_scrape(api, "1h:10s", roughly or window.end) or roughly
        history.oldest_sample_at = closer or _first_scrape(api, "10s:1s", window.end)
    with suppress(Unanswered), expected_shape():
        history.retention = str(api.get("status/runtimeinfo").value["storageRetention"])
    return history


def _first_scrape(api: Api, steps: str, before: datetime) -> datetime | None:
    found = api.instant(f"min(min_over_time(timestamp(up)[{steps}]))", before).value
    return datetime.fromtimestamp(found[0].value, UTC) if found else None
