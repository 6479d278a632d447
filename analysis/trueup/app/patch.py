"""The patch for some failures, where trueup can write one."""

import streamlit as st

from trueup.app.text import prose
from trueup.app.view import View
from trueup.errors import TrueupError
from trueup.reports.patch import FIXABLE, patch_for
from trueup.tables.results import Result


def show_patch(view: View, results: list[Result]) -> None:
    if not (fixable := [one for one in results if one.verdict == "fail" and one.check_id in FIXABLE]):
        return
    st.markdown("##### Its patch")
    # Not remembered, since it must fit the files as they are now.
    try:
        with view.analysis() as analysis:
            patch = patch_for(analysis.db, fixable)
    except TrueupError as error:
        st.info(prose(f"No patch: {error}"))
        return
    for reason in patch.refusals:
        st.info(prose(f"No patch: {reason}."))
    if patch.text:
        st.code(patch.text, language="diff", wrap_lines=True)
        st.download_button(
            f"Download for `{patch.command}`", patch.text, f"{fixable[0].id}.patch", on_click="ignore"
        )
    elif not patch.refusals:
        st.info("No patch: there is nothing to change in the repository.")
