"""Everything about one service."""

from collections import Counter

import streamlit as st

from trueup.app import widgets
from trueup.app.commands import command
from trueup.app.navigation import link
from trueup.app.text import literal, prose
from trueup.app.view import View
from trueup.app.widgets import VERDICTS
from trueup.reports.boot_charts import timeline_chart
from trueup.reports.watched import watched
from trueup.store.database import Record
from trueup.tables.results import Result
from trueup.wording import counted, some_of

TITLE = "Service"
ORDER = 70

_WORKLOADS = """
    SELECT env, concat_ws('/', namespace, workload_kind, workload) AS workload,
        coalesce(declared.path, 'not seen in git') AS declared,
        CASE
            WHEN live.name IS NULL THEN 'not seen running'
            WHEN live.replicas IS NULL THEN 'seen'
            ELSE format('{} of {}', coalesce(live.ready_replicas, 0), live.replicas)
        END AS ready,
        (
            SELECT string_agg(DISTINCT image, ', ' ORDER BY image) FROM containers AS c
            WHERE c.side = 'live' AND c.role = 'main' AND c.env = w.env AND c.namespace = w.namespace
                AND c.workload_kind = w.workload_kind AND c.workload = w.workload
        ) AS images
    FROM (FROM service_workloads WHERE service = $service) AS w
    LEFT JOIN (SELECT *, kind AS workload_kind, name AS workload FROM live_workloads) AS live
        USING (env, namespace, workload_kind, workload)
    LEFT JOIN (
        SELECT env, namespace, kind AS workload_kind, name AS workload, min(path) AS path
        FROM workloads WHERE side <> 'live' GROUP BY ALL
    ) AS declared USING (env, namespace, workload_kind, workload)
    ORDER BY ALL
"""
_PROBES = """
    SELECT p.*, p.workload || '/' || p.container AS name, p.env || ': ' || p.subject AS link,
        b.earliest_kill_s, CASE WHEN b.boots > 0 THEN format(
            '{}{} s (n = {})', if(b.at_most = b.boots, 'at most ', ''), b.slowest_s, b.boots
        ) END AS slowest
    FROM live_probes AS p
    JOIN service_workloads USING (env, namespace, workload_kind, workload)
    LEFT JOIN budget_evidence AS b USING (env, subject, type)
    WHERE service = $service
    ORDER BY p.env, p.subject, p.type DESC
"""
_PUBLISHING = """
    SELECT p.* FROM service_publishing AS p
    SEMI JOIN services AS s ON s.repo = p.repo AND s.code_service = p.service AND s.service = $service
"""
_METRICS = """
    SELECT env, metric, origin, doubt,
        CASE WHEN exported THEN '✓ Exported' WHEN NOT exported AND standing = 'silent' THEN '✕ Silent'
            WHEN standing = 'awaiting' THEN '? Awaiting an event' ELSE '? Unknown' END AS state
    FROM metric_exports
    WHERE service = $service
    ORDER BY exported NULLS FIRST, env, metric
"""
_SIGHTS = {
    "cannot fire": "✕ Cannot fire",
    "blind": "✕ Blind to this service",
    "unknown": "? Unknown",
    "exported": "✓ Its metrics are exported",
}


def show(view: View) -> None:
    if not widgets.needs(view, "cluster", "repo", "code", "prometheus"):
        return
    results: dict[str, list[Result]] = {}
    for result in view.judgement.results:
        results.setdefault(result.service or "", []).append(result)
    failures = Counter(r.service for r in view.judgement.results if r.verdict == "fail")
    names = [row["service"] for row in view.rows("SELECT DISTINCT service FROM services ORDER BY 1")]
    names.sort(key=lambda name: -failures[name])
    service = widgets.choose("Service", names, "service") if names else None
    if service is None:
        st.info(
            "No service was found: no workload, service folder or scrape job. Scan a repository or a cluster."
        )
        st.code(command("scan PATH/TO/REPOSITORY --context CONTEXT"), language="shell")
        return
    _summary(
        view.rows("FROM services WHERE service = $service ORDER BY env", service=service),
        results.get(service, []),
    )
    _timeline(view, service)
    _findings(view, results.get(service, []))
    for title, kinds, section in (
        ("Workloads", ("cluster", "repo"), _workloads),
        ("Probes", ("cluster",), _probes),
        ("Events it publishes", ("code",), _publishing),
        ("Metrics", ("prometheus",), _metrics),
        ("Alerts on its metrics", ("prometheus",), _alerts),
    ):
        st.subheader(title, anchor=False)
        if widgets.needs(view, *kinds):
            section(view, service)


def _summary(places: list[Record], results: list[Result]) -> None:
    owners = {place["owner"] for place in places if place["owner"]} or {r.team for r in results if r.team}
    verdicts = Counter(result.verdict for result in results)
    tally = f"{verdicts['fail']} fail and {verdicts['unknown']} unknown, of {len(results)}"
    facts = {
        "Owner": some_of(sorted(owners)) if owners else "None found",
        "Code folder": next(
            (f"{p['path'] or '.'} in {p['repo']}" for p in places if p["repo"]), "None found"
        ),
        "Environments": ", ".join(p["env"] for p in places if p["workloads"] and p["env"])
        or "No workload found",
        "Verdicts": tally if results else "None",
    }
    for column, (title, fact) in zip(st.columns(len(facts), border=True), facts.items(), strict=True):
        column.caption(title)
        column.markdown(f"**{literal(fact)}**")


def _watched(view: View, service: str, env: str | None) -> set[str]:
    listed = view.rows("SELECT env FROM services WHERE service = $service AND env NOTNULL", service=service)
    envs = [env] if env else [row["env"] for row in listed]
    with view.analysis() as analysis:
        kinds = [set(watched(analysis.db, each, service)) for each in envs]
    return set.intersection(*kinds) if kinds else set()


def _timeline(view: View, service: str) -> None:
    st.subheader("Timeline", anchor=False)
    events = view.rows(
        "FROM service_timeline WHERE service = $service ORDER BY happened_at DESC", service=service
    )
    if not events:
        advice = prose(f"Each `{command('scan')}` adds to this history.")
        st.info(f"No commit, rollout, kill or alert was seen in what was read. {advice}")
        return
    with st.container(width=260):
        env = widgets.choose(
            "Environment", sorted({e["env"] for e in events} - {None}), "env", "All environments"
        )
    shown = [event for event in events if env is None or event["env"] in (env, None)]
    if not shown:
        widgets.filtered_out(len(events), "events")
        return
    st.altair_chart(timeline_chart(shown, _watched(view, service, env)), width="stretch")
    st.caption(
        "Alerts are those whose labels name this service. A pod keeps only its last restart. "
        "An empty lane is unknown unless its source was read in every environment shown."
    )
    columns = {
        "happened_at": st.column_config.DatetimeColumn("When (UTC)", format="YYYY-MM-DD HH:mm"),
        "kind": "Event",
        "env": "Environment",
        "subject": "What",
        "detail": "Detail",
    }
    with st.expander(f"{counted(len(shown), 'event')}, newest first"):
        widgets.table(shown, columns)


def _findings(view: View, results: list[Result]) -> None:
    st.subheader("Findings", anchor=False)
    groups: dict[tuple[str, ...], list[Result]] = {}
    for result in sorted(results, key=lambda result: list(VERDICTS).index(result.verdict)):
        if result.verdict != "pass":
            groups.setdefault((result.verdict, result.check_id, result.finding_key), []).append(result)
    rows = [
        {
            "id": group[0].id,
            "verdict": VERDICTS[verdict] + (f": {group[0].severity}" if verdict == "fail" else ""),
            "check": view.check_of(group[0]).header.title,
            "envs": ", ".join(sorted({result.env or "all" for result in group})),
            "subjects": group[0].subject if len(group) == 1 else f"{len(group)} with one cause",
        }
        for (verdict, _, _), group in groups.items()
    ]
    if rows:
        columns = {"verdict": "Verdict", "check": "Check", "envs": "Environment", "subjects": "Subject"}
        widgets.link_rows(view, rows, "findings", "finding", "id", columns)
        st.caption("Click one for its evidence and its fix.")
    elif results:
        widgets.all_passed(len(results))
    else:
        st.info("No check has a verdict on this service.")


def _workloads(view: View, service: str) -> None:
    columns = {"env": "Environment", "workload": "Workload", "ready": "Pods ready", "images": "Running image"}
    if rows := view.rows(_WORKLOADS, service=service):
        widgets.table(rows, columns | {"declared": "Declared in"})
    else:
        st.info("No workload was matched to this service. Name its workloads in `trueup.toml`.")


def _probes(view: View, service: str) -> None:
    rows = view.rows(_PROBES, service=service)
    if not rows:
        st.info("No probe was seen on its live containers.")
        return
    columns = {
        "env": "Environment",
        "name": "Container",
        "type": "Probe",
        "handler": "Asks",
        "initial_delay_s": "Delay (s)",
        "period_s": "Period (s)",
        "failure_threshold": "Threshold",
        "earliest_kill_s": "Boot allowed (s)",
        "slowest": "Slowest boot",
    }
    widgets.link_rows(view, rows, "boots", "container", "link", columns)
    st.caption("Click a probe for its boots.")


def _publishing(view: View, service: str) -> None:
    rows = view.rows(_PUBLISHING, service=service)
    if not rows:
        st.info("No code folder was matched to this service, so what it publishes is unknown.")
        return
    kinds = {
        "direct": "Direct",
        "outbox": "Through an outbox",
        "ephemeral": "Ephemeral",
        "unresolved": "Unresolved",
    }
    for column, (kind, title) in zip(st.columns(len(kinds)), kinds.items(), strict=True):
        column.metric(title, counted(sum(row[kind] for row in rows), "site"))
    if unread := sum(row["unread_files"] or 0 for row in rows):
        st.warning(f"{counted(unread, 'file')} could not be read, so there may be more.")
    link(view, "events", "Its call chains", service=service)


def _metrics(view: View, service: str) -> None:
    rows = view.rows(_METRICS, service=service)
    if not rows:
        st.info("Neither its code nor the config names a metric that it should export.")
        return
    exported = sum(row["state"] == "✓ Exported" for row in rows)
    st.write(f"**{exported} of {len(rows)}** were seen exported.")
    columns = {
        "state": "State",
        "env": "Environment",
        "metric": "Metric",
        "origin": "Defined by",
        "doubt": "Note",
    }
    widgets.table(rows, columns)


def _alerts(view: View, service: str) -> None:
    alerts = view.rows("FROM service_alerts WHERE service = $service ORDER BY env, subject", service=service)
    rows = [{**a, "state": words} for sight, words in _SIGHTS.items() for a in alerts if a["sight"] == sight]
    if rows:
        widgets.table(rows, {"state": "State", "env": "Environment", "subject": "Alert", "metrics": "Reads"})
    else:
        st.info("No alert was seen to name its job or to read a metric that it should export.")
