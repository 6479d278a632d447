/*
title: Liveness depends on something that a restart cannot mend
why: When the dependency is down or in maintenance, every pod is restarted, and comes back cold.
fix: Point liveness at a check of the process alone, or list the dependency in `liveness_allows`.
severity: warning
outside_production: info
needs: [repo|cluster]
fault_keys: not_allowed
*/
WITH judged AS (
    SELECT
        * REPLACE (subject || '/' || container AS subject),
        array_to_string(not_allowed, ', ') AS dependencies,
        CASE WHEN len(not_allowed) > 0 THEN 'fail' WHEN doubt IS NULL THEN 'pass' ELSE 'unknown' END AS verdict,
        verdict = 'unknown' AND basis IS NULL AND shared IS NOT true AS says_nothing
    FROM probe_dependencies
    WHERE type = 'liveness'
)

SELECT
    env, subject, service, verdict,
    CASE
        WHEN verdict = 'fail' THEN format('liveness depends on {} (from {})', dependencies, basis)
            || coalesce('; the probe is at ' || probe_place, '')
        WHEN verdict = 'pass' AND len(gates) > 0
            THEN format('liveness depends on {}, which config allows', array_to_string(gates, ', '))
        WHEN verdict = 'pass' THEN format('liveness has no dependencies (from {})', basis)
            || CASE WHEN shared THEN '; readiness shares the endpoint, so Ready does not prove it serves' ELSE '' END
        WHEN shared THEN 'hint: liveness and readiness share one endpoint, which either restarts the pod for a '
            || 'dependency or keeps a useless pod Ready; ' || doubt
        ELSE doubt
    END AS message,
    CASE WHEN verdict = 'fail' AND path IS NOT NULL
        THEN format('liveness depends on {} at {}', dependencies, concat_ws(':', repo, path, line))
    END AS cause,
    handler AS declared, gates, not_allowed, reports, repo, path, line, source
FROM judged
WHERE NOT says_nothing

UNION ALL BY NAME

SELECT
    env,
    'unread-handlers' AS subject,
    'unknown' AS verdict,
    format(
        'no handler was read for {} of the liveness probes, such as that of {}; see `trueup evidence show readiness`',
        count(*), min(subject)
    ) AS message
FROM judged
WHERE says_nothing
GROUP BY env

UNION ALL BY NAME

SELECT * FROM cluster_gaps
