-- For each container, the delay that holds its readiness back, and how many boots ended with it.
WITH gates AS (
    -- The delays of both probes count from the container's start, so the longer one holds readiness back.
    SELECT *
    FROM live_probes
    WHERE type <> 'liveness'
    QUALIFY row_number() OVER (PARTITION BY env, subject ORDER BY initial_delay_s DESC, type DESC) = 1
),

readings AS (
    SELECT
        g.env,
        g.subject,
        count(*) AS boots,
        count(*) FILTER (seconds <= initial_delay_s + period_s * success_threshold) AS first_attempts,
        min(seconds)::BIGINT AS quickest_s,
        max(seconds) FILTER (seconds <= initial_delay_s + period_s * success_threshold)::BIGINT AS at_most_s
    FROM gates AS g
    JOIN boot_batches AS b USING (env, subject)
    -- A reading below the delay was taken under other settings.
    WHERE in_last_regime AND seconds >= initial_delay_s - 1
    GROUP BY ALL
),

sizes AS (
    SELECT env, subject_of(namespace, workload_kind, workload, container) AS subject, count(DISTINCT pod_uid) AS pods
    FROM pods
    JOIN (SELECT env, pod_uid, container FROM pod_containers) USING (env, pod_uid)
    WHERE NOT terminating AND phase IN ('Pending', 'Running')
    GROUP BY ALL
),

judged AS (
    SELECT
        g.*,
        r.* EXCLUDE (env, subject),
        l.repo, l.path, l.line,
        initial_delay_s AS delay_s,
        greatest(pods, 1) AS pods
    FROM gates AS g
    LEFT JOIN readings AS r USING (env, subject)
    LEFT JOIN sizes USING (env, subject)
    LEFT JOIN probe_lines AS l
        ON l.env = g.env AND l.subject = g.subject AND l.type = g.type
        AND l.field = 'initialDelaySeconds' AND l.value = g.initial_delay_s
)

SELECT
    j.env, j.subject, j.type, j.period_s, delay_s, pods, pods > 1 AS several, delay_s * pods AS lost_per_rollout_s,
    quickest_s, at_most_s, boots, coalesce(boots, 0) AS usable, first_attempts, boots - first_attempts AS outlasted,
    CASE
        WHEN b.type = j.type AND b.field = 'initialDelaySeconds' THEN b.cause
        WHEN j.path IS NULL THEN format('{} probe with delay {}, period {}', j.type, delay_s, j.period_s)
        ELSE format('initialDelaySeconds: {} at {}', delay_s, concat_ws(':', j.repo, j.path, j.line))
    END AS setting,
    j.confirm, j.repo, j.path, j.line, j.source
FROM judged AS j
LEFT JOIN startup_budgets AS b USING (env, subject)
