"""For pages where the visitor writes the question: text kept in the URL, and an answer with its CSV."""

import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

import polars as pl
import streamlit as st

from trueup.reports.tabular import as_csv, cell
from trueup.store.cache import key_of
from trueup.store.sandbox import Answer

MAX_SHOWN = 10_000


def kept_text(widget: Callable[..., Any], title: str, param: str, default: str = "", **options: Any) -> str:
    """A text box that follows `?param=`, so that a link or a button can fill it."""
    key = f"text-{param}"
    st.session_state[key] = st.query_params.get(param, default)

    def keep() -> None:
        if st.session_state[key] == default:
            st.query_params.pop(param, None)
        else:
            st.query_params[param] = st.session_state[key]

    return str(widget(title, key=key, on_change=keep, **options)).strip()


def show_answer(answer: Answer, key: str, heading: Callable[[str], str] = str) -> None:
    """Under another `key` the grid starts afresh, without the last answer's widths and sort."""
    rows = answer.rows[:MAX_SHOWN]
    # Keyed by position, since SQL lets two columns share a name.
    data = pl.DataFrame({f"c{n}": _column([row[n] for row in rows]) for n in range(len(answer.columns))})
    config = {
        name: _looks(data[name], heading(one)) for name, one in zip(data.columns, answer.columns, strict=True)
    }
    with st.container(key=f"answer-{key_of(key)}"):
        height: Any = 320 if len(rows) > 8 else "auto"
        st.dataframe(
            data, column_config=config, hide_index=True, placeholder="", height=height, key=key_of(key)
        )
    if len(rows) < len(answer.rows):
        st.caption(f"The first {len(rows):,} of {len(answer.rows):,} rows are shown. The CSV has them all.")


def _looks(values: pl.Series, heading: str) -> Any:
    if not values.dtype.is_numeric():
        return st.column_config.TextColumn(heading)
    # The grid sizes a column by its first rows, and would cut a longer number further down.
    longest = max(len(heading), *(len(cell(value)) for value in values))
    return st.column_config.NumberColumn(heading, format="plain", width=40 + 9 * longest)


def csv_button(answer: Answer, name: str) -> None:
    st.download_button(
        "Download CSV",
        lambda: as_csv(answer),
        f"{name.replace('/', '-')}.csv",
        "text/csv",
        on_click="ignore",
        icon=":material/download:",
    )


def _column(values: Sequence[Any]) -> pl.Series:
    """Figures keep their type, so that they sort, unless a browser would show other digits than the CSV."""

    present = [value for value in values if value is not None]
    kinds = set(map(type, present))
    if kinds == {int} and max(map(abs, present)) < 2**53:
        return pl.Series(values)
    if kinds in ({float}, {Decimal}) and all(map(_is_shown_whole, present)):
        return pl.Series([None if value is None else float(value) for value in values], dtype=pl.Float64)
    return pl.Series([None if value is None else cell(value) for value in values], dtype=pl.String)


def _is_shown_whole(value: float | Decimal) -> bool:
    return cell(value) == cell(float(value)) and bool(re.fullmatch(r"-?\d+(\.\d{1,20})?", cell(value)))
