"""The API's endpoints, as typed answers that carry their warnings."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Generic, TypeVar

from prometheus_api_client import PrometheusConnect

from trueup.collectors.prometheus.failures import Unanswered
from trueup.collectors.prometheus.listings import within_scope
from trueup.collectors.prometheus.session import ApiSession
from trueup.measures.alerts.scope import computed_series, matchers_text, scoped

T = TypeVar("T")


@dataclass(frozen=True)
class Answer(Generic[T]):
    value: T
    # Set when the server warned. What the answer holds exists, but what it lacks may exist too.
    doubt: Unanswered | None


@dataclass(frozen=True)
class Series:
    labels: dict[str, str]
    # Unix time to value. An instant query gives one point.
    points: dict[float, float]

    @property
    def value(self) -> float:
        return self.points[max(self.points)]


@contextmanager
def expected_shape() -> Iterator[None]:
    """Turn a surprise in the structure of an answer into `Unanswered`."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
        remedy = "Check that the URL names a server with the Prometheus HTTP API."
        raise Unanswered("the answer does not have the API's structure", remedy) from None


class Api:
    def __init__(self, session: ApiSession) -> None:
        self._session = session
        # Queries and listings are confined to it here, so callers need not know of it.
        self.scope = session.settings.scope
        self.concurrency = session.settings.concurrency
        # Retries are the session's: the client's own would multiply every timeout.
        self._client = PrometheusConnect(session.address.base, session=session, retry=0)

    def clock(self) -> datetime:
        """The server's time. Ours may be off by more than the five minutes that a sample stays current."""
        with expected_shape():
            seconds, _ = self._client.custom_query("time()")
            return datetime.fromtimestamp(math.ceil(seconds), UTC)

    def names(self, start: datetime, end: datetime) -> Answer[list[str]]:
        window = {"start": start.timestamp(), "end": end.timestamp()}
        if not self.scope:
            return self._names(window)
        own = self._names({**window, "match[]": f"{{{matchers_text(self.scope)}}}"})
        if not own.value:
            # A mistyped scope must look like an empty server, whatever is shared.
            return own
        shared = self._names({**window, "match[]": computed_series(self.scope)})
        return Answer(sorted({*own.value, *shared.value}), own.doubt or shared.doubt)

    def _names(self, params: dict[str, Any]) -> Answer[list[str]]:
        with expected_shape():
            names = self._session.document("/api/v1/label/__name__/values", params)["data"]
            if not isinstance(names, list | None):
                raise TypeError
            return self._answer(sorted(set(map(str, names or ()))))

    def types(self) -> dict[str, str]:
        with expected_shape():
            return {str(row["metric_name"]): str(row["type"]) for row in self._client.get_metric_metadata("")}

    def instant(self, query: str, at: datetime) -> Answer[list[Series]]:
        return self.instant_unscoped(scoped(query, self.scope), at)

    def instant_unscoped(self, query: str, at: datetime) -> Answer[list[Series]]:
        with expected_shape():
            rows = self._client.custom_query(query, {"time": at.timestamp()})
            return self._answer([_series(row["metric"], [row["value"]]) for row in rows])

    def over(self, query: str, start: datetime, end: datetime, step: timedelta) -> Answer[list[Series]]:
        with expected_shape():
            rows = self._client.custom_query_range(
                scoped(query, self.scope), start, end, f"{step.total_seconds():.0f}s"
            )
            return self._answer([_series(row["metric"], row["values"]) for row in rows])

    def get(self, endpoint: str) -> Answer[Any]:
        """An endpoint that the client lacks. Read its value inside `expected_shape`."""
        with expected_shape():
            data = self._session.document(f"/api/v1/{endpoint}", {})["data"]
            return self._answer(within_scope(endpoint, data, self.scope))

    def _answer(self, value: T) -> Answer[T]:
        if not self._session.warnings:
            return Answer(value, None)
        warned = f"the server warned that its answer may be incomplete ({self._session.warnings[0]})"
        return Answer(value, Unanswered(warned, "Mend what it warns of, and scan again."))


def _series(labels: dict[str, Any], points: list[list[Any]]) -> Series:
    series = Series(
        {name: str(value) for name, value in labels.items()},
        {float(at): float(value) for at, value in points},
    )
    # Only counts and times are ever asked for.
    if not math.isfinite(series.value):
        raise ValueError
    return series
