"""One verdict in full: its evidence, its line, and what to do about it."""

import streamlit as st

from trueup.app import cards, widgets
from trueup.app import markup as m
from trueup.app.navigation import href
from trueup.app.patch import show_patch
from trueup.app.text import label, literal, prose
from trueup.app.view import View
from trueup.checks.findings import Finding
from trueup.checks.source_states import needed_sources
from trueup.errors import TrueupError
from trueup.reports.explanation import waiver_for
from trueup.reports.ladder import ladder_of
from trueup.reports.names import owner_of
from trueup.reports.source_line import source_line
from trueup.reports.sources import describe
from trueup.reports.text import printable
from trueup.tables.results import Result
from trueup.times import time_and_age

TITLE = "Finding"
ORDER = 21


def show(view: View) -> None:
    wanted = st.query_params.get("id", "")
    if not (result := view.results.get(wanted)):
        st.warning(f"This snapshot has no finding {literal(wanted)}. Try another snapshot.")
        m.show_links({"All findings": href(view, "findings")})
        return
    header = view.check_of(result).header
    is_fault = result.verdict in ("fail", "waived")
    st.subheader(literal(header.title if is_fault else f"Looked for: {header.title}"), anchor=False)
    _summary(view, result)
    for name, words in {
        "What to do": result.fix,
        "Why it matters": header.why,
        "Waived": result.waiver,
    }.items():
        if words:
            st.markdown(f"**{name}.** {prose(words)}")
    _place(view, result)
    show_patch(view, [result])
    if result.confirm:
        st.markdown("##### Confirm it without trueup")
        st.code(result.confirm, language="shell", wrap_lines=True)
    _same_cause(view, result)
    _behind_it(view, result)


def _summary(view: View, result: Result) -> None:
    owner = owner_of(view.whole(Finding([result])), view.judgement.platform_team)
    place = " in ".join(dict.fromkeys(filter(None, (result.subject, result.env))))
    cause = f"Cause: {result.cause}" if result.cause and result.verdict != "pass" else None
    note = m.joined(f"Owner: {owner}", result.check_id, f"id {result.id}")
    m.show(m.card(m.joined(m.verdict_tag(result), place, by=" "), result.message, cause, note=note))
    sides = {"Declared": result.declared, "Observed": result.observed}
    if stated := [(side, value) for side, value in sides.items() if value]:
        for column, (side, value) in zip(st.columns(len(stated)), stated, strict=True):
            with column:
                m.show(m.card(m.tag(side), value))
    if ladder := view.cached(("ladder", result.id), lambda analysis: ladder_of(analysis.db, result)):
        m.show(cards.ladder_steps(ladder))
    links = (
        {f"Service {result.service}": href(view, "service", service=result.service)} if result.service else {}
    )
    if result.check_id.startswith("probes/"):
        links["Its boots"] = href(view, "startup", container=f"{result.env}: {result.subject}")
    if result.check_id.startswith(("constants/", "probes/")):
        lines = (line for line in view.ledger.lines if any(one.id == result.id for one in line.results))
        if line := next(lines, None):
            is_read = line.row["reading"] is not None or result.check_id.startswith("probes/")
            links["Its value against its reading" if is_read else "The constant"] = href(
                view, "constants", constant=line.id
            )
    m.show_links(links | {"All findings": href(view, "findings")})


def _place(view: View, result: Result) -> None:
    if not (place := result.location):
        return
    st.markdown("##### Its line")
    if result.line:
        try:
            line = source_line(result, (source.attempt for source in view.sources))
            st.code(f"# {printable(place)}\n{line}", language="yaml", wrap_lines=True)
            masked = " Quoted text is left out, since it may be secret." * ('"..."' in line)
            st.caption(f"The line in the checkout now, which may have changed since the scan.{masked}")
            return
        except TrueupError as error:
            st.caption(literal(f"The line is not shown: {error}."))
    st.code(printable(place), language=None, wrap_lines=True)


def _same_cause(view: View, result: Result) -> None:
    same = [
        one
        for one in view.results.values()
        if result.cause and (one.cause, one.verdict) == (result.cause, result.verdict)
    ]
    if len(same) > 1:
        with st.expander(f"{len(same):,} results have this cause"):
            widgets.results_table(view, same)


def _behind_it(view: View, result: Result) -> None:
    check = view.check_of(result)
    if result.details:
        with st.expander("The figures behind it"):
            widgets.table([{"figure": label(name), "value": text} for name, text in result.details.items()])
    with st.expander("The check's SQL"):
        if params := check.params(view.config.params.get(check.id, {})):
            st.text("With " + ", ".join(f"${name} = {value}" for name, value in params.items()))
        st.code(check.sql, language="sql", wrap_lines=True)
    if result.verdict == "fail":
        with st.expander("Accept it for a while"):
            st.markdown("Give a reason, and add this to `trueup.toml`.")
            st.code(waiver_for(result, view.store.now().date()), language="toml", wrap_lines=True)
    for source in needed_sources(check.header, view.sources):
        if not result.env or source.attempt.env in (None, result.env):
            when = time_and_age(source.attempt.captured_at, view.now)
            st.caption(literal(f"From {describe(source.attempt)}, {when}: {source.status}"))
