"""What `scan` and `check` print by default: the few findings that matter most, then what was not seen."""

from collections import Counter

from trueup.checks.findings import Finding, findings
from trueup.checks.judgement import Judgement
from trueup.reports.screen import Screen, status
from trueup.reports.terminal import name_beside, show_heading_of, show_waivers
from trueup.wording import counted, some_of

MAX_FINDINGS = 5
_LONGEST_REASON = 160


def show_first_screen(screen: Screen, judgement: Judgement, store_flags: str) -> None:
    found = findings(filter(judgement.is_new, judgement.results))
    urgent = [one for one in found if one.lead.severity != "info"]
    is_judged = any(result.verdict != "unknown" for result in judgement.results)
    screen.line((_headline(judgement, found, urgent) if is_judged else "Nothing could be judged.", "bold"))
    # Advice is shown only where it takes no other finding's place.
    shown = (urgent or found)[:MAX_FINDINGS]
    for finding in shown:
        _show_finding(screen, finding, store_flags)
    show_waivers(screen, judgement, everything=False)
    screen.line()
    for source in judgement.sources:
        if source.problem:
            screen.line(status(source.status), f" {source.id}: {source.problem}")
    if unseen := _unseen(judgement):
        screen.line(("Not seen: ", "yellow"), f"{'; '.join(unseen)}.")
    waiting = Counter(run.not_run for run in judgement.runs if run.not_run)
    # Of what would add most, a flag is quicker to give than a config.
    if best := max(
        waiting,
        key=lambda missing: (" and " not in missing, missing.startswith("--"), waiting[missing]),
        default=None,
    ):
        screen.line(f"Add {best} to run {counted(waiting[best], 'more check')}.")
    more = f"the other {counted(len(found) - len(shown), 'finding')}, " if len(found) > len(shown) else ""
    screen.line(f"`trueup check --all{store_flags}` shows {more}what was read and each check's count.")


def _headline(judgement: Judgement, found: list[Finding], urgent: list[Finding]) -> str:
    new = "" if judgement.known is None else "new "
    counts = Counter(one.lead.severity for one in found)
    verdicts = Counter(result.verdict for result in judgement.results)
    lead = f"{counted(len(urgent), f'{new}finding')} to act on" if urgent else f"No {new}finding to act on"
    parts = [
        f"{counts['critical']:,} critical" * bool(counts["critical"]),
        f"{counts['info']:,} for information" * bool(counts["info"]),
        f"{len(judgement.known or ()):,} known from the baseline" * bool(judgement.known),
        f"{verdicts['pass']:,} of {counted(verdicts.total(), 'result')} pass",
    ]
    return f"{lead} ({'; '.join(filter(None, parts))})."


def _show_finding(screen: Screen, finding: Finding, store_flags: str) -> None:
    lead, others = finding.lead, finding.results[1:]
    screen.line()
    show_heading_of(screen, lead)
    screen.field("at", lead.location)
    if others:
        screen.field("also", some_of([name_beside(lead, other) for other in others], 1))
    screen.field(*(("confirm", lead.confirm) if lead.confirm and not lead.location else ("fix", lead.fix)))
    screen.field("more", f"trueup explain {lead.id}{store_flags}")


def _unseen(judgement: Judgement) -> list[str]:
    unknown = [result for result in judgement.results if result.verdict == "unknown"]
    parts = []
    if judgement.gaps:
        first = judgement.gaps[0]
        reason = first["reason"].rstrip(".")
        reason = reason if len(reason) <= _LONGEST_REASON else f"{reason[:_LONGEST_REASON]}..."
        gaps = counted(len(judgement.gaps), "part")
        parts.append(f"{gaps} that should have been read, such as {first['path']} ({reason})")
    if others := len(judgement.unread) - len(judgement.gaps):
        parts.append(f"{counted(others, 'item')} left unread")
    if unknown:
        [(check, _)] = Counter(result.check_id for result in unknown).most_common(1)
        parts.append(f"{counted(len(unknown), 'unknown result')}, most of them in {check}")
    return parts
