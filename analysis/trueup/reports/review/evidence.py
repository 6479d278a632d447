"""The last part of a review: the figures and sources behind its first pages."""

from collections import Counter
from collections.abc import Iterator
from datetime import date
from functools import partial

from trueup.checks.judgement import SEVERITIES
from trueup.reports.charts import Bar, bar_chart, line_chart
from trueup.reports.names import area_of, places_of
from trueup.reports.review import blocks as b
from trueup.reports.review.model import WAIVER_NOTICE_DAYS, Publishing, Review
from trueup.reports.review.summary import change_in_words, named
from trueup.reports.sources import name_of
from trueup.tables.results import Result
from trueup.wording import counted, some_of

Section = Iterator[b.Block]
_AGES = {"90 days or more": 90, "30 to 89 days": 30, "1 to 29 days": 1, "Less than a day": 0}
_STATUSES = {"ok": "Read", "partial": "Read in part", "stale": "Out of date", "failed": "Could not be read"}


def evidence(review: Review) -> Section:
    yield b.Heading("The evidence", starts_page=True)
    for section in (_trends, _changes, _constants, _alerts, _burn_down, _ages, _waivers, _basis):
        yield from section(review)


def _trends(review: Review) -> Section:
    yield b.Heading("Trends", 3)
    yield b.Paragraph(
        "Each check judges many things, such as workloads or alerts. More can fail merely because more was "
        "read, so each count has its total beside it.",
        note=True,
    )
    tallies = [(point.at, point.tally()) for point in review.points]
    if len(tallies) > 1:
        series: dict[str, list[tuple[date, float | None]]] = {
            "judged": [(at, tally.judged) for at, tally in tallies],
            "failing": [(at, tally.failing if tally.judged else None) for at, tally in tallies],
            "not seen": [(at, tally.unknown) for at, tally in tallies],
        }
        yield b.Chart(
            partial(line_chart, "Things that fail, of those that could be judged", series, theme="light"),
            b.Table(["Date", "Failing", "Not seen"], [(at.date(), t.share, t.unknown) for at, t in tallies]),
        )
    ends = {review.against: review.before} if review.before else {}
    ends[review.period] = review.now
    results = [result for point in ends.values() for result in point.results]
    columns = [*(f"Failing, {period}" for period in ends), "Not seen now"]
    areas = sorted({result.check_id.partition("/")[0] for result in results}, key=area_of)
    by_area = {area: [point.tally(f"{area}/") for point in ends.values()] for area in areas}
    rows = [(area_of(area), *(one.share for one in each), each[-1].unknown) for area, each in by_area.items()]
    yield from b.table(["Area", *columns], rows)
    if standings := review.environments:
        yield from b.table(
            ["Environment", "To act on", "Failing", "Not seen"],
            [(env, len(one.urgent), one.tally.share, one.tally.unknown) for env, one in standings.items()],
        )
        yield b.Paragraph("What belongs to no environment, such as code, counts in each.", note=True)


def _changes(review: Review) -> Section:
    if not review.before:
        return
    yield b.Heading(f"What changed since {review.against}", 3)
    # Each class has its own limit, or many new findings would hide what was fixed or lost.
    classes = {
        item.change: review.changed(item.change or "")
        for item in review.changes
        if item.change != "persisting"
    }
    rows = [
        (
            named(item),
            change_in_words(item),
            item.finding.lead.severity,
            len(item.finding.results),
            item.short_owner,
        )
        for items in classes.values()
        for item in items[: b.MAX_ROWS]
    ]
    yield (
        b.Table(["Finding", "Change", "Severity", "Places", "Owner"], [*rows])
        if rows
        else b.Paragraph("No finding opened or closed.")
    )
    for change, items in classes.items():
        if len(items) > b.MAX_ROWS:
            yield b.Paragraph(
                f"The first {b.MAX_ROWS} of {len(items):,} {change} findings are shown.", note=True
            )


def _constants(review: Review) -> Section:
    yield b.Heading("Tuned values that have gone stale", 3)
    yield b.Paragraph(
        _standing(review, "constants/", "tests of a limit, pool, timeout or other tuned value fail")
    )
    rows = [
        (named(item), item.short_owner, item.finding.lead.message)
        for item in review.open
        if item.finding.lead.severity != "info"
        and any(one.check_id.startswith("constants/") for one in item.finding.results)
    ]
    yield from b.table(["Finding", "Owner", "What is wrong"], rows, wide=True)


def _alerts(review: Review) -> Section:
    yield b.Heading("Alerts that would not tell anybody", 3)
    yield b.Paragraph(_standing(review, "alerts/cannot-fire", "alerts cannot fire"))
    if review.now.tally("alerts/unrouted").judged:
        yield b.Paragraph(_standing(review, "alerts/unrouted", "alerts and routes reach nobody"))
    rows = [
        (
            some_of([one.subject.partition("{")[0].rpartition("/")[2] for one in alerts], 12),
            item.short_owner,
            alerts[0].cause or alerts[0].message,
        )
        for item in review.open
        if item.finding.lead.severity != "info"
        if (alerts := [one for one in item.finding.results if one.check_id.startswith("alerts/")])
    ]
    yield from b.table(["Alerts", "Owner", "Why"], rows, wide=True)


def _burn_down(review: Review) -> Section:
    now = review.now.published
    if now and not now.sites:
        return
    yield b.Heading("Events that a crash can lose", 3)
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


def _ages(review: Review) -> Section:
    yield b.Heading("Age of findings", 3)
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
    yield b.Heading("Accepted risks that are due for another look", 3)
    rows = []
    for state in review.waivers:
        waiver, days = state.waiver, (state.waiver.expires - review.now.at.date()).days
        left = "expired" if days < 0 else counted(days, "day")
        covers = " ".join(
            filter(None, [review.titles.get(waiver.check, area_of(waiver.check)), waiver.env, waiver.subject])
        )
        rows.append((covers, f"{waiver.expires:%d %b %Y} ({left})", state.matched, waiver.reason))
    yield from b.table(["Accepted", "Last day", "Covers", "Reason"], rows, wide=True)
    if not rows:
        yield b.Paragraph(f"None has expired, and none will within {WAIVER_NOTICE_DAYS} days.")


def _basis(review: Review) -> Section:
    yield b.Heading("What this rests on", 3)
    rows = [
        (
            name_of(one.attempt),
            _STATUSES[one.status],
            f"{one.attempt.captured_at:%d %b %Y}",
            one.problem or one.attempt.detail,
        )
        for one in review.sources
    ]
    yield from b.table(["Source", "Status", "Observed", "What was read"], rows, wide=True)
    unknown: dict[str, list[Result]] = {}
    for result in review.now.results:
        if result.verdict == "unknown":
            unknown.setdefault(result.check_id, []).append(result)
    gaps = [
        (review.titles[check], len(each), f"{places_of(each[:1])}: {each[0].message}")
        for check, each in sorted(unknown.items(), key=lambda entry: -len(entry[1]))
    ]
    yield from b.table(["Could not tell whether", "Times", "For example"], gaps, wide=True)
    if review.not_run:
        areas = {why: some_of(list(dict.fromkeys(map(area_of, ids)))) for why, ids in review.not_run.items()}
        yield b.Sentences([(f"Not looked at: {names}.", why) for why, names in areas.items()])
    yield b.Paragraph(
        f"Made by trueup from {len(review.points)} of {counted(review.snapshots, 'snapshot')}, each judged "
        "as of its own time by today's checks, config and waivers. A period stands as its last snapshot "
        "shows it, so a finding that opened and closed within one is not counted. What is accepted for now "
        "counts as failing, but not as a finding. For the evidence behind a finding, run: "
        f"trueup explain ID --at {review.now.snapshot}",
        note=True,
    )


def _standing(review: Review, checks: str, words: str) -> str:
    now = review.now.tally(checks)
    said = f"{now.share} {words}." if now.judged else "Not seen: there was nothing that could be judged."
    if now.unknown:
        said += f" {now.unknown:,} could not be judged."
    if review.before and (before := review.before.tally(checks)).judged:
        said += f" At the end of {review.against} it was {before.share}."
    return said


def _direct(sites: Publishing | None) -> str:
    return f"{sites.direct:,} of {sites.sites:,}" if sites else "not seen"
