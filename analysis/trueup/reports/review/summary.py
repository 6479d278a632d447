"""A review in a few plain sentences."""

from collections.abc import Iterator

from trueup.checks.counts import Standing
from trueup.reports.names import area_of, never_read, places_of
from trueup.reports.review.model import Item, Review
from trueup.reports.sources import name_of
from trueup.wording import counted, some_of

_WORDS = {
    "fixed": "fixed",
    "fixed in part": "fixed in part",
    "new": "new",
    "regressed": "came back or broke",
    "no longer observable": "went out of sight",
    "waived": "accepted for now",
    "removed": "gone, with what it was about",
}
_MAX_NAMED = 3


def summary(review: Review) -> list[tuple[str, str]]:
    """Return each statement's lead and the rest of it."""
    lead, rest, _ = verdict(review)
    return [(lead, rest), *fixed(review.changes), *blind_spots(review)]


def change_in_words(item: Item) -> str:
    return "newly visible" if item.newly_visible else _WORDS.get(item.change or "", item.change or "")


def named(item: Item) -> str:
    return f"{item.title}: {places_of(item.finding.results)}"


def verdict(review: Review) -> tuple[str, str, str]:
    before = review.before.standing if review.before else None
    return compared(review.now.standing, before, review.changes, str(review.against))


def compared(
    now: Standing, before: Standing | None, changes: list[Item], against: str
) -> tuple[str, str, str]:
    """The lead, the reasons and the tone. Only findings to act on count, and only those seen on both days."""
    if not now.tally.judged:
        return (
            "Nothing could be judged.",
            "That no finding is listed says nothing about reliability.",
            "neither",
        )
    if before is None or not before.tally.judged:
        why = "there is no snapshot from" if before is None else "nothing could be judged in"
        return now.headline(), f"Whether that is better or worse is not known: {why} {against}.", "neither"
    serious = [item for item in changes if item.finding.lead.severity != "info"]
    better = [item for item in serious if item.change == "fixed"]
    worse = [item for item in serious if item.change in ("new", "regressed") and not item.newly_visible]
    rest = (
        f"{now.headline()} At the end of {against} there {'was' if len(before.urgent) == 1 else 'were'} "
        f"{len(before.urgent):,} to act on. "
        f"Of those, {_were(len(better))} fixed. Since then, {_were(len(worse))} added."
    )
    if visible := sum(item.newly_visible for item in serious):
        rest += f" Another {visible:,} could not be seen before, and so count neither way."
    if gone := sum(item.change in ("removed", "waived") for item in serious):
        rest += f" {_sentence(_were(gone))} removed or accepted."
    if len(worse) > len(better):
        return f"Worse than {against}.", rest, "worse"
    if any(item.finding.lead.severity == "critical" for item in worse):
        return f"Mixed, with a new critical finding since {against}.", rest, "worse"
    if any(item.change == "no longer observable" for item in serious):
        return f"No worse than {against} in what can still be seen.", rest, "neither"
    if len(better) > len(worse):
        return f"Better than {against}.", rest, "better"
    return f"About the same as {against}.", rest, "neither"


def fixed(changes: list[Item]) -> Iterator[tuple[str, str]]:
    for change in ("fixed", "fixed in part"):
        if items := [item for item in changes if item.change == change]:
            more = f"; and {len(items) - _MAX_NAMED:,} more" * (len(items) > _MAX_NAMED)
            minor = sum(item.finding.lead.severity == "info" for item in items)
            aside = f" ({minor:,} only for information)" * bool(minor)
            yield f"{len(items):,} {change}{aside}.", "; ".join(map(named, items[:_MAX_NAMED])) + f"{more}."


def blind_spots(review: Review) -> Iterator[tuple[str, str]]:
    for period, last, days in review.stopped_early:
        yield (
            "Collection stopped early.",
            f"The last {counted(days, 'day')} of {period} went unseen, after {last}.",
        )
    if lost := review.changed("no longer observable"):
        yield (
            f"{counted(len(lost), 'finding')} went out of sight, which is no fix.",
            f"For example, {named(lost[0])}.",
        )
    if absent := never_read(review.sources):
        yield f"Never read: {', '.join(absent)}.", "Faults that show only there are missing from this review."
    if review.unread:
        yield f"Left unread: {review.unread:,} of the files and listings.", "What they hold was not judged."
    tally = review.now.tally()
    if tally.unknown:
        areas = dict.fromkeys(
            area_of(one.check_id).lower() for one in review.now.results if one.verdict == "unknown"
        )
        yield (
            f"{tally.unknown:,} of {tally.total:,} things could not be judged.",
            f"They are in {some_of(list(areas), 4)}, and are not counted as healthy.",
        )
    troubles = {"failed": "Could not be read", "stale": "Out of date", "partial": "Read only in part"}
    for status, words in troubles.items():
        if names := [name_of(source.attempt) for source in review.sources if source.status == status]:
            yield f"{words}.", f"{_sentence(some_of(names))}."
    lost_sources = {change.source for change in review.coverage_changes if change.loss}
    if names := [name_of(source.attempt) for source in review.sources if source.id in lost_sources]:
        yield f"Less was read than in {review.against}.", f"{_sentence(some_of(names))}."
    if ids := [check for checks in review.not_run.values() for check in checks]:
        areas = dict.fromkeys(area_of(check).lower() for check in ids)
        yield (
            f"{len(ids):,} of {counted(len(review.titles), 'check')} lacked a source.",
            f"They are about {some_of(list(areas), 5)}.",
        )


def _were(count: int) -> str:
    return f"{count or 'none'} {'were' if count > 1 else 'was'}"


def _sentence(words: str) -> str:
    return words[:1].upper() + words[1:]
