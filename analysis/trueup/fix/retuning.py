"""Choose a value for a stale constant that suits every workload that inherits its line."""

import math
import re
from collections import defaultdict
from dataclasses import replace

from trueup.fix.sizing import Edits, Place
from trueup.fix.text import NoSafePatch, Retune
from trueup.measures.constants.holders import Holder, holders
from trueup.measures.constants.pairs import Pairs
from trueup.measures.constants.wording import in_words
from trueup.store.database import Database, Record
from trueup.tables.results import Result
from trueup.wording import some_of

_WRITTEN = re.compile(r"(\d+(?:\.\d+)?)([a-zA-Z]*)")
_Line = tuple[str | None, str | None, int | None, str]


class Retuning:
    def __init__(self, db: Database, *, record: bool) -> None:
        self._today, self._pairs = db.now.date() if record else None, Pairs(db)
        self._sources = {row["target"]: row["source"] for row in db.rows("FROM sources WHERE kind = 'repo'")}
        self._by_subject: dict[tuple[str | None, str], Record] = {}
        self._heirs: dict[_Line, list[Record]] = defaultdict(list)
        for row in db.rows("FROM constants_in_force"):
            self._by_subject[row["env"], row["subject"]] = row
            self._heirs[_line_of(row)].append(row)
        self._holders: dict[_Line, list[Holder]] = defaultdict(list)
        for holder in holders(db):
            for line in {(one.repo, one.path, one.line, one.kind) for one in holder.values}:
                self._holders[line].append(holder)

    def plan(self, result: Result) -> Edits:
        row = self._by_subject.get((result.env, result.subject))
        if not row or row["proposed"] is None:
            raise NoSafePatch(
                "the reading does not show how much it needs; raise it by hand, and measure again"
            )
        if row["is_default"] or not row["line"] or row["repo"] not in self._sources:
            raise NoSafePatch("no line of a scanned repository is known to set it")
        heirs = self._heirs[_line_of(row)]
        if any(one["in_git"] for one in heirs):
            raise NoSafePatch("git holds another value than the cluster; roll it out and scan again")
        if row["state"] == "oversized" and (others := [one for one in heirs if one["state"] != "oversized"]):
            names = some_of(
                sorted({f"{one['workload']} in {one['env'] or 'no environment'}" for one in others})
            )
            raise NoSafePatch(
                f"the line is shared with {names}, where it is not shown to be oversized; "
                "set it in an overlay"
            )
        neediest = max(
            (one for one in heirs if one["state"] == row["state"]), key=lambda one: one["proposed"] or 0
        )
        text, value = _respelled(row, neediest["proposed"])
        self._require_agreement(row, value)
        reading = in_words(max(one["reading"] or 0 for one in heirs), row["reading_unit"] or "count")
        comment = f"measured {self._today}: {reading}" if self._today and row["reading"] is not None else None
        place = Place(self._sources[row["repo"]], row["path"], row["line"], row["kind"])
        return {place: Retune(row["line"], row["title"], row["text"], text, comment)}

    def _require_agreement(self, row: Record, value: float) -> None:
        line, before = _line_of(row), self._holders[_line_of(row)]
        if row["kind"] == "volume" and any(one.kind == "StatefulSet" for one in before):
            raise NoSafePatch("a StatefulSet's claim template cannot be changed; grow each claim by hand")
        if row["kind"].endswith("_request") and any(
            one.kind == "hpa_max" for holder in before for one in holder.values
        ):
            raise NoSafePatch("its autoscaler's target is a share of the request; change both by hand")
        after = [
            replace(
                holder,
                values=[
                    replace(one, value=value) if (one.repo, one.path, one.line, one.kind) == line else one
                    for one in holder.values
                ],
            )
            for holder in before
        ]
        broken = {one.subject for one in self._pairs.judged(before) if not one.holds}
        for conflict in self._pairs.judged(after):
            if not conflict.holds and conflict.subject not in broken:
                raise NoSafePatch(
                    f"{in_words(value, row['unit'])} would break `{conflict.pair}` "
                    f"for {conflict.workload}; change both sides by hand"
                )


def _line_of(row: Record) -> _Line:
    return row["repo"], row["path"], row["line"], row["kind"]


def _respelled(row: Record, proposed: float) -> tuple[str, float]:
    """In the unit that the line uses, rounded up to two digits."""
    if not (written := _WRITTEN.fullmatch(row["text"])) or not row["value"]:
        raise NoSafePatch(f"{row['text']} is not a plain figure; change it by hand")
    scale = row["value"] / float(written[1])
    step = 10.0 ** (math.floor(math.log10(proposed / scale)) - 1)
    step = max(step, 0.1 if row["unit"] == "cores" and not written[2] else 1)
    number = round(math.ceil(proposed / scale / step - 1e-9) * step, 1)
    if number == float(written[1]):
        raise NoSafePatch(f"in its own unit, the nearest value is still {row['text']}; change it by hand")
    return f"{number:.1f}".removesuffix(".0") + written[2], number * scale
