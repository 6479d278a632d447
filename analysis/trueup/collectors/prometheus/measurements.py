"""Ask the PromQL measurements of `[[constant]]` and `[[objective]]` entries."""

import math
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from trueup.collectors.prometheus.api import Api, Series
from trueup.collectors.prometheus.failures import Unanswered
from trueup.collectors.prometheus.window import Window
from trueup.collectors.runtime.harvest import Harvest
from trueup.config.sources import MeasurementRequest
from trueup.measures.environments.names import usual_spelling
from trueup.parsers.promql import Unparseable, parse
from trueup.tables.justifications import Measurement
from trueup.tables.objectives import HistogramBucket


def read_measurements(api: Api, window: Window, requests: Iterable[MeasurementRequest], out: Harvest) -> None:
    """A query that fails is stored as failed. It says nothing of the rest of the source."""
    for expr in asked_in(window.env, requests):
        out.progress("measuring constants")
        out.add(_measure(api, window, expr, out))


def asked_in(env: str, requests: Iterable[MeasurementRequest]) -> list[str]:
    usual = usual_spelling(env)
    return sorted({one.expr for one in requests if not one.envs or usual in map(usual_spelling, one.envs)})


def _measure(api: Api, window: Window, expr: str, out: Harvest) -> Measurement:
    row = Measurement(env=window.env, expr=expr, outcome="failed", evaluated_at=window.end)
    try:
        answer = api.instant(finite_vector(expr), window.end)
    except (Unanswered, Unparseable) as error:
        row.detail = str(error)
        return row
    if answer.doubt:
        row.detail = str(answer.doubt)
    elif values := [series.value for series in answer.value]:
        row.outcome, row.series, row.lowest, row.highest = "measured", len(values), min(values), max(values)
        if all(series.labels.keys() == {"le"} for series in answer.value):
            with suppress(ValueError):
                out.extend(_buckets(row, answer.value))
    else:
        row.outcome = "no data"
    return row


def _buckets(row: Measurement, answer: list[Series]) -> list[HistogramBucket]:
    counts: dict[float, float] = defaultdict(float)
    for series in answer:
        # Prometheus 3 respells `le="1"` as `le="1.0"`, so a window may hold both.
        counts[float(series.labels["le"])] += series.value
    return [
        HistogramBucket(env=row.env, expr=row.expr, le=edge if edge < math.inf else None, observations=count)
        for edge, count in counts.items()
    ]


def finite_vector(expr: str) -> str:
    """NaN, as from 0 / 0, is no reading. The line break ends any comment in the query."""
    parse(expr)
    vector = f"({expr}\n)"
    with suppress(Unparseable):
        parse(f"vector{vector}")
        vector = f"vector{vector}"
    return f"{vector} > -Inf < Inf"
