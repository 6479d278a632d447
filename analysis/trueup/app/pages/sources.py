"""What was read and what was not, what each check made of it, and how to add more."""

import streamlit as st

from trueup.app import markup as m
from trueup.app import welcome, widgets
from trueup.app.navigation import href
from trueup.app.view import View
from trueup.checks.run import CheckRun
from trueup.reports.sources import name_of
from trueup.reports.terminal import tally
from trueup.times import time_and_age
from trueup.wording import counted

TITLE = "Sources"
ORDER = 105

_STATUSES = {
    "ok": ("✓ Read", "good"),
    "partial": ("! Read in part", "doubt"),
    "stale": ("! Stale", "doubt"),
    "failed": ("✕ Failed", "bad"),
}


def show(view: View) -> None:
    rows = [
        {
            "status": m.tag(*_STATUSES[source.status]),
            "source": name_of(source.attempt).removeprefix("the "),
            "captured": time_and_age(source.attempt.captured_at, view.now),
            "what_was_read": m.joined(source.attempt.detail, source.age_note, by="<br>"),
        }
        for source in sorted(view.sources, key=lambda source: source.status == "ok")
    ]
    widgets.table(rows)
    if unread := view.judgement.unread:
        with st.expander(f"Not read: {counted(len(unread), 'item')}"):
            widgets.table(sorted(unread, key=lambda row: not row["gap"]), {"path": "What", "reason": "Why"})
    collected = {source.attempt.kind for source in view.sources}
    if absent := [kind for kind in ("repo", "cluster", "prometheus") if kind not in collected]:
        widgets.never_collected(*absent)
    welcome.offer_more(view.store)
    st.subheader("Every check", anchor=False)
    runs = sorted(
        view.judgement.runs, key=lambda run: (-run.count("fail"), -run.count("unknown"), not run.results)
    )
    checks = [
        {"title": run.check.header.title, "outcome": _outcome(run), "check": run.check.id} for run in runs
    ]
    columns = {"title": "Looks for", "outcome": "Outcome", "check": "Check"}
    widgets.table(checks, columns, {"title": lambda row: href(view, "findings", check=row["check"])})


def _outcome(run: CheckRun) -> str:
    return f"not run: add {run.not_run}" if run.not_run else "; ".join(filter(None, (tally(run), run.totals)))
