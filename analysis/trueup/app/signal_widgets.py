"""What pages of signals share: sections, a search box and lists of findings."""

from collections.abc import Callable, Mapping

import polars as pl
import streamlit as st

from trueup.app import widgets
from trueup.app.view import View
from trueup.reports.signal_charts import is_stale


def show_section(
    view: View,
    sections: Mapping[str, Callable[[View], None]],
    captions: list[str] | None = None,
    first: int = 0,
) -> None:
    """Unlike tabs, only the chosen section runs its queries."""
    wanted = st.query_params.get("section", "")
    st.session_state["chosen-section"] = wanted if wanted in sections else list(sections)[first]
    chosen = st.radio(
        "Section",
        list(sections),
        key="chosen-section",
        on_change=widgets.keep,
        args=("chosen-section", "section"),
        captions=captions,
        horizontal=True,
        label_visibility="collapsed",
    )
    sections[chosen](view)


def headline(view: View, text: str, rows: pl.DataFrame, *kinds: str) -> None:
    """A count from a stale source must not read as today's."""
    stale = rows.select(is_stale(view.sources, *kinds).any()).item()
    st.subheader(f"Stale. When last read: {text}" if stale else text, anchor=False)


def search(rows: pl.DataFrame, title: str, param: str, *columns: str) -> pl.DataFrame:
    """Keep the rows that have every typed word in one of these columns."""
    words = widgets.words_typed(title, param)
    text = pl.concat_str(columns, separator=" ", ignore_nulls=True).str.to_lowercase()
    found = rows.filter(True, *(text.str.contains(word, literal=True) for word in words))
    widgets.say_hidden(len(found), len(rows), "rows")
    return found


def listing(rows: pl.DataFrame, total: int, noun: str, columns: widgets.Columns) -> None:
    if rows.is_empty():
        widgets.filtered_out(total, noun)
    else:
        widgets.table(rows, columns)


def findings(view: View, title: str, *checks: str, env: str | None = None) -> None:
    """List what these checks did not pass. Each of `checks` is an ID, or the start of some."""
    open_results = [
        result
        for result in view.judgement.results
        if result.check_id.startswith(checks) and result.verdict != "pass" and env in (None, result.env)
    ]
    if open_results:
        st.subheader(title, anchor=False)
        widgets.results_table(view, open_results)
