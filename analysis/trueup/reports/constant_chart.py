"""A constant's value against its readings over time, with the commit that set it."""

from datetime import datetime, timedelta
from typing import Any

import altair as alt

from trueup.measures.constants.wording import in_words
from trueup.reports.constant_story import Story

_VALUE, _READING, _COMMIT, _PROPOSED = "#d9820b", "#3b86d6", "#838c96", "#2f9e6e"
_LOG_ABOVE_RATIO = 30
_AXIS_UNITS = {"seconds": "Seconds", "cores": "Cores", "share": "Share", "count": "Count", "cron": "Seconds"}


def story_chart(story: Story) -> alt.LayerChart | None:
    """None where there is neither a date nor a reading to draw."""
    readings = story.readings if story.reading_unit == story.unit else ()
    if story.value is None or not (story.set_at or readings):
        return None
    first = min([*(one.since for one in readings), story.set_at or story.now])
    start = first - max((story.now - first) / 5, timedelta(hours=1))
    heights = [story.value, *(one.value for one in readings), *filter(None, (story.previous, story.proposed))]
    title, size = _axis_unit(story.unit, max(heights))
    x = alt.X(
        "at:T", title=None, scale=alt.Scale(type="utc", domain=[_utc(start), _utc(story.now)], padding=8)
    )
    x = x.axis(format="%Y-%m-%d", tickCount=4, grid=False, labelFlush=True)
    y = _height(title, [one / size for one in heights])

    def layer(*rows: tuple[datetime, datetime, float, str]) -> alt.Chart:
        values = [{"at": _utc(a), "until": _utc(b), "height": h / size, "words": w} for a, b, h, w in rows]
        return alt.Chart({"values": values}).encode(x, y, tooltip=alt.Tooltip("words:N", title="Value"))

    def level(row: tuple[datetime, datetime, float, str], colour: str, **line: Any) -> list[alt.Chart]:
        label = layer((row[1], *row[1:])).mark_text(
            align="right", dy=-10, color=colour, fontSize=13, fontWeight="bold"
        )
        return [layer(row).mark_rule(color=colour, **line).encode(x2="until:T"), label.encode(text="words:N")]

    since = story.set_at or start
    layers = level(
        (since, story.now, story.value, f"{story.label.capitalize()}: {story.in_words(story.value)}"),
        _VALUE,
        strokeWidth=3,
    )
    if story.set_at and story.previous is not None:
        before = (start, story.set_at, story.previous, f"was {story.in_words(story.previous)} ")
        layers += level(before, _VALUE, strokeWidth=3, opacity=0.5)
    if story.proposed:
        advice = (
            start,
            story.now,
            story.proposed,
            f"needs: {story.in_words(story.proposed)}",
        )
        layers += level(advice, _PROPOSED, strokeDash=[6, 4], strokeWidth=1.5)[:1]
        text = layer(advice).mark_text(align="left", dx=4, dy=-9, color=_PROPOSED, fontSize=13)
        layers += [text.encode(text="words:N")]
    if story.set_at:
        mark = alt.Chart(
            {"values": [{"at": _utc(story.set_at), "words": f"commit {(story.commit or '')[:8]}"}]}
        ).encode(x)
        label = mark.mark_text(align="left", dx=5, dy=8, color=_COMMIT, fontSize=12)
        layers += [
            mark.mark_rule(color=_COMMIT, strokeDash=[3, 3]),
            label.encode(y=alt.value(0), text="words:N"),
        ]
    if readings:
        rows = [
            (one.since, one.until, one.value, f"{story.reading_label}: {in_words(one.value, story.unit)}")
            for one in readings
        ]
        ends = layer(*((row[1], *row[1:]) for row in rows))
        last = layer((story.now, *rows[-1][1:])).mark_text(
            align="right", dy=16, color=_READING, fontSize=13, fontWeight="bold"
        )
        layers += [
            layer(*rows).mark_rule(color=_READING, strokeWidth=3).encode(x2="until:T"),
            ends.mark_point(color=_READING, filled=True, size=70, opacity=0.9),
            last.encode(text="words:N"),
        ]
    return alt.LayerChart(layer=layers, height=300, width="container")


def _axis_unit(unit: str, top: float) -> tuple[str, float]:
    if unit != "bytes":
        return _AXIS_UNITS.get(unit, unit), 1
    return ("GiB", 2**30) if top >= 2**31 else ("MiB", 2**20)


def _height(title: str, heights: list[float]) -> alt.Y:
    low, top = min(heights), max(heights) or 1
    if low > 0 and top > _LOG_ABOVE_RATIO * low:
        scale = alt.Scale(type="log", domain=[low / 2.5, top * 3], nice=False)
        ticks = [step * 10**power for power in range(-3, 10) for step in (1, 3)]
        return alt.Y("height:Q", title=f"{title} (log scale)", scale=scale).axis(values=ticks, format=",~g")
    return alt.Y("height:Q", title=title, scale=alt.Scale(domain=[0, top * 1.25])).axis(tickCount=5)


def _utc(moment: datetime) -> str:
    return f"{moment:%Y-%m-%dT%H:%M:%S}Z"
