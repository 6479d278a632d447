"""A review's pages: one that stands alone, one for each team, and then the evidence."""

from collections.abc import Iterator

from trueup.reports.review import blocks as b
from trueup.reports.review.evidence import evidence
from trueup.reports.review.model import ACTIONS, Item, Review, Team
from trueup.reports.review.summary import blind_spots, change_in_words, compared, fixed, named, verdict
from trueup.tables.results import UNOWNED
from trueup.wording import counted, some_of

Section = Iterator[b.Block]
# As many as fit on its page.
_MAX_OF_A_TEAM = 5
_LONGEST_SENTENCE = 260
_HEADLINES = {
    "fixed": "fixed",
    "fixed in part": "fixed in part",
    "new": "new",
    "regressed": "came back or broke",
    "no longer observable": "went out of sight",
}


def as_html(review: Review) -> str:
    return b.html_page(_title(review), _blocks(review))


def as_markdown(review: Review) -> str:
    return b.markdown_page(_title(review), _blocks(review))


def _title(review: Review) -> str:
    return f"Reliability review, {review.period}" + (f": {review.team}" if review.team else "")


def _blocks(review: Review) -> list[b.Block]:
    teams = (
        [block for team in review.teams for block in _team_page(review, team)]
        if len(review.teams) > 1
        else []
    )
    rest = [*_other_findings(review.open, on_team_page=False)] if len(review.teams) == 1 else []
    return [*_first_page(review), *rest, *teams, *evidence(review)]


def _first_page(review: Review) -> Section:
    read = [source.attempt for source in review.sources]
    repos = some_of(list(dict.fromkeys(one.target for one in read if one.kind in ("repo", "code"))))
    envs = some_of(list(dict.fromkeys(one.env for one in read if one.kind == "cluster" and one.env)))
    covered = " and ".join(
        filter(None, [repos and f"what git holds in {repos}", envs and f"what runs in {envs}"])
    )
    dates = (
        f"It covers {covered}. " * bool(covered)
        + f"As of {review.now.at:%Y-%m-%d}"
        + ", with the period still running" * review.in_progress
    )
    if review.before:
        dates += f". Compared with {review.against}, as of {review.before.at:%Y-%m-%d}"
    yield b.Paragraph(f"{dates}. A finding is one cause, however many services share it.", note=True)
    yield b.Verdict(*verdict(review))
    if review.before and (review.now.tally().judged or review.changes):
        yield _figures(len(review.now.standing.urgent), review.changes)
        yield b.Paragraph(
            "These changes include findings that are only for information, or newly visible.", note=True
        )
    yield from _actions(review.open, 2, review.whys)
    if review.before:
        yield b.Heading("What was fixed")
        mended = list(fixed(review.changes))
        yield b.Sentences(mended) if mended else b.Paragraph("Nothing was seen to be fixed.")
    yield b.Heading("Where we were blind")
    unseen = list(blind_spots(review))
    yield (
        b.Sentences(unseen)
        if unseen
        else b.Paragraph("Every source was read whole, and every check had its data.")
    )


def _figures(to_act_on: int, changes: list[Item]) -> b.Figures:
    counts = {words: sum(item.change == name for item in changes) for name, words in _HEADLINES.items()}
    return b.Figures({"to act on": to_act_on} | counts)


def _actions(items: list[Item], level: int, whys: dict[str, str]) -> Section:
    if first := items[:ACTIONS]:
        yield b.Heading("The first three things to do" if len(first) == ACTIONS else "What to do", level)
        yield b.Steps([_action(item, whys.get(item.finding.lead.check_id)) for item in first])


def _team_page(review: Review, team: Team) -> Section:
    yield b.Heading("Without an owner" if team.name == UNOWNED else f"Team {team.name}", starts_page=True)
    yield b.Verdict(*compared(team.standing, team.before, team.changes, str(review.against)))
    if review.before and (team.tally.judged or team.changes):
        yield _figures(len(team.standing.urgent), team.changes)
    then = f" In {review.against}: {team.before.tally.share}." if team.before else ""
    advice = " Name owners in trueup.toml, labels or CODEOWNERS." * (team.name == UNOWNED)
    yield b.Paragraph(
        f"Things that fail: {team.tally.share}.{then} Not seen: {team.tally.unknown:,}.{advice}", note=True
    )
    yield from _actions(team.open, 3, {})
    if mended := list(fixed(team.changes)):
        yield b.Heading("What was fixed", 3)
        yield b.Sentences(mended)
    yield from _other_findings(team.open, on_team_page=True)
    led = [item for item in review.open if len(item.teams) > 1 and team.name not in item.teams]
    if led and team.name == review.platform_team:
        yield b.Paragraph(f"It also leads what other teams share: {'; '.join(item.title for item in led)}.")


def _other_findings(items: list[Item], *, on_team_page: bool) -> Section:
    if rest := items[ACTIONS:]:
        most = _MAX_OF_A_TEAM if on_team_page else b.MAX_ROWS
        yield b.Heading("Also open", 3 if on_team_page else 2, starts_page=not on_team_page)
        rows = [(named(item), item.finding.lead.severity, _age(item), item.short_owner) for item in rest]
        yield from b.table(["Finding", "Severity", "Open for", "Owner"], rows, most=most)


def _age(item: Item) -> str:
    if item.change in ("new", "regressed"):
        return change_in_words(item)
    return f"{counted(item.age_days, 'day')} or more" if item.age_days else "not known"


def _action(item: Item, why: str | None) -> list[str]:
    lead, places = item.finding.lead, len(item.finding.results)
    found = (
        lead.message
        if len(lead.message) <= _LONGEST_SENTENCE
        else f"{lead.message[:_LONGEST_SENTENCE].rpartition(' ')[0]} ..."
    )
    facts = [
        lead.severity.capitalize(),
        change_in_words(item) if item.change in ("new", "regressed") else "",
        f"open at least {counted(item.age_days, 'day')}" if item.age_days else "",
        counted(places, "place") if places > 1 else "",
        lead.location or "",
        f"id {lead.id}",
    ]
    example = f"for example, in {lead.service}: " if places > 1 and lead.service else ""
    return [
        named(item),
        f"Owner: {item.owner}. Found: {example}{found.rstrip('.')}.",
        *([f"Why it matters: {why}"] if why else []),
        *([f"Do: {lead.fix}"] if lead.fix else []),
        " · ".join(filter(None, facts)),
    ]
