"""The app's frame: which store and snapshot are open, and the way between pages."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import streamlit as st

from trueup.app import welcome
from trueup.app.commands import command, open_config, store_to_open
from trueup.app.navigation import GROUPS, UNLISTED, page, page_modules
from trueup.app.text import literal, prose
from trueup.app.view import View, open_view
from trueup.errors import TrueupError, unexpected
from trueup.reports.sources import name_of
from trueup.store.folder import Snapshot, Store, up_to
from trueup.times import time_and_age, to_the_minute
from trueup.wording import some_of


def main() -> None:
    # No page icon: the browser would fetch an icon or emoji from another host.
    st.set_page_config(layout="wide", initial_sidebar_state=220)
    # Streamlit's own menu would drop the snapshot from its links.
    st.navigation([page(name, partial(_show, name)) for name in page_modules()], position="hidden").run()


def _show(name: str) -> None:
    module = page_modules()[name]
    st.set_page_config(page_title=f"{module.TITLE} · trueup")
    st.html(Path(__file__).with_name("style.css"))
    with _errors_as_sentences(f"the page {module.TITLE}"):
        store = store_to_open()
        snapshots = store.snapshots()
        if not snapshots:
            welcome.show(store)
        elif pinned := _pinned(snapshots):
            _sidebar(store, snapshots, pinned)
            config = open_config(store)
            view = open_view(store, up_to(pinned, snapshots), config, pinned == snapshots[-1])
            if name not in UNLISTED:
                st.header(module.TITLE, anchor=False)
            _offer_newest(view, snapshots[-1])
            _warn_of_sources(view)
            module.show(view)


@contextmanager
def _errors_as_sentences(subject: str) -> Iterator[None]:
    try:
        yield
    except TrueupError as error:
        st.error(prose(str(error)))
    except Exception as error:
        st.error(prose(unexpected(error, subject)))


def _pinned(snapshots: list[Snapshot]) -> Snapshot | None:
    by_id = {snapshot.id: snapshot for snapshot in snapshots}
    wanted = st.query_params.get("snapshot") or snapshots[-1].id
    if wanted not in by_id:
        st.error(
            f"This store has no snapshot {literal(wanted)}. It may have been pruned. This lists those kept:"
        )
        st.code(command("snapshots"), language="shell")
        st.button("Open the newest snapshot", on_click=_pin, args=(snapshots[-1].id,))
        return None
    if st.query_params.get("snapshot") != wanted:
        _pin(wanted)
    return by_id[wanted]


def _pin(snapshot_id: str) -> None:
    st.query_params["snapshot"] = snapshot_id


def _sidebar(store: Store, snapshots: list[Snapshot], pinned: Snapshot) -> None:
    times = {snapshot.id: f"{snapshot.taken_at:%Y-%m-%d %H:%M}" for snapshot in reversed(snapshots)}
    # The box tells its options apart by their text.
    if len(set(times.values())) < len(times):
        times = {name: name for name in times}
    with st.sidebar:
        st.title("trueup", anchor=False)
        for name in (name for name in page_modules() if name not in UNLISTED):
            if name in GROUPS:
                st.caption(GROUPS[name])
            st.page_link(page(name), query_params={"snapshot": pinned.id})
        st.session_state["pinned"] = pinned.id
        st.selectbox(
            "Snapshot (UTC)",
            list(times),
            format_func=lambda name: times[name],
            key="pinned",
            on_change=lambda: _pin(st.session_state["pinned"]),
        )
        if store.clock_file.exists():
            st.caption("This is the demo: a synthetic platform.")


def _offer_newest(view: View, newest: Snapshot) -> None:
    if not view.newest:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.info(
                f"This is how things stood at {to_the_minute(view.snapshot.taken_at)}. "
                f"There is a newer snapshot, from {time_and_age(newest.taken_at, view.store.now())}."
            )
            st.button("Open the newest snapshot", on_click=_pin, args=(newest.id,))


def _warn_of_sources(view: View) -> None:
    """One line for each kind of trouble, so that it does not push the page's answer out of sight."""
    troubled = [source for source in view.sources if source.problem]
    if failed := [source for source in troubled if not source.stale]:
        names, why = some_of([name_of(one.attempt) for one in failed]), failed[0].attempt.detail.rstrip(".")
        st.error(prose(f"What rests on {names} is unknown: {why}. `{command('doctor')}` tests each source."))
    for is_judged, meaning in (
        (True, "Its verdicts are for that time"),
        (False, "What rests on it is unknown"),
    ):
        if stale := [source for source in troubled if source.stale and is_judged != bool(source.trouble)]:
            names, when = some_of([name_of(one.attempt) for one in stale]), stale[0].attempt.captured_at
            st.warning(
                literal(f"What was read of {names} is stale, from {time_and_age(when, view.now)}. {meaning}.")
            )
