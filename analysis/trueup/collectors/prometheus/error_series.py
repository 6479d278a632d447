"""Ask the error queries of `[[rollout]]` entries, minute by minute."""

from collections.abc import Iterable
from datetime import timedelta

from trueup.collectors.prometheus.api import Api
from trueup.collectors.prometheus.failures import Unanswered
from trueup.collectors.prometheus.measurements import asked_in, finite_vector
from trueup.collectors.prometheus.window import Window
from trueup.collectors.runtime.harvest import Harvest
from trueup.config.sources import MeasurementRequest
from trueup.measures.rollouts.errors import NO_DATA, STEP
from trueup.parsers.promql import Unparseable
from trueup.tables.deploys import ErrorSeries

# Prometheus gives at most 11,000 points for one request.
SLICE = timedelta(days=7)
SLICES = 2


def read_error_series(api: Api, window: Window, requests: Iterable[MeasurementRequest], out: Harvest) -> None:
    """A query that fails is stored as failed. It says nothing of the rest of the source."""
    for expr in asked_in(window.env, requests):
        out.progress("reading errors around rollouts")
        start = window.end.replace(second=0, microsecond=0) - SLICES * SLICE
        row = ErrorSeries(env=window.env, expr=expr, outcome="failed", starts_at=start, rates=[])
        try:
            rates = _rates(api, row)
            row.outcome, row.rates = ("measured", rates) if max(rates) >= 0 else ("no data", [])
        except (Unanswered, Unparseable) as error:
            row.detail = str(error)
        out.add(row)


def _rates(api: Api, row: ErrorSeries) -> list[float]:
    query, points = f"sum({finite_vector(row.expr)})", dict[int, float]()
    for index in range(SLICES):
        start = row.starts_at + index * SLICE
        answer = api.over(query, start, start + SLICE - STEP, STEP)
        if answer.doubt:
            raise answer.doubt
        for series in answer.value:
            for at, rate in series.points.items():
                points[round((at - row.starts_at.timestamp()) / STEP.total_seconds())] = rate
    return [points.get(minute, NO_DATA) for minute in range(SLICES * SLICE // STEP)]
