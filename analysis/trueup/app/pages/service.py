"""Everything about one service."""

from collections import Counter

import streamlit as st

from trueup.app import cards, widgets
from trueup.app import markup as m
from trueup.app.commands import command
from trueup.app.navigation import href
from trueup.app.text import prose
from trueup.app.view import View
from trueup.checks.counts import Standing, Tally
from trueup.reports.boot_charts import timeline_chart
from trueup.reports.watched import watched
from trueup.store.database import Record
from trueup.tables.results import Result
from trueup.wording import counted, some_of

TITLE = "Services"
ORDER = 30

_WORKLOADS = """
    SELECT env, concat_ws('/', namespace, workload_kind, workload) AS workload,
        coalesce((
            SELECT arg_min(path, (d.env IS NULL, path)) FROM workloads AS d
            WHERE side = 'declared' AND (d.kind, d.name) = (w.workload_kind, w.workload)
                AND coalesce(d.env = w.env, true) AND coalesce(d.namespace = w.namespace, true)
        ), 'not seen in git') AS declared,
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
    # A few of its results, such as those on a shared file, may be another team's.
    owners = [team for team, _ in Counter(one.team for one in results).most_common(1) if team]
    standing = Standing.of(results)
    envs = ", ".join(place["env"] for place in places if place["workloads"] and place["env"])
    code = next((f"{place['path'] or '.'} in {place['repo']}" for place in places if place["repo"]), "")
    m.show_tiles(
        [
            m.Tile("Owner", some_of(owners) or "None found", code),
            m.Tile(
                "To act on",
                f"{len(standing.urgent):,}" if standing.tally.judged else "Not seen",
                f"failing: {standing.tally.share}",
            ),
            m.Tile("Environments", str(envs.count(",") + 1) if envs else "Not seen", envs),
        ]
    )


def _timeline(view: View, service: str) -> None:
    st.subheader("Timeline", anchor=False)
    events = view.rows(
        "FROM service_timeline WHERE service = $service ORDER BY happened_at DESC", service=service
    )
    if not events:
        advice = prose(f"Each `{command('scan')}` adds to this history.")
        st.info(f"No commit, rollout, kill or alert was seen in what was read. {advice}")
        return
    envs = [env for env, _ in Counter(event["env"] for event in events).most_common() if env]
    with st.container(width=260):
        env = widgets.choose("Environment", envs, "env") if envs else None
    shown = [event for event in events if event["env"] in (env, None)]
    with view.analysis() as analysis:
        spans = watched(analysis.db, env, service)
    st.altair_chart(timeline_chart(shown, spans), width="stretch")
    st.caption(
        "Alerts are those whose labels name this service. A pod keeps only its last restart. "
        "A lane is unknown unless its source was read."
    )
    columns = {
        "happened_at": "When (UTC)",
        "kind": "Event",
        "env": "Environment",
        "subject": "What",
        "detail": "Detail",
    }
    with st.expander(f"{counted(len(shown), 'event')}, newest first"):
        widgets.table(shown, columns)


def _findings(view: View, results: list[Result]) -> None:
    st.subheader("Findings", anchor=False)
    standing = Standing.of(results)
    cards.show_findings(view, standing.findings)
    if unknown := [one for one in results if one.verdict == "unknown"]:
        with st.expander(f"{counted(len(unknown), 'result')} could not be judged"):
            widgets.results_table(view, unknown)
    elif not standing.tally.failing:
        (st.success if results else st.info)(
            f"All {len(results):,} results passed." if results else "No check has a verdict on this service."
        )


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
    widgets.table(rows, columns, {"name": lambda row: href(view, "startup", container=row["link"])})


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
    m.show_tiles(
        m.Tile(title, counted(sum(row[kind] for row in rows), "site")) for kind, title in kinds.items()
    )
    if unread := sum(row["unread_files"] or 0 for row in rows):
        st.warning(f"{counted(unread, 'file')} could not be read, so there may be more.")
    m.show_links({"Its call chains": href(view, "events", section="Call chains", service=service)})


def _metrics(view: View, service: str) -> None:
    rows = view.rows(_METRICS, service=service)
    if not rows:
        st.info("Neither its code nor the config names a metric that it should export.")
        return
    exported = sum(row["state"] == "✓ Exported" for row in rows)
    silent = sum(row["state"] == "✕ Silent" for row in rows)
    st.write(f"Silent: **{Tally(silent, exported, len(rows) - silent - exported).share}**.")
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
