"""The app's frame: which store and snapshot are open, and the way between pages."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import streamlit as st

from trueup.api import config_for
from trueup.app import welcome
from trueup.app.commands import command, store_to_open
from trueup.app.navigation import page, page_modules
from trueup.app.text import literal, prose
from trueup.app.view import View, open_view
from trueup.errors import TrueupError, unexpected
from trueup.store.folder import Snapshot, Store, up_to
from trueup.times import time_and_age, to_the_minute
from trueup.wording import counted

MAX_WARNINGS = 3


def main() -> None:
    # No page icon: the browser would fetch an icon or emoji from another host.
    st.set_page_config(layout="wide", initial_sidebar_state=240)
    # Streamlit's own menu would drop the snapshot from its links.
    st.navigation([page(name, partial(_show, name)) for name in page_modules()], position="hidden").run()


def _show(name: str) -> None:
    module = page_modules()[name]
    st.set_page_config(page_title=f"{module.TITLE} · trueup")
    st.html("<style>.stMainBlockContainer { padding: 3rem 2.5rem }</style>")
    with _errors_as_sentences(f"the page {module.TITLE}"):
        store = store_to_open()
        snapshots = store.snapshots()
        if not snapshots:
            welcome.show(store)
        elif pinned := _pinned(snapshots):
            _sidebar(store, snapshots, pinned)
            config = config_for(store, os.environ.get("TRUEUP_CONFIG"))
            view = open_view(store, up_to(pinned, snapshots), config, pinned == snapshots[-1])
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
    times = {snapshot.id: f"{snapshot.taken_at:%Y-%m-%d %H:%M:%S}" for snapshot in reversed(snapshots)}
    # The box tells its options apart by their text.
    if len(set(times.values())) < len(times):
        times = {name: name for name in times}
    with st.sidebar:
        st.title("trueup", anchor=False)
        for name in page_modules():
            st.page_link(page(name), query_params={"snapshot": pinned.id})
        st.session_state["pinned"] = pinned.id
        st.selectbox(
            "Snapshot (UTC)",
            list(times),
            format_func=lambda name: times[name],
            key="pinned",
            on_change=lambda: _pin(st.session_state["pinned"]),
        )
        st.caption("The address bar reopens this view on this snapshot.")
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
    troubled = [source for source in view.sources if source.problem]
    for source in troubled[:MAX_WARNINGS]:
        if not source.trouble:
            st.warning(literal(f"{source.id} is stale: {source.age_note}"))
        elif source.stale:
            when = time_and_age(source.attempt.captured_at, view.now)
            note = f"{source.id} is stale: last read {when}. What rests on it is unknown."
            st.warning(literal(note) + prose(f" Run `{command('scan')}` again."))
        else:
            note = f"{source.id} failed, so what rests on it is unknown: {source.attempt.detail.rstrip('.')}."
            st.error(prose(note) + prose(f" `{command('doctor')}` tests each source."))
    if more := troubled[MAX_WARNINGS:]:
        st.warning(f"The overview lists {counted(len(more), 'more failed or stale source')}.")
