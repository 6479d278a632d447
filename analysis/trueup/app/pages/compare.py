"""What changed between two snapshots: coverage first, then findings."""

from contextlib import AbstractContextManager, nullcontext
from datetime import datetime

import streamlit as st

from trueup.api import Analysis
from trueup.app.commands import command
from trueup.app.navigation import page
from trueup.app.text import literal, plain, prose
from trueup.app.view import View
from trueup.app.widgets import VERDICTS, choose, data_age, filtered_out, select_row, table
from trueup.changes.between import between, in_environments
from trueup.changes.compare import STATUSES, Change, Comparison, Status
from trueup.reports.diff import coverage_notes, diff_markdown
from trueup.store.folder import Snapshot

TITLE = "Compare"
ORDER = 80
_MEANINGS: dict[Status, str] = {
    "no longer observable": "It failed, and is now out of sight. That is not a fix.",
    "regressed": "It passed before, and fails now.",
    "new": "It was absent or unknown and fails now, or it has another or a worse fault.",
    "fixed": "It failed, and is now seen to pass.",
    "removed": "It failed, and is gone from a scope that was read again.",
    "waived": "It fails under a waiver.",
    "persisting": "It fails on both sides, with no other or worse fault.",
}


def show(view: View) -> None:
    if len(view.snapshots) < 2:
        st.info(
            "There is no earlier snapshot to compare this one with. Choose a later one, or collect again."
        )
        st.code(command("collect"), language="shell")
        return
    boxes = st.columns(4)
    with boxes[1]:
        later = _snapshot("Now (UTC)", view.snapshots[1:], "now")
    with boxes[0]:
        earlier = later and _snapshot("Then (UTC)", view.snapshots[: view.snapshots.index(later)], "then")
    if not (earlier and later):
        return
    with st.spinner("Judging both snapshots"):
        whole = view.cached(("compare", earlier, later), lambda open_: _compare(view, open_, earlier, later))
    results = [*whole.then.results, *whole.now.results]
    with boxes[2]:
        env = choose("Environment", sorted({r.env for r in results if r.env}), "env", "All environments")
    with boxes[3]:
        team = choose("Team", sorted({r.team for r in results if r.team}), "team", "All teams")
    diff = in_environments(whole.narrowed([], [team] if team else []), [env] if env else [])
    if later == view.snapshot:
        data_age(view)
    _show_coverage(diff)
    st.subheader("Findings", anchor=False)
    if diff.changes:
        _show_findings(view, diff, earlier, later)
    elif whole.changes:
        filtered_out(len(whole.changes), "failures")
    else:
        judged = sum(result.verdict == "pass" for result in diff.now.results)
        st.info(f"Nothing fails on either side. {judged:,} of {len(diff.now.results):,} verdicts pass now.")
    st.download_button(
        "Download as Markdown",
        lambda: diff_markdown(diff, diff.outcome()),
        f"changes-{earlier.taken_at:%Y-%m-%d}-to-{later.taken_at:%Y-%m-%d}.md",
        "text/markdown",
        on_click="ignore",
        icon=":material/download:",
    )


def _snapshot(title: str, snapshots: list[Snapshot], param: str) -> Snapshot | None:
    """The newest by default. A link to one that is not offered never shows another in its place."""
    by_id = {snapshot.id: snapshot for snapshot in reversed(snapshots)}
    names = {name: f"{snapshot.taken_at:%Y-%m-%d %H:%M:%S}" for name, snapshot in by_id.items()}
    if len(set(names.values())) < len(names):
        names = {name: name for name in names}
    wanted = st.query_params.get(param) or snapshots[-1].id
    st.session_state[param] = wanted if wanted in by_id else None

    def keep() -> None:
        st.query_params[param] = st.session_state[param]
        if st.query_params.get("then", "") >= st.query_params.get("now", "~"):
            del st.query_params["then"]

    st.selectbox(title, list(names), format_func=lambda name: names[name], key=param, on_change=keep)
    if wanted not in by_id:
        advice = prose(f"`{command('snapshots')}` lists them.")
        st.error(f"Snapshot {literal(wanted)} was pruned, or is out of order. {advice}")
    return by_id.get(wanted)


def _compare(view: View, opened: Analysis, earlier: Snapshot, later: Snapshot) -> Comparison:
    def opener(snapshots: list[Snapshot], now: datetime) -> AbstractContextManager[Analysis]:
        same = (snapshots, now) == (opened.db.snapshots, opened.db.now)
        return nullcontext(opened) if same else Analysis(snapshots, now, view.config)

    return between(view.store, opener, earlier.id, later.id)


def _show_coverage(diff: Comparison) -> None:
    st.subheader("Coverage", anchor=False)
    if any(change.loss for change in diff.coverage):
        st.warning("Less is seen than before. A failure that went out of sight is never counted as fixed.")
    if diff.coverage:
        rows = [
            {
                "change": f"▼ Loss: {change.what}" if change.loss else change.what.capitalize(),
                "source": change.source,
                "detail": plain(change.detail),
            }
            for change in diff.coverage
        ]
        table(rows, height=215 if len(rows) > 5 else "auto")
    for note in coverage_notes(diff):
        st.markdown(literal(note))


def _show_findings(view: View, diff: Comparison, earlier: Snapshot, later: Snapshot) -> None:
    groups = {status: diff.by_cause(status) for status in STATUSES}
    with st.container(horizontal=True, gap="large"):
        for status in STATUSES:
            st.metric(status.capitalize(), len(groups[status]), help=_MEANINGS[status], width="content")
    st.caption("Subjects of one class that share a cause are one finding. Click a row to see both sides.")
    by_id = {group[0].failure.id: group for status in STATUSES for group in groups[status]}
    rows = [_finding_row(view, group) for group in by_id.values()]
    columns = {
        "status": st.column_config.TextColumn("Change", width=150),
        "finding": st.column_config.TextColumn("Finding", width=410),
        "subjects": st.column_config.NumberColumn("Subjects", width=75),
        "where": st.column_config.TextColumn("First subject", width=440),
    }
    if chosen := select_row(rows, "change", "id", columns):
        _show_both_sides(view, by_id[chosen], earlier, later)


def _title(view: View, check_id: str) -> str:
    return view.checks[check_id].header.title if check_id in view.checks else check_id


def _finding_row(view: View, group: list[Change]) -> dict[str, str | int]:
    failure = group[0].failure
    where = " ".join(filter(None, (failure.env, failure.subject)))
    return {
        "id": failure.id,
        "status": group[0].status.capitalize(),
        "finding": _title(view, failure.check_id),
        "subjects": len(group),
        "where": where,
    }


def _show_both_sides(view: View, group: list[Change], earlier: Snapshot, later: Snapshot) -> None:
    lead = group[0]
    with st.container(border=True):
        st.subheader(literal(_title(view, lead.failure.check_id)), anchor=False)
        st.caption(f"{lead.status.capitalize()}: {literal(lead.failure.check_id)}. {_MEANINGS[lead.status]}")
        for name, text in (
            ("Subject", lead.failure.subject),
            ("Cause", lead.failure.cause),
            ("Note", lead.note),
        ):
            if text:
                st.markdown(f"**{name}:** {literal(text)}")
        sides = (("Then", lead.then, earlier), ("Now", lead.now, later))
        for column, (name, result, snapshot) in zip(st.columns(2), sides, strict=True):
            verdict = literal(VERDICTS[result.verdict]) if result else "Absent"
            column.markdown(f"**{name}, {snapshot.taken_at:%Y-%m-%d}:** {verdict}")
            if result:
                column.markdown(prose(result.message or ""))
                where = {"snapshot": snapshot.id, "finding": result.id}
                icon = ":material/arrow_forward:"
                column.page_link(page("findings"), label="Open it there", icon=icon, query_params=where)
        if len(group) > 1:
            table([_subject_row(change) for change in group])


def _subject_row(change: Change) -> dict[str, str | None]:
    sides = {"then": change.then, "now": change.now}
    states = {
        name: f"{VERDICTS[r.verdict]}: {plain(r.message)}" if r else "Absent" for name, r in sides.items()
    }
    return {"env": change.failure.env, "subject": change.failure.subject, **states}
