"""Tuning constants as they apply to each workload, their readings, and what follows from both."""

from datetime import datetime
from typing import Annotated, Literal

from trueup.tables.schema import Row, Side, table

Basis = Literal["template", "object", "config", "image", "literal", "default", "class default"]
Why = Literal["unread", "misplaced", "overridden", "unused"]
State = Literal["no-effect", "outgrown", "oversized", "fits", "unknown", "unmeasured"]
LAST_BUCKET = 1e308


@table("internal.settings", fed_by=("repo", "cluster", "postgres"))
class InForce(Row):
    """The value of one kind of constant that wins for a container or a workload."""

    side: Annotated[Side, "`declared` or `live`"]
    env: Annotated[str | None, "Environment"]
    namespace: Annotated[str | None, "Namespace"]
    workload_kind: Annotated[str, "The kind of what it belongs to"]
    workload: Annotated[str, "Its name"]
    container: Annotated[str | None, "The container; NULL for the whole workload"] = None
    kind: Annotated[str, "Its kind in the catalogue"]
    item: Annotated[str | None, "The volume, autoscaler, Ingress or breaker that holds it"] = None
    name: Annotated[str, "As it is spelled"]
    text: Annotated[str, "The value as written"]
    value: Annotated[float, "In bytes, seconds, cores or a count"]
    basis: Annotated[Basis, "Where it comes from"]
    database: Annotated[str | None, "The subject of the database that its container connects to"] = None
    root: Annotated[str | None, "As in `workloads`"] = None
    repo: Annotated[str | None, "Repository"] = None
    path: Annotated[str | None, "The file that sets it, or where it would be set"] = None
    line: Annotated[int | None, "Line in that file"] = None


@table("internal.dead_settings", fed_by=("repo",))
class DeadSetting(Row):
    """A value in a file that nothing takes notice of."""

    repo: Annotated[str | None, "Repository"] = None
    path: Annotated[str, "File"]
    line: Annotated[int | None, "Line in that file"]
    lines: Annotated[list[int], "The lines of all the values in its block"]
    name: Annotated[str, "As it is spelled"]
    text: Annotated[str, "The value as written"]
    why: Annotated[Why, "Why it has no effect"]
    detail: Annotated[str | None, "Where it belongs, or what overrides it"] = None
    matters: Annotated[
        bool, "False where the same value applies anyway, or it is a published chart's spare"
    ] = True


@table("usage", fed_by=("prometheus", "cluster", "postgres"))
class Usage(Row):
    """One figure of a constant's reading, over the pods of one workload."""

    env: Annotated[str, "Environment"]
    reading: Annotated[str, "The metric, or the name of what the cluster showed"]
    query: Annotated[str, "A digest of the PromQL, or the figure's name"]
    cluster: Annotated[str | None, "The value of a label that names the cluster"] = None
    namespace: Annotated[str | None, "Namespace"]
    workload_kind: Annotated[str | None, "The kind that its pods' names show"] = None
    workload: Annotated[str | None, "The name that they show"] = None
    container: Annotated[str | None, "Container"] = None
    item: Annotated[str | None, "The volume, autoscaler, Ingress or breaker"] = None
    le: Annotated[float | None, "For a bucket, its bound; 1e308 for the last"] = None
    lowest: Annotated[float, "Of any series"]
    highest: Annotated[float, "Of any series"]
    total: Annotated[float, "Of all series"]
    series: Annotated[int, "How many there were"] = 1
    pods: Annotated[list[str] | None, "A few of their pods"] = None


@table("internal.usage_questions", fed_by=("prometheus",))
class UsageQuestion(Row):
    """A figure that was asked for, since the server has its metric."""

    env: Annotated[str, "Environment"]
    reading: Annotated[str, "The metric"]
    query: Annotated[str, "As in `usage`"]
    problem: Annotated[str | None, "Why there is no answer"] = None


@table("constants_in_force", fed_by=("repo", "cluster", "prometheus", "postgres"), stored=False)
class JudgedConstant(Row):
    """Each constant of a kind in the catalogue, for each environment and workload: the value that applies,
    the line that wins, its history and its reading. Where the live value is known, that is the one."""

    env: Annotated[str | None, "Environment"]
    subject: Annotated[str, "`namespace/kind/workload`, then the container, the constant's kind and its item"]
    namespace: Annotated[str | None, "Namespace"]
    workload: Annotated[str, "The workload, queue or part of a chart that it tunes"]
    container: Annotated[str | None, "Container"]
    kind: Annotated[str, "Its kind in the catalogue"]
    title: Annotated[str, "What that is called"]
    name: Annotated[str, "As it is spelled"]
    text: Annotated[str, "The value as written"]
    value: Annotated[float, "In `unit`"]
    unit: Annotated[str, "`bytes`, `seconds`, `count`, `cores`, `share` or `cron`"]
    written: Annotated[str, "The value in words"]
    is_default: Annotated[bool, "True when nothing sets it"]
    in_git: Annotated[str | None, "What its line says, where another value runs"] = None
    repo: Annotated[str | None, "Repository"] = None
    path: Annotated[str | None, "The file that sets it, or where it would be set"] = None
    line: Annotated[int | None, "Line in that file"] = None
    set_at: Annotated[datetime | None, "When the value was committed"] = None
    history: Annotated[str | None, "That, with the value before and the commit's subject, in words"] = None
    state: Annotated[
        State,
        "`no-effect`, `outgrown`, `oversized`, `fits` or `unknown`; `unmeasured` if its kind has no reading",
    ]
    is_urgent: Annotated[bool, "Whether its state is worth a warning"] = False
    can_be: Annotated[list[str] | None, "Which of `outgrown` and `oversized` its reading could show"] = None
    is_reported: Annotated[bool, "Whether the process exports the value that it runs with"] = False
    observed: Annotated[str | None, "The reading in words, or what would settle it"] = None
    reading: Annotated[float | None, "The reading's main figure"] = None
    reading_unit: Annotated[str | None, "Its unit"] = None
    days: Annotated[float | None, "How many days it spans"] = None
    metric: Annotated[str | None, "The metric that it is read from"] = None
    is_served: Annotated[bool, "Whether a Prometheus of its environment has that metric"] = False
    proposed: Annotated[float | None, "A value that the reading supports, in `unit`"] = None
    source: Annotated[str | None, "The source of the reading"] = None


@table("internal.conflicts", fed_by=("repo", "cluster", "postgres"), stored=False)
class Conflict(Row):
    """A pair of the catalogue, wherever both sides are shown to belong together."""

    env: Annotated[str | None, "Environment"]
    subject: Annotated[str, "What holds both, and then the pair"]
    pair: Annotated[str, "Its name in the catalogue"]
    workload: Annotated[str, "The name of what holds both"]
    holds: Annotated[bool, "Whether they agree"]
    is_urgent: Annotated[bool, "Whether that they do not is worth a warning"]
    is_close: Annotated[bool, "True when only the advised relation is broken"]
    what: Annotated[str, "The values in words"]
    harm: Annotated[str, "What goes wrong"]
    history: Annotated[str | None, "Which side moved last"]
    texts: Annotated[list[str], "The values as written"]
    repo: Annotated[str | None, "Repository"]
    path: Annotated[str | None, "The file of the first side"]
    line: Annotated[int | None, "Line in that file"]
    other_path: Annotated[str | None, "The file of the other side"]
    other_line: Annotated[int | None, "Line in that file"]
    source: Annotated[str, "The source that shows them"]
