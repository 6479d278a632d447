"""Rules as declared beside rules as loaded, and what each one reads."""

from typing import Annotated

from trueup.tables.schema import Row, table


@table("rule_states", fed_by=("prometheus", "repo"), stored=False)
class RuleState(Row):
    """Each alerting and recording rule once, in each environment that has a Prometheus source."""

    env: Annotated[str, "Environment"]
    subject: Annotated[str, "`group/name{labels}`, as in `alert_reach`"]
    kind: Annotated[str, "`alert` or `record`"]
    name: Annotated[str, "The alert's name, or the recorded metric's"]
    labels: Annotated[dict[str, str], "The labels that it adds, without templated ones"]
    is_declared: Annotated[bool, "A repository declares it"]
    is_loaded: Annotated[bool, "A server lists it"]
    comparable: Annotated[bool, "False if the declared text holds a placeholder or is not PromQL"]
    differences: Annotated[list[str], "Which of `expr`, `for` and the labels differ when loaded"]
    declared: Annotated[str | None, "The declared values of those, or else the expression"]
    loaded: Annotated[str | None, "The loaded values of those, or else the expression"]
    state: Annotated[str | None, "`inactive`, `pending` or `firing`"]
    health: Annotated[str | None, "`ok`, `err` or `unknown`"]
    last_error: Annotated[str | None, "The last evaluation's error"]
    server: Annotated[str, "The Prometheus source that it was compared with"]
    repo: Annotated[str | None, "Repository"]
    path: Annotated[str | None, "File that declares it"]
    line: Annotated[int | None, "Line in that file"]


@table("rule_reads", fed_by=("prometheus", "repo"), stored=False)
class RuleRead(Row):
    """A selector in a rule: in the declared version where there is one."""

    env: Annotated[str, "Environment"]
    subject: Annotated[str, "The rule, as in `rule_states`"]
    selector: Annotated[str, "The selector, as in `selectors`"]
    metric: Annotated[str | None, "Its metric name"]
    jobs: Annotated[list[str] | None, "The jobs that it names; NULL if it names none"]
    narrowed: Annotated[bool, "It has other matchers, which may leave out some jobs"]
    picks_services: Annotated[bool, "It has a matcher on a label that tells services apart"]
    function: Annotated[str | None, "The function over it, if that needs two samples"]
    window_s: Annotated[float | None, "That function's range"]
    step_s: Annotated[float | None, "The step of the subquery that it ranges over, if it does"] = None
