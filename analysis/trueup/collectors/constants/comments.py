"""The justification on or above a line. Of other comments, only one that calls a value temporary is kept."""

import re
from collections.abc import Sequence

from trueup.redact.text import is_suspect, redacted
from trueup.tables.constants import WITHHELD

_MAX_LINES_ABOVE = 10
_MAX_LENGTH = 500
_WHOLE_LINE = re.compile(r"\s*(?:#|//|/\*|\*|!)")
_REMARK = re.compile(r"(?:^\s*\*|(?<!\S)(?:#+|//|/\*\*?))\s*(\S.*)")
_CODE = re.compile(r"(?:- )?[a-z][\w.-]*:(?: \S+)?|.*[;{}]|[\w. ]+ :?= .*")
_JUSTIFICATION = re.compile(r"(?i)(?:^\s*[*!]|(?<![\w:\"'])(?:#|//|/\*\*?))\s*((?:measured[\s:]|trueup:).*)")


def justification(lines: Sequence[str], line: int, first_line: int | None = None) -> tuple[str, int] | None:
    """The comments of a setting that runs from `first_line` to `line`, and where the first stands."""
    top = _top(lines, line, first_line)
    found = [
        (_harmless(match[1].strip().removesuffix("*/").strip()), number)
        for number, text in enumerate(lines[top - 1 : line], top)
        if (match := _JUSTIFICATION.search(text))
    ]
    return ("\n".join(text for text, _ in found), found[0][1]) if found else None


def remark(lines: Sequence[str], line: int, first_line: int | None = None) -> str:
    """Its other comments, without code that is commented out."""
    found = map(_REMARK.search, lines[_top(lines, line, first_line) - 1 : line])
    return " ".join(
        one[1][:_MAX_LENGTH] for one in found if one and not _CODE.fullmatch(one[1][:_MAX_LENGTH])
    )


def _top(lines: Sequence[str], line: int, first_line: int | None) -> int:
    first = top = min(first_line or line, line)
    while 1 < top <= len(lines) and first - top < _MAX_LINES_ABOVE and _WHOLE_LINE.match(lines[top - 2]):
        top -= 1
    return top


def _harmless(comment: str) -> str:
    comment = comment[:_MAX_LENGTH]
    return WITHHELD if is_suspect(re.sub(r"://\S+", "", comment)) else redacted(comment)
