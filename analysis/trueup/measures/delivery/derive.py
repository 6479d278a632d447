"""Hold each `[[objective]]` against what is known of each path."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from itertools import pairwise

from trueup.config.objectives import DeliveryPath, Objective, Reported
from trueup.measures.delivery import latency
from trueup.measures.delivery.latency import Latency
from trueup.measures.environments.names import usual_spelling
from trueup.measures.registry import derives
from trueup.store.database import Database, Record
from trueup.tables.objectives import DeliveryObjective

_WAITS = {0.5: "wait_p50_s", 0.95: "wait_p95_s", 0.99: "wait_p99_s"}
_SUFFIX = re.compile(r"[-_.](?:service|svc|api|db)$")


@dataclass
class _Figure:
    expr: str | None = None
    shown_s: float | None = None
    known: Latency = field(default_factory=Latency)
    missing: str | None = None


@derives(DeliveryObjective)
def delivery_objectives(db: Database) -> Iterator[DeliveryObjective]:
    for objective in db.config.objective:
        paths = _paths(db, objective)
        for env in _environments(db, objective):
            for path in paths:
                figure = _figure(db, env, objective.reported(path), objective.quantile)
                if (
                    len(paths) > 1
                    and objective.reported(path) is objective
                    and objective.starts_at == "event"
                ):
                    # A rare slow path vanishes in the percentile of both, and a common one taints the other.
                    mixed = f"the reported figure mixes both paths: give this one's in [objective.{path}]"
                    figure = replace(figure, known=Latency(), missing=figure.missing or mixed)
                row = DeliveryObjective(
                    env=env,
                    objective=objective.name,
                    route=path,
                    percentile=f"p{100 * objective.quantile:g}",
                    within_s=objective.within.total_seconds(),
                    reported_s=figure.shown_s,
                    at_least_s=figure.known.at_least(objective.quantile),
                    at_most_s=figure.known.at_most(objective.quantile),
                    missing=figure.missing,
                    expr=figure.expr,
                )
                if path == "direct":
                    yield row
                    continue
                for table, relay in _outboxes(db, objective, env):
                    yield _through_outbox(replace(row), objective, figure.known, table, relay)


def _stem(service: str) -> str:
    return re.sub(r"[-_.]", "", _SUFFIX.sub("", service.lower()))


def _covered(objective: Objective, rows: list[Record]) -> list[Record]:
    return [
        row
        for row in rows
        if any(
            fnmatchcase(row["service"], glob) or _stem(row["service"]) == _stem(glob)
            for glob in objective.services
        )
    ]


def _paths(db: Database, objective: Objective) -> list[DeliveryPath]:
    if objective.paths:
        return list(dict.fromkeys(objective.paths))
    sites = db.rows("SELECT DISTINCT service, kind FROM publish_sites WHERE kind NOT IN ('relay', 'retry')")
    kinds = {site["kind"] for site in _covered(objective, sites)}
    if not kinds or "unresolved" in kinds:
        return ["direct", "outbox"]
    paths: list[DeliveryPath] = ["direct"] if objective.direct or kinds != {"outbox"} else []
    tables = _covered(objective, db.rows("SELECT service FROM outbox_tables"))
    has_outbox = "outbox" in kinds or tables or objective.outbox or objective.poll_interval
    return [*paths, "outbox"] if has_outbox else paths


def _environments(db: Database, objective: Objective) -> list[str | None]:
    sources = db.rows("SELECT DISTINCT env FROM sources WHERE kind IN ('prometheus', 'postgres') ORDER BY 1")
    seen = {usual_spelling(source["env"]): source["env"] for source in sources}
    named = [seen.get(usual_spelling(env), env) for env in objective.env]
    return [*dict.fromkeys(named or seen.values())] or [None]


def _figure(db: Database, env: str | None, reported: Reported, quantile: float) -> _Figure:
    queries = reported.queries(quantile)
    if not queries:
        return _Figure(missing="no figure is reported: give the objective a `histogram` or `promql`")
    answers = {row["expr"]: row for row in db.rows("SELECT * FROM measurements") if row["env"] == env}
    expr = queries[quantile]
    if not (answer := answers.get(expr)):
        return _Figure(
            expr, missing="Prometheus was not asked for the figure: set `prometheus` in the environment"
        )
    if answer["outcome"] != "measured":
        cause = answer["detail"] or "no data; check the metric's name and labels"
        return _Figure(expr, missing=f"the reported figure's query gave: {cause}")
    if reported.histogram:
        return _histogram(db, answer, reported.unit_s, quantile)
    times = {
        level: answers[query]["highest"] * reported.unit_s
        for level, query in queries.items()
        if query in answers and answers[query]["outcome"] == "measured"
    }
    if times[quantile] < 0:
        return _Figure(expr, times[quantile], missing="the reported figure is negative: check the clocks")
    return _Figure(expr, times[quantile], latency.from_quantiles(times))


def _histogram(db: Database, answer: Record, unit_s: float, quantile: float) -> _Figure:
    expr = answer["expr"]
    counts = {
        math.inf if row["le"] is None else row["le"] * unit_s: row["observations"]
        for row in db.rows("SELECT * FROM histogram_buckets ORDER BY le NULLS LAST")
        if (row["env"], row["expr"]) == (answer["env"], expr)
    }
    if math.inf not in counts or len(counts) < 2:
        return _Figure(expr, missing="the histogram lacks its buckets: give `promql` instead")
    if any(low > high + 1e-6 * counts[math.inf] for low, high in pairwise(counts.values())):
        return _Figure(expr, missing="the histogram's series have different buckets: narrow its `labels`")
    if counts[math.inf] < (needed := latency.fewest_samples(quantile)):
        saw = f"the histogram saw {counts[math.inf]:.0f} events, and {needed} are needed: widen `window`"
        return _Figure(expr, missing=saw)
    return _Figure(expr, latency.interpolated(counts, quantile), latency.from_buckets(counts))


def _outboxes(db: Database, objective: Objective, env: str | None) -> list[tuple[Record, Record]]:
    """Each outbox as the database and the code have it. Either half may be empty."""
    tables = [row for row in db.rows("SELECT * FROM outbox_tables ORDER BY name") if row["env"] == env]
    # Of a service's several relays the quickest is taken, so that the bound holds whichever serves a table.
    coded = db.rows("SELECT * FROM outboxes ORDER BY service, poll_interval_s NULLS FIRST")
    tables, coded = _covered(objective, tables), _covered(objective, coded)
    relays = {_stem(row["service"]): row for row in reversed(coded)}
    measured = {_stem(table["service"]) for table in tables}
    pairs = [(table, relays.get(_stem(table["service"]), {})) for table in tables]
    pairs += [({}, row) for row in coded if _stem(row["service"]) not in measured]
    return pairs or [({}, {})]


def _through_outbox(
    row: DeliveryObjective, objective: Objective, onward: Latency, table: Record, relay: Record
) -> DeliveryObjective:
    quantile, declared = objective.quantile, objective.poll_interval
    row.service, row.outbox = relay.get("service") or table.get("service"), table.get("name")
    row.repo, row.path, row.line = relay.get("repo"), relay.get("relay_path"), relay.get("relay_line")
    if declared is not False:
        row.poll_interval_s = declared.total_seconds() if declared else relay.get("poll_interval_s")
    is_whole = objective.reported("outbox").starts_at == "event"
    unmeasured, wait = _why_unmeasured(table, quantile), Latency()
    if not unmeasured:
        row.wait_basis, row.wait_samples = "measured", table["wait_samples"]
        times = {
            share: table[column]
            for share, column in _WAITS.items()
            if table[column] is not None and table["wait_samples"] >= latency.fewest_samples(share)
        }
        wait = latency.from_quantiles(times, (table["wait_unsent"] or 0) / table["wait_samples"])
        if table["sample"]:
            # The rows that were left out may be the slow ones.
            wait, row.missing = Latency(floors=wait.floors), "only a sample of the outbox was read"
        row.basis = f"over {'a sample of ' if table['sample'] else ''}{table['wait_samples']:,} rows"
    if row.poll_interval_s and not (is_whole and row.at_most_s is not None):
        # A relay may also send straight after a commit, so a measurement that contradicts the sum wins.
        by_poll = latency.poll_wait(row.poll_interval_s, quantile)
        floor, ceiling = quantile * row.poll_interval_s, wait.at_most(quantile)
        if unmeasured or (quantile not in _WAITS and ceiling is not None and floor <= ceiling):
            wait = Latency([*wait.floors, *by_poll.floors], wait.ceilings)
            row.wait_basis, row.basis = "arithmetic", f"by arithmetic, from a {row.poll_interval_s:g}s poll"
    row.wait_s = wait.at_least(quantile)
    row.at_least_s = latency.sum_at_least(wait, onward, quantile)
    if not is_whole:
        row.at_most_s = latency.sum_at_most(wait, onward, quantile)
        row.missing = "; ".join(filter(None, (unmeasured, row.missing))) or None
    if row.at_most_s is None and not row.missing:
        row.missing = (
            "too little is known of the tails for an upper bound: use a `histogram` or `$quantile`, "
            'or time this path from the event and set starts_at = "event"'
        )
    return row


def _why_unmeasured(table: Record, quantile: float) -> str | None:
    if not table:
        return (
            "the wait in the outbox was not measured: add `postgres` to the environment, "
            "and scan without source flags such as --prometheus, which replace it"
        )
    if cause := table["problem"] or table["doubt"]:
        return f"the wait in the outbox is not known: {cause}"
    if table["wait_samples"] is None:
        return "the outbox keeps no time of publication, so its wait is not known"
    if table["wait_samples"] < (needed := latency.fewest_samples(quantile)):
        return f"the outbox took {table['wait_samples']} rows in the last day, and {needed} are needed"
    return None
