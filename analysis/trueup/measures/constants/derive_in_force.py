"""Hold each constant in force against its readings."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, partial

from trueup.config.kinds import Catalogue, Kind, Reading
from trueup.measures.constants.figures import Figures, Gauges
from trueup.measures.constants.holders import Holder, Value, holders
from trueup.measures.constants.wording import in_words, span_in_words, unit_of
from trueup.measures.environments.names import usual_spelling
from trueup.measures.registry import derives
from trueup.parsers.relations import is_met, names_in, worked_out
from trueup.store.database import Database
from trueup.tables.in_force import JudgedConstant, State

_DAYS_TO_FIT = 1 / 24
DAYS_TO_BE_OVERSIZED = 3
# A reading that has halved has fallen.
_FALL = 2
_WORST_FIRST: tuple[State, ...] = ("no-effect", "outgrown", "oversized", "fits", "unknown")


@dataclass(frozen=True)
class _Verdict:
    state: State
    reading: Reading
    figures: Figures
    observed: str | None


@derives(JudgedConstant)
def constants_in_force(db: Database) -> Iterator[JudgedConstant]:
    catalogue, gauges = db.config.catalogue, Gauges(db)
    earlier = cache(partial(Gauges, db, oldest=True))
    seen = set()
    for holder in _where_measured(holders(db), gauges):
        for value in (*holder.values, *_library_defaults(catalogue, holder, gauges)):
            row = _row(catalogue.kind[value.kind], holder, value)
            if (key := (row.env, row.subject, row.path, row.line)) in seen:
                continue
            seen.add(key)
            if verdict := _judged(catalogue.kind[value.kind], holder, value, gauges):
                _fill(row, verdict, value)
                if row.state == "oversized" and not row.is_urgent and verdict.reading.metric:
                    then = next(iter(earlier().read(holder, value, verdict.reading).known.values()), 0)
                    if then > _FALL * (row.reading or 0):
                        row.is_urgent = True
                        row.observed = f"{row.observed}, down from {in_words(then, row.reading_unit or '')}"
            yield row


def _where_measured(found: list[Holder], gauges: Gauges) -> Iterator[Holder]:
    """What belongs to no environment is measured in each that does not declare or run it itself."""
    own = {(usual_spelling(one.env), one.kind, one.name) for one in found if one.env}
    for holder in found:
        envs = [
            env
            for env in gauges.envs
            if not holder.env and (usual_spelling(env), holder.kind, holder.name) not in own
        ]
        yield from [replace(holder, env=env) for env in envs] or [holder]


def _library_defaults(catalogue: Catalogue, holder: Holder, gauges: Gauges) -> Iterator[Value]:
    """The metric shows that the library is in use, and which value it runs with."""
    kinds, anchor = (
        {one.kind for one in holder.values},
        next((one for one in holder.values if one.container), holder.values[0]),
    )
    for name, kind in catalogue.kind.items() if gauges.has_server(holder.env) else ():
        for reading in (one for one in kind.reading if one.default and name not in kinds):
            value = replace(
                anchor, kind=name, item=None, name=kind.title, set_at=None, rose=None, in_git=None, line=None
            )
            if (exported := gauges.read(holder, value, reading).exported) and exported[0] == exported[1]:
                text = f"{exported[0]:g}"
                yield replace(
                    value,
                    text=text,
                    value=exported[0],
                    basis="exported" if text == reading.default else "reported",
                )
                break


def _row(kind: Kind, holder: Holder, value: Value) -> JudgedConstant:
    part = value.item or (value.name if kind.several else None)
    return JudgedConstant(
        env=holder.env,
        subject="/".join(filter(None, (holder.subject, value.container, value.kind, part))),
        namespace=holder.namespace,
        workload=holder.name,
        container=value.container,
        kind=value.kind,
        title=kind.title,
        name=value.name,
        text=value.text,
        value=value.value,
        unit=kind.unit,
        written=value.in_words(kind.unit),
        is_default=value.is_default,
        in_git=value.in_git,
        repo=value.repo,
        path=value.path,
        line=value.line,
        set_at=value.set_at,
        history=value.history,
        state="unmeasured",
    )


def _judged(kind: Kind, holder: Holder, value: Value, gauges: Gauges) -> _Verdict | None:
    containers = {one.container for one in holder.values} - {None}
    beside = holder.seen_from(value.container or (containers.pop() if len(containers) == 1 else None))
    given = {
        name: some[0].value
        for name, some in beside.items()
        if not value.item or some[0].item in (None, value.item)
    }
    given |= {
        one.kind: one.value
        for some in beside.values()
        for one in some
        if value.item and one.item == value.item
    }
    given |= {"value": value.value, "namesakes": len(beside.get(value.kind, ()))}
    verdicts = []
    for reading in kind.reading:
        if (reading.outgrown or reading.oversized) and given.keys().isdisjoint(reading.unless):
            figures = gauges.read(holder, value, reading)
            figures = replace(figures, known=figures.known and figures.known | given)
            state, observed = _against(kind, value, reading, figures)
            verdicts.append(_Verdict(state, reading, figures, observed))
    return min(
        verdicts,
        key=lambda one: (
            _WORST_FIRST.index(one.state),
            not one.figures.known,
            not one.figures.is_served,
            not one.figures.missing,
        ),
        default=None,
    )


def _against(kind: Kind, value: Value, reading: Reading, figures: Figures) -> tuple[State, str | None]:
    known = figures.known
    if not known:
        return "unknown", figures.missing or (
            None if reading.only_fails else "a scan of its cluster may settle it"
        )
    said = partial(_said, kind=kind, known=known)
    if exported := figures.exported:
        lowest, highest = (in_words(one, kind.unit) for one in exported)
        if not math.isclose(*exported, rel_tol=reading.tolerance):
            return "unknown", f"its pods report both {lowest} and {highest}"
        if not math.isclose(exported[1], value.value, rel_tol=reading.tolerance):
            return ("unknown" if value.in_git else "no-effect"), f"the process runs with {highest}"
    if reading.enough and not is_met(reading.enough, known):
        return "unknown", f"there is too little to go by: it takes {reading.enough}"
    met = {
        name: any(is_met(one, known) for one in getattr(reading, name))
        for name in ("no_effect", "outgrown", "oversized")
    }
    days = known.get("days", math.inf)
    if met["no_effect"] or met["outgrown"]:
        return "no-effect" if met["no_effect"] else "outgrown", said(reading.says)
    if met["oversized"] and not value.is_default and days >= DAYS_TO_BE_OVERSIZED:
        return "oversized", said(reading.says)
    # A relation with a figure that has no series was not judged. One with an unset kind does not apply.
    lacking = [
        name
        for one in (*reading.outgrown, *reading.oversized)
        for name in names_in(one)
        if name in reading.figures and name not in known
    ]
    if lacking:
        return "unknown", f"{reading.metric} has series for it, but the query for `{lacking[0]}` has none"
    is_early = days < _DAYS_TO_FIT or any(is_met(one, known | {"days": math.inf}) for one in reading.outgrown)
    if is_early or reading.only_fails:
        return "unknown", f"{said(reading.says)}, which is too little to go by"
    return "fits", said(reading.fits or reading.says)


def _said(template: str, kind: Kind, known: dict[str, float]) -> str:
    def figure(found: re.Match[str]) -> str:
        name = found[1]
        if name == "span":
            return span_in_words(known.get("days", 0) * 86400)
        if name not in known:
            return "an unknown figure"
        words = in_words(known[name], unit_of(name, kind.unit))
        return f"{'over' if known.get('beyond') else 'at most'} {words}" if name == "slowest" else words

    return re.sub(r"\{(\w+)\}", figure, template)


def _fill(row: JudgedConstant, verdict: _Verdict, value: Value) -> None:
    reading, known = verdict.reading, verdict.figures.known
    row.state, row.observed, row.source = verdict.state, verdict.observed, verdict.figures.source
    row.metric, row.is_served = reading.metric, verdict.figures.is_served
    row.can_be = [state for state in ("outgrown", "oversized") if getattr(reading, state)]
    row.is_reported = bool(verdict.figures.exported)
    if known and (main := next(iter(known))) != "requests":
        row.reading, row.reading_unit, row.days = known[main], unit_of(main, row.unit), known.get("days")
    row.is_urgent = row.state in ("outgrown", "no-effect") or (
        row.state == "oversized" and bool(reading.harms or value.rose)
    )
    if reading.propose and (row.state == "oversized" or (row.state == "outgrown" and not reading.only_lower)):
        proposed = worked_out(reading.propose, known)
        if proposed and math.isfinite(proposed) and (proposed < row.value) == (row.state == "oversized"):
            row.proposed = proposed
