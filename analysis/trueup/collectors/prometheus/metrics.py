"""The metric inventory: each name's type, its current series and the jobs that export it."""

from collections import defaultdict
from functools import partial

from trueup.collectors.prometheus.api import Api
from trueup.collectors.prometheus.batches import TAG, ask_in_batches
from trueup.collectors.prometheus.failures import Unanswered
from trueup.collectors.prometheus.lookups import Lookups
from trueup.collectors.prometheus.window import Window
from trueup.collectors.runtime.harvest import Harvest
from trueup.measures.alerts.naming import family
from trueup.measures.alerts.series_names import SUFFIXES_BY_TYPE
from trueup.parsers.promql import literal_pattern, quote
from trueup.parsers.selectors import Selector
from trueup.tables.metrics import AnnouncedMetric, Metric, MetricJob
from trueup.tables.sources import Unread

# Counting touches every series. Above this, only metrics that were asked for and the missing ones' kin.
MAX_SERIES_COUNTED = 500_000
# The same limit for a server that does not say how much it scrapes.
_MAX_NAMES_COUNTED = 2000
_NAMES_PER_QUERY = 200
# Dating a metric that has stopped reads its whole history.
_MAX_DATED = 100
# More than `job`, since one job often scrapes every annotated pod.
_EXPORTER = "job,namespace,service,app,app_kubernetes_io_name,k8s_app,kubernetes_name"


def read_metrics(api: Api, window: Window, names: list[str], lookups: Lookups, out: Harvest) -> None:
    """Add a row for each name. Types and counts are optional, and stay NULL where they are not given."""
    types: dict[str, str] = {}
    try:
        types = _announced_types(api)
    except Unanswered as error:
        out.add(Unread(env=window.env, path="metric types", reason=str(error)))
    out.extend(AnnouncedMetric(env=window.env, name=name, type=kind) for name, kind in sorted(types.items()))

    metrics = {name: Metric(env=window.env, name=name, type=types.get(name)) for name in names}
    try:
        if names and not _is_small(api, window, names):
            asked = {selector.metric for selector in lookups.rows}
            families = {family(miss.metric) for miss in lookups.having("past", "never") if miss.metric}
            names = [name for name in names if name in asked or family(name) in families]
            reason = "The server is large, so only metrics in use and relatives of missing ones were counted."
            out.add(Unread(env=window.env, path="series counts", reason=reason))
        for start in range(0, len(names), _NAMES_PER_QUERY):
            out.progress(f"counting series: {start:,} of {len(names):,} metrics")
            batch = [metrics[name] for name in names[start : start + _NAMES_PER_QUERY]]
            out.extend(_count(api, window, batch))
    except Unanswered as error:
        out.add(Unread(env=window.env, path="series counts", reason=str(error)))
    stopped = {Selector(metric.name): metric for metric in metrics.values() if metric.series == 0}
    undated = [selector for selector in stopped if selector not in lookups.rows]
    # Apart from the rules' lookups, whose failures make the source partial.
    extra = Lookups(api, window, None, out.progress)
    extra.resolve(set(undated[:_MAX_DATED]))
    for selector, metric in stopped.items():
        if found := lookups.rows.get(selector) or extra.rows.get(selector):
            metric.last_seen_at = found.last_seen_at
    out.extend(metrics.values())


def _announced_types(api: Api) -> dict[str, str]:
    types: dict[str, str] = {}
    for name, kind in api.types().items():
        # OpenMetrics announces a counter without the suffix that its series have.
        counter = ("", "_total") if kind == "counter" and not name.endswith("_total") else ("",)
        types |= {name + suffix: kind for suffix in SUFFIXES_BY_TYPE.get(kind, counter)}
    return types


def _is_small(api: Api, window: Window, names: list[str]) -> bool:
    scraped = api.instant("sum(scrape_samples_post_metric_relabeling)", window.end).value
    return scraped[0].value <= MAX_SERIES_COUNTED if scraped else len(names) <= _MAX_NAMES_COUNTED


def _count(api: Api, window: Window, metrics: list[Metric]) -> list[MetricJob]:
    pattern = "|".join(literal_pattern(metric.name) for metric in metrics)
    if api.takes_name_patterns(window.end):
        whole = api.instant(f"count by(__name__,{_EXPORTER})({{__name__=~{quote(pattern)}}})", window.end)
        answers = [("", whole)]
    else:
        each = {metric.name: f"count by({_EXPORTER})({Selector(metric.name)})" for metric in metrics}
        answers = list(ask_in_batches(partial(api.instant, at=window.end), each, _NAMES_PER_QUERY // 4))
    if doubt := next((answer.doubt for _, answer in answers if answer.doubt), None):
        raise doubt
    exporters = defaultdict(list)
    for asked, series in ((asked, series) for asked, answer in answers for series in answer.value):
        labels = {label: value for label, value in series.labels.items() if label != TAG}
        name = labels.pop("__name__", asked)
        where = {label: labels.get(label) for label in ("job", "namespace", "service")}
        exporters[name].append(
            MetricJob(env=window.env, metric=name, labels=labels, series=int(series.value), **where)
        )
    for metric in metrics:
        rows = exporters[metric.name]
        metric.series = sum(row.series for row in rows)
        metric.jobs = sorted({row.job for row in rows if row.job})
        metric.last_seen_at = window.end if rows else None
    return [row for metric in metrics for row in exporters[metric.name]]
