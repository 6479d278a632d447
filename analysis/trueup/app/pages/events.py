"""Which events survive a crash, whether outboxes are swept, and what becomes of errors."""

import polars as pl
import streamlit as st

from trueup.app import widgets
from trueup.app.commands import command
from trueup.app.judged import headline, results_of
from trueup.app.navigation import here
from trueup.app.signal_widgets import findings, listing, search, show_section
from trueup.app.view import View
from trueup.reports import signal_charts

TITLE = "Events"
ORDER = 50

_SITES = """
SELECT
    service, kind, topic, system, function, via, reason,
    path || ':' || line AS place,
    repo || '/' || place || '#' || row_number() OVER (PARTITION BY repo, path, line ORDER BY via) AS site
FROM publish_sites
ORDER BY kind <> 'direct', kind <> 'unresolved', service, repo, path, line, site
"""
_LOST_ERRORS = """
SELECT
    service_name AS service,
    if(kind = 'publish', 'Swallowed publish', 'Silent handler') AS kind,
    function, stop, path || ':' || line AS place
FROM error_places
WHERE fate = 'swallowed' OR posture = 'silent'
ORDER BY 2, 1, path, line
"""


def show(view: View) -> None:
    if widgets.needs(view, "code"):
        sections = {
            "Direct or outbox": _split,
            "Call chains": _sites,
            "Outboxes": _outboxes,
            "Errors": _errors,
        }
        show_section(view, sections)


def _no_sites() -> None:
    st.info("No publish site was found in the code that was read. This lists what could not be read:")
    st.code(command('sql "FROM unread"'), language="shell")


def _split(view: View) -> None:
    split = view.evidence_frame("publish-split")
    direct, outbox, unresolved = (int(split[kind].sum()) for kind in ("direct", "outbox", "unresolved"))
    if not (sites := direct + outbox + unresolved):
        _no_sites()
        return
    count = f"{'At least ' * bool(unresolved)}{direct:,} of {sites:,} publish sites send directly"
    st.subheader(count + (f"; {unresolved:,} could not be resolved" if unresolved else ""), anchor=False)
    st.caption("A direct publish is lost if the process dies after its commit. An outbox row is sent later.")
    left, right = st.columns([3, 2], gap="medium")
    with left:
        shown = search(split, "By service", "service_text", "service")
        if shown.is_empty():
            widgets.filtered_out(len(split), "services")
        else:
            st.altair_chart(signal_charts.publish_split_chart(shown))
    with right:
        _history(view)
    findings(view, "Findings on publishing", "events/direct-publish")


def _history(view: View) -> None:
    services = view.frame("SELECT DISTINCT service FROM publish_history WHERE service IS NOT NULL ORDER BY 1")
    service = widgets.choose("Over time", services["service"], "service", "All services")
    history = view.evidence_frame("publish-burn-down", service=service or "")
    if service and history.is_empty():
        widgets.filtered_out(len(services), "services")
    elif len(history) < 2:
        st.info("A trend needs two measured commits. Scan again with `--history`.")
    else:
        repos = history["repo"].unique(maintain_order=True)
        repo = widgets.choose("Repository", repos, "repo") if len(repos) > 1 else repos[0]
        history = history.filter(repo=repo)
        st.altair_chart(signal_charts.burn_down_chart(history))
        if history["unread_files"].sum():
            st.caption("Some files were not read at some commits, so those counts may be low.")


def _sites(view: View) -> None:
    sites = view.frame(_SITES)
    if sites.is_empty():
        _no_sites()
        return
    left, middle, right = st.columns([1, 1, 2])
    with left:
        service = widgets.choose(
            "Service", sites["service"].drop_nulls().unique().sort(), "service", "All services"
        )
    with middle:
        kind = widgets.choose("Kind", sites["kind"].unique().sort(), "kind", "All kinds")
    with right:
        shown = search(
            sites, "Find a topic, function or file", "site_text", "topic", "function", "place", "via"
        )
    shown = shown.filter(True, *([pl.col("service") == service] if service else []))
    shown = shown.filter(kind=kind) if kind else shown
    if shown.is_empty():
        widgets.filtered_out(len(sites), "calls")
        return
    st.caption(
        f"{len(shown):,} of {len(sites):,} calls, with relays and retries. Each function leads to its chain."
    )
    columns = {
        "service": "Service",
        "kind": "Kind",
        "topic": "Topic",
        "system": "Ends in",
        "function": "Function",
    }
    wanted = shown.filter(site=st.query_params.get("site", ""))
    site = (wanted if len(wanted) else shown).row(0, named=True)
    st.subheader("Call chain", anchor=False)
    steps = filter(None, [site["function"], *(site["via"] or "").split(" -> ")])
    chain = [f"{'  ' * depth}→ {step}" for depth, step in enumerate(steps)]
    st.code("\n".join([site["place"], *chain]), language=None)
    if site["reason"]:
        st.text(f"May be lost, because: {site['reason']}")
    links = {"function": lambda row: here(view, "events", site=row["site"])}
    widgets.table(shown, columns, links, chosen=shown["site"].to_list().index(site["site"]))


def _outboxes(view: View) -> None:
    if not (outboxes := results_of(view, "events/outbox-unswept")):
        st.info("No outbox was found in the code that was read.")
        return
    headline(view, {"events/outbox-unswept": "Outboxes that are never swept"})
    st.caption("With nothing to delete sent rows, an outbox grows for ever.")
    widgets.results_table(view, outboxes)
    findings(view, "Writes not shown to be in a transaction", "events/outbox-outside-transaction")


def _errors(view: View) -> None:
    posture = view.evidence_frame("error-posture")
    if posture.is_empty():
        st.info("No error handler or publish site was found in the code that was read.")
        return
    total = posture.drop("service").sum().row(0, named=True)
    st.subheader(
        f"{total['swallowed_publishes']:,} of {total['publishes']:,} publishes swallow their error; "
        f"{total['silent']:,} of {total['handlers']:,} handlers are silent",
        anchor=False,
    )
    shown = search(posture, "Find a service", "service_text", "service")
    if shown.is_empty():
        widgets.filtered_out(len(posture), "services")
        return
    if shown["handlers"].sum():
        st.altair_chart(signal_charts.error_posture_chart(shown))
    lost = view.frame(_LOST_ERRORS).join(
        shown, on="service", how="semi", nulls_equal=True, maintain_order="left"
    )
    if len(lost):
        st.subheader("Where errors are lost", anchor=False)
        columns = {
            "service": "Service",
            "kind": "Kind",
            "function": "Function",
            "stop": "Stops at",
            "place": "File",
        }
        listing(lost, len(lost), "places", columns)
    findings(view, "Findings on error posture", "code/posture", "code/optional")
