-- Each stretch of `alert_firings` with the rule that it belongs to. Labels tell rules of one name apart.
SELECT rule.env, rule.subject, firing.labels, started_at, ended_at, ongoing
FROM rule_states AS rule
JOIN alert_firings AS firing USING (env, name)
WHERE rule.kind = 'alert' AND NOT EXISTS (
    FROM (SELECT unnest(map_keys(rule.labels)) AS label) WHERE rule.labels[label] <> firing.labels[label]
)
