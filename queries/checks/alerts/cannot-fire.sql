/*
title: Alert cannot fire
why: >-
  A rule that cannot fire reads `inactive` or `pending` with health `ok`, exactly like a rule that sees
  nothing wrong. Nobody is told when the thing that it watches breaks.
fix: Export the series that the rule reads, point it at series that exist, or delete it.
severity: warning
needs: [prometheus]
message: "cannot fire: {explanation}"
passed: "{explanation}"
unknown: "{explanation}"
fault_keys: obstacles
*/
WITH servers AS (
    -- The URL may have been copied from a browser, page and all.
    SELECT source, env, target AS url
    FROM sources
    WHERE kind = 'prometheus'
)

SELECT
    env,
    subject,
    CASE ability WHEN 'cannot_fire' THEN 'fail' WHEN 'can_fire' THEN 'pass' ELSE 'unknown' END AS verdict,
    expr AS declared,
    observed,
    explanation || coalesce('; its source, ' || scrape || ', is not scraped', '') AS explanation,
    coalesce(unscraped.cause, alert_reach.cause) AS cause,
    coalesce('Mend the scrape of ' || scrape || ', which metrics/no-target reports.', remedy) AS fix,
    'curl -sG ' || shell_quote(servers.url || '/api/v1/query')
        || ' --data-urlencode ' || shell_quote('query=' || confirm_query) AS confirm,
    diagnosis,
    obstacles,
    selector,
    via,
    is_declared,
    is_loaded,
    state,
    source,
    repo,
    path,
    line
FROM alert_reach
LEFT JOIN servers USING (source, env)
LEFT JOIN internal.unscraped_alerts AS unscraped USING (env, subject)

UNION ALL BY NAME

-- Alerts that only the server knows of cannot be named, so one row stands for them.
SELECT
    env,
    'loaded rules' AS subject,
    'unknown' AS verdict,
    'the server did not list all its rules: ' || min(reason) AS explanation,
    min(source) AS source
FROM unread
WHERE path = 'rules' AND source IN (SELECT source FROM servers)
GROUP BY env

UNION ALL BY NAME

SELECT env, 'loaded rules' AS subject, 'unknown' AS verdict, min(source) AS source,
    'VictoriaMetrics lists no rules by itself. Give the address of vmalert with --ruler' AS explanation
FROM metric_history
SEMI JOIN (FROM rule_servers WHERE loads_no_rules) USING (env)
WHERE speaks_metricsql
GROUP BY env

UNION ALL BY NAME

-- An environment that the repository does not know leaves the alerts in its overlays unjudged.
SELECT
    servers.env,
    'declared rules' AS subject,
    'unknown' AS verdict,
    'the repository declares alerts for ' || string_agg(DISTINCT rules.env, ', ' ORDER BY rules.env)
        || '; say which of them this server belongs to with --env' AS explanation,
    min(servers.source) AS source
FROM servers
JOIN environments ON environments.env = servers.env AND environments.declarations = 0
JOIN rules ON rules.side = 'declared' AND rules.kind = 'alert' AND rules.env IS NOT NULL
WHERE servers.env NOT IN (SELECT env FROM alert_reach WHERE is_declared)
GROUP BY servers.env
