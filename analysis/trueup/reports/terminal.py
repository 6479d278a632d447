"""The whole terminal report: what was seen, what was not, the findings, and the count for each check."""

from datetime import datetime

from trueup.checks.findings import Finding, findings
from trueup.checks.judgement import Judgement
from trueup.checks.run import CheckRun
from trueup.checks.source_states import SourceState
from trueup.reports.manual import link_to
from trueup.reports.screen import Screen, status
from trueup.store.database import Record
from trueup.tables.results import Result
from trueup.times import time_and_age
from trueup.wording import some_of

MAX_UNREAD_REASONS = 5


def show_judgement(screen: Screen, judgement: Judgement, store_flags: str = "") -> None:
    show_sources(screen, judgement.sources, judgement.unread, judgement.now, everything=True)
    _show_not_run(screen, judgement.runs)
    links = {run.check.id: link_to(run.check) for run in judgement.runs}
    for finding in findings(filter(judgement.is_new, judgement.results)):
        _show_finding(screen, finding, store_flags)
        screen.field("docs", links.get(finding.lead.check_id))
    _show_known(screen, judgement)
    _show_unknowns(screen, judgement)
    show_waivers(screen, judgement, everything=True)
    _show_counts(screen, [run for run in judgement.runs if not run.not_run])


def show_sources(
    screen: Screen, sources: list[SourceState], unread: list[Record], now: datetime, *, everything: bool
) -> None:
    width = max((len(source.id) for source in sources), default=0)

    def show(source: SourceState) -> None:
        attempt = source.attempt
        when = time_and_age(attempt.captured_at, now)
        if attempt.revision:
            when = " at ".join(filter(None, (attempt.scope, attempt.revision[:8])))
        note = "" if attempt.status == "failed" else f"  [{when}]"
        words = source.trouble or attempt.detail
        screen.line("  ", status(source.status, 8), source.id.ljust(width + 2), words, (note, "dim"))
        if source.age_note and not source.trouble:
            screen.line(" " * 10, (f"{source.age_note[0].upper()}{source.age_note[1:]}", "yellow"))

    seen = [source for source in sources if not source.trouble]
    screen.line(("Seen" if seen else "Seen: nothing", "bold"))
    for source in seen:
        show(source)
    if unread or len(seen) < len(sources):
        screen.heading("Not seen")
    for source in sources:
        if source.trouble:
            show(source)
    by_reason: dict[str, list[str]] = {}
    for row in sorted(unread, key=lambda row: not row["gap"]):
        by_reason.setdefault(row["reason"], []).append(row["path"])
    reasons = list(by_reason.items())
    for reason, paths in reasons if everything else reasons[:MAX_UNREAD_REASONS]:
        screen.line("  ", status("unread", 8), f"{some_of(paths, len(paths) if everything else 2)}: {reason}")
    if not everything and (rest := sum(len(paths) for _, paths in reasons[MAX_UNREAD_REASONS:])):
        screen.line(f"  and {rest:,} more; --all or the `unread` table lists them.")


def _show_not_run(screen: Screen, runs: list[CheckRun]) -> None:
    waiting: dict[str, list[str]] = {}
    for run in runs:
        if run.not_run:
            waiting.setdefault(run.not_run, []).append(run.check.id)
    if waiting:
        screen.heading("Not run")
    for missing, checks in sorted(waiting.items(), key=lambda item: -len(item[1])):
        screen.line(f"  add {missing}: ", (", ".join(checks), "dim"))


def show_heading_of(screen: Screen, result: Result) -> None:
    where = f"{result.env}  " if result.env else ""
    screen.line(
        status(result.verdict.upper()),
        (f" {result.check_id}", "bold"),
        f"  {where}{result.subject}",
        (f"  ({result.severity})", "dim"),
    )
    screen.line("  ", result.message)


def show_result(screen: Screen, result: Result) -> None:
    show_heading_of(screen, result)
    screen.field("declared", result.declared)
    if result.observed != result.message:
        screen.field("observed", result.observed)
    screen.field("at", result.location)
    screen.field("team", result.team)
    screen.field("waiver", result.waiver)


def _show_finding(screen: Screen, finding: Finding, store_flags: str) -> None:
    lead, others = finding.lead, finding.results[1:]
    screen.line()
    show_result(screen, lead)
    if others:
        screen.field("cause", f"{lead.cause} (shared by {len(finding.results)})")
        for other in others:
            screen.field("also", f"{name_beside(lead, other)}: {other.message}")
    screen.field("confirm", lead.confirm)
    screen.field("fix", lead.fix)
    screen.field("more", f"trueup explain {lead.id}{store_flags}")


def name_beside(lead: Result, other: Result) -> str:
    differences = ((other.check_id, lead.check_id), (other.env, lead.env))
    return " ".join([*(theirs for theirs, ours in differences if theirs and theirs != ours), other.subject])


def _show_known(screen: Screen, judgement: Judgement) -> None:
    if not judgement.known:
        return
    screen.heading("Known from the baseline")
    for run in judgement.runs:
        known = [" ".join(filter(None, (r.env, r.subject))) for r in run.results if r.id in judgement.known]
        if known:
            screen.line("  ", (run.check.id, "bold"), f"  {', '.join(known)}")


def _show_unknowns(screen: Screen, judgement: Judgement) -> None:
    unknown = [result for result in judgement.results if result.verdict == "unknown"]
    if unknown:
        screen.heading("Unknown")
    for result in unknown:
        # A document's subject is its place, with the repository's name in front.
        place = result.subject.removeprefix(f"{result.repo}/")
        reason = result.message.removeprefix(f"{result.subject}: ").removeprefix(f"{place}: ")
        where = f"{result.env}  " if result.env else ""
        screen.line("  ", (result.check_id, "yellow"), f"  {where}{result.subject}: {reason}")


def show_waivers(screen: Screen, judgement: Judgement, *, everything: bool) -> None:
    states = [state for state in judgement.waivers if everything or state.status in ("expired", "unused")]
    if states:
        screen.heading("Waivers")
    for state in states:
        waiver = state.waiver
        note = {
            "expired": f"ended {waiver.expires}; renew or remove it",
            "unused": "covers no failure; remove it",
            "unchecked": "what it covers was not judged",
            "active": f"covers {state.matched} until {waiver.expires}",
        }[state.status]
        scope = " ".join(filter(None, (waiver.check, waiver.env, waiver.subject)))
        screen.line("  ", status(state.status, 10), f"{scope}: {note} ({waiver.reason})")


def tally(run: CheckRun) -> str:
    if not run.results:
        return "nothing to judge in what was read"
    if run.count("unknown") == len(run.results):
        return f"none judged, {len(run.results):,} unknown"
    others = [
        f"{run.count(verdict):,} {verdict}" for verdict in ("pass", "unknown", "waived") if run.count(verdict)
    ]
    return ", ".join([f"{run.count('fail'):,} of {len(run.results):,} fail", *others])


def _show_counts(screen: Screen, runs: list[CheckRun]) -> None:
    if runs:
        screen.heading("Checks")
    judged = [run for run in runs if run.results]
    width = max((len(run.check.id) for run in judged), default=0)
    for run in judged:
        totals = f"; {run.totals}" if run.totals else ""
        screen.line(f"  {run.check.id:<{width}}  {tally(run)}{totals}")
    if idle := [run.check.id for run in runs if not run.results]:
        screen.line((f"  Nothing to judge in what was read: {', '.join(idle)}", "dim"))
