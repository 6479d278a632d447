"""The first run: the demo, or dumps and a repository of one's own. It can be added to, or started again."""

from pathlib import Path

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from trueup.app.commands import command, demo_store, given_store, open_config, upload_store
from trueup.app.text import literal, prose
from trueup.app.upload import Upload, collect_upload, made_here, start_again
from trueup.collectors.cluster.dump.files import DUMP_AGAIN
from trueup.demo.build import build_demo
from trueup.errors import TrueupError
from trueup.store.folder import Store
from trueup.wording import counted

_SAVE_A_DUMP = DUMP_AGAIN.partition(": ")[2]
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


def show(store: Store) -> None:
    st.title("Welcome to trueup", anchor=False)
    st.info(
        f"Nothing has been collected into {literal(str(store.folder))} yet, so there is nothing to judge."
    )
    own, demo = st.columns([3, 2], border=True)
    with own:
        st.subheader("Look at your own platform", anchor=False)
        _offer_upload()
    with demo:
        _offer_demo()
    st.markdown("A live cluster or Prometheus is read from a terminal. Then reload this page.")
    st.code(command("scan . --context NAME --prometheus URL"), language="shell", wrap_lines=True)


def offer_more(store: Store) -> None:
    """A store that was filled from a terminal is never changed from here."""
    if store.folder == given_store().folder:
        return
    # It must not close under the visitor who is correcting an upload.
    is_open = st.session_state["more"] = st.session_state.get("more") or "upload_error" in st.session_state
    with st.expander("Add dumps or a repository, or start again", expanded=is_open):
        _offer_upload()
        if own := made_here(store):
            st.divider()
            st.markdown(
                f"Starting again deletes the {counted(len(own), 'snapshot')} made in the app, and no other."
            )
            if st.button(
                "Start again", key="start_again", disabled=not st.checkbox("Delete them", key="sure")
            ):
                start_again(store)
                _reopen()


def _offer_demo() -> None:
    st.subheader("Or try the demo", anchor=False)
    st.write("A synthetic platform over two quarters, with three clusters and Prometheus. It needs only git.")
    st.code(command("demo"), language="shell", wrap_lines=True)
    if st.button("Build the demo", key="build_demo"):
        try:
            with st.spinner("Building the demo", show_time=True):
                build_demo(demo_store())
        except TrueupError as error:
            st.error(prose(str(error)))
        else:
            st.rerun()


def _offer_upload() -> None:
    st.write(
        "Save a dump of each cluster. JSON, YAML, gzip and tar archives are read. Pods alone show boots "
        "and probes; replicas, resources and rollouts need the workloads too."
    )
    st.code(_SAVE_A_DUMP, language="shell", wrap_lines=True)
    # A new key empties the uploader.
    attempt = st.session_state.setdefault("upload_attempt", 0)
    files = st.file_uploader("Dumps", key=f"dump_{attempt}", accept_multiple_files=True)
    envs = [_environment_of(file, at) for at, file in enumerate(files)]
    whole = bool(files) and st.checkbox(
        "They were saved with no selector",
        key="upload_whole",
        help="Only then does a dump show that something is absent, or that nothing else happened.",
    )
    uploads = [Upload(file, file.name, env, whole) for file, env in zip(files, envs, strict=True)]
    folder = ""
    # Whoever can reach the app could otherwise have it read any folder of this machine.
    if st.get_option("server.address") in _LOOPBACK:
        folder = st.text_input("A repository's folder on this machine", key="repo_folder").strip()
    st.caption(
        "Files of one environment are read as one cluster. They are deleted once read, and no Secret is kept."
    )
    if st.button("Read them", type="primary", key="collect_upload") and (uploads or folder):
        st.session_state["upload_attempt"] += 1
        try:
            with st.spinner("Reading", show_time=True):
                store = upload_store()
                collect_upload(
                    uploads, Path(folder).expanduser() if folder else None, store, open_config(store)
                )
        except TrueupError as error:
            st.session_state["upload_error"] = str(error)
        finally:
            _forget(files)
        _reopen()
    if problem := st.session_state.pop("upload_error", None):
        st.error(f"{prose(problem)}\n\nNothing was kept.")


def _environment_of(file: UploadedFile, position: int) -> str:
    st.text(file.name)
    given = st.text_input("Its environment", placeholder="Such as prod", key=f"upload_env_{position}")
    return given.strip() or "default"


def _reopen() -> None:
    st.query_params.clear()
    st.rerun()


def _forget(files: list[UploadedFile]) -> None:
    """Streamlit would hold the uploads in memory until the tab closes."""
    for file in files:
        file.close()
    if context := get_script_run_ctx():
        context.uploaded_file_mgr.remove_session_files(context.session_id)
