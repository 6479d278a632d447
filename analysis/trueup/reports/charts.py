"""Charts as self-contained SVG, for a page, an image beside a document, the app or a notebook.

Every axis starts at zero, every series is named with its last figure, and `<desc>` holds the figures.
A value of None was not seen: it is a gap in a line or the words "not seen", never a zero.
"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import Any, Literal

from trueup.reports.drawing import FONT, render, svg_of
from trueup.reports.text import printable
from trueup.wording import counted, significant

Theme = Literal["auto", "light", "dark"]
Point = tuple[date, float | None]

MAX_BARS = 40
_MAX_MARKERS = 40
_DASHES = [[1, 0], [7, 3], [2, 3], [9, 3, 2, 3], [4, 4], [12, 3]]
_MARKERS = ["circle", "square", "triangle-up", "diamond", "triangle-down", "cross"]
# Rows and series go by number, so that equal labels stay apart and no name reaches an expression.
_LABEL = "labels[datum.value]"
# Light, then dark.
_INKS = {
    "paper": ("#ffffff", "#0d1117"),
    "text": ("#1f2328", "#e6edf3"),
    "muted": ("#59636e", "#9198a1"),
    "grid": ("#e1e5ea", "#2a313a"),
    "s0": ("#0b62b8", "#58a6ff"),
    "s1": ("#c2500a", "#f0883e"),
    "s2": ("#0a7a5a", "#3fc79a"),
    "s3": ("#9345b5", "#d2a8ff"),
    "s4": ("#846a00", "#e3c341"),
    "s5": ("#424a53", "#c9d1d9"),
}


class Svg(str):
    """Text that a notebook shows as a picture."""

    __slots__ = ()

    def _repr_svg_(self) -> str:
        return str(self)


@dataclass(frozen=True)
class Bar:
    label: str
    value: float | None
    of: float | None = None
    """The denominator, drawn as an outline and written as "3 of 17"."""


def bar_chart(title: str, bars: Sequence[Bar], *, unit: str = "", theme: Theme = "auto") -> Svg:
    """Horizontal bars on one scale, in the order given."""
    import altair as alt

    shown = [Bar(bar.label, _seen(bar.value), _seen(bar.of)) for bar in bars[:MAX_BARS]]
    caption, ink = _caption(unit, len(shown), len(bars), "rows"), _inks(theme)
    if not shown:
        return _empty(title, caption, theme)
    rows = []
    for row, bar in enumerate(shown):
        value, of = (0, 0) if bar.value is None else (bar.value, bar.of or 0)
        rows.append({"row": row, "value": value, "of": of, "end": max(value, of, 0), "figure": _share(bar)})
    base = alt.Chart().encode(alt.Y("row:O").axis(labelExpr=_LABEL, ticks=False, labelPadding=8))
    outline = base.mark_bar(color=ink["grid"], stroke=ink["muted"], size=16).transform_filter("datum.of")
    chart = alt.layer(
        outline.encode(alt.X("of:Q").axis(None)),
        base.mark_bar(color=ink["s0"], size=16).encode(x="value:Q"),
        base.mark_text(color=ink["text"], align="left", dx=6).encode(x="end:Q", text="figure:N"),
        data={"values": rows},
        height=24 * len(rows),
    )
    # With no extent, Vega would put zero in the middle.
    reach = [0, *(size for bar in shown for size in (bar.value, bar.of) if size)]
    chart = chart.encode(alt.X().scale(domain=[min(reach), max(reach) if any(reach) else 1], nice=False))
    description = "; ".join(f"{bar.label}: {_share(bar)}" for bar in shown)
    return _drawn(chart, [_shortened(bar.label) for bar in shown], title, caption, description, theme)


def line_chart(
    title: str, series: Mapping[str, Sequence[Point]], *, unit: str = "", theme: Theme = "auto"
) -> Svg:
    """Lines over time, each told apart by its label, dash and marker as well as its colour."""
    import altair as alt

    lines = {
        name: sorted(((_moment(when), _seen(value)) for when, value in points), key=lambda point: point[0])
        for name, points in list(series.items())[: len(_DASHES)]
    }
    caption, ink = _caption(unit, len(lines), len(series), "series"), _inks(theme)
    values = [value for points in lines.values() for _, value in points if value is not None]
    if not values:
        return _empty(title, caption, theme)
    rows = [
        {"line": line, "at": when.timestamp() * 1000, "value": value, "marked": _is_marked(points, index)}
        for line, points in enumerate(lines.values())
        for index, (when, value) in enumerate(points)
    ]
    moments = [when for points in lines.values() for when, _ in points]
    days, numbers = (max(moments) - min(moments)).days, list(range(len(lines)))
    dates = "%b %Y" if days > 75 else "%Y-%m-%d" if days > 1 or len(set(moments)) == 1 else "%m-%d %H:%M"
    low, high = min(0, *values), max(0, *values) if any(values) else 1
    # Counts get whole steps.
    steps = min(5, high - low) if all(value.is_integer() for value in values) else 5
    base = alt.Chart().encode(
        alt.X("at:T").scale(type="utc").axis(format=dates, tickCount=min(max(days, 2), 4), grid=False),
        alt.Y("value:Q")
        .scale(domain=[low, high], nice=steps)
        .axis(tickCount=steps, domain=False, ticks=False, labelPadding=8),
        alt.Color("line:N").scale(domain=numbers, range=[ink[f"s{number}"] for number in numbers]),
    )
    # Not an encoding: hiding its legend would hide the one that it shares with colour and marker.
    dash = alt.expr(f"{_DASHES}[datum.line]")
    marker = alt.Shape("line:N").scale(domain=numbers, range=_MARKERS).legend(labelExpr=_LABEL)
    chart = alt.layer(
        base.mark_line(invalid="break-paths-show-domains", strokeDash=dash),
        base.mark_point(filled=True, opacity=1, size=55).encode(marker).transform_filter("datum.marked"),
        data={"values": rows},
        height=200,
    )
    labels = [f"{_shortened(name)}: {_figure(run[-1][1] if run else None)}" for name, run in lines.items()]
    description = "; ".join(_course(name, points) for name, points in lines.items())
    return _drawn(chart, labels, title, caption, description, theme)


def _empty(title: str, caption: str, theme: Theme) -> Svg:
    import altair as alt

    words = "Nothing was measured."
    chart = alt.Chart({"values": [{}]}, height=20)
    note = chart.mark_text(text=words, color=_inks(theme)["muted"], align="left", x=0)
    return _drawn(note, [], title, caption, words, theme)


def _drawn(chart: Any, labels: list[str], title: str, caption: str, description: str, theme: Theme) -> Svg:
    import altair as alt

    ink = _inks(theme)
    label = {"title": None, "labelColor": ink["text"], "labelFontSize": 12.5, "labelLimit": 340}
    chart = chart.add_params(alt.param("labels", labels)).configure(
        font=FONT,
        background=ink["paper"],
        aria=False,
        view={"stroke": None},
        text={"fontSize": 12.5},
        title={"color": ink["text"], "subtitleColor": ink["muted"], "fontSize": 15, "subtitleFontSize": 12.5},
        axis=label | {"gridColor": ink["grid"], "domainColor": ink["muted"], "tickColor": ink["muted"]},
        legend=label,
    )
    heading = alt.Title(
        printable(title) or " ", subtitle=printable(caption), anchor="start", limit=680, offset=12
    )
    svg = svg_of(chart.properties(title=heading, width=688, padding=16, autosize="fit-x"))
    root, _, shapes = svg.removesuffix("</svg>").partition(">")
    return Svg(
        render(
            "chart.svg",
            title=", ".join(filter(None, [title, caption])),
            description=description,
            theme=theme,
            inks=_INKS.values(),
            shapes=shapes,
            **dict(re.findall(r' (width|height)="([^"]+)"', root)),
        )
    )


def _inks(theme: Theme) -> dict[str, str]:
    return {name: pair[theme == "dark"] for name, pair in _INKS.items()}


def _shortened(label: str) -> str:
    """Cut from the middle: names differ at either end."""
    label = printable(label)
    return label if len(label) <= 37 else f"{label[:18]}…{label[-18:]}"


def _is_marked(points: Sequence[Point], index: int) -> bool:
    """A long line is marked only where it ends or breaks off, so that a lone point still shows."""
    return len(points) <= _MAX_MARKERS or index + 1 == len(points) or points[index + 1][1] is None


def _seen(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None


def _moment(when: date) -> datetime:
    if isinstance(when, datetime):
        return when.astimezone(UTC) if when.tzinfo else when.replace(tzinfo=UTC)
    return datetime.combine(when, time(), UTC)


def _figure(value: float | None) -> str:
    if value is None:
        return "not seen"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else significant(value, 4)


def _share(bar: Bar) -> str:
    if bar.value is None or bar.of is None:
        return _figure(bar.value)
    return f"{_figure(bar.value)} of {_figure(bar.of)}"


def _caption(unit: str, shown: int, given: int, noun: str) -> str:
    return "; ".join(filter(None, [unit, f"first {shown} of {given:,} {noun}" if shown < given else ""]))


def _course(name: str, points: Sequence[tuple[datetime, float | None]]) -> str:
    told = points if len(points) <= 12 else [points[0], points[-1]]
    figures = ", ".join(f"{_figure(value)} on {when:%Y-%m-%d}" for when, value in told)
    return f"{name} ({counted(len(points), 'point')}): {figures or 'not seen'}"
