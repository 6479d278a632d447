"""What pages share: tables, choices kept in the URL, data age and empty states."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import polars as pl
import streamlit as st

from trueup.app import markup as m
from trueup.app.cards import finding_href
from trueup.app.commands import command
from trueup.app.text import label, literal
from trueup.app.view import View
from trueup.checks.source_states import HOW_TO_ADD, SourceState
from trueup.reports.sources import KIND_NAMES
from trueup.tables.results import Result
from trueup.times import time_and_age
from trueup.wording import some_of

Rows = pl.DataFrame | Sequence[Mapping[str, Any]]
# Each column's heading. Only the columns named are shown, in this order.
Columns = Mapping[str, str]

MAX_ROWS = 200
_COMMANDS = {
    "repo": "scan PATH/TO/REPOSITORY",
    "code": "scan PATH/TO/REPOSITORY",
    "cluster": "scan --context CONTEXT",
    "prometheus": "scan --prometheus URL",
}


def table(
    rows: Rows,
    columns: Columns | None = None,
    links: Mapping[str, Callable[[Mapping[str, Any]], str]] | None = None,
    chosen: int | None = None,
) -> None:
    """`links` gives, for some columns, where a row's cell leads."""
    records = rows.head(MAX_ROWS).to_dicts() if isinstance(rows, pl.DataFrame) else rows[:MAX_ROWS]
    headings = columns or {name: label(name) for name in (records[0] if records else ())}

    def shown(row: Mapping[str, Any], name: str) -> Any:
        return (
            m.anchor(str(row[name]), links[name](row)) if links and name in links and row[name] else row[name]
        )

    m.show_table(
        list(headings.values()), [[shown(row, name) for name in headings] for row in records], chosen
    )
    if len(rows) > MAX_ROWS:
        st.caption(f"These are the first {MAX_ROWS} of {len(rows):,}. Filter to see the others.")


def results_table(view: View, results: Iterable[Result]) -> None:
    """Verdicts, failures first. Each subject leads to its evidence."""
    ordered = sorted(results, key=lambda result: list(m.VERDICTS).index(result.verdict))
    rows = [
        {
            "result": one,
            "verdict": m.verdict_tag(one),
            "env": one.env,
            "subject": one.subject,
            "message": one.message,
        }
        for one in ordered
    ]
    columns = {"verdict": "Verdict", "env": "Environment", "subject": "Subject", "message": "Found"}
    table(rows, columns, {"subject": lambda row: finding_href(view, row["result"])})


def choose(
    title: str, options: Iterable[str], param: str, everything: str | None = None, noun: str | None = None
) -> str | None:
    """A select box kept in the URL. With `everything` ("All teams") it may be left empty, giving None."""
    values = list(options)
    wanted = st.query_params.get(param)
    if wanted and wanted not in values:
        if everything:
            # Dropping the filter would show other rows than the link meant.
            values.append(wanted)
        else:
            st.warning(f"There is no {noun or title.lower()} {literal(wanted)} here, so the first is shown.")
    key = f"choose-{param}"
    st.session_state[key] = wanted if wanted in values else None if everything or not values else values[0]
    index = None if everything else 0
    return st.selectbox(
        title, values, index=index, key=key, placeholder=everything, on_change=keep, args=(key, param)
    )


def keep(key: str, param: str) -> None:
    """Put a widget's value into the URL."""
    if st.session_state[key]:
        st.query_params[param] = st.session_state[key]
    else:
        st.query_params.pop(param, None)


def words_typed(title: str, param: str) -> list[str]:
    key = f"text-{param}"
    st.session_state[key] = st.query_params.get(param, "")
    return (
        st.text_input(title, key=key, placeholder="Part of a name", on_change=keep, args=(key, param))
        .lower()
        .split()
    )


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
        parts = (f"{when}: {some_of(list(dict.fromkeys(names)), shown=4)}" for when, names in read.items())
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
    names = " or ".join(KIND_NAMES[kind] for kind in kinds)
    st.info(f"Not seen: no {names} has been collected. Scan again, adding {ways}.")
    scans = dict.fromkeys(_COMMANDS.get(kind, "scan") for kind in kinds)
    st.code("\n".join(map(command, scans)), language="shell", wrap_lines=True)


def collection_failed(sources: Sequence[SourceState]) -> None:
    names = some_of([source.id for source in sources])
    st.error(literal(f"This is unknown, because {names} could not be read. Find the cause, and scan again."))
    st.code(command("doctor"), language="shell")


def filtered_out(total: int, noun: str = "rows") -> None:
    st.info(f"None of the {total:,} {noun} match these filters. Clear one to see more.")


def say_hidden(shown: int, total: int, noun: str) -> None:
    if 0 < shown < total:
        st.caption(f"The filters hide {total - shown:,} of {total:,} {noun}.")


def _sources(view: View, kinds: Sequence[str]) -> list[SourceState]:
    return [source for source in view.sources if not kinds or source.attempt.kind in kinds]
