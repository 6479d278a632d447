"""Whether each service exports the metrics that it should."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from trueup.measures.alerts.naming import counts_failures, family
from trueup.measures.alerts.series_names import HISTOGRAM_SUFFIXES
from trueup.measures.services.matching import Matched, Names, Record
from trueup.tables.services import MetricExport, Standing


@dataclass(frozen=True)
class Expectation:
    names: tuple[str, ...]
    why: Literal["defines", "library", "config"]
    origin: str
    code: Record | None = None

    @property
    def definition(self) -> str:
        return self.names[0] if len(self.names) == 1 else self.names[-1].rpartition("_")[0]


@dataclass
class Holdings:
    """What the servers of one environment hold."""

    listed_whole: bool
    # Current series by name; None where they were not counted.
    series: dict[str, int | None]
    announced: dict[str, str]
    exporters: Sequence[Record]


@dataclass
class _Output:
    certain: set[str] = field(default_factory=set)
    # From a job that it shares, with too few labels to say whose they are.
    possible: set[str] = field(default_factory=set)


def expectations(
    service: Matched, defined: Sequence[Record], uses: Sequence[Record], held: Holdings
) -> list[Expectation]:
    found: dict[str, Expectation] = {}
    if service.code:
        repo, own = service.code["repo"], service.code["service"]
        libraries = {use["library"] for use in uses if (use["repo"], use["service"]) == (repo, own)}
        for row in defined:
            if row["repo"] == repo and row["service"] == own:
                one = Expectation(tuple(row["exposed"]), "defines", own, row)
                found[one.definition] = one
            elif row["repo"] == repo and row["service"] in libraries:
                one = Expectation(tuple(row["exposed"]), "library", row["service"], row)
                found.setdefault(one.definition, one)
    for name in service.settings.exports:
        parts = tuple(name + suffix for suffix in HISTOGRAM_SUFFIXES)
        is_histogram = name not in held.series and f"{name}_count" in held.series
        found[name] = Expectation(parts if is_histogram else (name,), "config", family(name) or name)
    return list(found.values())


class Exports:
    def __init__(
        self, env: str, services: Sequence[Matched], expected: dict[str, list[Expectation]], held: Holdings
    ) -> None:
        self._env, self._services, self._expected, self._held = env, services, expected, held
        self._output = _attribute(services, held.exporters)
        self._definitions = {
            name: one.definition for ones in expected.values() for one in ones for name in one.names
        }
        self._wide = self._widely_exported()

    def rows(self) -> Iterator[MetricExport]:
        for service in self._services:
            output = self._output[service.name].certain
            seen: set[str] = set()
            for one in self._expected[service.name]:
                standing, doubt = self._standing(service, one)
                names = sorted(set(one.names) - seen)
                seen.update(names)
                for name in names:
                    yield MetricExport(
                        env=self._env,
                        metric=name,
                        service=service.name,
                        expected=True,
                        exported=name in output or (None if standing == "unknown" else False),
                        why=one.why,
                        origin=one.origin,
                        definition=one.definition,
                        standing=standing,
                        doubt=doubt,
                        **{key: one.code[key] for key in ("repo", "path", "line") if one.code},
                    )
            for name in sorted(output & self._definitions.keys() - seen):
                yield MetricExport(
                    env=self._env,
                    metric=name,
                    service=service.name,
                    expected=False,
                    exported=True,
                    definition=self._definitions[name],
                    standing="exported",
                )

    def _standing(self, service: Matched, one: Expectation) -> tuple[Standing, str | None]:
        output, held = self._output[service.name], self._held
        if not output.certain.isdisjoint(one.names):
            return "exported", None
        if not service.scrapes:
            return "unknown", "no scrape target matches the service; name its `job` in [service.NAME]"
        if not any(scrape.up for scrape in service.scrapes):
            return "unknown", "the service's targets are down"
        if not held.listed_whole:
            return "unknown", "the server did not list all its metrics"
        if any(held.series.get(name, 0) is None for name in one.names):
            return "unknown", "its series were not counted"
        if not output.possible.isdisjoint(one.names):
            return "unknown", "its job has series whose labels do not say which service they are from"
        if renamed := self._renamed(one, output):
            return "unknown", f"the service exports {renamed}, which may be the same metric"
        if self._born_at_first_event(one) and one.origin in self._wide:
            return "awaiting", "its sibling metrics have series, so it may be waiting for its first event"
        return "silent", None

    def _renamed(self, one: Expectation, output: _Output) -> str | None:
        """A registry or a collector can add a prefix or `_total` that the definition does not show."""
        if one.code is None or any(name in self._held.series for name in one.names):
            return None
        endings = tuple(f"_{name}{total}" for name in one.names for total in ("", "_total"))
        alike = (name for name in output.certain if f"_{name}".endswith(endings))
        return min((name for name in alike if name not in self._definitions), default=None)

    def _born_at_first_event(self, one: Expectation) -> bool:
        """With labels, a counter or histogram has no series before its first event."""
        name, held = one.names[0], self._held
        kind = one.code["type"] if one.code else held.announced.get(name)
        if name in held.announced and name not in held.series:
            return True
        return (
            kind != "gauge"
            if kind
            else counts_failures(name) or name.endswith(("_total", *HISTOGRAM_SUFFIXES))
        )

    def _widely_exported(self) -> set[str]:
        """The origins of which most scraped services that should export something do."""
        votes = defaultdict(list)
        for service in self._services:
            output = self._output[service.name].certain
            if not any(scrape.up for scrape in service.scrapes):
                continue
            families = set(map(family, output))
            exporting: dict[str, bool] = defaultdict(bool)
            for one in self._expected[service.name]:
                in_family = one.why == "config" and one.origin in families
                exporting[one.origin] |= in_family or not output.isdisjoint(one.names)
            for origin, does in exporting.items():
                votes[origin].append(does)
        return {origin for origin, cast in votes.items() if 2 * sum(cast) > len(cast)}


def _attribute(services: Sequence[Matched], exporters: Iterable[Record]) -> dict[str, _Output]:
    by_job = defaultdict(list)
    for service in services:
        for scrape in service.scrapes:
            by_job[scrape.job].append((service.name, scrape))
    origins: dict[tuple[str, frozenset[tuple[str, str]]], set[str]] = defaultdict(set)
    for row in exporters:
        labels = {**(row.get("labels") or {}), **({"service": row["service"]} if row.get("service") else {})}
        origins[row["job"] or "", frozenset(labels.items())].add(row["metric"])

    names = Names(services)
    configured = {job: service.name for service in services for job in service.settings.job}
    outputs: dict[str, _Output] = defaultdict(_Output)
    for (job, pairs), metrics in origins.items():
        labels = dict(pairs)
        fitting = [(name, scrape) for name, scrape in by_job[job] if scrape.could_yield(labels)]
        # Targets without a naming label fit any series, so those that have the series' labels come first.
        named = [name for name, scrape in fitting if scrape.labels and scrape.labels.items() <= pairs]
        owners = {*named} or {name for name, _ in fitting or by_job[job]}
        # Pushed series have a job and no target.
        if not owners and (pusher := configured.get(job) or names.find(job)):
            owners = {pusher}
        for owner in owners:
            (outputs[owner].certain if len(owners) == 1 else outputs[owner].possible).update(metrics)
    return outputs
