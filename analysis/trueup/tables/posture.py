"""What code does with errors."""

from typing import Annotated, Literal

from trueup.tables.schema import Row, table

Posture = Literal["silent", "logged", "counted", "propagated"]
Stake = Literal["event", "write", "dependency"]
Fate = Literal["reaches", "swallowed", "retried", "unseen"]


@table("catches", fed_by=("code",))
class Catch(Row):
    """An error handler. In Go, what is done with the error of a publish."""

    repo: Annotated[str, "Repository"]
    service: Annotated[str, "The service that holds the file; joins `code_services`"]
    path: Annotated[str, "File"]
    line: Annotated[int, "First line of the handler"]
    function: Annotated[str | None, "The named function around it"]
    posture: Annotated[Posture, "The last that holds of `silent`, `logged`, `counted` and `propagated`"]
    empty: Annotated[bool, "True when it holds nothing, or only comments"]
    counts: Annotated[bool, "True when it updates a metric, whatever else it does"]
    caught: Annotated[str | None, "The types that it catches, as written"]
    stake: Annotated[
        Stake | None, "For a silent one, whether it guards an `event`, a `write` or a `dependency`"
    ] = None
    guarded: Annotated[str | None, "That call"] = None
    excuse: Annotated[
        str | None, "An `answer` to its caller, a `narrow` catch, a `reason` in a comment or a `fallback`"
    ] = None


@table("publish_errors", fed_by=("code",))
class PublishError(Row):
    """What becomes of the error when the call at a publish site fails."""

    repo: Annotated[str, "Repository"]
    service: Annotated[str, "The service that holds the site"]
    path: Annotated[str, "The site's file"]
    line: Annotated[int, "The site's first line; joins `publish_sites`"]
    function: Annotated[str | None, "The named function around the site"]
    fate: Annotated[Fate, "`reaches` the caller, `swallowed`, `retried` from an outbox, or `unseen`"]
    stop_path: Annotated[str | None, "The file where the error stops, or is lost from sight"] = None
    stop_line: Annotated[int | None, "The line there"] = None
    stop_function: Annotated[str | None, "The named function there"] = None
    how: Annotated[str | None, "What that function does"] = None
    is_telemetry: Annotated[bool | None, "Whether its names say that it only reports on the service"] = None


@table("config.posture", fed_by=(), stored=False)
class DeclaredPosture(Row):
    """One path and function of a `[[posture]]` table."""

    posture: Annotated[str, "`degrade` or `must-not-lose`"]
    path: Annotated[str | None, "A file, a folder or a glob; NULL for any"]
    function: Annotated[str | None, "A function's name or a glob; NULL for any"]
    service: Annotated[str | None, "The service; NULL for any"]
    reason: Annotated[str | None, "Why"]
