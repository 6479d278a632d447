"""The API's endpoints, as typed answers that carry their warnings."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Generic, TypeVar

from prometheus_api_client import PrometheusConnect

from trueup.collectors.prometheus.failures import QueryRefused, Unanswered
from trueup.collectors.prometheus.listings import within_scope
from trueup.collectors.prometheus.session import ApiSession
from trueup.measures.alerts.scope import COMPUTED, matchers_text, scoped
from trueup.parsers.selectors import Selector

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
        self.address = session.address.base
        # Both are known once the clock and the targets have been asked for.
        self.speaks_metricsql = self.lists_targets = False
        self._takes_name_patterns: bool | None = None
        self.concurrency = session.settings.concurrency
        # Retries are the session's: the client's own would multiply every timeout.
        self._client = PrometheusConnect(session.address.base, session=session, retry=0)

    def clock(self) -> datetime:
        """The server's time. Ours may be off by more than the five minutes that a sample stays current."""
        with expected_shape():
            data = self._session.document("/api/v1/query", {"query": "time()"})["data"]
            # VictoriaMetrics has no scalars. Its time lags, by as long as new samples stay out of queries.
            self.speaks_metricsql = data["resultType"] == "vector"
            seconds = float(data["result"][0]["value"][1] if self.speaks_metricsql else data["result"][0])
            return datetime.fromtimestamp(math.ceil(seconds), UTC)

    def takes_name_patterns(self, at: datetime) -> bool:
        """Google's managed service does not."""
        if self._takes_name_patterns is None:
            try:
                self.instant('count({__name__=~"trueup_one|trueup_other"})', at)
            except Unanswered as error:
                if not isinstance(error, QueryRefused):
                    return False
                self._takes_name_patterns = False
            else:
                self._takes_name_patterns = True
        return self._takes_name_patterns

    def names(self, start: datetime, end: datetime) -> Answer[list[str]]:
        window = {"start": start.timestamp(), "end": end.timestamp()}
        if not self.scope:
            return self._names(window)
        own = self._names({**window, "match[]": f"{{{matchers_text(self.scope)}}}"})
        if not own.value:
            # A mistyped scope must look like an empty server, whatever is shared.
            return own
        # Picked out here, since Google's service takes no pattern for a name.
        every = self._names(window)
        shared = (name for name in every.value if re.fullmatch(COMPUTED, name))
        return Answer(sorted({*own.value, *shared}), own.doubt or every.doubt)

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

    def sample_times(self, selector: Selector, span: timedelta, at: datetime) -> list[float]:
        query = scoped(f"{selector}[{span.total_seconds():.0f}s]", self.scope)
        with expected_shape():
            rows = self._client.custom_query(query, {"time": at.timestamp()})
            return sorted({float(time) for row in rows for time, _ in row["values"]})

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
