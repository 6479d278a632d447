"""What declares each environment and what stands behind it, how it syncs, and where it has drifted."""

import polars as pl
import streamlit as st

from trueup.app import widgets
from trueup.app.signal_widgets import findings, headline, listing, search, show_section
from trueup.app.view import View
from trueup.reports import signal_charts
from trueup.wording import counted

TITLE = "Environments"
ORDER = 60

_POLICIES = """
SELECT
    env,
    coalesce(declared, 'not seen') AS declared,
    coalesce(live, 'not seen') AS live,
    coalesce(policy, 'not set') AS policy,
    count(*) AS applications,
    count(manual_claim_line) AS called_manual,
    min(doubt) AS doubt
FROM sync_policies
GROUP BY 1, 2, 3, 4
ORDER BY called_manual DESC, 1, 2, 3, 4
"""
_DIFFERENCES = """
SELECT
    env,
    concat_ws('/', namespace, name, container) AS workload,
    field,
    if(outcome = 'differs', '✕ Differs', '? Unknown') AS outcome,
    coalesce(declared, 'absent') AS declared,
    coalesce(observed, 'absent') AS observed,
    note,
    path || coalesce(':' || line, '') AS place
FROM compared_values AS compared
WHERE compared.outcome <> 'same'
ORDER BY compared.outcome, env, workload, position
"""


def show(view: View) -> None:
    if widgets.needs(view, "repo", "cluster", "aws"):
        show_section(view, {"Declared and found": _standing, "Sync policy": _sync, "Drift": _drift})


def _standing(view: View) -> None:
    standing = view.frame("FROM environment_standing ORDER BY presence = 'present', presence, env")
    if standing.is_empty():
        st.info("No environment was found: no overlay, chart, Application or Terraform folder names one.")
        return
    absent, unknown = (len(standing.filter(presence=presence)) for presence in ("absent", "unknown"))
    count = f"{absent:,} of {len(standing):,} environments are confirmed to have no cluster"
    count += f"; {unknown:,} could not be seen" * bool(unknown)
    st.subheader(
        count
        if unknown < len(standing)
        else f"Not seen: whether {counted(unknown, 'environment')} exist{'s' * (unknown == 1)}",
        anchor=False,
    )
    shown = search(standing, "Find an environment", "env_text", "env")
    if shown.is_empty():
        widgets.filtered_out(len(standing), "environments")
        return
    st.altair_chart(
        signal_charts.environment_grid(shown, view.frame("FROM environment_declarations"), view.sources)
    )
    widgets.table(shown, {"env": "Environment", "observed": "What was found"})
    findings(view, "Findings on environments", "environments/")


def _sync(view: View) -> None:
    policies = view.frame(_POLICIES)
    if policies.is_empty():
        st.info("No Argo CD Application was seen. If you use Argo CD, include them in the scan or dump.")
        return
    st.subheader(f"How {policies['applications'].sum():,} Argo CD Applications sync", anchor=False)
    columns = {
        "env": "Environment",
        "applications": "Applications",
        "called_manual": "Called manual in a comment",
        "declared": "In git",
        "live": "Live",
        "policy": "Required by config",
    }
    widgets.table(policies, columns | ({"doubt": "Doubt"} if policies["doubt"].count() else {}))
    findings(view, "Findings on syncing", "gitops/")


def _drift(view: View) -> None:
    read = {source.attempt.kind for source in view.sources if source.attempt.status != "failed"}
    if missing := [kind for kind in ("repo", "cluster") if kind not in read]:
        widgets.needs(view, *missing)
        return
    drift = view.evidence_frame("drift")
    if drift.is_empty():
        st.info("Nothing could be compared: no workload in git was matched with a live one.")
    else:
        total = drift.select(pl.col("differing", "compared", "undecided").sum()).row(0, named=True)
        count = f"{total['differing']:,} of {total['compared']:,} values differ from git"
        undecided = f"; {total['undecided']:,} could not be judged" if total["undecided"] else ""
        headline(view, count + undecided, drift, "repo", "cluster")
        if len(differences := view.frame(_DIFFERENCES)):
            _side_by_side(differences)
        st.altair_chart(signal_charts.drift_grid(drift, view.sources))
    findings(view, "Findings on drift", "drift/")


def _side_by_side(differences: pl.DataFrame) -> None:
    shown = search(
        differences, "Find an environment, workload or field", "drift_text", "env", "workload", "field"
    )
    columns = {
        "outcome": "Outcome",
        "env": "Environment",
        "workload": "Workload",
        "field": "Field",
        "declared": "In git",
        "observed": "Live",
        "place": "Set in",
    }
    listing(shown, len(differences), "values", columns | ({"note": "Note"} if shown["note"].count() else {}))
