"""Run one SELECT in the sandbox, beside a browser of the tables."""

import re

import streamlit as st

from trueup.app.answers import csv_button, kept_text, show_answer
from trueup.app.text import literal
from trueup.app.view import View
from trueup.app.widgets import choose, data_age, keep, table
from trueup.errors import TrueupError
from trueup.reports.schema import columns_of, public_tables, table_doc, tables_about
from trueup.store.sandbox import MEMORY_LIMIT, TIME_LIMIT_S, Answer, ask
from trueup.tables import TABLES
from trueup.wording import counted

TITLE = "SQL"
ORDER = 110
EXAMPLES = {
    "What was read": "SELECT source, status, captured_at, detail\nFROM sources\nORDER BY source",
    "Failures by check": """SELECT check_id,
    count(*) FILTER (verdict = 'fail') AS failing,
    count(*) FILTER (verdict = 'unknown') AS unknown,
    count(*) AS verdicts
FROM results
GROUP BY ALL
ORDER BY failing DESC, check_id""",
    "Slowest boots": """SELECT env, workload, count(*) AS boots,
    median(seconds) AS median_s, max(seconds) AS slowest_s
FROM usable_boots
GROUP BY ALL
ORDER BY slowest_s DESC, workload""",
    "Direct publishes": """SELECT service, path, line, topic
FROM publish_sites
WHERE kind = 'direct'
ORDER BY ALL""",
    "Workloads over time": """SELECT snapshot, env, count(*) AS workloads
FROM history.workloads
WHERE side = 'live'
GROUP BY ALL
ORDER BY ALL""",
}


def show(view: View) -> None:
    data_age(view)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("Examples:", width="content")
        for name, example in EXAMPLES.items():
            st.button(name, on_click=_put, args=(example,), key=f"example-{name}")
    # In a form, an edit changes nothing until it is run, so the answer is always that of the last query run.
    query = st.query_params.get("q", EXAMPLES["What was read"]).strip()
    with st.form("query", border=False):
        st.session_state["text-q"] = query
        st.text_area("Query", key="text-q", height=170)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.form_submit_button("Run", type="primary", key="run", on_click=keep, args=("text-q", "q"))
            st.caption(
                f"Or Ctrl+Enter. One DuckDB SELECT, on copies, with no files or network, "
                f"for at most {TIME_LIMIT_S:g} s and in {MEMORY_LIMIT}. The link keeps the query."
            )
    st.html("<style>.st-key-text-q textarea { font-family: monospace; font-size: 0.85rem }</style>")
    if query:
        _show_result(view, query)
    _show_schema()


def _put(query: str) -> None:
    st.query_params["q"] = query


def _show_result(view: View, query: str) -> None:
    # An answer may have a million rows, so each visitor keeps only the last.
    asked = (id(view), view.snapshot.id, query)
    if st.session_state.get("answered", [None])[0] != asked or st.session_state["run"]:
        with st.spinner("Running the query", show_time=True):
            st.session_state["answered"] = (asked, _answer(view, query))
    answer = st.session_state["answered"][1]
    if isinstance(answer, str):
        st.error(literal(answer))
    elif not answer.rows:
        st.info(
            "The query gave no rows. That can mean not collected: `sources` and `unread` say what was read."
        )
    else:
        show_answer(answer, query)
        with st.container(horizontal=True, vertical_alignment="center"):
            csv_button(answer, "query")
            st.caption(f"{counted(len(answer.rows), 'row')}, as the query that was last run gave them")


def _answer(view: View, query: str) -> Answer | str:
    try:
        with view.private() as analysis:
            return ask(analysis.db, query)
    except TrueupError as error:
        reason = re.sub(r"^\w[\w ]* Error: ", "", str(error)).replace(
            "Candidate bindings:", "Similar columns:"
        )
        return f"The query could not be run: {reason}"


def _show_schema() -> None:
    st.subheader("Tables", anchor=False)
    left, right = st.columns(2)
    words = kept_text(
        left.text_input, "Search names and meanings", "search", placeholder="For example: restart"
    )
    names = tables_about(words) if words else sorted(public_tables(), key=lambda name: name != "results")
    if not names:
        st.info(f"None of the {len(public_tables())} tables mention {literal(words)}. Try fewer words.")
        return
    if words and st.query_params.get("table") not in names:
        st.query_params.pop("table", None)
    with right:
        name = choose("Table", names, "table") or names[0]
    # These descriptions ship with trueup, and are written as Markdown.
    st.markdown(table_doc(name))
    if name in TABLES and TABLES[name].stored:
        st.caption(f"`history.{name}` has the rows of every snapshot.")
    rows = [{"column": c.name, "type": c.sql_type, "meaning": c.doc} for c in columns_of(name)]
    table(rows)
    st.button(
        "Query this table", on_click=_put, args=(f"SELECT *\nFROM {name}\nLIMIT 100",), key="query-table"
    )
