"""What follows for each alert from the series that exist."""

from typing import Annotated, Literal

from trueup.tables.metrics import Outcome
from trueup.tables.schema import Row, table

Ability = Literal["can_fire", "cannot_fire", "unknown"]
WORST_FIRST: tuple[Ability, ...] = ("cannot_fire", "unknown", "can_fire")


@table("joins", fed_by=("prometheus",))
class JoinLookup(Row):
    """Whether the two sides of a join in a rule share a label set. Asked only where both have series."""

    env: Annotated[str, "Environment"]
    query: Annotated[str, "PromQL that counts the shared label sets"]
    outcome: Annotated[Outcome, "Shared now (`present`), in the `past`, `never`, or `unanswered`"]
    labels_differ: Annotated[bool | None, "Even the names of the compared labels differ (`never`)"] = None
    left_example: Annotated[str | None, "The compared labels of one series on the left (`never`)"] = None
    right_example: Annotated[str | None, "The same on the right (`never`)"] = None
    reason: Annotated[str | None, "Why there is no answer (`unanswered`)"] = None


@table("alert_reach", fed_by=("prometheus", "repo"), stored=False)
class AlertReach(Row):
    """Each alert once, declared, loaded or both, in each environment that has a Prometheus source."""

    env: Annotated[str, "Environment"]
    subject: Annotated[str, "`group/alert{labels}`, with `~2` and so on where even that repeats"]
    rule_group: Annotated[str, "The group's name"]
    name: Annotated[str, "The alert's name"]
    expr: Annotated[str, "The expression that decided `ability`"]
    is_declared: Annotated[bool, "A repository declares it"]
    is_loaded: Annotated[bool, "The server lists it"]
    state: Annotated[str | None, "The state that the server reports"]
    ability: Annotated[Ability, "`can_fire`, `cannot_fire` or `unknown`"]
    diagnosis: Annotated[str | None, "The kind of obstacle, such as `never_seen` or `wrong_value`"]
    selector: Annotated[str | None, "The selector at the root of it, or one that has series"]
    observed: Annotated[str, "What was seen, in a few words"]
    explanation: Annotated[str, "The reasoning, in a sentence or two"]
    cause: Annotated[str | None, "What it shares with other alerts that cannot fire"]
    remedy: Annotated[str | None, "What to do about this kind of obstacle"]
    via: Annotated[list[str], "The rules that lead from the alert to `selector`"]
    confirm_query: Annotated[str | None, "PromQL that shows the observation"]
    source: Annotated[str, "The Prometheus source that it was judged against"]
    repo: Annotated[str | None, "Repository"]
    path: Annotated[str | None, "File that declares it"]
    line: Annotated[int | None, "Line in that file"]
    obstacles: Annotated[list[str] | None, "The metric of each obstacle, or its kind where it has none"] = (
        None
    )
