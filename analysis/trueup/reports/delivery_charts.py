"""Altair charts of event delivery, for the app and the notebooks."""

from collections.abc import Iterator, Sequence
from typing import Any

import altair as alt
import polars as pl

from trueup.checks.source_states import SourceState
from trueup.reports.signal_charts import is_stale
from trueup.store.database import Record

MAX_ROUTES = 12

_COLOURS = {"reported": "#8b939e", "missed": "#d1493d", "unknown": "#e0a82e", "met": "#3d85c6"}
# Legible on a light page and on a dark one.
_INK = "#7d8590"


def objective_chart(objectives: pl.DataFrame, sources: Sequence[SourceState] = ()) -> alt.LayerChart:
    """The reported time above the real one, against the objective. Takes the `delivery-objective` table."""
    shown = objectives.head(MAX_ROUTES).with_columns(stale=is_stale(sources, "prometheus", "postgres"))
    several = shown.select("env", "objective").n_unique() > 1
    bars = [bar for route in shown.to_dicts() for bar in _bars(route, several)]
    longest = max((max(bar["seconds"], bar["allowed"]) for bar in bars), default=1)
    for bar in bars:
        # Words follow their bar, unless they would run into the objective's mark.
        crowded = 0 < bar["allowed"] - bar["seconds"] < longest * 0.5
        bar["end"] = bar["allowed"] if crowded else bar["seconds"]
    allowed = shown["allowed_s"].unique()
    title = ["Seconds; the mark is", "the objective" + f" of {allowed[0]:g} s" * (len(allowed) == 1)]
    # The margin holds the longest bar's words.
    scale = alt.Scale(domain=[0, longest * 2], nice=False)
    axis = alt.Axis(
        labelLimit=440,
        labelFontSize=12,
        ticks=False,
        domain=False,
        labelPadding=8,
        # On two lines, which leaves a phone room for the figure.
        labelExpr="split(datum.label, ': ')",
        labelOffset=-6,
        minExtent=150,
    )
    base = alt.Chart().encode(y=alt.Y("row:N", title=None, sort=None, axis=axis))
    colours = alt.Scale(domain=list(_COLOURS), range=list(_COLOURS.values()))
    layers = [
        base.mark_bar(size=20).encode(
            x=alt.X("seconds:Q", title=title, scale=scale).axis(grid=False, tickCount=8),
            color=alt.Color("tone:N", scale=colours, legend=None),
        ),
        base.mark_tick(thickness=3, size=34, color=_INK, opacity=1).encode(x="allowed:Q"),
        base.mark_text(align="left", dx=8, fontSize=13, fontWeight="bold", color=_INK).encode(
            x="end:Q", text="words:N"
        ),
    ]
    left_out = f"The worst {MAX_ROUTES} of {len(objectives):,} routes." * (len(objectives) > MAX_ROUTES)
    chart: alt.LayerChart = alt.LayerChart(
        data=pl.DataFrame(bars), layer=layers, height=alt.Step(34), width="container", title=left_out
    )
    return chart


def _bars(route: Record, several: bool) -> Iterator[dict[str, Any]]:
    name = "Direct" if route["route"] == "direct" else "Through an outbox"
    if route["paths"] > 1:
        name = f"Slowest of {route['paths']:,} outboxes"
    if several:
        name = " · ".join(filter(None, (route["env"], route["objective"], name)))
    reported, least, most = route["reported_s"], route["real_at_least_s"], route["real_at_most_s"]
    unknown = ("unknown", least, f"? not shown to be met{f'; at least {least:g} s' if least else ''}")
    if route["stale"]:
        real = ("unknown", None, "? stale")
    elif route["missed"]:
        real = ("missed", least, f"✕ at least {least:g} s")
    else:
        real = unknown if route["undecided"] else ("met", most, f"✓ at most {most:g} s")
    said = ("reported", reported, "not reported" if reported is None else f"{reported:g} s")
    for clock, (tone, seconds, words) in (("as reported", said), ("from the event", real)):
        yield {
            "row": f"{name}: {route['percentile']} {clock}",
            "tone": tone,
            "seconds": float(seconds or 0),
            "allowed": route["allowed_s"],
            "words": words,
        }
