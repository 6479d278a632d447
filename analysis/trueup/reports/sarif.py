"""A judgement as SARIF 2.1.0."""

from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from trueup.checks.catalogue import Check
from trueup.checks.findings import findings
from trueup.checks.judgement import Judgement
from trueup.reports.gate import description, label, repository_path, troubles, unknowns
from trueup.reports.manual import link_to
from trueup.reports.tabular import as_json
from trueup.tables.results import Result

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {"critical": "error", "warning": "warning", "info": "note"}


def as_sarif(judgement: Judgement, outcome: tuple[int, str]) -> str:
    runs = [run for run in judgement.runs if not run.not_run]
    errors = [_notification("error", *trouble) for trouble in troubles(judgement)]
    notes = [_notification("warning", *unknown) for unknown in unknowns(judgement)]
    notes += [
        _notification("note", run.check.id, f"not run; add {run.not_run}")
        for run in judgement.runs
        if run.not_run
    ]
    driver = {"name": "trueup", "version": version("trueup"), "rules": [_rule(run.check) for run in runs]}
    invocation = {
        "executionSuccessful": not errors,
        "exitCode": outcome[0],
        "exitCodeDescription": outcome[1],
        "toolExecutionNotifications": errors + notes,
    }
    rules = {run.check.id: index for index, run in enumerate(runs)}
    # Waived results are left out: GitHub ignores `suppressions`, and would open an alert for each.
    ranked = [result for finding in findings(judgement.results) for result in finding.results]
    results = [_result(judgement, result, rules[result.check_id]) for result in ranked]
    log = {"tool": {"driver": driver}, "invocations": [invocation], "results": results}
    return as_json({"$schema": _SCHEMA, "version": "2.1.0", "runs": [log]})


def _message(text: str) -> dict[str, str]:
    """In SARIF's plain text, `{0}` is a placeholder and `[a](b)` a link."""
    return {"text": text.strip().replace("{", "{{").replace("}", "}}").replace("](", "] (")}


def _notification(level: str, name: str, why: str) -> dict[str, Any]:
    return {"level": level, "message": _message(f"{name}: {why}")}


def _rule(check: Check) -> dict[str, Any]:
    header, link = check.header, link_to(check)
    more = f"Run `trueup explain {check.id}` for more" + (f", or read {link}." if link else ".")
    return {
        "id": check.id,
        "shortDescription": _message(header.title),
        "fullDescription": _message(header.why or header.title),
        "help": _message(f"{header.why.strip()}\n{more}"),
        "defaultConfiguration": {"level": _LEVELS[header.severity]},
        "properties": {"tags": list(dict.fromkeys(["reliability", check.id.partition("/")[0]]))},
    }


def _result(judgement: Judgement, result: Result, rule_index: int) -> dict[str, Any]:
    # GitHub refuses a result with no file, so one that was only seen live is filed under its own name.
    path = repository_path(judgement, result) or f"{result.env or 'trueup'}/{result.subject}"
    place = {
        "artifactLocation": {"uri": quote(path.lstrip("/"), errors="replace"), "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": max(result.line or 1, 1)},
    }
    about = {"env": result.env, "repo": result.repo, "service": result.service, "team": result.team}
    entry: dict[str, Any] = {
        "ruleId": result.check_id,
        "ruleIndex": rule_index,
        "level": _LEVELS[result.severity],
        "message": _message(description(result)),
        "locations": [{"physicalLocation": place, "logicalLocations": [{"name": label(result)}]}],
        # GitHub reads only the second, and would otherwise merge two environments' findings on one line.
        "partialFingerprints": {"trueupId/v1": result.id, "primaryLocationLineHash": result.id},
        "properties": {name: value for name, value in about.items() if value},
    }
    if judgement.known is not None:
        entry["baselineState"] = "new" if judgement.is_new(result) else "unchanged"
    return entry
