"""The ledger: constants with their justifications and today's readings."""

from datetime import date, datetime
from typing import Annotated, Literal

from trueup.tables.schema import Row, table


@table("measurements", fed_by=("prometheus",))
class Measurement(Row):
    """A PromQL measurement of a `[[constant]]` or an `[[objective]]`, and what the server answered."""

    env: Annotated[str, "Environment"]
    expr: Annotated[str, "The query"]
    outcome: Annotated[Literal["measured", "no data", "failed"], "`measured`, `no data` or `failed`"]
    lowest: Annotated[float | None, "The lowest value of the answer"] = None
    highest: Annotated[float | None, "The highest"] = None
    series: Annotated[int, "Series in the answer"] = 0
    detail: Annotated[str | None, "Why there is no value"] = None
    evaluated_at: Annotated[datetime, "The server's time"]


@table("config.constants", fed_by=("repo", "code"), stored=False)
class SelectedConstant(Row):
    """Each constant that a `[[constant]]` selects. An entry that selects none has one row, with no `path`."""

    entry: Annotated[int, "The entry's place in trueup.toml, from 1"]
    selector: Annotated[str, "Its path and name globs"]
    repo: Annotated[str | None, "Repository"] = None
    path: Annotated[str | None, "File"] = None
    line: Annotated[int | None, "Line"] = None
    name: Annotated[str | None, "The constant's name"] = None
    floor_s: Annotated[
        float | None, "The entry's floor in seconds; `justifications` adds those of comments"
    ] = None


@table("justifications", fed_by=("repo", "code"), stored=False)
class Justification(Row):
    """What the comment and trueup.toml say of a constant. One of which they say nothing has no row."""

    repo: Annotated[str | None, "Repository"]
    path: Annotated[str, "File"]
    line: Annotated[int, "Line"]
    name: Annotated[str, "The constant's name"]
    entries: Annotated[list[int], "The `[[constant]]` entries that select it"]
    reason: Annotated[str | None, "Why it has this value, or what was measured"] = None
    recorded: Annotated[float | None, "The recorded reading; a time is in seconds"] = None
    recorded_unit: Annotated[str | None, "Its unit"] = None
    recorded_on: Annotated[date | None, "Its date"] = None
    owner: Annotated[str | None, "Who answers for it"] = None
    review_on: Annotated[date | None, "The last day on which the justification holds"] = None
    floor: Annotated[float | None, "The least it may be; a time is in seconds"] = None
    floor_unit: Annotated[str | None, "The floor's unit"] = None
    floor_s: Annotated[float | None, "The floor, if it is a time or a bare number"] = None
    defect: Annotated[str | None, "The defect that it works around"] = None
    fixed: Annotated[bool, "Whether that defect is fixed by now"] = False
    fixed_on: Annotated[date | None, "When it was fixed"] = None
    problem: Annotated[str | None, "What could not be read"] = None


@table("constant_readings", fed_by=("repo", "code", "cluster", "prometheus"), stored=False)
class ConstantReading(Row):
    """Today's reading of a constant in each environment, and whether its relation holds."""

    env: Annotated[str | None, "Where it was measured"] = None
    repo: Annotated[str | None, "Repository"]
    path: Annotated[str, "File"]
    line: Annotated[int, "Line"]
    name: Annotated[str, "The constant's name"]
    method: Annotated[
        str, "`boots`, `inferred`, `promql`, `sql` or a ready one; `floor` and `config` measure nothing"
    ]
    query: Annotated[str | None, "The PromQL or SQL"] = None
    reading: Annotated[float | None, "Today's reading; a time is in seconds"] = None
    unit: Annotated[str | None, "Its unit"] = None
    basis: Annotated[str | None, "What the reading is"] = None
    thin: Annotated[bool, "Whether boots are few, or missing for a workload, or one was killed"] = False
    missing: Annotated[str | None, "Why there is no reading"] = None
    relation: Annotated[str | None, "What must hold"] = None
    holds: Annotated[bool | None, "Whether it does"] = None
    worked: Annotated[str | None, "The numbers in the relation"] = None
    unjudged: Annotated[str | None, "Why the relation cannot be judged"] = None
    source: Annotated[str | None, "The source of the reading"] = None
    cause: Annotated[str | None, "The cause of `probes/startup-budget-oversized` for this line"] = None
