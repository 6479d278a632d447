"""Whether each panel can show anything, and which metrics the rules read."""

from collections.abc import Iterable

from trueup.measures.alerts.servers import inventory_of, rules_of, servers
from trueup.measures.registry import derives
from trueup.measures.stored import columns_of
from trueup.store.database import Database
from trueup.tables.dashboards import DashboardQuery, PanelReach, RuleMetrics

_WORST_FIRST = ("nothing", "unknown", "data")


@derives(PanelReach)
def panel_reach(db: Database) -> Iterable[PanelReach]:
    rows = [row for env, source in servers(db) for row in _judged_by(db, env, source)]
    # A dashboard does not say which of an environment's servers it asks, so the best answer stands.
    rows.sort(key=lambda row: _WORST_FIRST.index(row.shows))
    return {(row.env, row.repo, row.dashboard, row.panel): row for row in rows}.values()


def _judged_by(db: Database, env: str, source: str) -> list[PanelReach]:
    columns = columns_of(DashboardQuery, "query")
    queries = db.rows(
        f"""SELECT {columns} FROM dashboard_queries AS query JOIN served_dashboards AS served
        ON (served.repo, served.dashboard, served.declared_env) IS NOT DISTINCT FROM
            (query.repo, query.dashboard, query.env)
        WHERE served.env = $env ORDER BY query.path, query.line, query.expr""",
        {"env": env},
    )
    if not queries:
        return []
    from trueup.measures.dashboards.panels import PanelJudge

    causes = db.rows("SELECT cause FROM alert_reach WHERE cause IS NOT NULL AND env = $env", {"env": env})
    judge = PanelJudge(env, source, inventory_of(db, source), rules_of(db, env, source))
    return judge.judge([DashboardQuery(**row) for row in queries], {row["cause"] for row in causes})


@derives(RuleMetrics)
def rule_metrics(db: Database) -> Iterable[RuleMetrics]:
    from trueup.measures.dashboards.variables import resolve

    for rule in db.rows("SELECT DISTINCT env, expr FROM rules"):
        found = resolve(rule["expr"])
        yield RuleMetrics(
            **rule,
            metrics=list(found.metrics),
            name_patterns=list(found.name_patterns),
            problem=found.problem,
        )
