/*
Every start of a container, usable or not, with its `subject` and regime. `unready_s` is how long it was not ready, if
readiness never flapped: the reading less one attempt, and NULL where a delay or another container may explain it.
*/
WITH starts AS (
    SELECT subject_of(namespace, workload_kind, workload, container) AS subject, * FROM boots
),

-- The slowest spacing ever seen, since an older pod may have been probed less often than today's.
spacing AS (
    SELECT env, subject_of(namespace, workload_kind, workload, container) AS subject,
        max(greatest(period_s, timeout_s) * success_threshold) AS attempt_s,
        max(initial_delay_s + period_s) AS first_attempt_s
    FROM (FROM history.pod_probes UNION ALL BY NAME FROM live_probes)
    WHERE type <> 'liveness'
    GROUP BY ALL
)

SELECT
    s.env, s.subject, s.pod, s.started_at, s.seconds, s.bound, s.ended_by, s.excluded,
    greatest(s.at_least_s, CASE
        WHEN s.ended_by IN ('pod readiness', 'next container', 'kill') THEN NULL
        WHEN s.bound IS NOT NULL AND coalesce(s.ready_s, s.seconds) > first_attempt_s
        -- Times are cut to whole seconds, and the kubelet reports a moment after it acts.
        THEN coalesce(s.ready_s, s.seconds) - attempt_s - 2
    END) AS unready_s,
    s.at_least_s, s.ready_s, u.regime, u.cold, s.image, s.node, s.scheduling_s, s.pull_and_init_s
FROM starts AS s
LEFT JOIN boot_batches AS u USING (env, subject, pod, started_at)
LEFT JOIN spacing USING (env, subject)
