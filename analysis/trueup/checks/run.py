"""Run one check, and turn its rows into results."""

import hashlib
import math
import shlex
from collections import Counter
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, get_args

from trueup.checks.catalogue import Check, CheckHeader
from trueup.checks.confirm import adapt_commands
from trueup.checks.source_states import SourceState, missing_sources, needed_sources, rests_on
from trueup.checks.templates import as_text, fill
from trueup.errors import StoreError, UsageError, unexpected
from trueup.measures.environments.names import may_be_production
from trueup.redact.text import redacted_throughout
from trueup.store.database import Database, Record
from trueup.tables.results import Result, Severity, Verdict

_Number = int | float | Decimal
_NOT_DETAILS = {column.name for column in Result.table.columns} - {"fault_keys", "fault_size"}


@dataclass
class CheckRun:
    check: Check
    results: list[Result] = field(default_factory=list)
    # What to add so that it can run; None when it ran.
    not_run: str | None = None
    # Why its SQL could not be run.
    error: str | None = None
    totals: str | None = None

    def count(self, verdict: Verdict) -> int:
        return sum(result.verdict == verdict for result in self.results)


def run_check(check: Check, db: Database, sources: list[SourceState], envs: tuple[str, ...] = ()) -> CheckRun:
    if missing := missing_sources(check.header, sources):
        return CheckRun(check, not_run=missing)
    params = check.params(db.config.params.get(check.id, {}))
    try:
        rows = [row for row in check_rows(check, db, params) if not envs or row["env"] in (None, *envs)]
    except StoreError:
        raise
    except Exception as error:
        problem = str(error) if isinstance(error, UsageError) else unexpected(error, check.id)
        broken = {"env": None, "subject": check.id, "verdict": "unknown", "message": problem, "bare": True}
        return CheckRun(check, [_result(check, broken, {})], error=problem)
    totals = _totals(check, rows)
    failures = []
    for source in needed_sources(check.header, sources):
        if source.trouble:
            unseen = {"verdict": "unknown", "message": f"{source.id}: {source.trouble}", "cause": source.id}
            rows = [row | unseen if rests_on(row, source, sources) else row for row in rows]
            failures.append({"env": source.attempt.env, "subject": source.id, "bare": True, **unseen})
    results = [_result(check, row, params) for row in rows + failures]
    adapt_commands(results, db)
    return CheckRun(check, results, totals=totals)


def check_rows(check: Check, db: Database, params: dict[str, Any]) -> list[Record]:
    """Return the query's rows in a stable order, each with a subject of its own and a known verdict."""
    answer = check.ask(db, params)
    required = ("env", "subject", "outcome" if check.header.outcomes else "verdict")
    if missing := [column for column in required if column not in answer.columns]:
        raise UsageError(f"{check.path} gives no `{missing[0]}` column", "Select env, subject and verdict.")
    for column in filter(None, (check.header.fault_keys, check.header.fault_size)):
        if column not in answer.columns:
            raise UsageError(f"{check.path} gives no `{column}` column", "Select it, or correct the header.")
    # Snapshots from an earlier release were redacted less.
    rows: list[Record] = redacted_throughout(answer.records())
    if (size := check.header.fault_size) and not all(isinstance(row[size], _Number | None) for row in rows):
        raise UsageError(f"{check.path}: `{size}` is not a number", "Name a numeric column in `fault_size`.")
    if check.header.outcomes:
        rows = [_with_outcome(check, row, params) for row in rows]
    rows.sort(key=lambda row: [as_text(row.get(column)) for column in ("env", "subject", "path", "verdict")])
    seen: Counter[tuple[str | None, str]] = Counter()
    for row in rows:
        env, subject = as_text(row["env"]) or None, as_text(row["subject"]) or "?"
        seen[env, subject] += 1
        row["env"] = env
        row["subject"] = subject if seen[env, subject] == 1 else f"{subject}~{seen[env, subject]}"
        if row["verdict"] not in ("pass", "fail"):
            row["verdict"] = "unknown"
    return rows


def _with_outcome(check: Check, row: Record, params: dict[str, Any]) -> Record:
    """A row with no outcome gives its own verdict and message, and none of the header's templates."""
    if row["outcome"] is None:
        return {"verdict": None, **row, "bare": True}
    if not (outcome := check.header.outcomes.get(row["outcome"])):
        raise UsageError(f"{check.path} gives the outcome `{row['outcome']}`", "Add it to `outcomes`.")
    values = _with_phrases(check.header, params | row)
    templates = outcome.model_dump(by_alias=True, exclude_none=True)
    verdict = next(name for name in get_args(Verdict) if name in templates)
    templates["message"] = templates.pop(verdict)
    texts = {
        name: fill(text, values, shlex.quote if name == "confirm" else str)
        for name, text in templates.items()
    }
    return row | texts | {"verdict": verdict}


def _with_phrases(header: CheckHeader, values: Record) -> Record:
    for name, template in header.phrases.items():
        values = values | {name: fill(template, values) or None}
    return values


def fault_of(header: CheckHeader, row: Record) -> tuple[list[str] | None, float | None]:
    """Return a failure's keys and size, from the columns that the header names."""
    if row["verdict"] != "fail" or not (header.fault_keys or header.fault_size):
        return None, None
    given = row[header.fault_keys] if header.fault_keys else None
    keys = {as_text(key) for key in (given if isinstance(given, list | tuple) else [given])}
    size = row[header.fault_size] if header.fault_size else None
    return sorted(keys - {""}), float(size) if size is not None and math.isfinite(size) else None


def finding_id(check_id: str, env: str | None, subject: str) -> str:
    return hashlib.sha256("\0".join((check_id, env or "", subject)).encode(errors="replace")).hexdigest()[:12]


def _result(check: Check, row: Record, params: dict[str, Any]) -> Result:
    header, verdict = check.header, row["verdict"]
    # A row that stands for a whole source or check has none of the columns that the templates use.
    templated = not row.pop("bare", False)
    values = _with_phrases(header, params | row)
    fault_keys, fault_size = fault_of(header, row)

    def text(column: str, template: str | None = None, quote: Any = str) -> str | None:
        return as_text(row.get(column)) or (fill(template, values, quote) if templated else None) or None

    template, plain = {
        "fail": (header.message, header.title),
        "pass": (header.passed, "passed"),
        "unknown": (header.unknown, "there is not enough to judge it by"),
    }[verdict]
    return Result(
        id=finding_id(check.id, row["env"], row["subject"]),
        check_id=check.id,
        env=row["env"],
        subject=row["subject"],
        verdict=verdict,
        severity=_severity(check, row),
        declared=text("declared", header.declared),
        observed=text("observed", header.observed),
        message=text("message", template) or plain,
        cause=text("cause"),
        repo=text("repo"),
        path=text("path"),
        line=row["line"] if isinstance(row.get("line"), int) else None,
        service=text("service"),
        team=text("team"),
        fix=text("fix", header.fix) if verdict == "fail" else None,
        confirm=text("confirm", header.confirm, shlex.quote),
        details={
            name: as_text(value)
            for name, value in row.items()
            if name not in _NOT_DETAILS and name != header.fault_keys and value is not None
        },
        fault_keys=fault_keys,
        fault_size=fault_size,
    )


def _severity(check: Check, row: Record) -> Severity:
    order: tuple[Severity, ...] = get_args(Severity)
    severity: Severity = row["severity"] if row.get("severity") in order else check.header.severity
    is_capped = check.built_in or "outside_production" in check.header.model_fields_set
    if is_capped and not may_be_production(row["env"]):
        return max(severity, check.header.outside_production, key=order.index)
    return severity


def _totals(check: Check, rows: list[Record]) -> str | None:
    """Numbers are added up, and a truth value holds if it does in any row."""
    sums: dict[str, float] = {}
    for row in rows:
        for column, value in row.items():
            if isinstance(value, bool):
                sums[column] = bool(sums.get(column)) or value
            elif value is None or isinstance(value, _Number):
                sums[column] = sums.get(column, 0) + float(value or 0)
    return fill(check.header.totals, sums) if rows else None
