"""The signals that documents name, held against each Prometheus, or else against the repository."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from trueup.measures.alerts.derive_signals import metrics_in
from trueup.measures.alerts.servers import declared_for, inventory_of, servers
from trueup.measures.registry import derives
from trueup.measures.stored import stored
from trueup.store.database import Database
from trueup.tables.alerts import AlertReach
from trueup.tables.promises import NamedSignal, PromisedSignal, Standing
from trueup.tables.rules import Rule

if TYPE_CHECKING:
    from trueup.measures.runbooks.promises import Repository, Server

_VERDICTS: dict[Standing, Literal["pass", "fail", "unknown"]] = {
    "alerted": "pass",
    "exists": "pass",
    "dead": "fail",
    "unalerted": "fail",
    "missing": "fail",
    "unknown": "unknown",
}


@derives(PromisedSignal)
def promised_signals(db: Database) -> Iterator[PromisedSignal]:
    signals = [signal for kind in ("alert", "metric") for signal in stored(db, NamedSignal, "kind", kind)]
    if not signals:
        return
    by_env = defaultdict(list)
    for server_env, source in servers(db):
        by_env[server_env].append(source)
    judges: dict[str | None, Server | Repository] = {
        env: _server(db, env, sources) for env, sources in by_env.items()
    }
    for env, judge in (judges or {None: _repository(db)}).items():
        for signal in signals:
            if finding := judge.judge(signal):
                yield PromisedSignal(
                    env=env,
                    repo=signal.repo,
                    path=signal.path,
                    line=signal.line,
                    name=signal.name,
                    kind=signal.kind,
                    standing=finding.standing,
                    verdict=_VERDICTS[finding.standing],
                    alerts=list(finding.alerts),
                    observed=finding.observed,
                    cause=finding.cause,
                )


def _server(db: Database, env: str, sources: list[str]) -> "Server":
    # The PromQL parser is loaded only when a document names something.
    from trueup.measures.runbooks.promises import Readers, Server

    alerts = stored(db, AlertReach, "env", env)
    rules = declared_for(db, env) + [
        rule for source in sources for rule in stored(db, Rule, "source", source)
    ]
    read = [(metric, alert.subject) for alert in alerts for metric in metrics_in(alert.expr)]
    readers = Readers(read, _reads(rules, "record"))
    return Server([inventory_of(db, source) for source in sources], alerts, readers)


def _repository(db: Database) -> "Repository":
    from trueup.measures.runbooks.promises import Readers, Repository

    rules = stored(db, Rule, "side", "declared")
    defined = {row["name"] for row in db.rows("SELECT unnest(exposed) AS name FROM code_metrics")}
    return Repository(
        {rule.name for rule in rules if rule.kind == "alert"},
        defined | {rule.name for rule in rules if rule.kind == "record"},
        Readers(_reads(rules, "alert"), _reads(rules, "record")),
        whole=not db.rows("SELECT 1 FROM sources WHERE kind = 'repo' AND status <> 'ok'"),
    )


def _reads(rules: list[Rule], kind: str) -> list[tuple[str | None, str]]:
    return [(metric, rule.name) for rule in rules if rule.kind == kind for metric in metrics_in(rule.expr)]
