"""Join each constant to its partners, its comment and the `[[constant]]` entries that select it."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta

from trueup.config.constants import ConstantSettings
from trueup.measures.constants.comments import Stated, read_comment
from trueup.measures.constants.holders import holders
from trueup.measures.constants.pairs import Pairs
from trueup.measures.registry import derives
from trueup.parsers.amounts import BadJustification, parse_amount
from trueup.store.database import Database
from trueup.tables.in_force import Conflict
from trueup.tables.justifications import Justification, SelectedConstant
from trueup.units import Quantity, in_unit


@derives(Conflict)
def conflicts(db: Database) -> list[Conflict]:
    return Pairs(db).judged(holders(db))


@derives(SelectedConstant)
def selected_constants(db: Database) -> Iterator[SelectedConstant]:
    places = db.rows("SELECT repo, path, line, name FROM constant_places") if db.config.constant else []
    for number, entry in enumerate(db.config.constant, 1):
        selector = f"{', '.join(entry.path)}:{', '.join(entry.name)}"
        floor_s = None
        with suppress(BadJustification):
            floor_s = None if entry.floor is None else _seconds(parse_amount(entry.floor))
        for place in [one for one in places if entry.selects(one["path"], one["name"])] or [{}]:
            yield SelectedConstant(entry=number, selector=selector, floor_s=floor_s, **place)


@derives(Justification)
def justifications(db: Database) -> Iterator[Justification]:
    for place in db.rows("""
        SELECT p.repo, path, line, name, comment,
            list(entry ORDER BY entry) FILTER (entry IS NOT NULL) AS entries
        FROM constant_places AS p LEFT JOIN config.constants AS c USING (repo, path, line, name)
        WHERE comment IS NOT NULL OR entry IS NOT NULL
        GROUP BY ALL
    """):
        stated, entries = read_comment(place.pop("comment") or ""), place.pop("entries") or []
        for number in entries:
            _add_entry(stated, db.config.constant[number - 1], number)
        if stated == Stated() and not entries:
            continue
        if stated.recorded_on and stated.recorded_on > db.now.date() + timedelta(days=1):
            stated.problems.append(f"it was measured on {stated.recorded_on}, which lies ahead")
        fixed_on = stated.fixed if isinstance(stated.fixed, date) else None
        yield Justification(
            **place,
            entries=entries,
            reason=stated.reason,
            recorded=stated.recorded.value if stated.recorded else None,
            recorded_unit=stated.recorded.unit if stated.recorded else None,
            recorded_on=stated.recorded_on,
            owner=stated.owner,
            review_on=stated.review_on,
            floor=stated.floor.value if stated.floor else None,
            floor_unit=stated.floor.unit if stated.floor else None,
            floor_s=_seconds(stated.floor),
            defect=stated.defect,
            fixed=fixed_on <= db.now.date() if fixed_on else bool(stated.fixed),
            fixed_on=fixed_on,
            problem="; ".join(stated.problems) or None,
        )


def _seconds(floor: Quantity | None) -> float | None:
    return floor.value if floor and floor.unit in ("s", None) else None


def _add_entry(stated: Stated, entry: ConstantSettings, number: int) -> None:
    """An entry wins over what came before it, except over a newer reading or a higher floor."""
    stated.owner = entry.owner or stated.owner
    stated.review_on = entry.review or stated.review_on
    stated.defect = entry.defect or stated.defect
    stated.fixed = entry.fixed or stated.fixed
    # The words beside a reading say which statistic it is.
    stated.reason = "; ".join(filter(None, (stated.reason, entry.reason))) or None
    try:
        if entry.floor is not None:
            floor = parse_amount(entry.floor)
            stated.floor = max(floor, stated.floor or floor, key=lambda one: one.value)
        if entry.reading is not None and (entry.measured or date.min) >= (stated.recorded_on or date.min):
            reading = parse_amount(entry.reading)
            stated.recorded = reading if reading.unit else in_unit(reading.value, entry.unit)
            stated.recorded_on = entry.measured
    except BadJustification as error:
        stated.problems.append(f"[[constant]] {number}: {error}")
