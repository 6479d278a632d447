"""What was found in source code."""

from typing import Annotated, Literal

from trueup.tables.schema import Row, table

SiteKind = Literal["direct", "outbox", "ephemeral", "relay", "retry", "task", "unresolved"]


@table("code_services", fed_by=("code",))
class CodeService(Row):
    """A folder of source code that is built on its own: a service or a library."""

    repo: Annotated[str, "Repository"]
    service: Annotated[str, "The folder's name; the repository's for its root"]
    path: Annotated[str, "The folder; `.` for the root"]
    languages: Annotated[list[str], "The languages that were read"]
    files: Annotated[int, "Production source files that were read"]
    unread_files: Annotated[int, "Source files that could not be read whole; `unread` says why"]
    kind: Annotated[str, "`library` if it has no entry point while others do; else `service`"] = "service"


@table("publish_sites", fed_by=("code",))
class PublishSite(Row):
    """A call where code builds an event, or decides to send one."""

    repo: Annotated[str, "Repository"]
    service: Annotated[str, "The service that holds the file; joins `code_services`"]
    path: Annotated[str, "File"]
    line: Annotated[int, "First line of the call"]
    end_line: Annotated[int, "Last line of the call"]
    function: Annotated[str | None, "The named function around the call"]
    kind: Annotated[SiteKind, "`direct`, `outbox`, `ephemeral`, `relay`, `retry`, `task` or `unresolved`"]
    system: Annotated[str, "Where the chain ends, such as `Kafka`, `Redis Streams` or `outbox`"]
    topic: Annotated[str | None, "The topic or event type, where it is a constant"]
    via: Annotated[str, "The call chain that decided the kind, from the site to the client"]
    reason: Annotated[str | None, "Why the site is ephemeral, from its comment"] = None
