"""Findings, verdicts, stale constants and alert ladders as cards, which every page shows alike."""

from collections.abc import Iterable

from trueup.app import markup as m
from trueup.app.navigation import href
from trueup.app.view import View
from trueup.checks.findings import Finding
from trueup.reports.constants import Line
from trueup.reports.ladder import Ladder
from trueup.reports.names import owner_of, places_of
from trueup.reports.text import html
from trueup.tables.results import Result
from trueup.wording import counted

_LONGEST = 240
_STEP_LOOKS = {"yes": ("✓", "good"), "no": ("✕", "bad"), "not seen": ("?", "doubt"), "not needed": ("", "")}
_STALE_WORDS = {
    "outgrown": "Outgrown",
    "oversized": "Oversized",
    "conflict": "In conflict",
    "no-effect": "Has no effect",
    "temporary": "Never put back",
    "misfit": "Does not fit",
    "reading-moved": "Reading moved",
    "justification-lapsed": "Reason lapsed",
}


def finding_href(view: View, result: Result) -> str:
    return href(view, "finding", id=result.id)


def brief(text: str) -> str:
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST].rpartition(' ')[0]} …"


def finding_card(view: View, finding: Finding, *, with_fix: bool = False) -> m.Markup:
    lead, places = finding.lead, len(finding.results)
    title = m.anchor(
        f"{view.check_of(lead).header.title}: {places_of(finding.results)}", finding_href(view, lead)
    )
    owner = owner_of(view.whole(finding), view.judgement.platform_team)
    note = m.joined(f"Owner: {owner}", counted(places, "place") if places > 1 else None, lead.location)
    fix = with_fix and lead.fix and m.joined(m.Markup("<b>Do:</b>"), lead.fix, by=" ")
    return m.card(m.joined(m.verdict_tag(lead), title, by=" "), brief(lead.message), fix or None, note=note)


def show_findings(view: View, found: Iterable[Finding]) -> None:
    m.show(*(finding_card(view, finding) for finding in found))


def show_verdicts(view: View, results: Iterable[Result]) -> None:
    """A few verdicts in full, worst first."""
    ordered = sorted(results, key=lambda result: list(m.VERDICTS).index(result.verdict))

    def shown(result: Result) -> m.Markup:
        title = view.check_of(result).header.title
        words = (
            title if result.verdict in ("fail", "waived") else f"Looked for: {title[:1].lower()}{title[1:]}"
        )
        return m.card(
            m.joined(m.verdict_tag(result), m.anchor(words, finding_href(view, result)), by=" "),
            result.message,
        )

    m.show(*map(shown, ordered))


def constant_tag(line: Line) -> m.Markup:
    tone = (
        "doubt"
        if line.is_stale and line.severity != "info"
        else "good" * (line.verdict in ("fits", "agrees"))
    )
    return m.tag(_STALE_WORDS.get(line.verdict, line.verdict.capitalize()), tone)


def constant_card(line: Line, link: str, *, chosen: bool = False) -> m.Markup:
    name = m.anchor(line.name, link)
    where = m.joined(line.workload, line.env, f"set {line.age} ago" if line.age else None)
    return m.card(m.joined(constant_tag(line), name, by=" "), note=where, chosen=chosen)


def ladder_steps(ladder: Ladder, *, is_stale: bool = False) -> m.Markup:
    def shown(step: str, state: str) -> str:
        mark, tone = ("?", "doubt") if is_stale else _STEP_LOOKS[state]
        said = f"{mark} {'stale' if is_stale else state}"
        return f'<span class="{tone}">{html(step.capitalize())}<b>{said}</b></span>'

    return m.Markup(f'<span class="steps">{"".join(shown(*one) for one in ladder.steps.items())}</span>')
