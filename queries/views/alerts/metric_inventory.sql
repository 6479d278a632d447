/*
Each metric that a server lists, a service should export, or an alert or a panel names, with who reads it. `standing`
is `has series`, `no series` or `unknown`. Only reads by name are counted, not those by pattern or through a recording rule.
*/
WITH listed AS (
    SELECT
        env,
        name AS metric,
        min(type) AS type,
        CASE WHEN count(series) = count(*) THEN sum(series)::BIGINT END AS series,
        max(series) > 0 AS has_series,
        list_sort(list_distinct(flatten(list(coalesce(jobs, []))))) AS jobs,
        max(last_seen_at) AS last_seen_at
    FROM metrics
    GROUP BY ALL
),

servers AS (
    SELECT env, bool_and(status = 'ok') AS read_whole
    FROM sources
    WHERE kind = 'prometheus'
    GROUP BY env
),

alerts AS (SELECT env, metric, count(DISTINCT subject) AS alerts FROM alert_metrics GROUP BY ALL),

panels AS (
    SELECT servers.env, metric, count(DISTINCT (dashboard, panel)) AS panels
    FROM panel_metrics
    JOIN servers ON coalesce(panel_metrics.env, servers.env) = servers.env
    GROUP BY ALL
),

owed AS (
    SELECT env, metric, count(DISTINCT service) AS services_expected
    FROM metric_exports
    WHERE expected
    GROUP BY ALL
)

SELECT
    env,
    metric,
    CASE
        WHEN has_series THEN 'has series'
        WHEN series = 0 OR (listed.metric IS NULL AND read_whole) THEN 'no series'
        ELSE 'unknown'
    END AS standing,
    type,
    series,
    jobs,
    last_seen_at,
    coalesce(alerts, 0) AS alerts,
    coalesce(panels, 0) AS panels,
    coalesce(services_expected, 0) AS services_expected
FROM listed
FULL JOIN alerts USING (env, metric)
FULL JOIN panels USING (env, metric)
FULL JOIN owed USING (env, metric)
JOIN servers USING (env)
WHERE metric IS NOT NULL
