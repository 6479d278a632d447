"""What changed between two snapshots: coverage first, then findings."""

import streamlit as st

from trueup.app import markup as m
from trueup.app.cards import brief
from trueup.app.commands import command
from trueup.app.navigation import href
from trueup.app.text import file_name, literal, prose
from trueup.app.view import View
from trueup.app.widgets import choose, data_age, filtered_out, say_hidden, table
from trueup.changes.compare import Change, ChangeClass, Comparison
from trueup.reports.diff import coverage_notes, diff_markdown
from trueup.reports.names import places_of, titles_of
from trueup.store.folder import Snapshot
from trueup.tables.results import UNOWNED
from trueup.wording import counted

TITLE = "Changes"
ORDER = 80
_MAX_CARDS = 30
_MAX_COVERAGE_ROWS = 6
_MEANINGS: dict[ChangeClass, str] = {
    "no longer observable": "It failed, and is now out of sight. That is not a fix.",
    "regressed": "It passed before, and fails now.",
    "new": "It was absent or unknown and fails now, or it has another or a worse fault.",
    "fixed": "It failed, and is now seen to pass.",
    "fixed in part": "Some of its places pass now, and others still fail.",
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
    boxes = [*st.columns(2), *st.columns(2)]
    with boxes[1]:
        later = _snapshot("Now (UTC)", view.snapshots[1:], "now")
    with boxes[0]:
        earlier = later and _snapshot("Then (UTC)", view.snapshots[: view.snapshots.index(later)], "then")
    if not (earlier and later):
        return
    with st.spinner("Judging both snapshots"):
        whole = view.comparison(earlier, later)
    results = [*whole.then.results, *whole.now.results]
    with boxes[2]:
        env = choose("Environment", sorted({r.env for r in results if r.env}), "env", "All environments")
    with boxes[3]:
        team = choose("Team", sorted({r.team or UNOWNED for r in results}), "team", "All teams")
    diff = whole.narrowed(teams=[team] if team else [], envs=[env] if env else [])
    say_hidden(len(diff.changes), len(whole.changes), "failing subjects")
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
        lambda: diff_markdown(diff, diff.outcome(), [*filter(None, (team, env))]),
        file_name(
            f"changes-{earlier.taken_at:%Y-%m-%d}-to-{later.taken_at:%Y-%m-%d}", team or "all-teams", env
        )
        + ".md",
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


def _show_coverage(diff: Comparison) -> None:
    st.subheader("Coverage", anchor=False)
    if any(change.loss for change in diff.coverage):
        st.warning("Less is seen than before. A failure that went out of sight is never counted as fixed.")
    if diff.coverage:
        rows = [
            {
                "change": f"▼ Loss: {change.what}" if change.loss else change.what.capitalize(),
                "source": change.source,
                "detail": change.detail,
            }
            for change in diff.coverage
        ]
        is_long = len(rows) > _MAX_COVERAGE_ROWS
        with st.expander(f"{counted(len(rows), 'change')} in what was read") if is_long else st.container():
            table(rows)
    for note in coverage_notes(diff):
        st.markdown(literal(note))


def _show_findings(view: View, diff: Comparison, earlier: Snapshot, later: Snapshot) -> None:
    m.show_tiles(m.Tile(name.capitalize(), f"{count:,}") for name, count in diff.finding_counts().items())
    titles = titles_of(diff.now)

    def card(group: list[Change]) -> m.Markup:
        lead = group[0]
        name = f"{titles[lead.failure.check_id]}: {places_of(change.failure for change in group)}"
        sides = (
            m.joined(
                m.anchor(word, href(view, "finding", snapshot=at.id, id=result.id)),
                m.verdict_tag(result),
                brief(result.message),
                by=" ",
            )
            if result
            else f"{word} absent"
            for word, result, at in (("Then:", lead.then, earlier), ("Now:", lead.now, later))
        )
        return m.card(
            m.Markup(f"<b>{m.safe(name)}</b>"), *sides, note=m.joined(counted(len(group), "place"), lead.note)
        )

    for name, groups in diff.findings.items():
        if groups:
            with st.expander(
                f"**{name.capitalize()}: {len(groups):,}.** {_MEANINGS[name]}", name != "persisting"
            ):
                m.show(*map(card, groups[:_MAX_CARDS]))
                if len(groups) > _MAX_CARDS:
                    st.caption(f"These are the worst {_MAX_CARDS}. The download has them all.")
