"""What to do now: the top findings, stale constants, what changed, and what could not be seen."""

from collections import Counter

import streamlit as st

from trueup.app import cards
from trueup.app import markup as m
from trueup.app.navigation import href
from trueup.app.text import literal
from trueup.app.view import View
from trueup.checks.counts import Standing
from trueup.reports.first_screen import MAX_FINDINGS
from trueup.reports.names import area_of, never_read
from trueup.reports.sources import name_of
from trueup.times import time_and_age
from trueup.wording import counted, some_of

TITLE = "Overview"
ORDER = 10

_MAX_CONSTANTS = 4
_TROUBLES = {"failed": "Could not be read", "stale": "Out of date", "partial": "Read only in part"}


def show(view: View) -> None:
    standing = view.standing
    st.subheader(literal(standing.headline()), anchor=False)
    tiles = st.container()
    left, right = st.columns([3, 2], gap="medium")
    with left:
        _findings(view, standing)
    with right:
        _constants(view)
        changes = st.container()
        _unseen(view, standing)
    # Last, since it judges another snapshot.
    with tiles:
        _tiles(view, standing)
    with changes:
        _changes(view)


def _tiles(view: View, standing: Standing) -> None:
    tally, ledger = standing.tally, view.ledger
    judged = sum(line.is_judged for line in ledger.lines)
    m.show_tiles(
        [
            m.Tile(
                "To act on",
                f"{len(standing.urgent):,}" if tally.judged else "Not seen",
                "findings, each one cause",
                href(view, "findings"),
            ),
            m.Tile(
                "Stale constants",
                f"{len(ledger.stale()):,}" if judged else "Not seen",
                f"values, of {judged:,} judged and {len(ledger.lines):,} found",
                href(view, "constants"),
            ),
            m.Tile(
                "Failing", tally.share, "results that were judged", href(view, "findings", verdict="fail")
            ),
            m.Tile(
                "Could not be judged",
                f"{tally.unknown:,}",
                f"more results, of {tally.total:,} in all",
                href(view, "findings", verdict="unknown"),
            ),
        ]
    )


def _findings(view: View, standing: Standing) -> None:
    st.markdown("##### What to do now")
    if not standing.findings:
        status, reason = view.judgement.outcome()
        is_whole = not status and not standing.tally.unknown
        (st.success if is_whole else st.warning)(literal(f"No findings: {reason}."))
        return
    shown = (standing.urgent or standing.findings)[:MAX_FINDINGS]
    m.show(*(cards.finding_card(view, finding, with_fix=True) for finding in shown))
    if more := len(standing.findings) - len(shown):
        m.show_links({f"The other {counted(more, 'finding')}": href(view, "findings")})


def _constants(view: View) -> None:
    st.markdown("##### Constants that have gone stale")
    if not (stale := view.ledger.stale()):
        st.markdown(literal(next(view.ledger.summary())))
        return
    m.show(
        *(
            cards.constant_card(one, href(view, "constants", constant=one.id))
            for one in stale[:_MAX_CONSTANTS]
        )
    )
    if len(stale) > _MAX_CONSTANTS:
        m.show_links({f"All {len(stale):,}": href(view, "constants")})


def _changes(view: View) -> None:
    st.markdown("##### Since last time")
    if len(view.snapshots) < 2:
        st.markdown("This is the first snapshot, so there is nothing to compare it with.")
        return
    earlier = view.snapshots[-2]
    with st.spinner("Comparing with the snapshot before"):
        changed = view.comparison(earlier, view.snapshot, look_back=False).finding_counts()
    # Telling these two apart takes up to three more snapshots, so that is left to the page of changes.
    counts = {"new or regressed": changed["new"] + changed["regressed"]} | {
        name: count for name, count in changed.items() if name not in ("new", "regressed")
    }
    words = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
    heading = m.anchor(f"Against {time_and_age(earlier.taken_at, view.now)}", href(view, "changes"))
    m.show(m.card(heading, f"Findings: {words or 'none on either side'}."))


def _unseen(view: View, standing: Standing) -> None:
    st.markdown("##### What could not be seen")
    lines: list[str] = []
    for status, words in _TROUBLES.items():
        if names := [name_of(source.attempt) for source in view.sources if source.status == status]:
            lines.append(f"{words}: {some_of(names)}.")
    if absent := never_read(view.sources):
        lines.append(f"Never read: {', '.join(absent)}.")
    judgement = view.judgement
    if waiting := sum(bool(run.not_run) for run in judgement.runs):
        lines.append(f"{waiting:,} of {counted(len(judgement.runs), 'check')} lacked a source.")
    if standing.tally.unknown:
        areas = Counter(
            area_of(one.check_id).lower() for one in judgement.results if one.verdict == "unknown"
        )
        most = some_of([area for area, _ in areas.most_common(2)])
        lines.append(f"{counted(standing.tally.unknown, 'result')} could not be judged, mostly in {most}.")
    if judgement.unread:
        lines.append(
            f"{counted(len(judgement.unread), 'file or listing')} was left unread."
            if len(judgement.unread) == 1
            else f"{len(judgement.unread):,} files or listings were left unread."
        )
    heading = m.anchor(f"{counted(len(view.sources), 'source')}, and what each gave", href(view, "sources"))
    m.show(m.card(heading, *lines or ["Every source was read whole, and every check had its data."]))
