"""The justification on or above a line. Other comments are never kept."""

import re
from collections.abc import Sequence

from trueup.redact.text import is_suspect, redacted
from trueup.tables.constants import WITHHELD

_MAX_LINES_ABOVE = 10
_MAX_LENGTH = 500
_WHOLE_LINE = re.compile(r"\s*(?:#|//|/\*|\*|!)")
_JUSTIFICATION = re.compile(r"(?i)(?:^\s*[*!]|(?<![\w:\"'])(?:#|//|/\*\*?))\s*((?:measured[\s:]|trueup:).*)")


def justification(lines: Sequence[str], line: int, first_line: int | None = None) -> tuple[str, int] | None:
    """The comments of a setting that runs from `first_line` to `line`, and where the first stands."""
    first = top = min(first_line or line, line)
    while 1 < top <= len(lines) and first - top < _MAX_LINES_ABOVE and _WHOLE_LINE.match(lines[top - 2]):
        top -= 1
    found = [
        (_harmless(match[1].strip().removesuffix("*/").strip()), number)
        for number, text in enumerate(lines[top - 1 : line], top)
        if (match := _JUSTIFICATION.search(text))
    ]
    return ("\n".join(text for text, _ in found), found[0][1]) if found else None


def _harmless(comment: str) -> str:
    comment = comment[:_MAX_LENGTH]
    return WITHHELD if is_suspect(re.sub(r"://\S+", "", comment)) else redacted(comment)
