"""One server's answers, arranged for the questions that a diagnosis asks."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

from trueup.measures.alerts.naming import family, subject_words
from trueup.parsers.selectors import Selector
from trueup.tables.alert_delivery import PendingSpells, SeriesLabels
from trueup.tables.alerts import JoinLookup
from trueup.tables.metrics import LabelValues, Metric, MetricHistory, SelectorLookup

# Two jobs are the same sort of service when they share this much of their other metric names.
_PEER_LIKENESS = 0.6
_SHORT_HISTORY_S = 86_400


@dataclass(frozen=True)
class Spread:
    """Which of the services that should export a family of metrics do."""

    exporting: frozenset[str]
    expected: frozenset[str]

    @property
    def wide(self) -> bool:
        return bool(self.exporting) and 2 * len(self.exporting) >= len(self.expected)

    def __str__(self) -> str:
        names = f" ({', '.join(sorted(self.exporting))})" if 0 < len(self.exporting) <= 3 else ""
        return f"{len(self.exporting)} of {len(self.expected)} services{names}"


@dataclass(frozen=True)
class Export:
    """What code and config expect of a service, and what it does."""

    metric: str
    service: str
    expected: bool | None
    exported: bool | None


class Inventory:
    def __init__(
        self,
        *,
        history: MetricHistory | None,
        metrics: Iterable[Metric],
        announced: Iterable[str],
        lookups: Iterable[SelectorLookup],
        label_values: Iterable[LabelValues],
        complete: bool,
        rules_listed: bool,
        joins: Iterable[JoinLookup] = (),
        exports: Iterable[Export] = (),
        series_labels: Iterable[SeriesLabels] = (),
        pending: Iterable[PendingSpells] = (),
    ) -> None:
        self.pending = list(pending)
        self._edges: dict[str, list[str]] = defaultdict(list)
        for row in series_labels:
            if row.purpose == "buckets":
                self._edges[row.selector].append(row.labels["le"])
        self.joins = {join.query: join for join in joins}
        self._expected: dict[str, set[str]] = defaultdict(set)
        self._exporting: dict[str, set[str]] = defaultdict(set)
        for export in exports:
            if export.expected:
                self._expected[export.metric].add(export.service)
            if export.exported:
                self._exporting[export.metric].add(export.service)
        self.history = history
        self.metrics = {metric.name: metric for metric in metrics}
        self.announced = frozenset(announced)
        self.label_values = {(row.metric, row.label): row.examples for row in label_values}
        # Whether `metrics` holds every name.
        self.complete = complete
        self.rules_listed = rules_listed
        self._lookups = {lookup.selector: lookup for lookup in lookups}
        self._spreads: dict[str, Spread] = {}

    def lookup(self, selector: Selector) -> SelectorLookup | None:
        return self._lookups.get(str(selector))

    def bucket_edges(self, selector: Selector) -> list[str]:
        return self._edges.get(str(selector), [])

    def outcome(self, selector: Selector) -> str:
        found = self.lookup(selector)
        return found.outcome if found else "unanswered"

    @cached_property
    def searched_s(self) -> float:
        """How far back there was anything to find."""
        if self.history is None:
            return 0
        oldest = self.history.oldest_sample_at
        held_s = (self.history.evaluated_at - oldest).total_seconds() if oldest else self.history.lookback_s
        return max(0, min(self.history.lookback_s, held_s))

    @cached_property
    def window(self) -> str:
        """The bound on "never", to follow "in"."""
        if self.history is None:
            return "what the server keeps"
        span = duration_text(timedelta(seconds=self.searched_s))
        if self.history.oldest_sample_at is None:
            return f"what the server keeps of the last {span}"
        if self.searched_s < _SHORT_HISTORY_S:
            return f"the {span} of history that the server holds"
        return f"the last {span}"

    @cached_property
    def stalled(self) -> bool:
        """Nothing at all has a current sample, so no single metric can be said to have vanished."""
        return all(metric.series == 0 for metric in self.metrics.values())

    def relatives(self, metric: str) -> list[Metric]:
        """The metrics of its family, itself included, whether or not they have series now."""
        return self._families.get(family(metric), [])

    def spread(self, selector: Selector) -> Spread | None:
        """How widely the metric's family is exported; None if that was not counted."""
        relatives = self.relatives(selector.metric or "")
        if not self.complete or any(relative.series is None for relative in relatives):
            return None
        key = family(selector.metric or "")
        if key not in self._spreads:
            alive = [relative for relative in relatives if relative.series]
            exporting = frozenset(job for relative in alive for job in relative.jobs or [""])
            self._spreads[key] = Spread(exporting, self._expected_exporters(key, exporting))
        spread = self._spreads[key]
        for matcher in selector.matchers:
            if matcher.label == "job" and matcher.positive and matcher.choices:
                return Spread(spread.exporting.intersection(matcher.choices), frozenset(matcher.choices))
        if expected := self._expected.get(selector.metric or ""):
            # Code and config know better than a likeness between jobs.
            services = {one for kin in relatives for one in self._exporting.get(kin.name, ())}
            if services or (spread.exporting and spread.exporting <= expected):
                return Spread(frozenset(expected & (services | spread.exporting)), frozenset(expected))
        return spread

    def _expected_exporters(self, key: str, exporting: frozenset[str]) -> frozenset[str]:
        """The jobs that export the family, and those that otherwise look like one of them."""
        if not key or any(key in job.lower() for job in exporting):
            return exporting  # Named after its service, so it is that service's own.
        own = {relative.name for relative in self._families.get(key, [])}
        others = {job: names - own for job, names in self._names_by_job.items()}
        # An exporter consists mostly of its own family, and says nothing about other programs.
        models = {
            frozenset(others[job])
            for job in exporting & others.keys()
            if len(self._names_by_job[job] & own) < max(10, len(others[job]))
        }
        return exporting | {
            job
            for job, names in others.items()
            if any(names and len(names & model) >= _PEER_LIKENESS * len(names | model) for model in models)
        }

    @cached_property
    def _families(self) -> dict[str, list[Metric]]:
        families = defaultdict(list)
        for name, metric in self.metrics.items():
            if ":" in name:
                continue  # Recorded, so no service exports it.
            if key := family(name):
                families[key].append(metric)
            # `sends_total` has no prefix either, which makes it the sibling of `drops_total`.
            if name.endswith("_total") and len(subject_words(name)) <= 1:
                families[""].append(metric)
        return families

    @cached_property
    def _names_by_job(self) -> dict[str, set[str]]:
        names = defaultdict(set)
        for metric in self.metrics.values():
            # Prometheus adds scrape_* to every job, which would make them all look alike.
            if not metric.name.startswith("scrape_"):
                for job in metric.jobs or ():
                    names[job].add(metric.name)
        return names


def duration_text(span: timedelta) -> str:
    for unit, seconds in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if span.total_seconds() >= 2 * seconds:
            return f"{int(span.total_seconds() // seconds)} {unit}"
    return f"{int(span.total_seconds())} seconds"
