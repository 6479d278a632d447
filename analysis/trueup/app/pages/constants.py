"""Which constants have gone stale: each one's value against its reading, and the commit that set it."""

import shlex
from datetime import datetime

import streamlit as st

from trueup.api import Analysis
from trueup.app import cards, widgets
from trueup.app import markup as m
from trueup.app.navigation import here, href
from trueup.app.patch import show_patch
from trueup.app.text import literal, prose
from trueup.app.view import View
from trueup.changes.ages import spread
from trueup.measures.constants.wording import in_words
from trueup.reports.constant_chart import story_chart
from trueup.reports.constant_story import READINGS, Story, story_of
from trueup.reports.constants import Line
from trueup.store.database import Record
from trueup.store.folder import up_to

TITLE = "Constants"
ORDER = 25

_MAX_CARDS = 12
_PAST_READINGS = 6
_MEASURED = "SELECT DISTINCT snapshot FROM history.sources WHERE kind = 'prometheus' AND status <> 'failed'"
_COLUMNS = {
    "verdict": "Verdict",
    "constant": "Constant",
    "value": "Value",
    "workload": "Workload",
    "env": "Environment",
    "reading": "Reading",
}


def show(view: View) -> None:
    if not widgets.needs(view, "repo", "code", "cluster"):
        return
    ledger = view.ledger
    headline, *unknowns = ledger.summary()
    st.subheader(literal(headline), anchor=False)
    if not ledger.lines:
        return
    stale, wanted = ledger.stale(), st.query_params.get("constant")
    chosen = next((line for line in (*stale, *ledger.lines) if line.id == wanted), None)
    if wanted and not chosen:
        st.warning("This snapshot does not have the constant that the link names.")
    if chosen := chosen or next(iter(stale), None):
        story, others = st.columns([2, 1], gap="medium")
        with story:
            _story(view, chosen)
        with others:
            links = ((line, href(view, "constants", constant=line.id)) for line in stale[:_MAX_CARDS])
            m.show(*(cards.constant_card(line, link, chosen=line.id == chosen.id) for line, link in links))
    st.markdown("##### Every constant")
    for sentence in unknowns:
        st.caption(prose(sentence))
    _listing(view, ledger.folded())


def _story(view: View, line: Line) -> None:
    past = (
        view.apart("past readings", lambda: _past_readings(view)) if line.row["reading"] is not None else {}
    )
    story = view.cached(("story", line.id), lambda analysis: story_of(analysis.db, line, past))
    where = " in ".join(filter(None, (line.workload, line.env)))
    name = f"{line.constant[:1].upper()}{line.constant[1:]}" if " " in line.constant else line.constant
    st.markdown(f"#### {literal(f'{name}: {where}' if where else name)}")
    if line.value:
        m.show_tiles(_tiles(line, story))
    if chart := story_chart(story):
        st.altair_chart(chart, width="stretch")
        if (
            story.readings
            and story.readings[0].since < story.readings[0].until
            and story.reading_unit == story.unit
        ):
            st.caption(
                "Each blue line is one reading, drawn over the days that it covers. Every scan adds one."
            )
    if line.set_at:
        commit = f" in commit {story.commit[:8]}" if story.commit else ""
        heading = f"Set on {line.set_at:%Y-%m-%d}{commit}, {line.age} ago"
    else:
        heading = (
            "Nothing sets it, so the default applies" if line.is_default else "When it was set is not known"
        )
    subject = story.commit_subject and f"“{story.commit_subject}”"
    recorded = f"Recorded beside it: {line.recorded}" if line.recorded else "No reason is recorded beside it."
    path, number = line.row["path"], line.row["line"]
    ask = f"git log -1 -s -L {shlex.quote(f'{number},{number}:{path}')}"
    who = f"Who last changed the line: `{ask}`" if path and number else None
    m.show(m.card(heading, subject, recorded if line.place else None, who, note=line.place or ""))
    if not line.results:
        st.markdown(prose(line.reading or "Nothing measures it. A [[constant]] in trueup.toml can say how."))
    cards.show_verdicts(view, line.results)
    show_patch(view, line.results)


def _tiles(line: Line, story: Story) -> list[m.Tile]:
    was = f"was {story.in_words(story.previous)}" if story.previous is not None else ""
    is_converted = story.label != line.constant and story.value is not None
    tiles = [
        m.Tile(
            "In force", line.value, f"{story.in_words(story.value or 0)} to start" if is_converted else was
        )
    ]
    if story.readings:
        figure = in_words(story.reading or 0, story.reading_unit or "")
        tiles.append(
            m.Tile(
                "Slowest boot" if is_converted else "Reading",
                figure,
                "" if is_converted else line.row["observed"] or "",
            )
        )
    elif line.verdict not in ("conflict", "no-effect", "temporary"):
        tiles.append(
            m.Tile("Reading", "Not seen", "no boot was timed" if is_converted else "nothing measured it")
        )
    if story.proposed:
        tiles.append(m.Tile("Needs", story.in_words(story.proposed), "a patch rounds it up"))
    return tiles


def _past_readings(view: View) -> dict[datetime, list[Record]]:
    measured = {row["snapshot"] for row in view.rows(_MEASURED)}
    readings = {}
    with st.spinner("Reading earlier snapshots"):
        for snapshot in spread([one for one in view.snapshots[:-1] if one.id in measured], _PAST_READINGS):
            with Analysis(up_to(snapshot, view.snapshots), snapshot.taken_at, view.config) as then:
                readings[snapshot.taken_at] = then.db.rows(READINGS)
    return readings


def _listing(view: View, lines: list[Line]) -> None:
    with st.container(horizontal=True):
        with st.container(width=220):
            verdict = widgets.choose(
                "Verdict", dict.fromkeys(line.verdict for line in lines), "verdict", "Stale, or fits"
            )
        words = widgets.words_typed("Find a constant, workload or file", "find")

    def is_shown(line: Line) -> bool:
        text = " ".join(filter(None, (line.constant, line.workload, line.env, line.place))).lower()
        return all(word in text for word in words) and (
            line.verdict == verdict if verdict else bool(words) or line.is_listed
        )

    shown = list(filter(is_shown, lines))
    if not shown:
        widgets.filtered_out(len(lines), "constants")
        return
    widgets.say_hidden(len(shown), len(lines), "rows; workloads that inherit one stale value share a row")
    rows = [
        {name: getattr(line, name) for name in _COLUMNS}
        | {
            "id": line.id,
            "verdict": cards.constant_tag(line),
            "reading": line.reading and cards.brief(line.reading),
        }
        for line in shown
    ]
    widgets.table(rows, _COLUMNS, {"constant": lambda row: here(view, "constants", constant=row["id"])})
