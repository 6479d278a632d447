"""Which kinds of event in a service's timeline a source would have shown, and when."""

from datetime import datetime

from trueup.store.database import Database

# Each kind of event, in the order in which one leads to the next, with what shows it.
SOURCES = {
    "commit": "a repository",
    "sync": "Argo CD's Applications",
    "config change": "ConfigMaps",
    "rollout": "ReplicaSets or ControllerRevisions",
    "rollback": "ReplicaSets or ControllerRevisions",
    "kill": "every pod",
    "restart": "every pod",
    "alert": "Prometheus",
}
# The stretch over which each kind of event would have been seen, for all of the service's workloads.
_WATCHED = """
    WITH listed AS (
        SELECT env, c.kind AS listing, namespace, captured_at
        FROM coverage AS c JOIN (SELECT source, captured_at FROM sources) USING (source)
    ),
    needed AS (
        SELECT env, namespace,
            unnest(['rollout', 'rollback', 'config change', 'kill', 'restart', 'sync']) AS kind,
            unnest([revisions, revisions, 'ConfigMap', 'Pod', 'Pod', 'Application']) AS listing
        FROM (
            SELECT *,
                if(workload_kind LIKE '%Set', 'ControllerRevision', 'ReplicaSet') AS revisions
            FROM service_workloads
        )
        WHERE env = $env AND service = $service
    ),
    each_place AS (
        SELECT n.kind, max(captured_at) AS read_at
        FROM needed AS n
        LEFT JOIN listed AS l
            ON l.env = n.env AND l.listing = n.listing AND coalesce(l.namespace = n.namespace, true)
        GROUP BY n.kind, n.namespace, n.listing
    )
    SELECT kind, NULL::TIMESTAMP AS since, min(read_at) AS up_to
    FROM each_place GROUP BY kind HAVING count(read_at) = count(*)
    UNION ALL
    SELECT 'commit', min(committed_at), min(captured_at)
    FROM commits JOIN sources USING (source)
    WHERE repo IN (SELECT repo FROM internal.service_files WHERE service = $service) HAVING count(*) > 0
    UNION ALL
    SELECT 'alert', max(coalesce(oldest_sample_at, evaluated_at - to_seconds(lookback_s))), min(evaluated_at)
    FROM metric_history AS h JOIN coverage AS c USING (source)
    WHERE h.env = $env AND c.kind = 'firings' HAVING count(*) > 0
"""

Watched = dict[str, tuple[datetime | None, datetime]]


def watched(db: Database, env: str | None, service: str | None) -> Watched:
    rows = db.rows(_WATCHED, {"env": env, "service": service})
    return {row["kind"]: (row["since"], row["up_to"]) for row in rows}
