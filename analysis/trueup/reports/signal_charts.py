"""Altair charts of alerts, metrics, events and environments, for the app and the notebooks.

Each takes the table that its docstring names. Rows are drawn worst first and capped, and a subtitle says
what was left out. Every cell carries a word or a mark, so that none depends on its colour.
Given the `sources`, a cell that rests on a stale one is drawn as unknown.
"""

from collections.abc import Mapping, Sequence

import altair as alt
import polars as pl

from trueup.checks.source_states import SourceState
from trueup.reports.ladder import STEPS, ladder_from

MAX_ROWS = 30
MAX_COLUMNS = 24

# Fill and ink, legible on a light page and on a dark one.
_TONES = {
    "bad": ("#c2362b", "#ffffff"),
    "doubt": ("#f0c35a", "#1c1c1c"),
    "good": ("#b9dfc8", "#12351f"),
    "plain": ("#d9dde3", "#1c1c1c"),
}
_RED, _BLUE, _AMBER, _GREY = "#d1493d", "#3d85c6", "#e0a82e", "#8b939e"
_STEP_LOOKS = {
    "yes": ("✓ yes", "good"),
    "no": ("✕ no", "bad"),
    "not seen": ("? not seen", "doubt"),
    "not needed": ("not needed", "plain"),
}


def _timed_out(source: SourceState) -> bool:
    """An old dump is stale too, but what it shows is still judged and drawn."""
    return source.stale and source.trouble is not None


def is_stale(sources: Sequence[SourceState], *kinds: str) -> pl.Expr:
    """Whether a row's `env` has a stale source of these kinds."""
    envs = [source.attempt.env for source in sources if _timed_out(source) and source.attempt.kind in kinds]
    if None in envs:
        return pl.lit(True)
    return pl.col("env").is_in(envs).fill_null(False) if envs else pl.lit(False)


def alert_ladder_chart(ladder: pl.DataFrame, sources: Sequence[SourceState] = ()) -> alt.LayerChart:
    """Six steps for each alert. Takes the `alert_ladder` view."""
    ranked = alerts_worst_first(ladder).with_columns(stale=is_stale(sources, "prometheus"))
    cells = [
        {
            "row": ": ".join(
                [row["env"]] * (ladder["env"].n_unique() > 1)
                + [row["subject"].rpartition("{")[0] or row["subject"]]
            ),
            "key": f"{row['env']}: {row['subject']}",
            "column": step.capitalize(),
            "word": _STEP_LOOKS[state][0],
            "tone": _STEP_LOOKS[state][1],
            "stale": row["stale"],
        }
        for row in ranked.to_dicts()
        for step, state in ladder_from(row).steps.items()
    ]
    frame = pl.DataFrame(cells)
    # Labels are left out of a name, unless only they tell two alerts apart.
    frame = frame.with_columns(
        row=pl.when(pl.col("key").n_unique().over("row") > 1).then("key").otherwise("row")
    )
    rows = frame["row"].unique(maintain_order=True).to_list()
    return _grid(_expire(frame), rows, [step.capitalize() for step in STEPS.values()], "alerts", "steps")


def alerts_worst_first(ladder: pl.DataFrame) -> pl.DataFrame:
    """Order `alert_ladder` by the first step that fails, then by those that were not seen."""
    ladder = ladder.with_columns(reaches=pl.col("reaches") | pl.col("dropped_on_purpose"))
    keys = [
        *(pl.col(step).fill_null(True) for step in STEPS),
        *(pl.col(step).is_not_null() for step in STEPS),
    ]
    return ladder.sort(*keys, "subject", "env")


def silence_grid(expected: pl.DataFrame, sources: Sequence[SourceState] = ()) -> alt.LayerChart:
    """Metrics down, services across. Takes the `expected_metrics` view, for one environment."""
    silent, exported = pl.col("standing") == "silent", pl.col("standing") == "exported"
    cells = expected.select(
        row=pl.format("{} ({} of {})", "definition", "exporters", "expecters"),
        column="service",
        word=pl.when(silent).then(pl.lit("✕")).when(exported).then(pl.lit("✓")).otherwise(pl.lit("?")),
        tone=pl.when(silent)
        .then(pl.lit("bad"))
        .when(exported)
        .then(pl.lit("good"))
        .otherwise(pl.lit("doubt")),
        note=pl.coalesce("doubt", "standing"),
        stale=is_stale(sources, "prometheus"),
    ).pipe(_expire, "?")
    rows = _worst_first(cells, "row")
    columns = _worst_first(cells.filter(pl.col("row").is_in(rows[:MAX_ROWS])), "column")
    key = "✕ silent · ? not known · ✓ exported · blank: not expected · in brackets: services exporting it"
    return _grid(cells, rows, columns, "metrics", "services", key=key, slanted=True)


def environment_grid(
    standing: pl.DataFrame, declarations: pl.DataFrame, sources: Sequence[SourceState] = ()
) -> alt.LayerChart:
    """Declared beside found. Takes `environment_standing` and `environment_declarations`."""
    # Only the source that answered counts: a fresh cluster or AWS account is enough by itself.
    stale = pl.col("source").is_in([source.id for source in sources if _timed_out(source)])
    presence = pl.when(stale).then(pl.lit("stale")).otherwise("presence")
    words = {"present": "✓ present", "absent": "✕ absent", "stale": "? stale"}
    found = standing.select(
        row="env",
        column=pl.lit("Cluster found"),
        word=presence.replace_strict(words, default="? not known"),
        tone=presence.replace_strict({"present": "good", "absent": "bad"}, default="doubt"),
        note="observed",
    )
    kind = pl.col("kind").replace({"doc": "Docs"})
    declared = (
        declarations.group_by(row="env", column=kind.str.head(1).str.to_uppercase() + kind.str.slice(1))
        .agg(word=pl.format("{} in git", pl.len()), tone=pl.lit("plain"), note=pl.col("path").min())
        .sort("column")
    )
    columns = [*declared["column"].unique(maintain_order=True), "Cluster found"]
    return _grid(pl.concat([declared, found]), _worst_first(found, "row"), columns, "environments", "kinds")


def drift_grid(drift: pl.DataFrame, sources: Sequence[SourceState] = ()) -> alt.LayerChart:
    """Fields down, environments across. Takes the `drift` evidence table."""
    differs, undecided = pl.col("differing") > 0, pl.col("undecided") > 0
    cells = drift.select(
        row="field",
        column="env",
        word=pl.when(differs)
        .then(pl.format("✕ {} of {} differ", "differing", "compared"))
        .when(undecided)
        .then(pl.format("? {} of {} unknown", "undecided", "compared"))
        .otherwise(pl.format("✓ {} same", "compared")),
        tone=pl.when(differs)
        .then(pl.lit("bad"))
        .when(undecided)
        .then(pl.lit("doubt"))
        .otherwise(pl.lit("good")),
        note="example",
        stale=is_stale(sources, "repo", "cluster"),
    ).pipe(_expire)
    columns = _worst_first(cells, "column")
    return _grid(cells, _worst_first(cells, "row"), columns, "fields", "environments", max_columns=7)


def publish_split_chart(split: pl.DataFrame) -> alt.Chart:
    """Direct against outbox by service. Takes the `publish-split` evidence table."""
    parts = {"direct": ("Direct", _RED), "unresolved": ("Unresolved", _AMBER), "outbox": ("Outbox", _BLUE)}
    share = pl.format("{}: {} of {} direct", "service", "direct", pl.sum_horizontal(*parts))
    labelled = split.with_columns(row=pl.coalesce(share, pl.col("service") + ": not known"))
    return _stacked(labelled, parts, "Publish sites")


def failure_modes_chart(stages: pl.DataFrame) -> alt.Chart:
    """What would detect each stage's failures. Takes the `failure-modes` evidence table."""
    parts = {
        "dead_alert": ("A dead alert", _RED),
        "nothing_checkable": ("Nothing that can be checked", _GREY),
        "unknown": ("Unknown", _AMBER),
        "working_alert": ("A working alert", _BLUE),
    }
    name = pl.col("stage")
    if stages["env"].n_unique() > 1:
        name = pl.concat_str("env", "stage", separator=": ", ignore_nulls=True)
    share = pl.format("{}: {} of {} detected", name, "working_alert", "modes")
    unseen = pl.format("{}: {} not seen", name, "modes")
    labelled = stages.with_columns(
        row=pl.when(pl.col("unknown") == pl.col("modes")).then(unseen).otherwise(share)
    )
    return _stacked(labelled, parts, "Failure modes", "stage")


def error_posture_chart(posture: pl.DataFrame) -> alt.Chart:
    """What each service's handlers do with errors. Takes the `error-posture` evidence table."""
    parts = {
        "silent": ("Silent", _RED),
        "logged": ("Only logged", _AMBER),
        "counted": ("Counted", _BLUE),
        "propagated": ("Propagated", _GREY),
    }
    labelled = (
        posture.filter(pl.col("handlers") > 0)
        .sort("silent", "logged", descending=True, maintain_order=True)
        .with_columns(row=pl.format("{}: {} of {} silent", "service", "silent", "handlers"))
    )
    return _stacked(labelled, parts, "Error handlers")


def burn_down_chart(history: pl.DataFrame) -> alt.Chart:
    """Publish sites at each measured commit. Takes the `publish-burn-down` evidence table."""
    kinds = {"Direct": _RED, "Outbox": _BLUE}
    if history["unresolved"].sum():
        kinds["Unresolved"] = _AMBER
    points = (
        history.with_row_index("position")
        .rename({kind.lower(): kind for kind in kinds})
        .unpivot(list(kinds), index=["position", "repo", "date", "commit"], variable_name="kind")
    )
    legend = alt.Legend(title=None, orient="top", symbolType="stroke", symbolSize=600)
    chart: alt.Chart = (
        alt.Chart(points, height=300, width="container")
        .mark_line(point=alt.OverlayMarkDef(size=60))
        .encode(
            x=alt.X("date:T", title="Commit date", scale=alt.Scale(type="utc")).axis(
                format="%Y-%m-%d", tickCount=5
            ),
            y=alt.Y("value:Q", title="Publish sites").axis(tickMinStep=1),
            color=alt.Color(
                "kind:N", scale=alt.Scale(domain=list(kinds), range=list(kinds.values())), legend=legend
            ),
            strokeDash=alt.StrokeDash("kind:N", scale=alt.Scale(domain=list(kinds)), legend=legend),
            detail="repo:N",
            order="position:Q",
            tooltip=_tooltip(repo="Repository", commit="Commit", kind="Kind", value="Sites"),
        )
    )
    return chart


def _expire(cells: pl.DataFrame, word: str = "? stale") -> pl.DataFrame:
    note = pl.col("note") if "note" in cells.columns else pl.col("word")
    return cells.with_columns(
        word=pl.when("stale").then(pl.lit(word)).otherwise("word"),
        tone=pl.when("stale").then(pl.lit("doubt")).otherwise("tone"),
        note=pl.when("stale").then("Its source is stale. When last read: " + pl.col("word")).otherwise(note),
    )


def _worst_first(cells: pl.DataFrame, axis: str) -> list[str]:
    counts = cells.group_by(axis).agg(
        bad=(pl.col("tone") == "bad").sum(), doubt=(pl.col("tone") == "doubt").sum()
    )
    return counts.sort("bad", "doubt", axis, descending=[True, True, False])[axis].to_list()


def _left_out(total: int, cap: int, noun: str) -> list[str]:
    return [f"The worst {cap} of {total:,} {noun}."] if total > cap else []


def _title(lines: list[str]) -> alt.Title:
    return alt.Title(" ".join(lines), fontSize=12, fontWeight="normal", anchor="start", frame="bounds")


def _tooltip(**titles: str) -> list[alt.Tooltip]:
    return [alt.Tooltip(f"{field}:N", title=title) for field, title in titles.items()]


def _row_axis(rows: Sequence[str]) -> alt.Y:
    axis = alt.Axis(
        labelLimit=440, labelFontSize=12, labelOverlap=False, ticks=False, domain=False, labelPadding=8
    )
    return alt.Y("row:N", title=None, scale=alt.Scale(domain=list(rows), paddingInner=0.12), axis=axis)


def _grid(
    cells: pl.DataFrame,
    rows: Sequence[str],
    columns: Sequence[str],
    row_noun: str,
    column_noun: str,
    *,
    key: str = "",
    slanted: bool = False,
    max_columns: int = MAX_COLUMNS,
) -> alt.LayerChart:
    notes = _left_out(len(rows), MAX_ROWS, row_noun) + _left_out(len(columns), max_columns, column_noun)
    rows, columns = list(rows[:MAX_ROWS]), list(columns[:max_columns])
    note = pl.coalesce("note", "word") if "note" in cells.columns else pl.col("word")
    shown = cells.filter(pl.col("row").is_in(rows), pl.col("column").is_in(columns)).with_columns(note=note)
    axis = alt.Axis(
        orient="top",
        labelAngle=-45 if slanted else 0,
        # On two lines, so that headings do not run into each other.
        labelExpr=alt.Undefined if slanted else "split(replace(datum.label, /^(.{6,}?) /, '$1|'), '|')",
        labelFontSize=12,
        labelLimit=200,
        labelOverlap=False,
        # A second line grows downwards.
        labelPadding=4 if slanted else 16,
        ticks=False,
        domain=False,
    )
    base = alt.Chart().encode(
        x=alt.X("column:N", title=None, scale=alt.Scale(domain=columns, paddingInner=0.05), axis=axis),
        y=_row_axis(rows),
        tooltip=_tooltip(row="Row", column="Column", note="Found"),
    )
    fills, inks = (
        alt.Scale(domain=list(_TONES), range=list(side)) for side in zip(*_TONES.values(), strict=True)
    )
    boxes = base.mark_rect(cornerRadius=3).encode(color=alt.Color("tone:N", scale=fills, legend=None))
    words = base.mark_text(fontSize=12).encode(
        text="word:N", color=alt.Color("tone:N", scale=inks, legend=None)
    )
    chart: alt.LayerChart = alt.LayerChart(
        data=shown, layer=[boxes, words], height=alt.Step(28), width="container", title=_title([*notes, key])
    ).resolve_scale(color="independent")
    return chart


def _stacked(
    table: pl.DataFrame, parts: Mapping[str, tuple[str, str]], unit: str, noun: str = "service"
) -> alt.Chart:
    shown = table.head(MAX_ROWS)
    segments = pl.concat(
        shown.select(
            "row", kind=pl.lit(label), position=pl.lit(position), value=pl.col(column).cast(pl.Int64)
        )
        for position, (column, (label, _)) in enumerate(parts.items())
    )
    labels, colours = zip(*parts.values(), strict=True)
    title = _title(_left_out(len(table), MAX_ROWS, f"{noun}s"))
    chart: alt.Chart = (
        alt.Chart(segments, height=alt.Step(22), width="container", title=title)
        .mark_bar()
        .encode(
            x=alt.X("value:Q", title=unit).axis(tickMinStep=1, format="d"),
            y=_row_axis(shown["row"].to_list()),
            color=alt.Color("kind:N", title=None)
            .scale(domain=labels, range=colours)
            .legend(orient="top", labelLimit=240),
            order="position:Q",
            tooltip=_tooltip(row=noun.capitalize(), kind="Kind", value=unit),
        )
    )
    return chart
