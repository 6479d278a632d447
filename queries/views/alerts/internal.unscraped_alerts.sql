-- Each dead alert whose series would come from a scrape that does not happen.
WITH dead AS (
    SELECT env, subject, selector, regexp_extract(selector, '^[\w:]*') AS metric
    FROM alert_reach
    WHERE ability = 'cannot_fire' AND diagnosis IN ('never_seen', 'vanished', 'wrong_value', 'never_together')
),

blind AS (
    SELECT env, subject AS scrape, cause, unnest(jobs) AS job FROM internal.scrapes WHERE is_blind
)

SELECT dead.env, dead.subject, min(scrape) AS scrape, arg_min(cause, scrape) AS cause
FROM dead
JOIN blind USING (env)
WHERE list_contains(string_split(regexp_extract(selector, '[{,](?:job|service)=~?"([^"]*)"', 1), '|'), job)
    OR (NOT regexp_matches(selector, '[{,](?:job|service)=') AND (
        starts_with(metric, regexp_replace(job, '^.*/|[-_](?:metrics|exporter)$', '', 'g').replace('-', '_') || '_')
        OR (env, metric, job) IN (SELECT (env, metric, service) FROM metric_exports WHERE expected)
    ))
GROUP BY ALL
