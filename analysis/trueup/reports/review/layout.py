"""A review's sections, in the order they are read."""

from collections import Counter
from collections.abc import Iterator
from datetime import date
from functools import partial
from typing import Any

from trueup.checks.judgement import SEVERITIES
from trueup.reports.charts import Bar, bar_chart, line_chart
from trueup.reports.review import blocks as b
from trueup.reports.review.model import ACTIONS, WAIVER_NOTICE_DAYS, Item, Publishing, Review, Tally
from trueup.reports.review.summary import summary
from trueup.tables.results import UNOWNED, Result
from trueup.wording import counted, some_of

Section = Iterator[b.Block]
_MAX_ROWS = 25
_CHANGES = ("regressed", "new", "no longer observable", "fixed", "waived", "removed")
_HEADLINES = ("fixed", "new", "regressed", "no longer observable")
_AGES = {"90 days or more": 90, "30 to 89 days": 30, "1 to 29 days": 1, "Less than a day (last snapshot)": 0}


def as_html(review: Review) -> str:
    return b.html_page(_title(review), _blocks(review))


def as_markdown(review: Review) -> str:
    return b.markdown_page(_title(review), _blocks(review))


def _title(review: Review) -> str:
    return f"Reliability review, {review.period}" + (f": {review.team}" if review.team else "")


def _blocks(review: Review) -> list[b.Block]:
    sections = (_opening, _changes, _trends, _burn_down, _constants, _alerts, _ages, _waivers, _teams, _basis)
    return [block for section in sections for block in section(review)]


def _opening(review: Review) -> Section:
    dates = f"As of {review.now.at:%Y-%m-%d}" + (
        ", with the period still running" if review.in_progress else ""
    )
    figures = {"open findings": len(review.open)}
    if review.before:
        dates += f". Compared with {review.against}, as of {review.before.at:%Y-%m-%d}"
        figures |= {name: len(review.changed(name)) for name in _HEADLINES}
    yield b.Paragraph(f"{dates}.", note=True)
    if review.now.tally().judged or review.closed:
        yield b.Figures(figures)
    yield b.Heading("Summary")
    yield b.Sentences(summary(review))
    if review.open:
        yield b.Heading("What matters most", 3)
        yield b.Steps([_action(item, _owners(item)) for item in review.open[:ACTIONS]])


def _changes(review: Review) -> Section:
    if not review.before:
        return
    yield b.Heading(f"What changed since {review.against}")
    coverage = [(change.source, change.what, change.detail) for change in review.coverage_changes]
    yield from _table(["Source", "Coverage", "Detail"], coverage, wide=True)
    yield from _changes_by_team(review)
    # Each class has its own limit, or many new findings would hide what was fixed or lost.
    classes = {change: items for change in _CHANGES if (items := review.changed(change))}
    rows = [
        (_name(item), _change(item), item.finding.lead.severity, len(item.finding.results), _owners(item))
        for items in classes.values()
        for item in items[:_MAX_ROWS]
    ]
    if not rows:
        yield b.Paragraph("No finding opened or closed.")
        return
    yield b.Table(["Finding", "Change", "Severity", "Places", "Owner"], [*rows])
    for change, items in classes.items():
        if len(items) > _MAX_ROWS:
            yield b.Paragraph(
                f"The first {_MAX_ROWS} of {len(items):,} {change} findings are shown.", note=True
            )


def _changes_by_team(review: Review) -> Section:
    if len(review.teams) < 2:
        return
    rows = [
        (
            team.name,
            *(len(team.changed(change)) for change in _HEADLINES),
            _share(team.before) if team.before else "",
            _share(team.tally),
        )
        for team in review.teams
    ]
    failing = (f"Failing verdicts, {period}" for period in (review.against, review.period))
    yield b.Table(["Team", *map(str.capitalize, _HEADLINES), *failing], [*rows])
    yield b.Paragraph("A shared cause counts for each team, which can fix its own part of it.", note=True)


def _trends(review: Review) -> Section:
    yield b.Heading("Trends")
    yield b.Paragraph("A verdict is one check on one subject, such as a workload or an alert.", note=True)
    tallies = [(point.at, point.tally()) for point in review.points]
    if len(tallies) > 1:
        series: dict[str, list[tuple[date, float | None]]] = {
            "judged": [(at, tally.judged) for at, tally in tallies],
            "failing": [(at, tally.failing if tally.judged else None) for at, tally in tallies],
            "unknown": [(at, tally.unknown) for at, tally in tallies],
        }
        yield b.Chart(
            partial(line_chart, "Failing verdicts, and how many could be judged", series, theme="light"),
            b.Table(["Date", "Failing", "Unknown"], [(at.date(), _share(t), t.unknown) for at, t in tallies]),
        )
    ends = {review.against: review.before} if review.before else {}
    ends[review.period] = review.now
    areas = sorted({result.check_id.split("/")[0] for point in ends.values() for result in point.results})
    columns = [f"{kind}, {period}" for kind in ("Failing", "Unknown") for period in ends]
    by_area = {area: [point.tally(f"{area}/") for point in ends.values()] for area in areas}
    rows = [(area, *map(_share, each), *(t.unknown for t in each)) for area, each in by_area.items()]
    yield from _table(["Area", *columns], rows)


def _burn_down(review: Review) -> Section:
    yield b.Heading("Direct-publish burn-down")
    now = review.now.published
    if now is None:
        yield b.Paragraph("Not seen: the code was not read at the last snapshot.")
    else:
        yield b.Paragraph(
            f"Of {counted(now.sites, 'publish site')}, {now.direct:,} send straight to the broker, "
            f"{now.outbox:,} go through an outbox and {now.unresolved:,} could not be followed."
            + (f" {counted(now.unread_files, 'file')} could not be read." if now.unread_files else "")
        )
    points = review.burn_down
    if len(points) > 1 and any(sites and sites.sites for _, sites in points):
        series = {
            "all sites": [(at, sites.sites if sites else None) for at, sites in points],
            "direct": [(at, sites.direct if sites else None) for at, sites in points],
            "outbox": [(at, sites.outbox if sites else None) for at, sites in points],
        }
        yield b.Chart(
            partial(line_chart, "Publish sites over time", series, theme="light"),
            b.Table(["Date", "Direct"], [(at.date(), _direct(sites)) for at, sites in points]),
        )
    services = [(name, sites) for name, sites in (review.now.publishing or {}).items() if sites.direct]
    if most := sorted(services, key=lambda entry: (-entry[1].direct, entry[0]))[:5]:
        bars = [Bar(name, sites.direct, sites.sites) for name, sites in most]
        unit = f"{len(most)} of {counted(len(services), 'service')} with direct sites"
        yield b.Chart(
            partial(bar_chart, "Where most direct sites remain", bars, unit=unit, theme="light"),
            b.Table([f"Service ({unit})", "Direct"], [(name, _direct(sites)) for name, sites in most]),
        )


def _constants(review: Review) -> Section:
    yield b.Heading("Stale constants")
    words = (
        "verdicts on tuned values fail: the reason has lapsed, is missing, or no longer fits what is measured"
    )
    yield b.Paragraph(_standing(review, "constants/", words))
    rows = [
        (result.location or result.subject, result.team or UNOWNED, result.message)
        for result in _failures(review, "constants/")
    ]
    yield from _table(["Where", "Owner", "What is wrong"], rows, wide=True)


def _alerts(review: Review) -> Section:
    yield b.Heading("Dead alerts")
    yield b.Paragraph(_standing(review, "alerts/cannot-fire", "alerts cannot fire"))
    causes: dict[tuple[str, str], list[str]] = {}
    for check in ("cannot-fire", "not-loaded", "unhealthy"):
        for result in _failures(review, f"alerts/{check}"):
            causes.setdefault((result.env or "", result.cause or result.message), []).append(
                result.subject.partition("{")[0].rpartition("/")[2]
            )
    rows = [(some_of(names, 12), env, cause) for (env, cause), names in causes.items()]
    yield from _table(["Rules", "Environment", "Why"], rows, wide=True)


def _ages(review: Review) -> Section:
    yield b.Heading("Age of findings")
    if not review.open or len(review.points) == 1:
        yield b.Paragraph("One snapshot cannot show an age." if review.open else "No open finding was seen.")
        return
    yield b.Paragraph(
        f"Every age is “at least”: it counts back through {counted(len(review.points), 'sampled snapshot')}, "
        f"the first from {review.points[0].at:%Y-%m-%d}, for as long as each shows the finding."
    )
    counts = Counter(
        (
            next(name for name, days in _AGES.items() if (item.age_days or 0) >= days),
            item.finding.lead.severity,
        )
        for item in review.open
    )
    # A zero in a band that the sample cannot reach would say that nothing is that old.
    reach = (review.now.at - review.points[0].at).days
    bands = [name for name, days in _AGES.items() if days <= reach]
    totals = {name: [counts[name, severity] for severity in SEVERITIES] for name in bands}
    yield b.Table(
        ["Seen open for", *map(str.capitalize, SEVERITIES), f"All (of {len(review.open)})"],
        [(name, *row, sum(row)) for name, row in totals.items()],
    )


def _waivers(review: Review) -> Section:
    yield b.Heading("Waivers about to expire")
    rows = []
    for state in review.waivers:
        waiver, days = state.waiver, (state.waiver.expires - review.now.at.date()).days
        left = "expired" if days < 0 else counted(days, "day")
        covers = " ".join(filter(None, [waiver.check, waiver.env, waiver.subject]))
        rows.append((covers, f"{waiver.expires:%d %b %Y} ({left})", state.matched, waiver.reason))
    yield from _table(["Waiver", "Last day", "Covers", "Reason"], rows, wide=True)
    if not rows:
        yield b.Paragraph(f"None has expired, and none will within {WAIVER_NOTICE_DAYS} days.")


def _teams(review: Review) -> Section:
    yield b.Heading("Actions by team")
    yield b.Paragraph("The most severe come first, then those that are a team's alone.", note=True)
    for team in review.teams:
        yield b.Heading("Unowned" if team.name == UNOWNED else team.name, 3)
        standing = f"{counted(len(team.open), 'open finding')}. Failing verdicts: {_share(team.tally)}"
        advice = " Name owners in trueup.toml, labels or CODEOWNERS." if team.name == UNOWNED else ""
        yield b.Paragraph(f"{standing}; unknown: {team.tally.unknown:,}.{advice}", note=True)
        if team.actions:
            yield b.Steps([_action(item) for item in team.actions])


def _basis(review: Review) -> Section:
    yield b.Heading("What this rests on")
    rows = [
        (
            source.id,
            source.status,
            f"{source.attempt.captured_at:%d %b %Y}",
            source.problem or source.attempt.detail,
        )
        for source in review.sources
    ]
    yield from _table(["Source", "Status", "Observed", "What was read"], rows, wide=True)
    unknown: dict[str, list[Result]] = {}
    for result in review.now.results:
        if result.verdict == "unknown":
            unknown.setdefault(result.check_id, []).append(result)
    gaps = [(check, len(each), each[0].message) for check, each in unknown.items()]
    yield from _table(["Check", "Unknown", "For example"], sorted(gaps, key=lambda gap: -gap[1]), wide=True)
    if review.not_run:
        yield b.Sentences([(f"Not run: {some_of(ids)}.", why) for why, ids in review.not_run.items()])
    yield b.Paragraph(
        f"Made by trueup from {len(review.points)} of {counted(review.snapshots, 'snapshot')}, each judged "
        "as of its own time by today's checks, config and waivers. A period stands as its last snapshot "
        "shows it, so a finding that opened and closed within one is not counted. Waived failures are "
        "failing verdicts, but not open findings. For the evidence behind a finding, run: "
        f"trueup explain ID --at {review.now.snapshot}",
        note=True,
    )


def _table(columns: list[str], rows: list[tuple[Any, ...]], wide: bool = False) -> Section:
    if rows:
        yield b.Table(columns, rows[:_MAX_ROWS], wide)
    if len(rows) > _MAX_ROWS:
        yield b.Paragraph(f"These are the first {_MAX_ROWS} of {len(rows):,}.", note=True)


def _standing(review: Review, checks: str, words: str) -> str:
    now = review.now.tally(checks)
    said = f"{_share(now)} {words}." if now.judged else "Not seen: there was nothing that could be judged."
    if now.unknown:
        said += f" {now.unknown:,} could not be judged."
    if review.before and (before := review.before.tally(checks)).judged:
        said += f" At the end of {review.against} it was {_share(before)}."
    return said


def _failures(review: Review, checks: str) -> list[Result]:
    return [
        r for r in review.now.results if r.check_id.startswith(checks) and r.verdict in ("fail", "waived")
    ]


def _share(tally: Tally) -> str:
    return f"{tally.failing:,} of {tally.judged:,}" if tally.judged else "not seen"


def _direct(sites: Publishing | None) -> str:
    return f"{sites.direct:,} of {sites.sites:,}" if sites else "not seen"


def _name(item: Item) -> str:
    results = [r for r in item.finding.results if r.check_id == item.finding.lead.check_id]
    names = sorted({result.service or result.subject for result in results})
    where = some_of(names, 2) if len(names) <= 2 or len(names[0]) < 20 else some_of(names, 1)
    envs = sorted({result.env for result in results if result.env} - set(names))
    return f"{item.title}: {where}" + (f" ({some_of(envs)})" if envs else "")


def _change(item: Item) -> str:
    return "newly visible" if item.newly_visible else item.change or ""


def _owners(item: Item) -> str:
    return some_of(item.teams) if len(item.teams) <= 3 else f"{len(set(item.teams) - {UNOWNED})} teams"


def _facts(item: Item, *more: str) -> str:
    lead, places = item.finding.lead, len(item.finding.results)
    facts = [
        lead.severity.capitalize(),
        _change(item) if item.change in ("new", "regressed") else "",
        f"open at least {counted(item.age_days, 'day')}" if item.age_days else "",
        counted(places, "place") if places > 1 else "",
        *more,
    ]
    return " · ".join(filter(None, facts))


def _action(item: Item, owners: str = "") -> list[str]:
    lead = item.finding.lead
    shared = f"shared: {_owners(item)}" if len(item.teams) > 1 else ""
    found = lead.message
    if lead.cause and len(item.finding.results) > 1:
        repeats = found[:20] in lead.cause
        found = lead.cause if repeats else f"{lead.cause}. For example, {found}"
    return [
        _name(item),
        f"Found: {found.rstrip('.')}.",
        *([f"Do: {lead.fix}"] if lead.fix else []),
        _facts(item, owners or shared, lead.location or "", f"id {lead.id}"),
    ]
