"""An event's way at run time: the objective, then the outbox, the broker, dead letters and the consumer."""

import streamlit as st

from trueup.app import widgets
from trueup.app.judged import Section, beside_verdicts, headline, results_of, show_sections, verdicts
from trueup.app.view import View
from trueup.reports.delivery_charts import objective_chart

TITLE = "Delivery"
ORDER = 55

_OBJECTIVE = "delivery/objective"
_STALLED, _GROWING = "delivery/relay-stalled", "delivery/outbox-growing"
_BEHIND, _TRIMMED = "delivery/consumer-stalled", "delivery/events-trimmed"
_NOWHERE, _ENDLESS = "delivery/no-dead-letter", "delivery/retries-unbounded"
_AGEING = "delivery/dead-letters-ageing"
_TWICE = "delivery/consumer-not-idempotent"

_EXAMPLE = '[[objective]]\nwithin = "2s"\nquantile = 0.95\nhistogram = "event_delivery_seconds"'
_PATHS = """
SELECT * REPLACE (round(reported_s, 3) AS reported_s, round(at_least_s, 3) AS at_least_s,
        round(wait_s, 3) AS wait_s),
    concat_ws('/', objective, route, coalesce(outbox, service)) AS subject,
    if(route = 'direct', 'direct', concat_ws(' of ', 'outbox', coalesce(service, outbox))) AS way
FROM delivery_objectives
ORDER BY at_least_s DESC NULLS LAST, env, subject
"""
_OUTBOXES = """
SELECT * REPLACE (round(wait_p95_s, 3) AS wait_p95_s), name AS subject,
    brief_duration(oldest_pending_s) AS oldest_waiting,
    brief_duration(oldest_published_s) AS oldest_sent, format_bytes(size_bytes) AS size,
    nullif(concat_ws('; ', problem, doubt, 'from ' || sample), '') AS note
FROM outbox_tables
ORDER BY stuck > 0 DESC NULLS LAST, size_bytes DESC NULLS LAST, env, name
"""
_GROUPS = """
SELECT env, concat_ws('/', server, stream, group_name) AS subject, coalesce(lag::VARCHAR, 'unknown') AS lag,
    brief_duration(oldest_unread_s) AS oldest_unread, pending,
    brief_duration(oldest_pending_s) AS oldest_pending,
    coalesce((trimmed_unread + trimmed_pending)::VARCHAR, 'unknown') AS trimmed
FROM stream_groups
UNION ALL BY NAME
SELECT env, subject, coalesce(lag::VARCHAR, 'unknown') AS lag, brief_duration(oldest_s) AS oldest_unread
FROM exported_lags
ORDER BY env, subject
"""
_PARKED = """
SELECT env, subject, depth, brief_duration(oldest_s) AS oldest, coalesce(owner, 'nobody') AS owner,
    with_id || ' of ' || nullif(sampled, 0) AS with_id,
    with_reason || ' of ' || nullif(sampled, 0) AS with_reason
FROM dead_letters
ORDER BY oldest_s DESC NULLS LAST, env, subject
"""


def show(view: View) -> None:
    sections = {
        "Objective": Section((_OBJECTIVE,), _objective),
        "Outboxes": Section((_STALLED, _GROWING), _outboxes),
        "Consumer lag": Section((_BEHIND, _TRIMMED), _groups),
        "Retries": Section((_NOWHERE, _ENDLESS), _retries),
        "Dead letters": Section((_AGEING,), _dead_letters),
        "Idempotence": Section((_TWICE,), _consumers),
    }
    show_sections(view, sections)


def _objective(view: View) -> None:
    if not widgets.needs(view, "code", "prometheus", "postgres"):
        return
    paths = view.frame(_PATHS)
    if paths.is_empty():
        st.info("No delivery objective is declared. Add one to trueup.toml, and scan again.")
        st.code(_EXAMPLE, language="toml")
        return
    headline(view, {_OBJECTIVE: "Paths that miss their objective"})
    st.caption("A metric that starts its clock at the broker leaves out the wait in the outbox.")
    st.altair_chart(objective_chart(view.evidence_frame("delivery-objective"), view.sources))
    columns = {
        "env": "Environment",
        "objective": "Objective",
        "way": "Path",
        "within_s": "Allowed (s)",
        "reported_s": "Reported (s)",
        "at_least_s": "Real, at least (s)",
        "wait_s": "Outbox wait (s)",
        "basis": "Basis of the wait",
    }
    beside_verdicts(view, paths, {_OBJECTIVE: "Verdict"}, columns, "paths")


def _outboxes(view: View) -> None:
    if not widgets.needs(view, "postgres"):
        return
    headline(view, {_STALLED: "Stalled relays", _GROWING: "Outboxes that keep old rows"})
    columns = {
        "env": "Environment",
        "subject": "Outbox",
        "backlog": "Waiting",
        "oldest_waiting": "Oldest waiting",
        "exhausted": "Out of retries",
        "wait_p95_s": "Wait, p95 (s)",
        "oldest_sent": "Oldest sent row",
        "total_rows": "Rows",
        "size": "Size",
        "note": "Note",
    }
    beside_verdicts(
        view, view.frame(_OUTBOXES), {_STALLED: "Relay", _GROWING: "Cleanup"}, columns, "outboxes"
    )


def _groups(view: View) -> None:
    if not widgets.needs(view, "redis", "prometheus"):
        return
    if not results_of(view, _BEHIND, _TRIMMED):
        st.info("No consumer group was seen: none on a Redis stream, and no Kafka or Pub/Sub exporter's lag.")
        return
    headline(view, {_BEHIND: "Stalled consumer groups", _TRIMMED: "Groups that lost entries"})
    columns = {
        "env": "Environment",
        "subject": "Stream and group",
        "lag": "Unread",
        "oldest_unread": "Oldest unread",
        "pending": "Unacknowledged",
        "oldest_pending": "Oldest of them",
        "trimmed": "Lost to trimming",
    }
    beside_verdicts(view, view.frame(_GROUPS), {_BEHIND: "Keeps up", _TRIMMED: "No loss"}, columns, "groups")


def _retries(view: View) -> None:
    if widgets.needs(view, "redis", "aws", "repo"):
        labels = {_NOWHERE: "No dead-letter queue", _ENDLESS: "Retries that do not end"}
        empty = "No stream, queue or subscription was seen, in Redis, AWS or Terraform."
        verdicts(view, labels, empty, {"env": "Environment", "subject": "Queue or group", "said": "Found"})


def _dead_letters(view: View) -> None:
    if not widgets.needs(view, "redis", "aws", "prometheus"):
        return
    if not results_of(view, _AGEING):
        st.info("No dead-letter stream or queue was seen. “Retries” shows what lacks one.")
        return
    headline(view, {_AGEING: "Dead-letter queues left to age"})
    columns = {
        "env": "Environment",
        "subject": "Queue",
        "depth": "Parked",
        "oldest": "Oldest",
        "owner": "Owner",
        "with_id": "Keep their ID",
        "with_reason": "Keep a reason",
    }
    beside_verdicts(view, view.frame(_PARKED), {_AGEING: "Verdict"}, columns, "queues")


def _consumers(view: View) -> None:
    if widgets.needs(view, "code"):
        labels = {_TWICE: "Consumers that a second delivery may harm"}
        empty = "No consumer was recognised in the code that was read."
        verdicts(view, labels, empty, {"service": "Service", "place": "Handler", "said": "Found"})
