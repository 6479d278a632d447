"""Read `measured 2026-05-14: 900s slowest boot; floor 3m; owner payments`."""

import calendar
import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from difflib import get_close_matches

from trueup.parsers.amounts import BadJustification, parse_amount
from trueup.tables.constants import WITHHELD
from trueup.units import Quantity

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_DAY = r"(?P<day>[0-9]{1,2})(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>[0-9]{4})"
_TIME = r"(?:[T ][0-9]{2}:[0-9]{2}(?::[0-9]{2})?(?:Z| ?UTC|[-+][0-9]{2}:[0-9]{2})?)?"
_DATES = [
    re.compile(rf"(?i)\b(?:on )?{pattern}(?![0-9])")
    for pattern in (
        rf"{_YEAR}[-/.](?P<month>[0-9]{{1,2}})[-/.]{_DAY}{_TIME}",
        rf"{_DAY}[ -]{_MONTH},?[ -]{_YEAR}",
        rf"{_MONTH} {_DAY},? {_YEAR}",
        rf"{_MONTH},? {_YEAR}",
        rf"{_YEAR}-(?P<month>[0-9]{{2}})",
    )
]
# Day first or month first, or a decimal comma: a guess could be wrong without anyone noticing.
_AMBIGUOUS = re.compile(r"\b[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{2,4}\b|[0-9],[0-9]{1,2}(?![0-9])")
_AMOUNT = re.compile(
    r"(?i)(?P<span>\b(?:over|last|past|per) )?(?<![\w.#])(?<!\w-)(?P<number>[0-9]+(?:\.[0-9]+)?)"
    r"(?![0-9]|\.[0-9]|(?:st|nd|rd|th)\b)(?P<unit> ?%| ?[a-zµ]+(?: ?[0-9]+ ?(?:ms|m|min|s|sec)\b)*)?"
)
_KEYS = r"measured|owner|review|floor|defect|workaround|works around|fixed"
_CLAUSE_END = re.compile(rf"(?i)[;\n]|[,.] (?=(?:{_KEYS})\b)| (?=(?:{_KEYS})=)")
_CLAUSE = re.compile(rf"(?i)({_KEYS})\b(?: (?:by|on|for)\b)?[ :=]*(.*)")
_EXTREME = re.compile(r"(?i)\b(?:slowest|longest|worst|max|peak)")


@dataclass
class Stated:
    """What a justification says."""

    reason: str | None = None
    recorded: Quantity | None = None
    recorded_on: date | None = None
    owner: str | None = None
    review_on: date | None = None
    floor: Quantity | None = None
    defect: str | None = None
    fixed: bool | date = False
    problems: list[str] = field(default_factory=list)


def read_comment(comment: str) -> Stated:
    stated = Stated()
    if WITHHELD in comment:
        return Stated(problems=["its comment looks like a secret and was not kept; reword it"])
    for piece in _CLAUSE_END.split(comment):
        clause = re.sub(r"(?i)^trueup ?: ?", "", " ".join(piece.split()))
        if not (keyed := _CLAUSE.fullmatch(clause)):
            if meant := _misspelt_key(clause):
                stated.problems.append(f"cannot read `{clause}`: did you mean `{meant}`?")
            else:
                stated.reason = stated.reason or clause or None
            continue
        try:
            _read_clause(stated, keyed[1].lower(), keyed[2].rstrip("."))
        except BadJustification as error:
            stated.problems.append(f"cannot read `{clause}`: {error}")
    return stated


def _misspelt_key(clause: str) -> str | None:
    """Taken as a reason, `reveiw 2026-09-01` would justify the value for ever."""
    worded = re.match(r"([a-z]+)(?: by| on)?[ :=]+[0-9]", clause.lower())
    if not worded or worded[1] in ("reviewed", "for"):
        return None
    return next(iter(get_close_matches(worded[1], ("measured", "review", "floor"), cutoff=0.8)), None)


def _read_clause(stated: Stated, key: str, text: str) -> None:
    if key == "measured":
        # "measured in seconds" describes a unit.
        if re.match(r"(?i)(?:in|from|as|at|relative|against|since|per)\b[^0-9]*$", text):
            return
        day, rest = _take_date(text)
        amount, what = _take_reading(rest)
        if not (day and stated.recorded_on and day < stated.recorded_on):
            stated.recorded, stated.recorded_on, stated.reason = amount, day, what or stated.reason
    elif key == "review":
        stated.review_on = _take_date(text, month_end=True)[0]
        if not stated.review_on:
            raise BadJustification("it has no date such as 2026-09-01")
    elif key == "floor":
        stated.floor = _take_reading(text)[0]
    elif key == "owner":
        stated.owner = text or None
    elif key == "fixed":
        # "fixed by the contract" and "fixed delay" are prose.
        stated.fixed = _take_date(text)[0] or text.lower() in ("", "true", "yes")
    else:
        stated.defect = text or None


def _take_date(text: str, *, month_end: bool = False) -> tuple[date | None, str]:
    if doubtful := _AMBIGUOUS.search(text):
        raise BadJustification(f"`{doubtful[0]}` can be read two ways; write 2026-05-14 and 1.5s")
    for pattern in _DATES:
        if found := pattern.search(text):
            year, name = int(found["year"]), found["month"].lower()
            month = _MONTHS.index(name) + 1 if name in _MONTHS else int(name)
            try:
                day = found.groupdict().get("day") or (
                    calendar.monthrange(year, month)[1] if month_end else 1
                )
                return date(year, month, int(day)), f"{text[: found.start()]} {text[found.end() :]}"
            except ValueError:
                raise BadJustification(f"`{found[0]}` is not a date") from None
    return None, text


def _take_reading(text: str) -> tuple[Quantity, str]:
    """Of several numbers, the reading is one with a unit, and then the one called slowest or peak."""
    candidates = []
    for part in re.sub(r"(?<=[0-9])[,_](?=[0-9]{3})", "", text).split(","):
        for found in _AMOUNT.finditer(part):
            with suppress(BadJustification):
                amount = parse_amount(found["number"] + (found["unit"] or ""))
                end = found.end() if amount.unit else found.end("number")
                what = " ".join(f"{part[: found.start()]} {part[end:]}".split()).strip(" :=-~()\u2013\u2014")
                rank = (not found["span"], bool(amount.unit), bool(_EXTREME.search(part)))
                candidates.append((rank, amount, what))
    if not candidates:
        raise BadJustification("it has no amount; write it like `measured 2026-05-14: 900s slowest boot`")
    _, amount, what = max(candidates, key=lambda candidate: candidate[0])
    return amount, what
