"""A comparison in the terminal, as Markdown and as JSON."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from trueup.changes.compare import Change, Comparison
from trueup.checks.judgement import Judgement
from trueup.reports.json_report import source_record
from trueup.reports.screen import Screen
from trueup.reports.tabular import as_markdown
from trueup.reports.text import markdown
from trueup.store.sandbox import Answer
from trueup.tables.results import Result
from trueup.tables.spool import fields
from trueup.times import to_the_minute
from trueup.wording import counted, some_of

_SHOWN = 5
_STYLES = {"new": "bold red", "regressed": "bold red", "no longer observable": "yellow", "fixed": "green"}
_NO_COVERAGE_CHANGE = "The same sources and scopes were read."


def show_diff(screen: Screen, diff: Comparison, outcome: tuple[int, str], *, everything: bool) -> None:
    limit = None if everything else _SHOWN
    screen.line(("Then  ", "bold"), _side(diff.then))
    screen.line(("Now   ", "bold"), _side(diff.now))
    screen.heading("Coverage")
    losses = [change for change in diff.coverage if change.loss]
    others = [change for change in diff.coverage if not change.loss]
    for change in (*losses, *others[:limit]):
        what = (f"  {change.what:<15}", "yellow" if change.loss else "")
        screen.line(what, f"{change.source}: {change.detail}")
    _show_rest(screen, len(others), limit)
    for line in coverage_notes(diff):
        screen.line(f"  {line}")
    for status, groups in diff.findings.items():
        if not groups:
            continue
        screen.heading(_title(status, groups))
        for group in groups[:limit]:
            lead = group[0]
            screen.line((lead.failure.check_id, _STYLES.get(status, "")), f"  {_subjects(group)}")
            screen.field("cause", lead.failure.cause)
            if _state(lead.then) == _state(lead.now):
                screen.field("both", _state(lead.now))
            else:
                screen.field("then", _state(lead.then))
                screen.field("now", _state(lead.now))
            screen.field("note", lead.note)
        _show_rest(screen, len(groups), limit)
    screen.heading(counts_in_words(diff))
    screen.line(f"Exit {outcome[0]}: {outcome[1]}.")


def diff_markdown(diff: Comparison, outcome: tuple[int, str], scope: Sequence[str] = ()) -> str:
    """`scope` names the teams, services and environments that it was narrowed to."""
    parts = [
        "# What changed" + (f": {markdown(', '.join(scope))}" if scope else ""),
        f"From {_side(diff.then)} to {_side(diff.now)}.",
        f"**{counts_in_words(diff)}.** Exit {outcome[0]}: {outcome[1]}.",
        "## Coverage",
    ]
    if diff.coverage:
        changes = [(change.what, change.source, change.detail) for change in diff.coverage]
        parts.append(as_markdown(Answer(["Change", "Source", "Detail"], [*changes])))
    parts += map(markdown, coverage_notes(diff))
    for status, groups in diff.findings.items():
        if groups:
            columns = ["Check", "Subjects", "Cause", "Then", "Now", "Note"]
            parts += [f"## {_title(status, groups)}", as_markdown(Answer(columns, list(map(_row, groups))))]
    return "\n\n".join(part.rstrip() for part in parts) + "\n"


def diff_record(diff: Comparison, exit_status: int) -> dict[str, Any]:
    """Scripts depend on these fields: add, but never rename."""
    sides = {
        name: {"at": side.now, "snapshot": side.snapshot, "sources": list(map(source_record, side.sources))}
        for name, side in (("then", diff.then), ("now", diff.now))
    }
    return {
        **sides,
        "exit_status": exit_status,
        "coverage": list(map(asdict, diff.coverage)),
        "counts": diff.counts(),
        "finding_counts": diff.finding_counts(),
        "changes": [
            {
                "status": change.status,
                **{
                    name: getattr(change.failure, name)
                    for name in ("id", "check_id", "env", "subject", "cause")
                },
                "note": change.note,
                "newly_visible": change.newly_visible,
                "then": change.then and fields(change.then),
                "now": change.now and fields(change.now),
            }
            for change in diff.changes
        ],
        "passes_lost": list(map(fields, diff.passes_lost)),
    }


def _row(group: list[Change]) -> tuple[str | None, ...]:
    lead = group[0]
    failure = lead.failure
    return failure.check_id, _subjects(group), failure.cause, _state(lead.then), _state(lead.now), lead.note


def _side(judgement: Judgement) -> str:
    return f"{to_the_minute(judgement.now)} (snapshot {judgement.snapshot})"


def coverage_notes(diff: Comparison) -> list[str]:
    notes = [] if diff.coverage else [_NO_COVERAGE_CHANGE]
    changed = {change.source for change in diff.coverage if change.loss}
    notes += [
        f"{source.id} is still {source.status}: {source.problem or source.attempt.detail}"
        for source in diff.now.sources
        if source.status != "ok" and source.id not in changed
    ]
    if diff.passes_lost:
        checks = some_of(sorted({result.check_id for result in diff.passes_lost}))
        notes.append(f"{counted(len(diff.passes_lost), 'subject')} went from pass to unknown, in {checks}.")
    errors = (run for side in (diff.then, diff.now) for run in side.runs if run.error)
    return notes + list(dict.fromkeys(f"{run.check.id} could not be run: {run.error}" for run in errors))


def _title(status: str, groups: list[list[Change]]) -> str:
    subjects = sum(map(len, groups))
    spread = f" on {subjects:,} subjects" if subjects > len(groups) else ""
    return f"{status.capitalize()}: {counted(len(groups), 'finding')}{spread}"


def counts_in_words(diff: Comparison) -> str:
    counts = [f"{count:,} {name}" for name, count in diff.finding_counts().items() if count]
    return f"Findings: {', '.join(counts) or 'none on either side'}"


def _subjects(group: list[Change]) -> str:
    names = (" ".join(filter(None, (change.failure.env, change.failure.subject))) for change in group)
    return some_of(list(dict.fromkeys(names)))


def _state(result: Result | None) -> str:
    return f"{result.verdict}: {result.message}" if result else "absent"


def _show_rest(screen: Screen, count: int, limit: int | None) -> None:
    if limit and count > limit:
        screen.line((f"  and {count - limit:,} more; --all shows them", "dim"))
