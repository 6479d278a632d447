"""The breaker, retry and dead-letter settings that a statement gives."""

import re
from collections.abc import Iterator

from trueup.measures.runbooks.quantities import quantities_in
from trueup.measures.runbooks.sentences import is_unsettled
from trueup.measures.runbooks.statements import Statement
from trueup.tables.runbooks import StatedSetting

_TOPIC = re.compile(
    r"breaker|circuit|retr(?:y|ie)|attempt|back-?off|dead[- _]?letter|dlq|redeliver", re.IGNORECASE
)
_CONSTANT = re.compile(r"\b[A-Z][A-Z\d]*(?:_[A-Z\d]+)+\b|(?<=`)[A-Za-z][\w.-]*(?=`| ?[=:])")
_COUNTED = re.compile(
    r" (?:(?:consecutive|failed|delivery|total) )?"
    r"(?:attempts?|retries|tries|times|deliveries|errors|failures)\b",
    re.IGNORECASE,
)
_LIMITS = re.compile(r"\b(?:after|up to|at most|max(?:imum)?(?: of)?|at|retrie[sd]) $", re.IGNORECASE)
# A step of a runbook that changes a setting says nothing of its value today.
_INSTRUCTION = re.compile(r"\W*(?:set|export|run|try|use|change|if|wait|retry|check)\b", re.IGNORECASE)
_OTHER_COLUMN = re.compile(r"detect|trigger|^R[TP]O|example|range|recommend|^#|^id$|^step", re.IGNORECASE)


def settings_in(statement: Statement, repo: str, path: str) -> Iterator[StatedSetting]:
    if not _TOPIC.search(statement.text) or (not statement.is_row and _INSTRUCTION.match(statement.text)):
        return
    words = plain_words(f"{statement.heading} {statement.text}")
    for column, text in statement.cells:
        if _OTHER_COLUMN.search(column) or is_unsettled(text):
            continue
        is_value = re.match(r"(?i)\W*(?:value|default|current|setting|limit)", column)
        if not (is_value or _TOPIC.search(f"{column} {text}")):
            continue
        names = sorted(set(_CONSTANT.findall(statement.cells[0][1] if is_value else text)))
        for one in quantities_in(text):
            counted = _COUNTED.match(text, one.end)
            beside_name = re.search(r"(?:[=:(]|\bis|defaults?(?: to)?) ?`?$", text[: one.start])
            if one.is_range or not (one.unit in ("s", "percent") or counted or is_value or beside_name):
                continue
            yield StatedSetting(
                repo=repo,
                path=path,
                line=statement.line,
                words=words,
                names=names,
                text=one.text + (counted[0] if counted else ""),
                value=one.value,
                unit=one.unit,
                is_limit=bool(counted and _LIMITS.search(text[: one.start])),
            )


def plain_words(text: str) -> str:
    """Without addresses and assignments, which may hold a secret."""
    kept = (word for word in text.lower().split() if not re.search(r"://|[=@]", word))
    return " ".join(re.findall(r"\b(?:[^\W\d_]{1,20}|\d{1,4})\b", " ".join(kept)))
