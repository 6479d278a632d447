"""Explain a check or one of its results: why, the rows behind it, a confirming command and the fix."""

import json
from datetime import date, timedelta

from trueup.checks.catalogue import Check
from trueup.checks.judgement import Judgement
from trueup.checks.run import CheckRun
from trueup.checks.source_states import needed_sources
from trueup.reports.ladder import Ladder
from trueup.reports.manual import link_to, when_wrong
from trueup.reports.screen import Screen, status
from trueup.reports.sources import describe
from trueup.reports.terminal import show_result, tally
from trueup.tables.results import Result
from trueup.times import time_and_age

MAX_ROWS = 20
_VERDICT_ORDER = ("fail", "unknown", "waived", "pass")


def waiver_for(result: Result, today: date) -> str:
    """Return TOML to paste. Its empty reason is refused until someone writes one."""
    keys = {"check": result.check_id, "env": result.env, "subject": result.subject}
    lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in keys.items() if value]
    return "\n".join(["[[waiver]]", *lines, 'reason = ""', f"expires = {today + timedelta(days=90)}"])


def explain_check(screen: Screen, check: Check, params: dict[str, object]) -> None:
    header = check.header
    screen.line((check.id, "bold"), f"  {header.title}")
    screen.field("why", header.why)
    screen.field("fix", header.fix)
    screen.field("severity", header.severity)
    screen.field("needs", ", ".join(need.replace("|", " or ") for need in header.needs))
    screen.field("params", ", ".join(f"{name} = {value}" for name, value in params.items()))
    _show_references(screen, check)


def _show_references(screen: Screen, check: Check) -> None:
    screen.field("caveats", when_wrong(check))
    screen.field("query", str(check.path))
    controls = check.path.with_suffix(".controls.yaml")
    screen.field("examples", str(controls) if controls.exists() else None)
    screen.field("docs", link_to(check))


def explain_run(screen: Screen, run: CheckRun, everything: bool) -> None:
    screen.heading(f"Not run: add {run.not_run}" if run.not_run else tally(run).capitalize())
    results = sorted(run.results, key=lambda result: _VERDICT_ORDER.index(result.verdict))
    for result in results if everything else results[:MAX_ROWS]:
        where = f"{result.env}  " if result.env else ""
        screen.line(
            "  ",
            (result.id, "dim"),
            " ",
            status(result.verdict, 8),
            f"{where}{result.subject}: {result.message}",
        )
    if len(results) > MAX_ROWS and not everything:
        screen.line(f"  and {len(results) - MAX_ROWS:,} more; --all shows them.")
    if results:
        screen.line()
        screen.field("confirm", results[0].confirm)
        screen.field("more", "give `trueup explain` an id from the first column")


def _show_ladder(screen: Screen, ladder: Ladder) -> None:
    screen.heading("From the scrape to a person")
    for step, state in ladder.steps.items():
        why = f"  <- it stops here: {ladder.because}" if step == ladder.stops_at else ""
        screen.line(f"  {step:<19}", (state, {"yes": "green", "no": "red"}.get(state, "yellow")), why)


def explain_result(
    screen: Screen, result: Result, check: Check, judgement: Judgement, ladder: Ladder | None
) -> None:
    show_result(screen, result)
    screen.field("why", check.header.why)
    screen.field("cause", result.cause)
    screen.field("confirm", result.confirm)
    screen.field("fix", result.fix)
    for source in needed_sources(check.header, judgement.sources):
        if source.attempt.env in (None, result.env):
            when = time_and_age(source.attempt.captured_at, judgement.now)
            screen.field("source", f"{describe(source.attempt)}, {when}")
    _show_references(screen, check)
    if ladder:
        _show_ladder(screen, ladder)
    if result.details:
        screen.heading("The row behind it")
        width = max(map(len, result.details))
        for name, value in result.details.items():
            screen.line((f"  {name:<{width}}  ", "dim"), value)
    same = [
        r for r in judgement.results if r.cause and r.cause == result.cause and r.verdict == result.verdict
    ]
    if len(same) > 1:
        screen.heading(f"With the same cause ({len(same)})")
        for other in same:
            screen.line("  ", (other.id, "dim"), f" {other.env or ''}  {other.subject}: {other.message}")
    if result.verdict == "fail":
        screen.heading("To accept it for a while, give a reason and add this to trueup.toml")
        for line in waiver_for(result, judgement.now.date()).splitlines():
            screen.line(f"  {line}")
