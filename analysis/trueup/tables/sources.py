"""What was asked for, what was read, and what was not."""

from datetime import datetime
from typing import Annotated, Literal, get_args

from trueup.tables.schema import Row, SourceKind, table

ANY_SOURCE: tuple[SourceKind, ...] = get_args(SourceKind)
Status = Literal["ok", "partial", "failed", "forgotten"]


@table("sources", fed_by=ANY_SOURCE)
class Source(Row):
    """One attempt to read a source."""

    kind: Annotated[
        SourceKind,
        "`repo`, `code`, `cluster`, `prometheus`, `alertmanager`, `aws`, `health`, `postgres` or `redis`",
    ]
    env: Annotated[str | None, "The environment it describes; NULL for a repository"]
    target: Annotated[str, "The repository's name, the context (`dump` for a dump), the URL or the account"]
    scope: Annotated[str | None, "A repository's branch, a cluster's one namespace, or a tenant and labels"]
    location: Annotated[str, "Where it was read: a folder, a file, a context or a URL"]
    revision: Annotated[str | None, "The repository's commit"]
    status: Annotated[Status, "`ok`, `partial` or `failed`; in history, `forgotten` marks a retirement"]
    detail: Annotated[str, "What was read, or what went wrong and the remedy"]
    live: Annotated[bool, "True for a server, which goes stale; false for files and recordings"]
    captured_at: Annotated[datetime, "When the state was observed (UTC)"]
    collected_at: Annotated[datetime, "When the snapshot was taken (UTC)"]
    capture_inferred: Annotated[bool | None, "True when `captured_at` is a dump's newest timestamp"] = None
    identity: Annotated[str | None, "What tells a repository from another of the same name"] = None
    overtakes: Annotated[list[str] | None, "Snapshots that are dated later, but were already there"] = None


@table("coverage", fed_by=ANY_SOURCE)
class Coverage(Row):
    """A scope that was read whole. Absence counts only inside one."""

    env: Annotated[str | None, "Environment"]
    kind: Annotated[str, "What was listed, such as `Deployment`, `Pod`, `metrics` or `rules`"]
    namespace: Annotated[str | None, "The namespace, or the AWS region; NULL for all namespaces"] = None
    items: Annotated[int, "How many were found"]


@table("unread", fed_by=ANY_SOURCE)
class Unread(Row):
    """Something that could not be read or rendered."""

    env: Annotated[str | None, "The environment it belongs to, where known"] = None
    repo: Annotated[str | None, "Repository"] = None
    path: Annotated[str, "The file, folder or listing"]
    reason: Annotated[str, "Why, and the remedy"]
    gap: Annotated[bool, "True when it was asked for, which makes the source `partial`"] = False
