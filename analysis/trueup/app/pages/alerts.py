"""Each alert from its scrape to a person, silent services, metrics, and what the runbooks rely on."""

import polars as pl
import streamlit as st

from trueup.app import markup as m
from trueup.app import widgets
from trueup.app.cards import brief, finding_href, ladder_steps
from trueup.app.commands import command
from trueup.app.signal_widgets import findings, headline, listing, search, show_section
from trueup.app.text import prose
from trueup.app.view import View
from trueup.checks.counts import Tally
from trueup.reports import signal_charts
from trueup.reports.ladder import Ladder, ladder_from
from trueup.reports.signal_charts import is_stale
from trueup.store.database import Record
from trueup.tables.results import Result

TITLE = "Alerts"
ORDER = 40

_MAX_LADDERS = 40
_MODES = """
SELECT *, path || ':' || line AS place,
    list_position(['dead alert', 'nothing checkable', 'unknown', 'working alert'], detected_by) AS rank,
    ['✕ A dead alert', '✕ Nothing checkable', '? Unknown', '✓ A working alert'][rank] AS words
FROM failure_mode_detection
ORDER BY rank, env, repo, path, line
"""
_ALERTS = """
SELECT alert_ladder.*, expr
FROM alert_ladder LEFT JOIN alert_reach USING (env, subject)
WHERE env = $env
"""
_INVENTORY = """
SELECT * REPLACE (array_to_string(jobs, ', ') AS jobs)
FROM metric_inventory
WHERE env = $env
ORDER BY standing <> 'has series' AND alerts + panels > 0 DESC, alerts DESC, series DESC NULLS LAST, metric
"""


def show(view: View) -> None:
    if widgets.needs(view, "prometheus"):
        sections = {"From scrape to person": _alerts, "Silent services": _silence, "Metrics": _inventory}
        show_section(view, sections | {"Failure modes": _failure_modes})
    else:
        findings(view, "What git alone shows", "alerts/", "metrics/")


def _environment(view: View) -> str | None:
    read = (source.attempt for source in view.sources if source.attempt.status != "failed")
    return widgets.choose(
        "Environment", sorted({s.env for s in read if s.kind == "prometheus" and s.env}), "env"
    )


def _alerts(view: View) -> None:
    left, right = st.columns([1, 3])
    with left:
        env = _environment(view)
    ladder = view.frame(_ALERTS, env=env)
    if ladder.is_empty():
        st.info("No alert rule was seen for this environment, in a repository or on its Prometheus.")
        return
    with right:
        shown = signal_charts.alerts_worst_first(
            search(ladder, "Find an alert", "alert_text", "subject", "expr")
        )
    ladders = [
        (row, ladder_from(row))
        for row in shown.with_columns(stale=is_stale(view.sources, "prometheus")).to_dicts()
    ]
    labels = {"alerts/cannot-fire": "Alerts that cannot fire", "alerts/unrouted": "That reach nobody"}
    shares = (f"{words}: {Tally.of(_here(view, check, env)).share}" for check, words in labels.items())
    headline(view, " · ".join(shares), ladder, "prometheus")
    if not ladders:
        widgets.filtered_out(len(ladder), "alerts")
        return
    worst = {one.subject: one for one in sorted(_here(view, "alerts/", env), key=_rank, reverse=True)}

    def card(row: Record, steps: Ladder) -> m.Markup:
        name = (
            m.anchor(row["subject"], finding_href(view, worst[row["subject"]]))
            if row["subject"] in worst
            else row["subject"]
        )
        stop = f"It stops at “{steps.stops_at}”: {brief(steps.because or '')}" if steps.stops_at else None
        return m.card(name, ladder_steps(steps, is_stale=row["stale"]), stop)

    m.show(*(card(*one) for one in ladders[:_MAX_LADDERS]))
    if len(ladders) > _MAX_LADDERS:
        st.caption(f"These are the worst {_MAX_LADDERS} of {len(ladders):,}. Search to see the others.")


def _here(view: View, checks: str, env: str | None) -> list[Result]:
    return [one for one in view.judgement.results if one.check_id.startswith(checks) and one.env == env]


def _rank(result: Result) -> tuple[int, bool, bool]:
    return (
        list(m.VERDICTS).index(result.verdict),
        result.severity == "info",
        result.check_id != "alerts/cannot-fire",
    )


def _failure_modes(view: View) -> None:
    modes = view.frame(_MODES)
    if modes.is_empty():
        st.info("No document in the repositories has a table of failure modes with a Detection column.")
        return
    working, unknown = (len(modes.filter(detected_by=by)) for by in ("working alert", "unknown"))
    share = Tally(len(modes) - working - unknown, working, unknown).share
    count = f"Failure modes with no working alert: {share}" + f" ({unknown:,} unknown)" * bool(unknown)
    headline(view, count, modes, "prometheus")
    st.altair_chart(signal_charts.failure_modes_chart(view.evidence_frame("failure-modes")))
    columns = {
        "words": "Detected by",
        "env": "Environment",
        "stage": "Stage",
        "mode": "Failure mode",
        "signals": "Signals that it names",
        "place": "Document",
    }
    listing(modes, len(modes), "failure modes", columns)


def _silence(view: View) -> None:
    left, right = st.columns([1, 3])
    with left:
        env = _environment(view)
    expected = view.frame("FROM expected_metrics WHERE env = $env", env=env)
    if expected.is_empty():
        st.info(
            "No service is known to owe a metric here. Scan the repository that defines the metrics, "
            "or list them under `exports` in a `[service.NAME]` of trueup.toml."
        )
        return
    with right:
        shown = search(expected, "Find a service or metric", "silent_text", "service", "definition")
    silent = expected.filter(standing="silent")["service"].n_unique()
    services = expected["service"].n_unique()
    count = f"{silent:,} of {services:,} services are silent on a metric that they should export"
    headline(view, count, expected, "prometheus")
    if shown.is_empty():
        widgets.filtered_out(len(expected), "expected metrics")
        return
    st.altair_chart(signal_charts.silence_grid(shown, view.sources))
    findings(view, "Findings on metrics", "metrics/", env=env)


def _inventory(view: View) -> None:
    left, middle, right = st.columns([1, 1, 2])
    with left:
        env = _environment(view)
    metrics = view.frame(_INVENTORY, env=env)
    if metrics.is_empty():
        st.info(
            "Prometheus listed no metric for this environment. "
            + prose(f"`{command('doctor')}` tests the source.")
        )
        return
    with middle:
        standing = widgets.choose("Standing", ["no series", "unknown", "has series"], "standing", "Any")
    with right:
        shown = search(metrics, "Find a metric or job", "metric_text", "metric", "jobs")
    read = metrics.filter(pl.col("alerts") + pl.col("panels") > 0)
    empty = len(read.filter(standing="no series"))
    count = f"{empty:,} of the {len(read):,} metrics that alerts and panels name have no series"
    headline(view, count, metrics, "prometheus")
    st.caption(
        f"{len(metrics):,} metrics in all. Reads by pattern or through a recording rule are not counted."
    )
    columns = {
        "metric": "Metric",
        "standing": "Standing",
        "series": "Series",
        "alerts": "Alerts",
        "panels": "Panels",
        "services_expected": "Services owing it",
        "last_seen_at": "Last seen (UTC)",
        "type": "Type",
        "jobs": "Jobs",
    }
    listing(shown.filter(standing=standing) if standing else shown, len(metrics), "metrics", columns)
