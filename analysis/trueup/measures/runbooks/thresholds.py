"""The thresholds, durations and priorities that a statement gives for an alert."""

import re
from collections.abc import Iterator
from typing import Any

from trueup.measures.runbooks.quantities import quantities_in
from trueup.measures.runbooks.sentences import is_unsettled
from trueup.measures.runbooks.statements import Statement
from trueup.tables.runbooks import StatedThreshold

_NAME = re.compile(r"(?<![\w/.-])(?:[A-Z]\w*[a-z\d][A-Z]\w*|[A-Z]{2,}[a-z]\w+|[A-Za-z]\w*[_:]\w[\w:]*)")
_SPAN = re.compile(r"`([A-Za-z][\w-]*)`")
_NAMING = re.compile(r"\W*(?:alert|alarm|rule|name|metric|signal|(?:how )?detect)", re.IGNORECASE)
_CONDITION = re.compile(
    r"\W*(?:alert(?:ing)? )?(?:threshold|condition|trigger|fires|firing|when|expr|signal|(?:how )?detect)",
    re.IGNORECASE,
)
_FOR = re.compile(r"\W*(?:for|duration|pending(?: for| period)?)\W*$", re.IGNORECASE)
_PRIORITY = re.compile(r"\W*(?:alert )?(?:severity|priority|sev)\W*$", re.IGNORECASE)
_LEVEL = r"P[0-5]|sev[- ]?[0-5]|critical|warning|warn|info|page|ticket|high|medium|low"
_LEVEL_ALONE = re.compile(rf"\W*({_LEVEL})\W*(?:\(.*\)\W*)?$", re.IGNORECASE)
_LEVEL_IN_TEXT = re.compile(
    rf"(?:severity|priority)\W{{1,4}}({_LEVEL})\b"
    r"|[(,] ?`?(P[0-5]|sev[- ]?[0-5]|critical|warning|info)`? ?(?:[),]|$)"
    r"|\b(?:as|at|an?) (P[0-5])\b",
    re.IGNORECASE,
)
_FIELD = re.compile(r"\W*([A-Za-z ]{3,20}?)\W{0,2}: ?(.+)")
_FIRES = re.compile(
    r"\b(?:fires?|alerts|pages|triggers|triggered) (?:\w+ ){0,3}?(?:when|if|at|on|above|below|once)\b"
)
_OWN_ALERT = re.compile(r"(?i)\W*(?:(?:this|the) alert (?:is )?|it )?(?:fires|triggers|triggered)\b")
_CLAUSE_END = re.compile(r";|\n|\. (?=[A-Z`])")
_DIRECTIONS = {
    ">=": r">=|≥|at least|reaches",
    "<=": r"<=|≤|at most",
    ">": r"(?<![-=])>|above|over|exceed(?:s|ing|ed)?|(?:more|greater|higher|longer|older) than",
    "<": r"<|below|under|(?:less|fewer|lower) than",
}
_HELD_FOR = re.compile(r"\b(?:for|sustained) (?:at least |more than |over |[>≥]=? ?)?`?$", re.IGNORECASE)


def thresholds_in(statement: Statement, repo: str, path: str) -> Iterator[StatedThreshold]:
    for column, text, around in _fields(statement):
        for clause in _CLAUSE_END.split(text):
            near = names_in(clause)
            if (near or around) and not is_unsettled(clause):
                for figure in _figures(column, clause):
                    yield StatedThreshold(
                        repo=repo, path=path, line=statement.line, near=near, around=around, **figure
                    )


def names_in(text: str) -> list[str]:
    return sorted({*_NAME.findall(text), *_SPAN.findall(text)})


def _fields(statement: Statement) -> Iterator[tuple[str, str, list[str]]]:
    """Each text that may hold a figure, with its label and the names that it falls back on."""
    # An alert's section may have parts, but not any part: the figures of its Diagnosis are not the rule's.
    part = re.match(
        r"(?i)\W*(?:meaning|summary|overview|description|details|alert|trigger|severity|threshold)",
        statement.heading,
    )
    section = names_in(" ".join(statement.headings[-2 if part else -1 :]))
    cells = statement.cells
    if len(cells) == 2 and _is_label(cells[0][1]):
        yield cells[0][1], cells[1][1], section
    elif statement.is_row:
        naming = [text for column, text in cells if _NAMING.match(column) or _CONDITION.match(column)]
        around = names_in(" ".join(naming))
        for column, text in cells:
            # In a catalogue these describe the failure, and not its alert.
            if statement.in_catalogue and re.match(r"(?i)\W*(?:trigger|sev|duration|condition|when)", column):
                continue
            if _is_label(column):
                yield column, text, around
            elif _NAMING.match(column):
                yield "", text, []
    elif (field := _FIELD.match(statement.text)) and _is_label(field[1]):
        yield field[1], field[2], section
    elif _OWN_ALERT.match(statement.text):
        yield "", statement.text, section
    elif _FIRES.search(statement.text):
        yield "", statement.text, []


def _is_label(text: str) -> bool:
    return any(label.match(text) for label in (_CONDITION, _FOR, _PRIORITY))


def _figures(column: str, clause: str) -> Iterator[dict[str, Any]]:
    if _PRIORITY.match(column):
        if level := _LEVEL_ALONE.match(clause):
            yield {"aspect": "priority", "text": level[1]}
        return
    for level in _LEVEL_IN_TEXT.finditer(clause):
        yield {"aspect": "priority", "text": level[level.lastindex or 0]}
    for one in quantities_in(clause):
        before, after = clause[: one.start], clause[one.end :]
        # Part of a sum, as in `> 14.4 * 0.001`, or a multiple of something else.
        if one.is_range or re.match(r" ?[*\u00d7^]| ?/ ?\d| times\b| [-+x] ", after):
            continue
        figure = {"text": one.text, "value": one.value, "unit": one.unit}
        direction = _direction(before)
        if one.unit == "s" and (_FOR.match(column) or _HELD_FOR.search(before)):
            yield figure | {"aspect": "for"}
        elif direction and not (one.unit == "s" and before.endswith("over ")):
            yield figure | {"aspect": "threshold", "direction": direction, "text": f"{direction} {one.text}"}
        elif "threshold" in column.lower() and not before.strip("` "):
            yield figure | {"aspect": "threshold"}


def _direction(before: str) -> str | None:
    ends = (sign for sign, words in _DIRECTIONS.items() if re.search(rf"(?i)(?:{words}) ?`?$", before[-20:]))
    return next(ends, None)
