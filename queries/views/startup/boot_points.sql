/*
Every start of a container, usable or not, with its `subject` and regime. `unready_s` is how long it certainly was not
ready: the reading less one attempt, and NULL for an upper bound. `at_least_s` is the same for the probe that can kill
it, and is NULL where readiness asks something else, since that probe may have passed long before.
*/
WITH starts AS (
    SELECT subject_of(namespace, workload_kind, workload, container) AS subject, * FROM boots
),

-- The slowest spacing ever seen, since an older pod may have been probed less often than today's.
spacing AS (
    SELECT env, subject_of(namespace, workload_kind, workload, container) AS subject,
        max(greatest(period_s, timeout_s)) AS attempt_s
    FROM (
        SELECT env, namespace, workload_kind, workload, container, type, period_s, timeout_s FROM history.pod_probes
        UNION ALL
        SELECT env, namespace, workload_kind, workload, container, type, period_s, timeout_s FROM live_probes
    )
    WHERE type <> 'liveness'
    GROUP BY ALL
)

SELECT
    s.env, s.subject, s.pod, s.started_at, s.seconds, s.bound, s.excluded,
    CASE
        WHEN s.excluded = 'killed by its probe' THEN s.seconds
        WHEN s.bound IN ('tick', 'at_least') AND s.seconds > coalesce(r.initial_delay_s + r.period_s, 0)
        -- Times are cut to whole seconds, and the kubelet reports a moment after it acts.
        THEN s.seconds - spacing.attempt_s - 2
    END AS unready_s,
    CASE WHEN s.excluded = 'killed by its probe' OR coalesce(r.handler = b.handler, true) THEN unready_s END AS at_least_s,
    u.regime, u.cold, s.image, s.node, s.scheduling_s, s.pull_and_init_s
FROM starts AS s
LEFT JOIN boot_batches AS u USING (env, subject, pod, started_at)
LEFT JOIN spacing USING (env, subject)
LEFT JOIN startup_budgets AS b USING (env, subject)
LEFT JOIN (FROM live_probes WHERE type = 'readiness') AS r USING (env, subject)
