"""One verdict in full: its evidence, and what to do about it."""

from typing import Any

import streamlit as st

from trueup.app import widgets
from trueup.app.text import label, literal, prose
from trueup.app.view import View
from trueup.checks.source_states import needed_sources
from trueup.errors import TrueupError
from trueup.reports.explanation import waiver_for
from trueup.reports.patch import FIXABLE, patch_for
from trueup.reports.source_line import source_line
from trueup.reports.sources import describe
from trueup.reports.text import printable
from trueup.tables.results import Result
from trueup.times import time_and_age


def subject_of(result: Result) -> str:
    return printable(" · ".join(dict.fromkeys(filter(None, (result.env, result.subject)))))


def show_finding(view: View, result: Result) -> None:
    header = view.check_of(result).header
    with st.container(horizontal=True, vertical_alignment="center"):
        widgets.badge(result)
        st.text(subject_of(result))
        st.caption(literal(f"{result.check_id} · team {result.team or 'not known'}"), width="content")
        if result.service:
            widgets.service_link(view, result.service)
    st.subheader(literal(header.title if result.verdict == "fail" else result.check_id), anchor=False)
    st.markdown(prose(result.message))
    sides = {"Declared": result.declared, "Observed": result.observed}
    if stated := {side: value for side, value in sides.items() if value}:
        for column, (side, value) in zip(st.columns(len(stated), border=True), stated.items(), strict=True):
            column.markdown(f"**{side}**")
            column.text(printable(value))
    for name, words in {"Why it matters": header.why, "Fix": result.fix, "Waived": result.waiver}.items():
        if words:
            st.markdown(f"**{name}.** {prose(words)}")
    tabs = {"Evidence": _evidence, "SQL": _sql}
    if result.verdict == "fail":
        tabs |= {"Patch": _patch, "Waiver": _waiver}
    for tab, show in zip(st.tabs(list(tabs)), tabs.values(), strict=True):
        with tab:
            show(view, result)


def _evidence(view: View, result: Result) -> None:
    left, right = st.columns(2)
    with left:
        st.markdown("**The row behind it**")
        if result.details:
            rows = [{"measure": label(name), "value": text} for name, text in result.details.items()]
            widgets.table(rows)
        else:
            st.caption("The check gives no more than is shown above.")
    with right:
        _place(view, result)
        if result.confirm:
            st.markdown("**Confirm it without trueup**")
            st.code(result.confirm, language="shell", wrap_lines=True)
        for source in needed_sources(view.check_of(result).header, view.sources):
            if not result.env or source.attempt.env in (None, result.env):
                when = time_and_age(source.attempt.captured_at, view.now)
                st.caption(literal(f"From {describe(source.attempt)}, {when}: {source.status}"))
    if result.cause:
        same = [r for r in view.results.values() if (r.cause, r.verdict) == (result.cause, result.verdict)]
        if len(same) > 1:
            st.markdown(f"**{len(same):,} verdicts have this cause**")
            widgets.results_table(view, same, key=f"cause-{result.id}")


def _place(view: View, result: Result) -> None:
    if not (place := result.location):
        return
    st.markdown("**Source**")
    st.code(printable(place), language=None, wrap_lines=True)
    if result.line:
        try:
            st.code(source_line(result, (s.attempt for s in view.sources)), language=None, wrap_lines=True)
            st.caption("The line as it is in the checkout now, which may have changed since the scan.")
        except TrueupError as error:
            st.caption(literal(f"The line is not shown: {error}."))


def _sql(view: View, result: Result) -> None:
    check = view.check_of(result)
    params: dict[str, Any] = check.params(view.config.params.get(check.id, {}))
    if params:
        st.text("With " + ", ".join(f"${name} = {value}" for name, value in params.items()))
    st.code(check.sql, language="sql", wrap_lines=True)


def _patch(view: View, result: Result) -> None:
    if result.check_id not in FIXABLE:
        st.info("This needs a person's judgement, so it has no patch. Startup delays and budgets have one.")
        return
    # Not remembered, since it must fit the files as they are now.
    try:
        with view.analysis() as analysis:
            patch = patch_for(analysis.db, [result])
    except TrueupError as error:
        st.info(prose(f"No patch: {error}"))
        return
    for reason in patch.refusals:
        st.info(prose(f"No patch: {reason}."))
    if patch.text:
        st.code(patch.text, language="diff", wrap_lines=True)
        st.download_button(
            f"Download for `{patch.command}`", patch.text, f"{result.id}.patch", on_click="ignore"
        )
    elif not patch.refusals:
        st.info("No patch: there is nothing to change in the repository.")


def _waiver(view: View, result: Result) -> None:
    st.markdown("To accept it for a while, give a reason and add this to `trueup.toml`.")
    st.code(waiver_for(result, view.store.now().date()), language="toml")
