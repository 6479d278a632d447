"""Altair charts of boots and of a service's history. They take rows, as `db.rows` or `to_dicts()` give them.

Colours are mid-tones that read on a light page and a dark one, and shape or words repeat what they say.
"""

from collections.abc import Container, Mapping, Sequence
from datetime import datetime
from typing import Any

import altair as alt

from trueup.measures.boot_replay import Fate, ProbeTiming, replay
from trueup.times import to_the_minute

Rows = Sequence[Mapping[str, Any]]

_BLUE, _ORANGE, _RED, _GREY, _PURPLE = "#3b86d6", "#d9820b", "#e5484d", "#838c96", "#a56bd0"
_CROSS = "M-1-.6L-.6-1L0-.4L.6-1L1-.6L.4 0L1 .6L.6 1L0 .4L-.6 1L-1 .6L-.4 0Z"
_FATES = {
    Fate.SURVIVES: (_BLUE, "circle"),
    Fate.UNKNOWN: (_PURPLE, "triangle-down"),
    Fate.AT_RISK: (_ORANGE, "diamond"),
    Fate.KILLED: (_RED, _CROSS),
    Fate.LEFT_OUT: (_GREY, "square"),
}
_EVENTS = {
    "commit": (_GREY, "circle"),
    "sync": (_GREY, "triangle-right"),
    "rollout": (_BLUE, "triangle-up"),
    "rollback": (_BLUE, "triangle-left"),
    "config change": (_PURPLE, "square"),
    "kill": (_RED, "triangle-down"),
    "restart": (_ORANGE, "diamond"),
    "alert": (_RED, _CROSS),
}
_PHASES = {
    "Waiting for a node": "median_scheduling_s",
    "Image pull and init containers": "median_pull_and_init_s",
    "Boot, until ready": "median_boot_s",
}
_LOG_ABOVE_RATIO = 15
_MAX_NOTES = 6


def reading_in_words(boot: Mapping[str, Any]) -> str:
    if boot["seconds"] is None:
        return "no reading"
    if boot["bound"] != "at_least" and boot.get("at_least_s"):
        return f"{boot['at_least_s']:,.0f} to {boot['seconds']:,.0f} s"
    lead = {"at_most": "at most ", "at_least": "at least "}.get(boot["bound"], "")
    return f"{lead}{boot['seconds']:,.0f} s"


def boots_chart(boots: Rows, probe: ProbeTiming, regimes: Rows = ()) -> alt.LayerChart:
    """Rows of `boot_points` for one container against a probe's kill window, with its `boot_regimes`."""
    earliest_s, latest_s = probe.kill_window_s
    dated = [boot for boot in replay(boots, probe) if boot["started_at"]]
    heights = [max(boot["seconds"], 1) for boot in dated if boot["seconds"] is not None]
    top, low = max([latest_s, *heights]), min([max(earliest_s, 1), *heights])
    logarithmic = top > _LOG_ABOVE_RATIO * low
    floor = max(low / 2, 0.5) if logarithmic else 0
    scale = alt.Scale(
        type="log" if logarithmic else "linear",
        domain=[floor, top * (1.8 if logarithmic else 1.15)],
        nice=False,
    )
    ticks = [step * 10**power for power in range(8) for step in (1, 3)] if logarithmic else alt.Undefined
    y = alt.Y("seconds:Q", scale=scale, axis=alt.Axis(values=ticks, format=",.0f")).title(
        "Seconds to start" + (" (log scale)" if logarithmic else "")
    )
    points = [
        {
            "at": _utc(boot["started_at"]),
            "seconds": max(boot["seconds"] or 0, floor),
            "Outcome": boot["fate"],
            "Reading": reading_in_words(boot),
            "Started": to_the_minute(boot["started_at"]),
            "Pod": boot["pod"],
            "Version": boot["image"] or "",
            "Note": boot["excluded"] or "",
            "hollow": boot["bound"] == "at_most",
        }
        for boot in dated
    ]
    fates = {str(name): look for name, look in _FATES.items() if any(b["fate"] == name for b in dated)}
    colour, shape = _looks("Outcome", fates, alt.Legend(orient="top", title=None))
    dots = _chart(points).encode(
        _time(),
        y,
        shape,
        stroke=alt.Stroke("Outcome:N", scale=colour["scale"], legend=colour["legend"]),
        color=colour,
        tooltip=[f"{name}:N" for name in ("Outcome", "Reading", "Started", "Pod", "Version", "Note")],
    )
    deadline = _chart([{"seconds": max(earliest_s, floor), "latest": latest_s}]).encode(y)
    notes = [{**point, "Note": f"{point['Note']}: {point['Reading']}"} for point in points if point["Note"]]
    return alt.LayerChart(
        layer=[
            deadline.mark_rect(color=_RED, opacity=0.15).encode(y2="latest:Q"),
            deadline.mark_rule(color=_RED, strokeWidth=2),
            deadline.mark_text(align="left", dx=34, dy=-9, color=_RED, fontSize=13, fontWeight="bold").encode(
                x=alt.value(0), text=alt.value(f"Kill deadline: {earliest_s:,} to {latest_s:,} s")
            ),
            *_regime_layers(regimes if len(regimes) > 1 else ()),
            dots.mark_point(size=90, filled=True, opacity=1, strokeWidth=1.5).encode(
                fillOpacity=alt.when(alt.datum.hollow).then(alt.value(0)).otherwise(alt.value(1))
            ),
            _chart(notes[-_MAX_NOTES:])
            .mark_text(align="right", dx=-10, dy=12, color=_GREY, fontSize=12)
            .encode(_time(), y, text="Note:N"),
        ],
        height=400,
        width="container",
    )


def phases_chart(phases: Mapping[str, Any]) -> alt.LayerChart:
    """One row of the `boot-phases` evidence table, as bars that follow one another."""
    bars, elapsed = [], 0.0
    for label, column in _PHASES.items():
        seconds = phases[column]
        bounded = column == "median_boot_s" and phases["upper_bounds"]
        words = "not seen" if seconds is None else f"{'at most ' if bounded else ''}{seconds:g} s"
        bars.append({"phase": label, "from": elapsed, "to": elapsed + (seconds or 0), "words": words})
        elapsed += seconds or 0
    base = _chart(bars).encode(alt.Y("phase:N", sort=list(_PHASES), title=None).axis(labelLimit=260))
    x = alt.X("to:Q", title="Seconds since the pod was created (medians)").scale(
        domain=[0, elapsed * 1.2 + 1]
    )
    return alt.LayerChart(
        layer=[
            base.mark_bar(color=_BLUE).encode(x, x2="from:Q"),
            base.mark_text(align="left", dx=6, color=_GREY, fontSize=13).encode(x, text="words:N"),
        ],
        padding={"left": 10},
        height=alt.Step(32),
        width="container",
    )


def timeline_chart(events: Rows, watched: Container[str]) -> alt.LayerChart:
    """Rows of `service_timeline`, in a lane for each kind. Only a `watched` kind can be "none seen"."""
    empty = {kind: "none seen" if kind in watched else "unknown" for kind in _EVENTS}
    lanes = {
        kind: f"{kind.capitalize()}s ({sum(event['kind'] == kind for event in events) or empty[kind]})"
        for kind in _EVENTS
    }
    marks = [
        {
            "at": _utc(event["happened_at"]),
            "until": _utc(event["ended_at"] or event["happened_at"]),
            "lane": lanes[event["kind"]],
            "When": to_the_minute(event["happened_at"]),
            "Environment": event["env"] or "all",
            "What": event["subject"],
            "Detail": event["detail"] or "",
        }
        for event in events
    ]
    colour, shape = _looks("lane", {lanes[kind]: look for kind, look in _EVENTS.items()}, None)
    lane = alt.Y("lane:N", title=None).scale(domain=list(lanes.values())).axis(labelLimit=220, grid=True)
    base = _chart(marks).encode(_time(), lane, colour)
    return alt.LayerChart(
        layer=[
            base.mark_rule(strokeWidth=4).encode(x2="until:T"),
            base.mark_point(size=130, filled=True, opacity=0.9).encode(
                shape, tooltip=["When:N", "Environment:N", "What:N", "Detail:N"]
            ),
        ],
        height=alt.Step(30),
        width="container",
    )


def _regime_layers(regimes: Rows) -> list[alt.Chart]:
    rows = [
        {
            "at": _utc(regime["began_at"]),
            "words": f"Regime {regime['regime']}: median {regime['median_s']:g} s",
        }
        for regime in regimes
    ]
    base = _chart(rows).encode(_time())
    return [
        base.mark_rule(color=_GREY, strokeDash=[5, 4]),
        base.mark_text(align="left", dx=5, dy=-8, color=_GREY, fontSize=12).encode(
            y=alt.value("height"), text="words:N"
        ),
    ] * bool(rows)


def _looks(
    field: str, looks: Mapping[str, tuple[str, str]], legend: alt.Legend | None
) -> tuple[alt.Color, alt.Shape]:
    def scale(part: int) -> alt.Scale:
        return alt.Scale(domain=list(looks), range=[look[part] for look in looks.values()])

    return (
        alt.Color(f"{field}:N", scale=scale(0), legend=legend),
        alt.Shape(f"{field}:N", scale=scale(1), legend=legend),
    )


def _chart(rows: Rows) -> alt.Chart:
    return alt.Chart({"values": list(rows)})


def _time() -> alt.X:
    # Vega's own labels drop the date: a lone event would read ":56".
    label = "[utcFormat(datum.value, '%Y-%m-%d'), utcFormat(datum.value, '%H:%M:%S')]"
    return alt.X(
        "at:T",
        title="Time (UTC)",
        scale=alt.Scale(type="utc", padding=24),
        axis=alt.Axis(tickCount=6, labelExpr=label),
    )


def _utc(moment: datetime) -> str:
    return f"{moment:%Y-%m-%dT%H:%M:%S}Z"
