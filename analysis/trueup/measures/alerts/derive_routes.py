"""Where each alert goes, from the stored routing, rules and series."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from typing import TypeVar

from trueup.measures.alerts.servers import declared_for, rules_of, servers
from trueup.measures.environments.names import usual_spelling
from trueup.measures.registry import derives
from trueup.measures.stored import stored
from trueup.store.database import Database
from trueup.tables.alert_delivery import AlertRoute, AlertSender, SeriesLabels, StoredRouting
from trueup.tables.rules import AlertFiring

_Sided = TypeVar("_Sided", StoredRouting, AlertSender)
_STANDING = timedelta(days=7)


@derives(AlertRoute)
def alert_routes(db: Database) -> Iterator[AlertRoute]:
    routings, senders = _both_sides(db, StoredRouting), _both_sides(db, AlertSender)
    sources = defaultdict(list)
    for observed, source in servers(db):
        sources[observed].append(source)
    for env in _environments(db, [*sources], routings):
        # The PromQL parser is loaded only when there is something to judge.
        from trueup.measures.alerts.pairing import pair_alerts
        from trueup.measures.alerts.routing_rows import Alerting

        own = sources.get(env, []) if env else []
        alerts = {
            one.subject: replace(one.rule, labels=(one.loaded or one.rule).labels | one.rule.labels)
            for rules in [rules_of(db, env or "", source) for source in own] or [declared_for(db, env or "")]
            for one in pair_alerts(rules)
        }
        series = defaultdict(list)
        for row in (one for source in own for one in stored(db, SeriesLabels, "source", source)):
            if row.purpose == "routing":
                series[row.selector].append(row.labels)
        firings = [one for source in own for one in stored(db, AlertFiring, "source", source)]
        standing = [one for one in firings if one.ongoing and one.ended_at - one.started_at >= _STANDING]
        yield from Alerting(
            env, alerts, _in_force(routings, env), _in_force(senders, env), series, standing
        ).rows()


def _both_sides(db: Database, row: type[_Sided]) -> list[_Sided]:
    return stored(db, row, "side", "live") + stored(db, row, "side", "declared")


def _environments(db: Database, observed: list[str], routings: list[StoredRouting]) -> list[str | None]:
    named = [*observed, *(one.env for one in routings if one.env)]
    if any(one.env is None for one in routings):
        query = (
            "SELECT DISTINCT env FROM rules WHERE side = 'declared' AND kind = 'alert' AND env IS NOT NULL"
        )
        named += sorted(row["env"] for row in db.rows(query))
        if not named:
            return [None]
    return list({usual_spelling(env): env for env in reversed(named)}.values())


def _in_force(rows: list[_Sided], env: str | None) -> list[_Sided]:
    """What was observed, else what the environment declares, else what belongs to none."""
    own = [one for one in rows if env and one.env and usual_spelling(one.env) == usual_spelling(env)]
    return [one for one in own if one.side == "live"] or own or [one for one in rows if one.env is None]
