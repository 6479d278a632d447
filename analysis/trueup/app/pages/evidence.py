"""Measure an evidence table, and copy it as a block for an ADR."""

import json
from typing import Any

import streamlit as st

from trueup.app.answers import csv_button, kept_text, show_answer
from trueup.app.commands import command
from trueup.app.text import label, literal, prose
from trueup.app.view import View
from trueup.app.widgets import choose, data_age, needs
from trueup.checks.query_file import QueryFile
from trueup.checks.source_states import missing_sources
from trueup.errors import TrueupError
from trueup.evidence.measure import Measurement
from trueup.evidence.tables import Evidence, EvidenceHeader, evidence_tables
from trueup.wording import counted

TITLE = "Evidence"
ORDER = 90
_FIRST = "probes-against-boots"


def show(view: View) -> None:
    st.caption("A table for an ADR, with its date, sources and sample size, and the condition it depends on.")
    tables = view.cached("evidence tables", lambda _: evidence_tables(view.config))
    names = sorted(tables, key=lambda n: (bool(missing_sources(tables[n].header, view.sources)), n != _FIRST))
    envs = [row["env"] for row in view.rows("SELECT DISTINCT env FROM environments ORDER BY env")]
    left, right = st.columns([2, 1])
    with left:
        table = tables[choose("Table", names, "table") or names[0]]
    with right:
        env = choose("Environment", envs, "env", "All environments")
    params = _parameters(table)
    st.subheader(literal(table.header.title), anchor=False)
    for need in table.header.needs:
        kinds = need.split("|")
        if not any(s.attempt.kind in kinds and s.attempt.status != "failed" for s in view.sources):
            needs(view, *kinds)
            return
    if env and env not in envs:
        st.warning(f"This snapshot has no environment {literal(env)}. Choose another.")
        return
    evidence = view.evidence(table.id, env, **params)
    if not evidence.answer.rows:
        data_age(view, *(source.attempt.kind for source in evidence.sources))
        way_on = (
            "Try another environment or other parameters."
            if env or params
            else prose(f"`{command('doctor')}` tests them.")
        )
        st.info(f"The sources that were read give this table no rows, so it is evidence of nothing. {way_on}")
        return
    _show_table(view, evidence)
    _show_block(view, evidence, env, params)


def _parameters(table: QueryFile[EvidenceHeader]) -> dict[str, Any]:
    """Return those that differ from their defaults."""
    defaults, changed = table.header.params, {}
    for index, (name, default) in enumerate(defaults.items()):
        if index % 3 == 0:
            places = st.columns(3)
        written = default if isinstance(default, str) else json.dumps(default)
        text = kept_text(places[index % 3].text_input, literal(label(name)), f"p_{name}", written)
        if text and text != written:
            try:
                changed[name] = text if isinstance(default, str) else json.loads(text)
            except ValueError:
                changed[name] = text
    return changed


def _show_table(view: View, evidence: Evidence) -> None:
    data_age(view, *(source.attempt.kind for source in evidence.sources))
    if evidence.not_seen:
        st.warning(literal(f"Not seen, so rows may be missing: {', '.join(evidence.not_seen)}."))
    show_answer(evidence.answer, repr(evidence.answer)[:2000], label)
    with st.container(horizontal=True, vertical_alignment="center"):
        csv_button(evidence.answer, evidence.name)
        st.caption(counted(len(evidence.answer.rows), "row"))
    st.caption(literal(evidence.provenance))


def _show_block(view: View, evidence: Evidence, env: str | None, params: dict[str, Any]) -> None:
    st.subheader("Copy it into an ADR", anchor=False)
    example = f"An SQL condition, such as count(*) <= {len(evidence.answer.rows)}"
    holds = kept_text(st.text_input, "Holds while", "holds", placeholder=example) or None
    columns = literal(", ".join(evidence.answer.columns))
    st.caption(f"Without an aggregate, every row must meet it. It can use: {columns}.")

    def measure() -> tuple[str, Measurement]:
        with view.private() as analysis:
            return analysis.measured_block(evidence.name, env, holds, params)

    try:
        block, reading = view.apart(("block", evidence.name, env, holds, repr(params)), measure)
    except TrueupError as error:
        st.error(literal(f"No block can be written. {error}"))
        return
    if holds:
        _say_whether_it_holds(reading)
    st.code(block, language=None, height=320 if block.count("\n") > 14 else "content")
    st.caption(
        "Copy it with the button in its corner. "
        + prose(f"Later, `{command('evidence verify docs/')}` measures it again.")
    )


def _say_whether_it_holds(reading: Measurement) -> None:
    if reading.holds is None:
        st.warning("The condition is NULL on this snapshot, so the block could not be verified.")
    elif not reading.holds:
        st.error("The condition does not hold on this snapshot, so the block would be broken from the start.")
    elif any(source.status != "ok" for source in reading.evidence.needed):
        st.warning(
            "The condition holds for the rows that were seen, but a source is failed, stale or partial."
        )
    else:
        st.success("The condition holds on this snapshot.")
