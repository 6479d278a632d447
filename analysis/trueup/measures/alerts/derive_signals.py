"""The `[[signal]]` tables as rows, and the metrics that rules read."""

from collections.abc import Iterator

from trueup.measures.alerts.series_names import HISTOGRAM_SUFFIXES
from trueup.measures.registry import derives
from trueup.store.database import Database
from trueup.tables.services import AlertMetric, DeclaredSignal, RecordedFrom


@derives(DeclaredSignal)
def declared_signals(db: Database) -> Iterator[DeclaredSignal]:
    seen: list[str] = []
    for signal in db.config.signal:
        name = signal.name or ", ".join(signal.metric)
        seen.append(name)
        yield DeclaredSignal(
            signal=name if seen.count(name) == 1 else f"{name}~{seen.count(name)}",
            metrics=signal.metric,
            series_names=[one + end for one in signal.metric for end in ("", *HISTOGRAM_SUFFIXES)],
            needs=[*signal.needs],
            service=signal.service,
            reason=signal.reason,
        )


@derives(AlertMetric)
def alert_metrics(db: Database) -> Iterator[AlertMetric]:
    for alert in db.rows("SELECT env, subject, expr FROM alert_reach"):
        for metric in metrics_in(alert["expr"]):
            yield AlertMetric(env=alert["env"], subject=alert["subject"], metric=metric)


@derives(RecordedFrom)
def recorded_from(db: Database) -> Iterator[RecordedFrom]:
    for rule in db.rows("SELECT DISTINCT env, name, expr FROM rules WHERE kind = 'record'"):
        for metric in filter(None, metrics_in(rule["expr"])):
            yield RecordedFrom(env=rule["env"], recorded=rule["name"], metric=metric)


def metrics_in(expr: str) -> set[str | None]:
    from trueup.parsers.promql import Unparseable
    from trueup.parsers.selectors import selectors_in

    try:
        return {selector.metric for selector in selectors_in(expr)}
    except Unparseable:
        return {None}
