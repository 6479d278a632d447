"""What `scan` and `check` print by default: the few findings that matter most, then what was not seen."""

from collections import Counter

from trueup.checks.counts import Standing, Tally
from trueup.checks.findings import Finding, findings
from trueup.checks.judgement import Judgement
from trueup.reports.screen import Screen, status
from trueup.reports.terminal import name_beside, show_heading_of, show_waivers
from trueup.wording import counted, some_of

MAX_FINDINGS = 5
_FLAGS = {"--prometheus": "--prometheus URL", "--context or --dump": "--context NAME or --dump FILE"}
_LONGEST_REASON = 160


def show_first_screen(screen: Screen, judgement: Judgement, store_flags: str) -> None:
    standing = Standing(Tally.of(judgement.results), findings(filter(judgement.is_new, judgement.results)))
    found, urgent = standing.findings, standing.urgent
    known = f" Known from the baseline: {len(judgement.known):,}." if judgement.known else ""
    screen.line((standing.headline("finding" if judgement.known is None else "new finding") + known, "bold"))
    # Advice is shown only where it takes no other finding's place.
    shown = (urgent or found)[:MAX_FINDINGS]
    for finding in shown:
        _show_finding(screen, finding, store_flags)
    show_waivers(screen, judgement, everything=False)
    screen.line()
    for source in judgement.sources:
        if source.problem:
            screen.line(status(source.status), f" {source.id}: {source.problem}")
    if read := [
        f"{source.id} (partial)" if source.status == "partial" else source.id
        for source in judgement.sources
        if not source.trouble
    ]:
        tally = standing.tally
        screen.line(f"Read: {some_of(read)}. Of {counted(tally.total, 'result')}, {tally.passing:,} passed.")
    if judgement.hidden:
        screen.line(f"--team and --service hide {counted(judgement.hidden, 'other failure')}.")
    if unseen := _unseen(judgement):
        screen.line(("Not seen: ", "yellow"), f"{'; '.join(unseen)}.")
    waiting = Counter(run.not_run for run in judgement.runs if run.not_run)
    # Of what would add most, a flag is quicker to give than a config.
    if best := max(
        waiting,
        key=lambda missing: (" and " not in missing, missing.startswith("--"), waiting[missing]),
        default=None,
    ):
        screen.line(f"Add {_FLAGS.get(best, best)} to run {counted(waiting[best], 'more check')}.")
    more = f"the other {counted(len(found) - len(shown), 'finding')}, " if len(found) > len(shown) else ""
    screen.line(f"`trueup check --all{store_flags}` shows {more}what was read and each check's count.")


def _show_finding(screen: Screen, finding: Finding, store_flags: str) -> None:
    lead, others = finding.lead, finding.results[1:]
    screen.line()
    show_heading_of(screen, lead)
    screen.field("at", lead.location)
    if others:
        screen.field("also", some_of([name_beside(lead, other) for other in others], 1 + (len(others) == 2)))
    screen.field(*(("confirm", lead.confirm) if lead.confirm and not lead.location else ("fix", lead.fix)))
    screen.field("more", f"trueup explain {lead.id}{store_flags}")


def _unseen(judgement: Judgement) -> list[str]:
    unknown, parts = [result for result in judgement.results if result.verdict == "unknown"], []
    # What should have been read comes first, and then a whole service in another language.
    if first := min(
        [*judgement.gaps, *judgement.unread],
        key=lambda row: (row not in judgement.gaps[:1], "language" not in row["reason"]),
        default=None,
    ):
        reason = first["reason"].removeprefix(first["path"]).strip(" .")
        reason = reason if len(reason) <= _LONGEST_REASON else f"{reason[:_LONGEST_REASON]}..."
        others = f" and {counted(len(judgement.unread) - 1, 'other item')}" * (len(judgement.unread) > 1)
        parts.append(f"{first['path']} ({reason}){others}")
    if unknown:
        [(check, _)] = Counter(result.check_id for result in unknown).most_common(1)
        parts.append(f"{counted(len(unknown), 'unknown result')}, the most in {check}")
    return parts
