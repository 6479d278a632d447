"""Verdicts. They are worked out when asked for, and never stored."""

from typing import Annotated, Literal

from trueup.tables.schema import Row, table
from trueup.tables.sources import ANY_SOURCE

Verdict = Literal["pass", "fail", "unknown", "waived"]
Severity = Literal["critical", "warning", "info"]
# Stands for the team of a result that has none, in filters and reports.
UNOWNED = "unowned"


@table("results", fed_by=ANY_SOURCE, stored=False)
class Result(Row):
    """One check's verdict on one subject. Passes are rows too."""

    id: Annotated[str, "From the check, environment and subject, so it survives rollouts and moved lines"]
    check_id: Annotated[str, "The check"]
    env: Annotated[str | None, "Environment; NULL for what is the same in all of them, such as code"]
    subject: Annotated[str, "What was judged"]
    verdict: Annotated[Verdict, "`pass`, `fail`, `unknown` or `waived`"]
    severity: Annotated[Severity, "`critical`, `warning` or `info`"]
    declared: Annotated[str | None, "What is declared"] = None
    observed: Annotated[str | None, "What was observed"] = None
    message: Annotated[str, "The verdict in words; for `unknown`, what is missing"]
    cause: Annotated[str | None, "Failures that share it are one finding"] = None
    repo: Annotated[str | None, "Repository"] = None
    path: Annotated[str | None, "The file to look at"] = None
    line: Annotated[int | None, "Line in that file"] = None
    service: Annotated[str | None, "The service it concerns"] = None
    team: Annotated[str | None, "Who owns it, from config, labels or CODEOWNERS; NULL when unowned"] = None
    fix: Annotated[str | None, "What to do about a failure"] = None
    confirm: Annotated[str | None, "A command that shows the same without trueup"] = None
    waiver: Annotated[str | None, "For `waived`, the reason and the last day"] = None
    details: Annotated[dict[str, str], "The check's other columns for this subject"]
    fault_keys: Annotated[
        list[str] | None, "For a failure, a key for each thing that is wrong; NULL if its check gives none"
    ] = None
    fault_size: Annotated[float | None, "For a failure, a steady figure that is larger when it is worse"] = (
        None
    )

    @property
    def finding_key(self) -> str:
        """Failures that share it are one finding."""
        return self.cause or self.id

    @property
    def location(self) -> str | None:
        return f"{self.path}:{self.line}" if self.path and self.line else self.path
