/*
Each rollout that a ReplicaSet, a ControllerRevision or kube-state-metrics dates, with the time its last pod became ready.

The oldest revision in a pod history is left out, since its first pod there may be a mere replacement.
A pod counts towards the end only if it was created in the rollout's first 15 minutes.
*/
WITH seen AS (
    SELECT env, namespace, workload_kind, workload, template_hash, created_at, ready_at, true AS in_history
    FROM history.pod_starts
    UNION ALL
    SELECT env, namespace, workload_kind, workload, template_hash, created_at,
        CASE WHEN ready THEN ready_changed_at END, false
    FROM history.pods
),

first_pods AS (
    SELECT env, namespace, workload_kind, workload, template_hash, min(created_at) AS started_at
    FROM seen
    WHERE in_history AND template_hash IS NOT NULL
    GROUP BY env, namespace, workload_kind, workload, template_hash
    QUALIFY started_at > min(started_at) OVER (PARTITION BY env, namespace, workload_kind, workload)
),

starts AS (
    SELECT env, namespace, workload_kind, workload, template_hash, min(started_at) AS started_at
    FROM (
        SELECT * FROM first_pods
        UNION ALL
        -- The first revision replaced nothing.
        SELECT env, namespace, workload_kind, workload, template_hash, created_at
        FROM history.revisions
        WHERE revision IS DISTINCT FROM 1
        -- A first revision that a rollback has renumbered is still the oldest.
        QUALIFY reused_after IS NULL
            OR created_at > min(created_at) OVER (PARTITION BY env, namespace, workload_kind, workload)
    )
    GROUP BY ALL
)

SELECT env, namespace, workload_kind, workload, template_hash, started_at, max(ready_at) AS ready_at
FROM starts
LEFT JOIN (
    SELECT env, namespace, workload_kind, workload, template_hash, ready_at
    FROM seen JOIN starts USING (env, namespace, workload_kind, workload, template_hash)
    WHERE created_at <= started_at + INTERVAL 15 MINUTE AND ready_at <= started_at + INTERVAL 20 MINUTE
) USING (env, namespace, workload_kind, workload, template_hash)
WHERE started_at IS NOT NULL
GROUP BY ALL
