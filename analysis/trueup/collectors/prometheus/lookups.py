"""Find out whether each selector has series now, had them once, or never did."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import pairwise
from typing import Any

from trueup.collectors.prometheus.api import Api, Series
from trueup.collectors.prometheus.batches import ask_in_batches
from trueup.collectors.prometheus.failures import Invalid, Unanswered
from trueup.collectors.prometheus.window import LOOKBACK, Window
from trueup.measures.alerts.diagnosis import follow_ups
from trueup.measures.alerts.scope import COMPUTED, selects_elsewhere
from trueup.parsers.promql import literal_pattern
from trueup.parsers.selectors import Matcher, Selector, label_text
from trueup.redact import redacted
from trueup.tables.metrics import LabelValues, Outcome, SelectorLookup

_BATCH_NOW = 100
_BATCH_PAST = 50
_BATCH_GROUPS = 10
_FEWEST_TOGETHER = 4
_STEP = timedelta(hours=1)
_MAX_LABEL_VALUES = 200


def _ever(selector: Selector) -> str:
    return f"count(last_over_time({selector}[{LOOKBACK.days}d]))"


class Lookups:
    """`names` holds every metric name in the window, or is None if the server did not give them all."""

    def __init__(
        self, api: Api, window: Window, names: Collection[str] | None, progress: Callable[[str], None]
    ) -> None:
        self._api = api
        self._window = window
        self._names = names
        self._absent: set[str] = set()
        self._progress = progress
        self._now = partial(api.instant, at=window.end)
        self.rows: dict[Selector, SelectorLookup] = {}
        # Why selectors went unanswered, where the fault is not their own.
        self.failures: list[Unanswered] = []

    def resolve(self, selectors: set[Selector]) -> None:
        """Look up the selectors, then the looser ones that explain the misses."""
        self.look_up(selectors)
        self.look_up({looser for miss in self.having("past", "never") for looser in follow_ups(miss)})
        if self._api.scope:
            self._look_outside()

    def give_up(self, selectors: Collection[Selector], why: Unanswered) -> None:
        for selector in selectors:
            self._keep(selector, "unanswered", reason=why.message)
            if not isinstance(why, Invalid):
                self.failures.append(why)

    def having(self, *outcomes: Outcome) -> list[Selector]:
        return [selector for selector, row in self.rows.items() if row.outcome in outcomes]

    def label_values(self) -> Iterator[LabelValues]:
        """The real values of each label that exists, but not with the value that a rule wants."""
        present = set(self.having("present"))
        queries = {
            (miss.metric, label): f"topk({_MAX_LABEL_VALUES},count by({label_text(label)})({labelled}))"
            for miss in self.having("never")
            if miss.metric and len(miss.matchers) == 1
            if (labelled := miss.having(label := miss.matchers[0].label)) in present
        }
        for (metric, label), answer in ask_in_batches(self._now, queries, _BATCH_PAST, self._api.concurrency):
            values = sorted(redacted(series.labels.get(label, "")) for series in answer.value)
            if values:
                yield LabelValues(env=self._window.env, metric=metric, label=label, examples=values)

    def look_up(self, selectors: set[Selector]) -> None:
        queries, new = {}, selectors - self.rows.keys()
        unheard_of = self._unheard_of({one.metric for one in new if one.metric})
        for selector in new:
            if selects_elsewhere(selector, self._api.scope):
                self._keep(selector, "unanswered", reason="it selects series outside the scope")
            elif selector.metric in unheard_of:
                self._keep(selector, "never")
            else:
                queries[selector] = f"count({selector})"
        self._progress(f"looking up {len(queries):,} selectors")
        misses = self._count_together(queries.keys())
        queries = {one: query for one, query in queries.items() if one not in self.rows and one not in misses}
        for selector, answer in ask_in_batches(self._now, queries, _BATCH_NOW, self._api.concurrency):
            if answer.value:
                self._keep(selector, "present", series=int(answer.value[0].value))
            elif answer.doubt:
                self.give_up([selector], answer.doubt)
            else:
                misses.add(selector)
        self._look_back(misses)

    def _count_together(self, selectors: Collection[Selector]) -> set[Selector]:
        """Metrics under the same matchers take one scan of the index. Returns those that have no series."""
        alike = defaultdict(list)
        for one in sorted(selectors, key=str):
            if one.metric and not re.fullmatch(COMPUTED, one.metric):
                alike[one.matchers].append(one.metric)
        queries = {}
        for matchers, names in alike.items():
            for at in range(0, len(names) if len(names) >= _FEWEST_TOGETHER else 0, _BATCH_NOW):
                some = tuple(names[at : at + _BATCH_NOW])
                named = Matcher("__name__", "=~", "|".join(map(literal_pattern, some)))
                queries[matchers, some] = f"count by(__name__)({Selector(None, (named, *matchers))})"
        misses: set[Selector] = set()
        if not (queries and self._api.takes_name_patterns(self._window.end)):
            return misses
        for (matchers, some), answer in ask_in_batches(
            self._now, queries, _BATCH_GROUPS, self._api.concurrency
        ):
            counts = {series.labels.get("__name__"): int(series.value) for series in answer.value}
            for name in () if answer.doubt or None in counts else some:
                if name in counts:
                    self._keep(Selector(name, matchers), "present", series=counts[name])
                else:
                    misses.add(Selector(name, matchers))
        return misses

    def _unheard_of(self, metrics: set[str]) -> set[str]:
        """Unlisted names are asked for all the same, since Mimir may list fewer days than it holds."""
        unlisted = metrics.difference(self._names) if self._names is not None else set()
        queries = {name: _ever(Selector(name)) for name in unlisted - self._absent}
        answers = ask_in_batches(self._now, queries, _BATCH_NOW, self._api.concurrency)
        self._absent |= {name for name, answer in answers if not (answer.value or answer.doubt)}
        return self._absent

    def _look_outside(self) -> None:
        """A matcher that finds nothing here may pick another cluster's job. A bare name picks nobody's."""
        anywhere = partial(self._api.instant_unscoped, at=self._window.end)
        queries = {
            miss: f"count({miss})"
            for miss in self.having("never")
            if any(matcher.positive and matcher.rejects("") for matcher in miss.matchers)
        }
        for selector, answer in ask_in_batches(anywhere, queries, _BATCH_NOW, self._api.concurrency):
            if answer.value:
                self._keep(selector, "never", outside_scope=True)
            elif answer.doubt:
                self.give_up([selector], answer.doubt)

    def _look_back(self, misses: set[Selector]) -> None:
        self._progress(f"searching the past for {len(misses):,} selectors")
        # One step over the whole window is far cheaper than 720, and settles most of them.
        ever = {miss: _ever(miss) for miss in misses}
        for selector, answer in ask_in_batches(self._now, ever, _BATCH_NOW, self._api.concurrency):
            if not (answer.value or answer.doubt):
                self._keep(selector, "never")
        misses -= self.rows.keys()
        hourly = partial(self._api.over, start=self._window.start + _STEP, end=self._window.end, step=_STEP)
        # Each point covers its whole hour, so no sample falls between two of them.
        queries = {miss: f"count(last_over_time({miss}[{_STEP.seconds}s]))" for miss in misses}
        for selector, answer in ask_in_batches(hourly, queries, _BATCH_PAST, self._api.concurrency):
            if answer.doubt:
                self.give_up([selector], answer.doubt)
            elif answer.value:
                self._keep_past(selector, answer.value[0])
            else:
                self._keep(selector, "never")

    def _keep_past(self, selector: Selector, series: Series) -> None:
        hours = sorted(series.points)
        self._keep(
            selector,
            "past",
            first_seen_at=datetime.fromtimestamp(hours[0], UTC),
            last_seen_at=datetime.fromtimestamp(hours[-1], UTC),
            longest_gap_s=int(max((later - earlier for earlier, later in pairwise(hours)), default=0)),
        )

    def _keep(self, selector: Selector, outcome: Outcome, **found: Any) -> None:
        self.rows[selector] = SelectorLookup(
            env=self._window.env, selector=str(selector), metric=selector.metric, outcome=outcome, **found
        )
