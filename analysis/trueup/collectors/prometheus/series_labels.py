"""The labels that series would give an alert, and the buckets that its histograms have."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Literal

from trueup.collectors.prometheus.api import Api
from trueup.collectors.prometheus.batches import ask_in_batches
from trueup.collectors.prometheus.window import Window
from trueup.measures.alerts.labels import carriers
from trueup.measures.alerts.ranges import bucket_selectors
from trueup.parsers.promql import Unparseable, parse
from trueup.parsers.selectors import Selector, label_text
from trueup.redact import redacted
from trueup.tables.alert_delivery import SeriesLabels

MAX_LABEL_SETS = 300
_BATCH = 25
# An alert has these from its rule.
_OF_THE_RULE = {"alertname"}


def read_series_labels(
    api: Api, window: Window, expressions: Iterable[str], present: Collection[Selector], routed: set[str]
) -> Iterator[SeriesLabels]:
    histograms: set[Selector] = set()
    carrying: set[Selector] = set()
    for expr in expressions:
        with suppress(Unparseable):
            histograms.update(bucket_selectors(parse(expr)))
            carrying.update(selector for _, selector in carriers(parse(expr)) if selector)
    yield from _ask(api, window, histograms.intersection(present), ["le"], "buckets")
    if labels := sorted(routed - _OF_THE_RULE):
        yield from _ask(api, window, carrying.intersection(present), labels, "routing")


def _ask(
    api: Api, window: Window, selectors: set[Selector], labels: list[str], why: Literal["buckets", "routing"]
) -> Iterator[SeriesLabels]:
    by = ",".join(map(label_text, labels))
    queries = {one: f"topk({MAX_LABEL_SETS + 1},count by({by})({one}))" for one in selectors}
    for selector, answer in ask_in_batches(
        partial(api.instant, at=window.end), queries, _BATCH, api.concurrency
    ):
        if not answer.doubt and len(answer.value) <= MAX_LABEL_SETS:
            for series in answer.value:
                values = {label: redacted(series.labels.get(label, "")) for label in labels}
                yield SeriesLabels(env=window.env, selector=str(selector), purpose=why, labels=values)
