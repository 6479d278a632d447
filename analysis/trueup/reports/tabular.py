"""Rows as an aligned table, CSV, JSON, Markdown or HTML."""

import csv
import io
import json
import math
from collections.abc import Callable, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from trueup.reports import text
from trueup.store.sandbox import Answer


def jsonable(value: Any) -> Any:
    match value:
        case float() if not math.isfinite(value):
            return None
        case None | bool() | int() | float() | str():
            return value
        case Decimal():
            return int(value) if value == value.to_integral_value() else float(value)
        case datetime():
            return value.isoformat() + ("" if value.tzinfo else "Z")
        case date() | time():
            return value.isoformat()
        case timedelta():
            return value.total_seconds()
        case dict():
            return {str(key): jsonable(item) for key, item in value.items()}
        case list() | tuple():
            return [jsonable(item) for item in value]
    return str(value)


def as_json(value: Any) -> str:
    return json.dumps(jsonable(value), indent=2) + "\n"


def cell(value: Any) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float():
            # Every digit, so that no number is rounded into another.
            return str(int(value)) if value.is_integer() and abs(value) < 1e21 else repr(value)
        case list() | tuple():
            return ", ".join(map(cell, value))
        case dict():
            return ", ".join(f"{key}={cell(item)}" for key, item in value.items())
    return str(value)


def as_csv(answer: Answer) -> str:
    written = io.StringIO()
    csv.writer(written, lineterminator="\n").writerows(
        [cell(value) if _is_number(value) else text.spreadsheet(cell(value)) for value in row]
        for row in (answer.columns, *answer.rows)
    )
    return written.getvalue()


def as_table(answer: Answer) -> str:
    head, *body = _aligned(answer, text.printable)
    rule = ["-" * len(name) for name in head]
    return "".join("  ".join(row).rstrip() + "\n" for row in (head, rule, *body))


def as_markdown(answer: Answer) -> str:
    head, *body = _aligned(answer, text.markdown)
    rule = [
        "-" * max(len(name) - 1, 2) + (":" if numeric else "-")
        for name, numeric in zip(head, _numeric_columns(answer), strict=True)
    ]
    return "".join(f"| {' | '.join(row)} |\n" for row in (head, rule, *body))


def as_html(answer: Answer, caption: str = "") -> str:
    """Return a `<table>` to place in a page. Figures have the class `number`."""
    kinds = [' class="number" style="text-align:right"' if n else "" for n in _numeric_columns(answer)]

    def line(row: Sequence[Any], tag: str, scope: str = "") -> str:
        cells = zip(row, kinds, strict=True)
        return f"<tr>{''.join(f'<{tag}{scope}{kind}>{text.html(cell(v))}</{tag}>' for v, kind in cells)}</tr>"

    parts = [
        "<table>",
        *([f"<caption>{text.html(caption)}</caption>"] if caption else []),
        "<thead>" + line(answer.columns, "th", ' scope="col"') + "</thead>",
        "<tbody>",
        *(line(row, "td") for row in answer.rows),
        "</tbody>",
        "</table>\n",
    ]
    return "\n".join(parts)


FORMATS: dict[str, Callable[[Answer], str]] = {
    "table": as_table,
    "csv": as_csv,
    "json": lambda answer: as_json(answer.records()),
    "markdown": as_markdown,
    "html": as_html,
}


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def _numeric_columns(answer: Answer) -> list[bool]:
    return [any(_is_number(row[index]) for row in answer.rows) for index in range(len(answer.columns))]


def _aligned(answer: Answer, escape: Callable[[str], str]) -> list[list[str]]:
    cells = [[escape(cell(value)) for value in row] for row in (answer.columns, *answer.rows)]
    # One long cell must not pad every other row.
    widths = [min(max(map(len, column)), 80) for column in zip(*cells, strict=True)]
    justify = [str.rjust if numeric else str.ljust for numeric in _numeric_columns(answer)]
    return [
        [pad(value, width) for value, width, pad in zip(row, widths, justify, strict=True)] for row in cells
    ]
