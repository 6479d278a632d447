-- For each alert: when it last fired, and a promtool test that expects it to fire.
WITH fired AS (
    SELECT env, subject, count(*) AS firings, max(ended_at) AS last_fired_at FROM rule_firings GROUP BY ALL
),

tested AS (
    SELECT rule.env, rule.subject, min(test.path || coalesce(':' || test.line, '')) AS tested_at
    FROM rule_states AS rule
    JOIN alert_tests AS test USING (name)
    WHERE test.expects_firing AND NOT EXISTS (
        FROM (SELECT unnest(map_keys(rule.labels)) AS label) WHERE rule.labels[label] <> test.labels[label]
    )
    GROUP BY ALL
)

SELECT
    env,
    subject,
    CASE
        WHEN firings > 0 OR state = 'firing' THEN true
        -- A ruler elsewhere may keep its ALERTS to itself.
        WHEN firings_read AND (is_loaded OR (rules_listed AND NOT loads_no_rules)) THEN false
    END AS has_fired,
    coalesce(firings, 0) AS firings,
    CASE WHEN state = 'firing' THEN evaluated_at ELSE last_fired_at END AS last_fired_at,
    tested_at
FROM rule_states
JOIN rule_servers USING (env)
LEFT JOIN fired USING (env, subject)
LEFT JOIN tested USING (env, subject)
WHERE kind = 'alert'
