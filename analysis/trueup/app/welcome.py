"""What the app shows before anything has been collected."""

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from trueup.app.commands import command
from trueup.app.text import literal, prose
from trueup.app.upload import collect_upload
from trueup.collectors.cluster.dump.files import DUMP_AGAIN
from trueup.demo.build import build_demo
from trueup.errors import TrueupError
from trueup.store.folder import Store

_SAVE_A_DUMP = DUMP_AGAIN.partition(": ")[2]


def show(store: Store) -> None:
    st.title("Welcome to trueup")
    st.info(
        f"Nothing has been collected into {literal(str(store.folder))} yet, so there is nothing to judge."
    )
    left, right = st.columns(2, border=True)
    with left:
        _offer_demo(Store(store.folder / "demo"))
    with right:
        _offer_upload(Store(store.folder / "upload"))
    st.subheader("Or collect from a terminal")
    st.write(
        "With your repository too, trueup can set what git declares beside what runs. Then reload this page."
    )
    st.code(
        command("scan . --dump dump.json") + "   # or --context NAME, for a live cluster", language="shell"
    )


def _offer_demo(store: Store) -> None:
    st.subheader("Try the demo")
    st.write(
        "A synthetic platform over two quarters: its repository, three clusters and Prometheus. "
        "It needs only git, and fills every page."
    )
    st.code(command("demo"), language="shell")
    if st.button("Build the demo", type="primary", key="build_demo"):
        try:
            with st.spinner("Building the demo", show_time=True):
                build_demo(store)
        except TrueupError as error:
            st.error(prose(str(error)))
        else:
            st.rerun()


def _offer_upload(store: Store) -> None:
    st.subheader("Upload a cluster dump")
    st.write("Save one with this command. JSON, YAML, gzip and tar archives are read.")
    st.code(_SAVE_A_DUMP, language="shell", wrap_lines=True)
    # A new key empties the uploader.
    attempt = st.session_state.setdefault("upload_attempt", 0)
    file = st.file_uploader("Dump", key=f"dump_{attempt}")
    env = st.text_input("Its environment", "default", key="upload_env").strip() or "default"
    st.caption("The file is deleted once it is read. Only a snapshot is kept, which holds no Secret.")
    if st.button("Collect it", disabled=file is None, key="collect_upload") and file:
        st.session_state["upload_attempt"] += 1
        try:
            with st.spinner("Reading the dump", show_time=True):
                collect_upload(file, file.name, env, store)
        except TrueupError as error:
            st.session_state["upload_error"] = str(error)
        finally:
            _forget(file)
        st.rerun()
    if problem := st.session_state.pop("upload_error", None):
        st.error(f"{prose(problem)}\n\nNothing was kept. Save the dump again with the command above.")


def _forget(file: UploadedFile) -> None:
    """Streamlit would hold the upload in memory until the tab closes."""
    file.close()
    if context := get_script_run_ctx():
        context.uploaded_file_mgr.remove_session_files(context.session_id)
