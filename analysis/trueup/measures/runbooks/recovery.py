"""Recovery objectives, and the drills that test them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime

from trueup.measures.runbooks.kinds import Document
from trueup.measures.runbooks.quantities import Figure, quantities_in
from trueup.measures.runbooks.sentences import is_unsettled
from trueup.measures.runbooks.statements import Statement
from trueup.tables.runbooks import Objective, RecoveryDrill, RecoveryObjective

_SPELT: dict[Objective, str] = {
    "RTO": r"\bRTO\b|recovery time objective",
    "RPO": r"\bRPO\b|recovery point objective",
}
_MEASURED: dict[Objective, str] = {
    "RTO": r"\bRTO\b|\btook\b|(?:recover|restor|complet)ed in|"
    r"(?:recovery|restore) time|time to|duration|elapsed",
    "RPO": r"\bRPO\b|data loss|\blost\b|\blosing\b",
}
_ABOUT_RECOVERY = re.compile(
    r"(?i)backup|restor|recover|continuity|failover|"
    r"(?<![a-z])(?:dr|rto|slos?)(?![a-z])"
)
_DRILL = re.compile(
    r"(?i)(?<![a-z])(?:drill|rehears|game[- ]?day|exercise|last[- ](?:tested|test\b|verified)"
    r"|(?:restore|recovery|failover|dr)[- ]test|test(?:ing)? (?:log|history|results|record))"
)
_NOT_HELD = re.compile(
    r"(?i)\b(?:next|scheduled|planned|due|upcoming|will|pending|cancell?ed|skipped|never|example)\b"
)
_RESULT = re.compile(r"(?i)actual|achieved|measured|observed|result")
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d{1,2} [A-Z][a-z]{2,8} \d{4}|[A-Z][a-z]{2,8} \d{1,2}, \d{4}")
_SCOPE = r"scope|service|system|component|scenario|tier|store|^what|^of$"
# What may stand between a label and its figure.
_LINK = re.compile(
    r"(?i)(?:[\W_]|R[TP]O|recovery (?:time|point) objective"
    r"|target|objective|of|is|was|under|within|at most|up to"
    r"|less than|about|in|achieved|actual|measured|only)*+"
)


def objectives_in(statements: list[Statement], document: Document, repo: str) -> list[RecoveryObjective]:
    if document.kind == "other" and not _ABOUT_RECOVERY.search(f"{document.path} {document.markdown.title}"):
        return []
    found: dict[object, RecoveryObjective] = {}
    for statement in statements:
        if _drill_day(statement) and not _has_objective_column(statement):
            continue
        for objective, spelt in _SPELT.items():
            scope, time = _objective(statement, spelt)
            # Prose restates an objective under many headings.
            key = (scope if statement.is_row else "", objective, time and time.value)
            if time:
                row = RecoveryObjective(
                    repo=repo,
                    path=document.path,
                    line=statement.line,
                    scope=scope.replace("`", "")[:80],
                    objective=objective,
                    text=time.text,
                    seconds=time.value,
                )
                found.setdefault(key, row)
    return list(found.values())


def drills_in(statements: list[Statement], repo: str, path: str) -> Iterator[RecoveryDrill]:
    for statement in statements:
        # Test results and exercises may be of anything.
        about = f"{path} {' '.join(statement.headings)} {statement.text}"
        is_relevant = _ABOUT_RECOVERY.search(about) or re.search("(?i)drill|run-?book|game.?day", about)
        if (is_relevant or statement.cell(r"R[TP]O")) and (day := _drill_day(statement)):
            scope = statement.cell(_SCOPE) or ""
            rto, rpo = (_measured(statement, objective) for objective in _MEASURED)
            yield RecoveryDrill(
                repo=repo, path=path, line=statement.line, scope=scope[:80], held_on=day, rto_s=rto, rpo_s=rpo
            )


def drill_named(path: str) -> date | None:
    """The day of a file such as `drills/2026-03-01.md`."""
    return _day(path) if _DRILL.search(path.replace("_", "-")) else None


def _objective(statement: Statement, spelt: str) -> tuple[str, Figure | None]:
    if not statement.is_row:
        skip = is_unsettled(statement.text) or _RESULT.search(statement.text)
        return statement.heading, None if skip else _time_after(spelt, statement.text)
    first = statement.cells[0][1]
    for column, text in statement.cells[1:]:
        if _RESULT.search(column):
            continue
        if re.search(spelt, column, re.IGNORECASE):
            return first, _time(text)
        if (
            re.search(spelt, first, re.IGNORECASE)
            and not _RESULT.search(first)
            and (time := _time_after("^", text))
        ):
            return statement.heading, time
    return statement.cell(r"\bmode\b") or first, _time_after(spelt, statement.text)


def _has_objective_column(statement: Statement) -> bool:
    """A table of objectives may date its last test. In a log of drills, RTO is what was measured."""
    return statement.cell(r"last[- ](?:test|drill|verif)") is not None


def _drill_day(statement: Statement) -> date | None:
    if _has_objective_column(statement):
        return _day(statement.cell(r"last[- ](?:test|drill|verif)") or "")
    columns = " ".join(column for column, _ in statement.cells)
    if _NOT_HELD.search(statement.text) or not _DRILL.search(
        f"{statement.heading} {columns} {statement.text}"
    ):
        return None
    return _day(" ".join(text for column, text in statement.cells if not _NOT_HELD.search(column)))


def _measured(statement: Statement, objective: Objective) -> float | None:
    label = _MEASURED[objective]
    columns = [
        (column, text)
        for column, text in statement.cells
        if re.search(label, column, re.IGNORECASE) and not re.search(r"(?i)target|objective|goal", column)
    ]
    results = [text for column, text in columns if _RESULT.search(column)]
    if not _has_objective_column(statement):
        results += [text for _, text in columns]
    if results:
        time = _time(results[0])
    else:
        # In "took 50 min against an RTO of 30 min" the label stands before the objective.
        time = _time_after(label.partition("|")[2], statement.text)
        if not time and not re.search(r"(?i)target|objective|against|within|\bmet\b", statement.text):
            time = _time_after(label, statement.text)
    return time.value if time else None


def _time_after(label: str, text: str) -> Figure | None:
    for found in re.finditer(label, text, re.IGNORECASE):
        rest = text[found.end() :][:80].partition(" | ")[0]
        if (time := _time(rest)) and _LINK.fullmatch(rest[: time.start]):
            return time
    return None


def _time(text: str) -> Figure | None:
    first = next(iter(quantities_in(text)), None)
    return first if first and (first.unit == "s" or first.value == 0) else None


def _day(text: str) -> date | None:
    for written in _DATE.findall(text):
        for form in ("%Y-%m-%d", "%d %B %Y", "%d %b %Y", "%B %d, %Y", "%b %d, %Y"):
            with suppress(ValueError):
                return datetime.strptime(written, form).replace(tzinfo=UTC).date()
    return None
