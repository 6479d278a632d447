"""What pages share: tables, choices kept in the URL, data age and empty states."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal

import polars as pl
import streamlit as st

from trueup.app.commands import command
from trueup.app.navigation import go, link
from trueup.app.text import label, literal, plain
from trueup.app.view import View
from trueup.checks.source_states import HOW_TO_ADD, SourceState
from trueup.reports.sources import KIND_NAMES
from trueup.tables.results import Result
from trueup.times import time_and_age
from trueup.wording import some_of

Rows = pl.DataFrame | Sequence[Mapping[str, Any]]
# A column's label, or a `st.column_config` for it. Only the columns named are shown, in this order.
Columns = Mapping[str, Any]

VERDICTS = {"fail": "✕ Fail", "unknown": "? Unknown", "waived": "~ Waived", "pass": "✓ Pass"}
_COMMANDS = {
    "repo": "scan PATH/TO/REPOSITORY",
    "code": "scan PATH/TO/REPOSITORY",
    "cluster": "scan --context CONTEXT",
    "prometheus": "scan --prometheus URL",
}
_COLOURS: dict[str, Literal["red", "orange", "blue", "green", "gray"]] = {
    "critical": "red",
    "warning": "orange",
    "info": "blue",
    "pass": "green",
}


def table(rows: Rows, columns: Columns | None = None, **options: Any) -> None:
    """Cells are plain text. `options` go to `st.dataframe`."""
    _dataframe(_as_frame(rows), columns, options)


def select_row(rows: Rows, param: str, by: str, columns: Columns | None = None, **options: Any) -> str | None:
    """Show a table whose chosen row is `?param=<its value of by>`, and return that value if a row has it."""
    data = _as_frame(rows)
    names = [str(name) for name in data[by]] if len(data) else []
    wanted = st.query_params.get(param)
    chosen = [names.index(wanted)] if wanted in names else []
    key = f"row-{param}-{hash(tuple(names))}"

    def keep() -> None:
        if (row := _clicked(key)) is not None:
            st.query_params[param] = names[row]
        else:
            st.query_params.pop(param, None)

    # The selection follows the URL, which a link or another table may have changed.
    st.session_state[key] = {"selection": {"rows": chosen, "columns": [], "cells": []}}
    _dataframe(data, columns, options | _selectable(key, keep))
    return wanted if chosen else None


def link_rows(
    view: View, rows: Rows, page: str, param: str, by: str, columns: Columns | None = None, **options: Any
) -> None:
    """Show a table in which a click opens `page?param=<the row's value of by>`."""
    data = _as_frame(rows)
    key = options.pop("key", f"open-{page}-{param}")
    _dataframe(data, columns, options | _selectable(key, "rerun"))
    if (row := _clicked(key)) is not None and row < len(data):
        go(view, page, **{param: str(data[by][row])})


def choose(title: str, options: Iterable[str], param: str, everything: str | None = None) -> str | None:
    """A select box kept in the URL. With `everything` ("All teams") it may be left empty, giving None."""
    values = list(options)
    wanted = st.query_params.get(param)
    if wanted and wanted not in values:
        if everything:
            # Dropping the filter would show other rows than the link meant.
            values.append(wanted)
        else:
            st.warning(f"This snapshot has no {title.lower()} {literal(wanted)}.")
    key = f"choose-{param}"
    st.session_state[key] = wanted if wanted in values else None if everything or not values else values[0]

    def keep() -> None:
        if st.session_state[key] is None:
            st.query_params.pop(param, None)
        else:
            st.query_params[param] = st.session_state[key]

    index = None if everything else 0
    return st.selectbox(title, values, index=index, key=key, placeholder=everything, on_change=keep)


def verdict_words(result: Result) -> str:
    return VERDICTS[result.verdict] + (f": {result.severity}" if result.verdict == "fail" else "")


def badge(result: Result) -> None:
    colour = _COLOURS.get(result.severity if result.verdict == "fail" else result.verdict, "gray")
    st.badge(verdict_words(result), color=colour)


def finding_link(view: View, finding_id: str, text: str = "Open the finding") -> None:
    link(view, "findings", literal(text), finding=finding_id)


def service_link(view: View, service: str) -> None:
    link(view, "service", literal(f"Service {service}"), service=service)


def results_table(view: View, results: Iterable[Result], key: str = "results") -> None:
    """Verdicts, failures first. A click opens the finding."""
    rows = [
        {
            "id": r.id,
            "verdict": VERDICTS[r.verdict],
            "env": r.env,
            "subject": r.subject,
            "message": plain(r.message),
        }
        for r in sorted(results, key=lambda result: list(VERDICTS).index(result.verdict))
    ]
    columns = {"verdict": "Verdict", "env": "Environment", "subject": "Subject", "message": "Finding"}
    link_rows(view, rows, "findings", "finding", "id", columns, key=key)


def data_age(view: View, *kinds: str) -> None:
    """Say when these kinds of source were read. The frame already warns of failed and stale ones."""
    read: dict[str, list[str]] = {}
    for source in _sources(view, kinds):
        if source.attempt.status != "failed":
            when = time_and_age(source.attempt.captured_at, view.now)
            read.setdefault(when, []).append(
                f"{source.attempt.env or source.attempt.target} {KIND_NAMES[source.attempt.kind]}"
            )
    if read:
        parts = (f"{when}: {some_of(list(dict.fromkeys(names)), shown=7)}" for when, names in read.items())
        st.caption(literal(f"Read {'; '.join(parts)}"))


def needs(view: View, *kinds: str) -> bool:
    """Whether any of these kinds of source was read. Shows its age, or else the command that helps."""
    sources = _sources(view, kinds)
    if not sources:
        never_collected(*kinds)
    elif all(source.attempt.status == "failed" for source in sources):
        collection_failed(sources)
    else:
        data_age(view, *kinds)
        return True
    return False


def never_collected(*kinds: str) -> None:
    ways = " or ".join(dict.fromkeys(HOW_TO_ADD[kind] for kind in kinds))
    st.info(
        f"No {' or '.join(KIND_NAMES[kind] for kind in kinds)} has been collected. Scan again, adding {ways}."
    )
    scans = dict.fromkeys(_COMMANDS.get(kind, "scan") for kind in kinds)
    st.code("\n".join(map(command, scans)), language="shell")


def collection_failed(sources: Sequence[SourceState]) -> None:
    names = some_of([source.id for source in sources])
    st.error(literal(f"This is unknown, because {names} could not be read. Find the cause, and scan again."))
    st.code(command("doctor"), language="shell")


def filtered_out(total: int, noun: str = "rows") -> None:
    st.info(f"None of the {total:,} {noun} match these filters. Clear one to see more.")


def all_passed(total: int, noun: str = "verdicts") -> None:
    """Only for what was observed to pass."""
    st.success(f"All {total:,} {noun} passed.")


def _sources(view: View, kinds: Sequence[str]) -> list[SourceState]:
    return [source for source in view.sources if not kinds or source.attempt.kind in kinds]


def _as_frame(rows: Rows) -> pl.DataFrame:
    return rows if isinstance(rows, pl.DataFrame) else pl.DataFrame(rows, infer_schema_length=None)


def _dataframe(data: pl.DataFrame, columns: Columns | None, options: dict[str, Any]) -> None:
    config = dict(columns or {name: label(name) for name in data.columns})
    shown = data.select(list(config)) if data.columns else data
    st.dataframe(shown, column_config=config, hide_index=True, placeholder="", **options)


def _selectable(key: str, on_select: Callable[[], None] | str) -> dict[str, Any]:
    """With cells selectable, a click anywhere in a row counts."""
    return {"key": key, "on_select": on_select, "selection_mode": ["single-row", "single-cell"]}


def _clicked(key: str) -> int | None:
    selection = st.session_state.get(key, {}).get("selection", {})
    return next(iter([row for row, _ in selection.get("cells", ())] or selection.get("rows", ())), None)
