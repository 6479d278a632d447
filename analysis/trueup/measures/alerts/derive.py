"""Whether each alert can fire, from the stored rules and the server's stored answers."""

from collections import defaultdict
from collections.abc import Iterable

from trueup.measures.alerts.servers import inventory_of, rules_of, servers
from trueup.measures.registry import derives
from trueup.store.database import Database
from trueup.tables.alerts import WORST_FIRST, AlertReach


@derives(AlertReach)
def alert_reach(db: Database) -> Iterable[AlertReach]:
    verdicts = defaultdict(list)
    for env, source in servers(db):
        for row in _judged_by(db, env, source):
            verdicts[row.env, row.subject].append(row)
    return map(_deciding, verdicts.values())


def _judged_by(db: Database, env: str, source: str) -> list[AlertReach]:
    # The PromQL parser is loaded only when there is a server to judge against.
    from trueup.measures.alerts.verdicts import judge_alerts

    return judge_alerts(env, source, inventory_of(db, source), rules_of(db, env, source))


def _deciding(rows: list[AlertReach]) -> AlertReach:
    """Of several servers, each that loads the alert must be able to fire it. If none does, any one may."""
    worst_first = sorted(rows, key=lambda row: WORST_FIRST.index(row.ability))
    return next((row for row in worst_first if row.is_loaded), worst_first[-1])
