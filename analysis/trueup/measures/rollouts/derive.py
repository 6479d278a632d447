"""Errors during each configured workload's rollouts, and what a troubled workload's revisions changed."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from trueup.config.rollouts import RolloutSettings
from trueup.measures.environments.names import usual_spelling
from trueup.measures.registry import derives
from trueup.measures.rollouts.errors import STEP, chance_of, compare
from trueup.store.database import Database
from trueup.tables.deploys import DeployErrors, TroubledRevision

# Old pods stop after the last new one is ready, and `rate` reports their errors later still.
_TAIL = timedelta(minutes=3)
_UNTIMED = timedelta(minutes=5)
_WORKLOADS = """
    SELECT namespace, kind FROM live_workloads WHERE env = $env AND name = $name
    UNION SELECT namespace, workload_kind FROM deploy_times WHERE env = $env AND workload = $name
    ORDER BY ALL
"""
_TIMES = """
    SELECT started_at, ready_at FROM deploy_times
    WHERE env = $env AND namespace = $namespace AND workload_kind = $kind AND workload = $name
"""
_SERIES = """
    SELECT e.* FROM error_series AS e JOIN sources AS s USING (source)
    WHERE e.env = $env AND expr = $expr
    ORDER BY outcome = 'measured' DESC, s.captured_at DESC LIMIT 1
"""
_TROUBLED = """
    SELECT env, workload FROM internal.pod_troubles WHERE trouble IS NOT NULL
    UNION SELECT env, workload FROM rollout_states WHERE refused_for IS NOT NULL OR deadline_exceeded
"""
_REVISIONS = f"""
    SELECT env, namespace, workload_kind, workload, template_hash, revision, changed, created_at, reused_after
    FROM internal.revision_changes SEMI JOIN ({_TROUBLED}) USING (env, workload)
    QUALIFY row_number() OVER (
        PARTITION BY env, namespace, workload_kind, workload, template_hash ORDER BY revision DESC
    ) = 1
"""


@derives(TroubledRevision)
def troubled_revisions(db: Database) -> list[TroubledRevision]:
    """Not a view, which would load the history of every pod even where nothing is in trouble."""
    return [TroubledRevision(**row) for row in db.rows(_REVISIONS)] if db.rows(_TROUBLED) else []


@derives(DeployErrors)
def deploy_errors(db: Database) -> Iterator[DeployErrors]:
    for source in db.rows("SELECT DISTINCT env FROM sources WHERE kind = 'prometheus' ORDER BY env"):
        for entry in db.config.rollout:
            if not entry.env or usual_spelling(source["env"]) in map(usual_spelling, entry.env):
                yield _measured(db, source["env"], entry)


def _measured(db: Database, env: str, entry: RolloutSettings) -> DeployErrors:
    row = DeployErrors(env=env, namespace=entry.namespace, kind=None, name=entry.workload, expr=entry.errors)
    named = db.rows(_WORKLOADS, {"env": env, "name": entry.workload})
    found = [one for one in named if entry.namespace in (None, one["namespace"])]
    if len(found) != 1:
        several = "several workloads have this name; give the [[rollout]] entry a `namespace`"
        return replace(row, missing=several if found else "no workload or rollout of this name was seen")
    row = replace(row, **found[0])
    answers = db.rows(_SERIES, {"env": env, "expr": entry.errors})
    if not answers:
        return replace(row, missing="the error query has not been answered; scan again")
    series = answers[0]
    if series["outcome"] != "measured":
        empty = (
            "the error query has no data; to count no errors as 0, add `or 0 * sum(rate(ALL_REQUESTS[2m]))`"
        )
        return replace(row, missing=series["detail"] or empty, source=series["source"])
    times = db.rows(_TIMES, {"env": env, "name": entry.workload, **found[0]})
    seen = compare(series["rates"], [_minutes(one, series["starts_at"]) for one in times])
    raised = sum(one.raised for one in seen)
    return replace(
        row,
        rollouts=len(seen),
        raised=raised,
        chance=chance_of(raised, len(seen)),
        errors=sum(one.errors for one in seen),
        expected=sum(one.expected for one in seen),
        source=series["source"],
    )


def _minutes(rollout: dict[str, Any], origin: datetime) -> range:
    start = rollout["started_at"]
    end = max(rollout["ready_at"] or start + _UNTIMED, start) + _TAIL
    return range((start - origin) // STEP, (end - origin) // STEP + 1)
