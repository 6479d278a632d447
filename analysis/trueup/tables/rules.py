"""Alerting and recording rules."""

from datetime import datetime
from typing import Annotated, Literal

from trueup.tables.drift import SET_AT_DEPLOY
from trueup.tables.schema import Row, Side, table

# What a selector matches in place of a namespace that only the deployer knows.
ANY_NAMESPACE = f".+|{SET_AT_DEPLOY}"


@table("rules", fed_by=("repo", "prometheus"))
class Rule(Row):
    """A rule from a rule file or PrometheusRule (`declared`), or one that Prometheus has loaded (`live`)."""

    side: Annotated[Side, "`declared` or `live`"]
    env: Annotated[str | None, "Environment; NULL for a file that belongs to none"]
    kind: Annotated[Literal["alert", "record"], "`alert` or `record`"]
    rule_group: Annotated[str, "The group's name"]
    name: Annotated[str, "The alert's name, or the recorded metric's"]
    expr: Annotated[str, "PromQL"]
    for_s: Annotated[float, "How long the condition must hold"] = 0
    labels: Annotated[dict[str, str], "Labels that the rule adds"]
    interval_s: Annotated[float | None, "How often its group is evaluated (live)"] = None
    state: Annotated[str | None, "`inactive`, `pending` or `firing` (live)"] = None
    health: Annotated[str | None, "`ok`, `err` or `unknown` (live)"] = None
    last_error: Annotated[str | None, "The last evaluation's error (live)"] = None
    repo: Annotated[str | None, "Repository"] = None
    path: Annotated[str | None, "File that declares it"] = None
    line: Annotated[int | None, "Line in that file"] = None


@table("alert_firings", fed_by=("prometheus",))
class AlertFiring(Row):
    """A stretch in which an alert fired, from `ALERTS`. `coverage` has the kind `firings` once read."""

    env: Annotated[str, "Environment"]
    name: Annotated[str, "The alert's name"]
    labels: Annotated[dict[str, str], "Its severity, and the labels that name a service or workload"]
    started_at: Annotated[datetime, "Start of the first step with a sample (UTC)"]
    ended_at: Annotated[datetime, "End of the last step with a sample (UTC)"]
    step_s: Annotated[int, "The step, which is the precision of both times"]
    ongoing: Annotated[bool, "It fired in the last step before the scan"]


@table("alert_tests", fed_by=("repo",))
class AlertTest(Row):
    """What a `promtool test rules` file expects of an alert. The test is read, not run."""

    name: Annotated[str, "The alert's name"]
    expects_firing: Annotated[bool, "False where the test expects silence"]
    labels: Annotated[dict[str, str], "The labels that it expects"]
    repo: Annotated[str | None, "Repository"] = None
    path: Annotated[str | None, "The test file"] = None
    line: Annotated[int | None, "Line in that file"] = None
