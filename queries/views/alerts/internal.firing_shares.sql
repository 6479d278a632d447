-- For each alert, the share of the period in which its busiest label set fired.
-- It takes the parameters of `alerts/always-firing`.
WITH periods AS (
    SELECT *, least(held_s, $days * 86400) AS period_s FROM rule_servers
),

-- Replicas report the same stretch twice, so each counts only past the end of those before it.
stretches AS (
    SELECT
        env,
        subject,
        labels,
        ongoing,
        period_s,
        epoch(ended_at) - greatest(
            epoch(started_at),
            epoch(evaluated_at) - period_s,
            epoch(max(ended_at) OVER (
                PARTITION BY env, subject, labels ORDER BY started_at, ended_at
                ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
            ))
        ) AS firing_s
    FROM rule_firings
    JOIN periods USING (env)
),

-- By label set: an alert that fires for one service after another is busy, not stuck.
longest AS (
    SELECT
        env,
        subject,
        labels AS firing_for,
        least(1, sum(greatest(firing_s, 0)) / greatest(min(period_s), 1)) AS share,
        bool_or(ongoing) AS ongoing
    FROM stretches
    GROUP BY env, subject, labels
    QUALIFY row_number() OVER (PARTITION BY env, subject ORDER BY share DESC, labels) = 1
)

SELECT
    *,
    floor(share * 100 + 1e-6)::INT AS percent,
    if(period_s < 172800, round(period_s / 3600)::INT || ' hours', round(period_s / 86400)::INT || ' days') AS period,
    url || '/api/v1/query' AS query_url,
    'query=count_over_time(ALERTS{alertstate="firing",alertname=' || to_json(name) || '}[' || ($days * 24)::INT || 'h])' AS query
FROM rule_states
JOIN periods USING (env)
LEFT JOIN longest USING (env, subject)
WHERE kind = 'alert' AND (is_loaded OR share IS NOT NULL)
