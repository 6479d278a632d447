"""Build a period's review on request, read it and download it."""

from base64 import b64encode

import streamlit as st

from trueup.app.text import literal
from trueup.app.view import View
from trueup.app.widgets import choose, data_age
from trueup.reports.review import layout
from trueup.reports.review.model import Review
from trueup.reports.review.periods import MAX_POINTS, Period, parse_period, periods_with
from trueup.tables.results import UNOWNED

TITLE = "Review"
ORDER = 100


def show(view: View) -> None:
    st.caption("What a period changed, as one document to send round or print.")
    held = periods_with(view.snapshots)
    boxes = st.columns(3)
    with boxes[0]:
        period = parse_period(choose("Period", map(str, held), "period") or "")
    with boxes[1]:
        against = choose("Compared with", map(str, _before(period, held)), "against", noun="earlier period")
    with boxes[2]:
        teams = sorted({result.team or UNOWNED for result in view.judgement.results})
        team = choose("Team", teams, "team", "All teams")
    data_age(view)
    asked = ("review", view.snapshot.id, str(period), against, team)
    if st.button("Build the review", type="primary", key="build_review"):
        st.session_state["review"] = asked
    if st.session_state.get("review") != asked:
        st.info(f"Building it judges up to {MAX_POINTS} snapshots, so it takes several seconds.")
        return

    def build() -> Review:
        with view.private() as analysis:
            return analysis.review(str(period), against, team)

    with st.spinner("Judging both periods", show_time=True):
        review = view.apart(asked, build)
    _show_review(review)


def _before(period: Period, held: list[Period]) -> list[Period]:
    """The one just before comes first, as on the command line, even if it has no snapshot."""
    earlier = [each for each in held if each.end <= period.start]
    return list(dict.fromkeys([period.shifted(-1), *earlier]))


def _show_review(review: Review) -> None:
    if not review.before:
        st.warning(literal(f"{review.against} has no snapshot, so {review.period} is reviewed alone."))
    html = layout.as_html(review)
    files = {
        "HTML": (html, "html", "text/html"),
        "Markdown": (layout.as_markdown(review), "md", "text/markdown"),
    }
    with st.container(horizontal=True):
        for kind, (text, suffix, media_type) in files.items():
            name = f"{review.file_name}.{suffix}"
            icon = ":material/download:"
            st.download_button(f"Download {kind}", text, name, media_type, on_click="ignore", icon=icon)
    # As a data URL it has no origin, so it cannot reach the app.
    st.iframe(f"data:text/html;charset=utf-8;base64,{b64encode(html.encode()).decode()}", height=900)
