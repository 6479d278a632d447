"""Find out whether the two sides of each join share a label set, now or in the past."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import timedelta
from functools import partial

from trueup.collectors.prometheus.api import Api, Series
from trueup.collectors.prometheus.batches import TAG, ask_in_batches
from trueup.collectors.prometheus.window import Window
from trueup.measures.alerts.joins import Join, joins_in
from trueup.parsers.promql import Unparseable
from trueup.parsers.selectors import Matcher, Selector
from trueup.redact import redacted
from trueup.tables.alerts import JoinLookup
from trueup.tables.metrics import SelectorLookup

_BATCH_NOW = 25
_BATCH_PAST = 5
_STEP = timedelta(hours=1)
# The look-back reads every sample of both sides.
_MAX_SERIES_SEARCHED = 2000


def read_joins(
    api: Api, window: Window, expressions: Iterable[str], found: Mapping[Selector, SelectorLookup]
) -> Iterator[JoinLookup]:
    """Ask only about joins whose selectors all have series; the others have a diagnosis already."""
    series = {selector: row.series or 0 for selector, row in found.items()}
    joins: dict[str, Join] = {}
    for expr in expressions:
        with suppress(Unparseable):
            joins |= {join.past: join for join in joins_in(expr) if all(map(series.get, join.selectors))}

    def row(join: Join, **answer: object) -> JoinLookup:
        return JoinLookup(env=window.env, query=join.past, **answer)  # type: ignore[arg-type]

    now = partial(api.instant, at=window.end)
    misses = []
    for join, answer in ask_in_batches(now, {join: join.shared for join in joins.values()}, _BATCH_NOW):
        if answer.value:
            yield row(join, outcome="present")
        elif answer.doubt:
            yield row(join, outcome="unanswered", reason=answer.doubt.message)
        elif sum(series[selector] for selector in join.selectors) > _MAX_SERIES_SEARCHED:
            reason = "they do not now, and have too many series to search the past"
            yield row(join, outcome="unanswered", reason=reason)
        else:
            misses.append(join)

    hourly = partial(api.over, start=window.start + _STEP, end=window.end, step=_STEP)
    apart = []
    for join, answer in ask_in_batches(hourly, {join: join.past for join in misses}, _BATCH_PAST):
        if answer.value:
            yield row(join, outcome="past")
        elif answer.doubt:
            yield row(join, outcome="unanswered", reason=answer.doubt.message)
        else:
            apart.append(join)

    samples = {
        side: f"topk({_MAX_SERIES_SEARCHED},{side})" for one in apart for side in (one.left, one.right)
    }
    sides = {side: answer for side, answer in ask_in_batches(now, samples, _BATCH_PAST) if not answer.doubt}
    for join in apart:
        left, right = (
            _label_sets(sides[one].value) if one in sides else [] for one in (join.left, join.right)
        )
        if not (left and right):
            yield row(join, outcome="unanswered", reason="their labels could not be listed")
            continue
        yield row(
            join,
            outcome="never",
            labels_differ=not {frozenset(one) for one in left} & {frozenset(one) for one in right},
            left_example=min(map(_shown, left)),
            right_example=min(map(_shown, right)),
        )


def _label_sets(found: list[Series]) -> list[dict[str, str]]:
    # The batch's own tag is not a label of the series.
    return [{name: text for name, text in one.labels.items() if name != TAG} for one in found]


def _shown(labels: dict[str, str]) -> str:
    pairs = (Matcher(name, "=", redacted(text)[:60]) for name, text in sorted(labels.items()))
    return f"{{{','.join(map(str, pairs))}}}"
