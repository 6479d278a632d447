"""A block's `chart:` setting, drawn."""

import re
from datetime import date
from decimal import Decimal
from typing import Any

from trueup.config.section import suggestion
from trueup.errors import UsageError
from trueup.reports.charts import Bar, Point, bar_chart, line_chart
from trueup.reports.tabular import cell
from trueup.store.sandbox import Answer

_CHART = re.compile(r"(?P<value>\w+)(?: of (?P<of>\w+)| over (?P<over>\w+))?(?: by (?P<by>\w+))?")
_FORMS = "Write `direct by service`, `direct of total by service` or `direct over day [by service]`."


def chart_of(answer: Answer, setting: str, title: str) -> str:
    asked = _CHART.fullmatch(" ".join(setting.split()))
    if not asked or not (asked["over"] or asked["by"]):
        raise UsageError(f"`{setting}` is no chart", _FORMS)
    for name in set(filter(None, asked.groups())) - set(answer.columns):
        raise UsageError(f"the table has no column `{name}`", suggestion(name, answer.columns))
    value, of, over, by = asked.groups()
    rows = answer.records()
    if not over:
        bars = [Bar(cell(row[by]), _number(row, value), _number(row, of) if of else None) for row in rows]
        return bar_chart(title, bars, unit=value)
    series: dict[str, list[Point]] = {}
    for row in rows:
        if not isinstance(row[over], date):
            raise UsageError(f"`{over}` is not always a date", "Chart over a column of dates.")
        series.setdefault(cell(row[by]) if by else value, []).append((row[over], _number(row, value)))
    return line_chart(title, series, unit=value)


def _number(row: dict[str, Any], column: str) -> float | None:
    if row[column] is None:
        return None
    if not isinstance(row[column], int | float | Decimal):
        raise UsageError(f"`{column}` is not a number", _FORMS)
    return float(row[column])
