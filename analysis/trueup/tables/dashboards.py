"""Grafana dashboards, their queries, and whether each panel can show anything."""

from typing import Annotated, Literal

from trueup.tables.schema import Row, table

Use = Literal["panel", "variable", "annotation"]
Language = Literal["promql", "other", "unknown"]


@table("dashboards", fed_by=("repo",))
class Dashboard(Row):
    """A Grafana dashboard, once for each environment that declares it."""

    env: Annotated[str | None, "Environment; NULL for a file that belongs to none"]
    dashboard: Annotated[str, "Its title, with `~2` and so on where different dashboards share one"]
    uid: Annotated[str | None, "Grafana's identifier"] = None
    problem: Annotated[str | None, "Why its queries could not be read"] = None
    repo: Annotated[str | None, "Repository"] = None
    path: Annotated[str | None, "File that declares it"] = None
    line: Annotated[int | None, "Line in that file"] = None


@table("dashboard_queries", fed_by=("repo",))
class DashboardQuery(Row):
    """One query of a panel, a variable or an annotation."""

    env: Annotated[str | None, "Environment; NULL for a file that belongs to none"]
    dashboard: Annotated[str, "As in `dashboards`"]
    used_by: Annotated[Use, "`panel`, `variable` or `annotation`"]
    panel: Annotated[str, "The title or name of that, with `~2` and so on where it repeats"]
    hidden: Annotated[bool, "It is switched off, and feeds no server-side expression"] = False
    language: Annotated[Language, "`promql`, `other`, or `unknown` for a library panel kept elsewhere"]
    expr: Annotated[str | None, "The PromQL as written"] = None
    resolved: Annotated[str | None, "The PromQL without variables; NULL if there is a `problem`"] = None
    problem: Annotated[str | None, "Why it cannot be judged"] = None
    metrics: Annotated[list[str], "The metrics that it names"]
    name_patterns: Annotated[list[str], "Regular expressions for the metrics that it may read besides"]
    repo: Annotated[str | None, "Repository"] = None
    path: Annotated[str | None, "File that declares it"] = None
    line: Annotated[int | None, "Line in that file"] = None


@table("panel_reach", fed_by=("prometheus", "repo"), stored=False)
class PanelReach(Row):
    """Each panel that queries Prometheus, in each environment that has a Prometheus source."""

    env: Annotated[str, "Environment"]
    dashboard: Annotated[str, "As in `dashboards`"]
    panel: Annotated[str, "As in `dashboard_queries`"]
    shows: Annotated[Literal["data", "nothing", "unknown"], "`data`, `nothing` or `unknown`"]
    expr: Annotated[str | None, "The query that decided, as written"]
    diagnosis: Annotated[str | None, "The kind of obstacle, as in `alert_reach`"] = None
    explanation: Annotated[str, "The reasoning"]
    cause: Annotated[str | None, "What it shares with other empty panels and dead alerts"] = None
    confirm_query: Annotated[str | None, "PromQL that shows the observation"] = None
    source: Annotated[str, "The Prometheus source that it was judged against"]
    repo: Annotated[str | None, "Repository"]
    path: Annotated[str | None, "File that declares it"]
    line: Annotated[int | None, "Line in that file"]
    obstacles: Annotated[list[str] | None, "As in `alert_reach`"] = None


@table("rule_metrics", fed_by=("prometheus", "repo"), stored=False)
class RuleMetrics(Row):
    """The metrics that each distinct rule expression reads."""

    env: Annotated[str | None, "Environment; NULL for a file that belongs to none"]
    expr: Annotated[str, "PromQL"]
    metrics: Annotated[list[str], "The metrics that it names"]
    name_patterns: Annotated[list[str], "Regular expressions for the metrics that it may read besides"]
    problem: Annotated[str | None, "Why those may be incomplete"] = None
