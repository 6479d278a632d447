/*
Each changed probe value, by environment. `newest` is false for a value that is being replaced. `soak_days` runs from
`since`, when the last workload that carries the value first started with it, to the newest capture of the environment.
Boots and restarts are NULL where no pod was seen with it.
*/
WITH relevant AS (
    SELECT * FROM rollout_workloads
    QUALIFY newest = bool_or(newest) OVER (PARTITION BY setting, value)
),

by_workload AS (
    SELECT
        setting, value, env, namespace, workload_kind, workload, newest,
        bool_and(carries) AS carries, max(since) AS since, sum(boots) AS boots, max(slowest_s) AS slowest_s,
        sum(restarts) AS restarts, min(live_value) AS live_value, min(basis) AS basis
    FROM relevant
    GROUP BY ALL
),

captures AS (SELECT env, max(captured_at) AS captured_at FROM sources WHERE kind = 'cluster' GROUP BY env)

SELECT
    setting,
    value,
    env,
    CASE
        WHEN NOT bool_or(live_value = value) THEN 'pending'
        WHEN NOT bool_and(carries) THEN 'under way'
        WHEN count(since) < count(*) THEN 'set, not seen running'
        ELSE 'rolled out'
    END AS state,
    count(*) FILTER (carries) AS carrying,
    count(*) AS workloads,
    sum(boots)::BIGINT AS boots,
    max(slowest_s) AS slowest_s,
    sum(restarts)::BIGINT AS restarts,
    max(since) FILTER (carries) AS since,
    round(epoch(max(captured_at) - max(since) FILTER (carries)) / 86400, 1) AS soak_days,
    coalesce(list(workload ORDER BY workload) FILTER (NOT carries), []) AS pending,
    coalesce(list(DISTINCT live_value ORDER BY live_value) FILTER (live_value <> value), []) AS other_values,
    newest,
    max(basis) AS basis
FROM by_workload
LEFT JOIN captures USING (env)
GROUP BY setting, value, env, newest
