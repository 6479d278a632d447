"""The ledger of constants: each value in force, its age, its reading and its verdict."""

import streamlit as st

from trueup.app import widgets
from trueup.app.text import literal, prose
from trueup.app.view import View
from trueup.app.widgets import VERDICTS
from trueup.reports.constants import Ledger
from trueup.tables.results import Result

_COLUMNS = {
    "verdict": "Verdict",
    "env": "Environment",
    "workload": "Workload",
    "constant": "Constant",
    "value": "Value",
    "age": "Age",
    "reading": "Reading",
    "recorded": "Recorded",
    "place": "Set in",
}


def show_ledger(view: View) -> None:
    results = view.judgement.results
    ledger = view.cached("ledger", lambda analysis: Ledger.of(analysis.db, results))
    for sentence in ledger.summary():
        st.markdown(prose(sentence))
    if not ledger.lines:
        return
    by_key = {f"{line.env}:{line.workload}:{line.constant}:{line.place}": line for line in ledger.lines}
    rows = [
        {"key": key, **{column: getattr(line, column) for column in _COLUMNS}} for key, line in by_key.items()
    ]
    if chosen := by_key.get(widgets.select_row(rows, "constant", "key", _COLUMNS) or ""):
        with st.container(border=True):
            st.markdown(
                f"**{literal(chosen.constant)}** in {literal(chosen.place or 'no file that was read')}"
            )
            st.text(chosen.reading or "Nothing measures it. A [[constant]] in trueup.toml can say how.")
            st.text(f"Recorded: {chosen.recorded}" if chosen.recorded else "No reason is recorded for it.")
            show_verdicts(view, chosen.results)


def show_verdicts(view: View, results: list[Result]) -> None:
    """A few verdicts in full, which a table would clip."""
    for result in sorted(results, key=lambda result: list(VERDICTS).index(result.verdict)):
        verdict, message, more = st.columns([2, 9, 2], vertical_alignment="center")
        with verdict:
            widgets.badge(result)
        message.markdown(prose(result.message))
        with more:
            widgets.finding_link(view, result.id, "Evidence")
