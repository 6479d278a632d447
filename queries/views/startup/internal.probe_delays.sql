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
        -- A late reading is only an upper bound: a blip or a kubelet restart gives one too.
        count(*) FILTER (seconds > initial_delay_s + period_s * success_threshold AND at_least_s >= initial_delay_s) AS outlasted,
        min(seconds)::BIGINT AS quickest_s,
        max(seconds) FILTER (seconds <= initial_delay_s + period_s * success_threshold)::BIGINT AS at_most_s
    FROM gates AS g
    JOIN (SELECT env, subject, in_last_regime, at_least_s, ready_s AS seconds FROM boot_batches) AS b USING (env, subject)
    -- A reading below the delay was taken under other settings.
    WHERE in_last_regime AND seconds >= initial_delay_s - 1
    GROUP BY ALL
),

paces AS (
    SELECT env, namespace, workload_kind, workload, max(waves) AS waves FROM rollout_states GROUP BY ALL
),

judged AS (
    SELECT
        g.*,
        r.* EXCLUDE (env, subject),
        l.repo, l.path, l.line,
        initial_delay_s AS delay_s,
        waves
    FROM gates AS g
    LEFT JOIN readings AS r USING (env, subject)
    LEFT JOIN paces USING (env, namespace, workload_kind, workload)
    LEFT JOIN probe_lines AS l
        ON l.env = g.env AND l.subject = g.subject AND l.type = g.type
        AND l.field = 'initialDelaySeconds' AND l.value = g.initial_delay_s
)

SELECT
    j.env, j.subject, j.type, j.period_s, delay_s, waves, waves > 1 AS several, waves IS NULL AS unpaced,
    delay_s * waves AS lost_per_rollout_s,
    quickest_s, at_most_s, boots, coalesce(boots, 0) AS usable, first_attempts, outlasted,
    CASE
        WHEN b.type = j.type AND b.field = 'initialDelaySeconds' THEN b.cause
        WHEN j.path IS NULL THEN format('{} probe with delay {}, period {}', j.type, delay_s, j.period_s)
        ELSE format('initialDelaySeconds: {} at {}', delay_s, concat_ws(':', j.repo, j.path, j.line))
    END AS setting,
    j.confirm, j.repo, j.path, j.line, j.source
FROM judged AS j
LEFT JOIN startup_budgets AS b USING (env, subject)
