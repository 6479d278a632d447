"""A review in a few plain sentences."""

from collections import Counter
from collections.abc import Iterator

from trueup.checks.judgement import SEVERITIES
from trueup.reports.review.model import WAIVER_NOTICE_DAYS, Review
from trueup.tables.results import UNOWNED
from trueup.wording import counted, some_of

_KINDS = {
    "repo": "manifests",
    "code": "code",
    "cluster": "clusters",
    "prometheus": "Prometheus",
    "alertmanager": "Alertmanager",
    "aws": "AWS",
    "health": "health endpoints",
    "postgres": "PostgreSQL",
    "redis": "Redis",
}


def summary(review: Review) -> list[tuple[str, str]]:
    """Return each statement's lead and the rest of it."""
    return [
        *(
            (
                "Collection stopped early.",
                f"The last {counted(days, 'day')} of {period} went unseen, after {last}.",
            )
            for period, last, days in review.stopped_early
        ),
        _standing(review),
        _movement(review),
        *_topics(review),
        ("Seen.", _seen(review)),
        (
            "Not seen.",
            " ".join(_unseen(review)) or "Every source was read whole, and every check had its data.",
        ),
    ]


def _standing(review: Review) -> tuple[str, str]:
    tally, count = review.now.tally(), len(review.open)
    if not tally.judged:
        return "Nothing could be judged.", "That no finding is listed says nothing about the platform."
    if not count:
        return "No finding is open in what was seen.", f"{tally.passing:,} of {tally.judged:,} verdicts pass."
    severities = Counter(item.finding.lead.severity for item in review.open)
    split = ", ".join(f"{severities[name]} {name}" for name in SEVERITIES if severities[name])
    places = counted(sum(len(item.finding.results) for item in review.open), "place")
    rest = f"A finding is one cause, however many services share it; together they show in {places}."
    if unowned := sum(item.teams == [UNOWNED] for item in review.open):
        rest += f" {unowned} of them {'has' if unowned == 1 else 'have'} no owner."
    return f"{counted(count, 'finding')} {'is' if count == 1 else 'are'} open: {split}.", rest


def _movement(review: Review) -> tuple[str, str]:
    if not review.before:
        return "There is nothing to compare with.", f"The store has no snapshot from {review.against}."
    fixed, new, regressed, lost, kept = (
        len(review.changed(change))
        for change in ("fixed", "new", "regressed", "no longer observable", "persisting")
    )
    rest = f"{kept} stayed open."
    if visible := sum(item.newly_visible for item in review.open):
        rest += f" {visible} of the new could not be seen before, and may be older."
    for change in ("waived", "removed"):
        if items := review.changed(change):
            rest += f" {len(items)} {'was' if len(items) == 1 else 'were'} {change}, not fixed."
    if lost:
        rest += f" {lost} can no longer be observed, which is not a fix."
    elif review.lost_failures:
        rest += f" {counted(review.lost_failures, 'failing place')} can no longer be observed."
    return f"Since {review.against}: {fixed} fixed, {new} new, {regressed} regressed.", rest


def _topics(review: Review) -> Iterator[tuple[str, str]]:
    now, before = review.now.published, review.before.published if review.before else None
    if now and now.sites:
        then = (
            f" At the end of {review.against} it was {before.direct:,} of {before.sites:,}." if before else ""
        )
        lead = f"{now.direct:,} of {now.sites:,} places that publish events bypass the outbox."
        yield lead, f"An event sent that way can be lost.{then}"
    alerts = review.now.tally("alerts/cannot-fire")
    if alerts.failing:
        yield (
            f"{alerts.failing:,} of {counted(alerts.judged, 'alert')} cannot fire.",
            "Their silence proves nothing.",
        )
    if review.waivers:
        expired = sum(state.status == "expired" for state in review.waivers)
        soon = len(review.waivers) - expired
        rest = f"{expired} expired already. " if expired else ""
        rest += f"{soon} will expire within {WAIVER_NOTICE_DAYS} days." if soon else ""
        yield f"{counted(len(review.waivers), 'waiver')} to decide on.", rest.strip()


def _seen(review: Review) -> str:
    read: dict[str, list[str]] = {}
    for source in review.sources:
        if not source.trouble:
            read.setdefault(_KINDS[source.attempt.kind], []).append(
                source.attempt.env or source.attempt.target
            )
    kinds = ", ".join(f"{kind} ({some_of(sorted(set(names)))})" for kind, names in read.items())
    return f"{kinds[:1].upper()}{kinds[1:]}." if kinds else "No source could be read."


def _unseen(review: Review) -> Iterator[str]:
    tally = review.now.tally()
    if tally.unknown:
        yield f"{tally.unknown:,} of {tally.judged + tally.unknown:,} verdicts are unknown, not passes."
    for status, words in {
        "failed": "Could not be read",
        "stale": "Out of date",
        "partial": "Read in part",
    }.items():
        if names := [source.id for source in review.sources if source.status == status]:
            yield f"{words}: {some_of(names)}."
    if lost := sorted({change.source for change in review.coverage_changes if change.loss}):
        yield f"Less was read of {some_of(lost)} than in {review.against}."
    if checks := sum(map(len, review.not_run.values())):
        yield f"{counted(checks, 'check')} did not run."
