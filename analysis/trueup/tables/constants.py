"""Tuning constants, as found in files."""

from datetime import datetime
from typing import Annotated, Literal

from trueup.tables.schema import Row, table

WITHHELD = "trueup: (comment withheld, since it looks like a secret)"
ConstantKind = Literal[
    "probe", "grace", "hpa", "alert_threshold", "alert_for", "timeout", "retry", "pool", "ttl", "interval",
    "breaker", "capacity", "other",
]  # fmt: skip
Dating = Literal["dated", "uncommitted", "shallow", "older", "no_git"]


@table("found_constants", fed_by=("repo", "code"))
class FoundConstant(Row):
    """A place in a file that sets a tuning constant.

    A probe's row joins `probe_settings` on `repo`, `path` and `line`, and its `name` ends in `.<field>`.
    """

    repo: Annotated[str | None, "Repository"]
    path: Annotated[str, "File"]
    line: Annotated[int, "The line that holds the value"]
    name: Annotated[str, "Such as `startupProbe.failureThreshold`, `hpa.maxReplicas` or `HighLatency.for`"]
    kind: Annotated[
        ConstantKind,
        "What it tunes; `capacity` is any other of the catalogue, and `other` any justified number",
    ]
    text: Annotated[str, "The value as written, without quotes"]
    value: Annotated[float, "The number, in `unit`"]
    unit: Annotated[
        str | None,
        "`ns`, `us`, `ms`, `s`, `m`, `h`, `d`, `count`, `percent`, `bytes` or `cores`; NULL if unknown",
    ]
    seconds: Annotated[float | None, "The value in seconds, where it is a time in a known unit"]
    service: Annotated[str | None, "The service that it belongs to, where that is known"] = None
    env: Annotated[str | None, "The environment or profile of its file; NULL for a shared one"] = None
    workload: Annotated[str | None, "The workload that it is written for, or that an HPA scales"] = None
    container: Annotated[str | None, "The container that it is written for"] = None
    comment: Annotated[
        str | None, "Its `measured ...` and `trueup: ...` comments, one a line, without comment marks"
    ] = None
    comment_line: Annotated[int | None, "The line of the first of them"] = None
    set_at: Annotated[datetime | None, "When the value was committed (UTC), if `dating` is `dated`"] = None
    set_commit: Annotated[str | None, "That commit"] = None
    set_subject: Annotated[str | None, "Its subject"] = None
    previous: Annotated[str | None, "The value before, as written"] = None
    rose: Annotated[bool | None, "Whether that was lower"] = None
    temporary: Annotated[
        str | None, "The comment or subject that came with the value, if it calls it temporary"
    ] = None
    has_remark: Annotated[bool | None, "Whether another comment there gives a reason"] = None
    dating: Annotated[
        Dating,
        "`dated`; `uncommitted`; `shallow` where the clone lacks the history to tell; "
        "`older` where the value outlasts the history that is searched; or `no_git`",
    ] = "no_git"
