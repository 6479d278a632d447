"""Every finding, and on request every verdict, by environment, team, service and check."""

import streamlit as st

from trueup.app import cards, widgets
from trueup.app import markup as m
from trueup.app.navigation import here
from trueup.app.text import file_name, literal
from trueup.app.view import View
from trueup.checks.counts import Standing
from trueup.checks.gate import narrow, within
from trueup.reports.tabular import as_csv
from trueup.store.sandbox import Answer
from trueup.tables.results import UNOWNED, Result
from trueup.wording import counted

TITLE = "Findings"
ORDER = 20

PAGE_SIZE = 50
_FILTERS = {"env": "Environment", "team": "Team", "service": "Service", "check": "Check"}
_EXPORTED = [column.name for column in Result.table.columns if column.name != "details"]


def show(view: View) -> None:
    if not view.judgement.results:
        st.warning("Nothing could be judged. The page of sources says what each check needs.")
        return
    chosen = _filters(view)
    judgement = narrow(within(view.judgement, chosen["env"]), chosen["service"], chosen["team"])
    results = [one for one in judgement.results if not chosen["check"] or one.check_id in chosen["check"]]
    if not results:
        widgets.filtered_out(len(view.judgement.results), "results")
        return
    standing = Standing.of(results)
    st.subheader(literal(standing.headline()), anchor=False)
    if any(chosen.values()):
        _say_what_is_hidden(view, standing, results, chosen["env"])
    verdict = st.query_params.get("verdict")
    links = {f"{words}: {standing.tally.by_verdict[name]:,}": name for name, words in m.VERDICTS.items()}
    ways = {f"{counted(len(standing.findings), 'finding')}": None, **links}
    m.show(
        *(
            m.tag(words)
            if name == verdict
            else m.anchor(words, here(view, "findings", verdict=name, page=None))
            for words, name in ways.items()
        ),
        kind="links",
    )
    failures = [one for finding in standing.findings for one in finding.results]
    listed = failures if verdict in (None, "fail") else [one for one in results if one.verdict == verdict]
    if verdict:
        widgets.results_table(view, listed[_page(view, len(listed))])
    else:
        cards.show_findings(view, standing.findings[_page(view, len(standing.findings))])
    name = file_name(verdict or "findings", *(value for values in chosen.values() for value in values))
    label = f"Download these {counted(len(listed), 'result')} as CSV"
    st.download_button(label, lambda: _csv(listed), f"{name}.csv", on_click="ignore", disabled=not listed)


def _filters(view: View) -> dict[str, list[str]]:
    results = view.judgement.results
    options = view.cached(
        "finding filters",
        lambda _: {
            "env": sorted({one.env for one in results if one.env}),
            "team": sorted({one.team or UNOWNED for one in results}),
            "service": sorted({one.service for one in results if one.service}),
            "check": sorted({one.check_id for one in results}),
        },
    )
    chosen = {}
    with st.container(horizontal=True):
        for param, title in _FILTERS.items():
            with st.container(width=330 if param == "check" else 200):
                chosen[param] = [
                    *filter(None, [widgets.choose(title, options[param], param, everything="All")])
                ]
    return chosen


def _say_what_is_hidden(view: View, standing: Standing, results: list[Result], envs: list[str]) -> None:
    hidden = view.standing.counts["fail"] - standing.counts["fail"]
    said = f"The filters hide {counted(hidden, 'failing result')}."
    if envs and (everywhere := sum(one.verdict == "fail" and one.env is None for one in results)):
        said += f" Of those shown, {everywhere:,} belong to no environment, and so count in {envs[0]} too."
    st.caption(literal(said))


def _page(view: View, total: int) -> slice:
    pages = range(1, -(-total // PAGE_SIZE) + 1)
    wanted = st.query_params.get("page")
    page = next((one for one in pages if str(one) == wanted), 1)
    start = (page - 1) * PAGE_SIZE
    if len(pages) > 1:
        steps = {"Previous": page - 1, "Next": page + 1}
        links = (
            m.anchor(words, here(view, "findings", page=str(to)))
            for words, to in steps.items()
            if to in pages
        )
        m.show(m.joined(f"{start + 1:,} to {min(start + PAGE_SIZE, total):,} of {total:,}", *links))
    return slice(start, start + PAGE_SIZE)


def _csv(results: list[Result]) -> str:
    return as_csv(Answer(_EXPORTED, [tuple(getattr(one, name) for name in _EXPORTED) for one in results]))
