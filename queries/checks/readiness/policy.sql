/*
title: Readiness does not gate on what its policy says
why: Gating on too little keeps a useless pod in service. Gating on too much takes every pod out in one outage.
fix: Change the indicators behind the readiness probe, or the service's `must` and `never` lists.
severity: warning
needs: [repo|cluster]
fault_keys: fault_keys
*/
WITH rules AS (
    SELECT
        *,
        state <> 'unknown' AND (rule = 'must') <> (state = 'gates') AS broken,
        dependency || CASE state
            WHEN 'gates' THEN ' gates' WHEN 'absent' THEN ' does not gate' ELSE ' is ' || state
        END AS finding
    FROM readiness_rules
),

judged AS (
    SELECT
        env,
        subject,
        service,
        bool_or(named) AS named,
        CASE WHEN bool_or(broken) THEN 'fail' WHEN bool_or(state = 'unknown') THEN 'unknown' ELSE 'pass' END AS verdict,
        string_agg(
            CASE
                WHEN rule = 'never' THEN 'gates on ' || dependency || ', which it must never'
                WHEN state = 'report-only' THEN 'only reports ' || dependency || ', which must gate it'
                ELSE 'does not gate on ' || dependency || ', which it must'
            END,
            '; ' ORDER BY rule, dependency
        ) FILTER (broken) AS breaches,
        list(rule || ' ' || dependency) FILTER (broken) AS fault_keys,
        string_agg(DISTINCT detail, '; ' ORDER BY detail) FILTER (state = 'unknown') AS doubts,
        string_agg(rule || ' ' || dependency, ', ' ORDER BY rule, dependency) AS declared,
        string_agg(finding, ', ' ORDER BY rule, dependency) AS observed,
        first(
            {'detail': detail, 'repo': repo, 'path': path, 'line': line} ORDER BY broken DESC, rule, dependency
        ) AS lead,
        min(source) AS source
    FROM rules
    GROUP BY env, subject, service
)

SELECT
    env, subject, service, verdict,
    CASE verdict
        WHEN 'fail' THEN format('readiness {} (from {})', breaches, lead.detail)
        WHEN 'pass' THEN format('as its policy says, {}', observed)
        ELSE doubts
    END AS message,
    CASE WHEN verdict = 'fail' AND lead.path IS NOT NULL
        THEN format('readiness {}, at {}', breaches, concat_ws(':', lead.repo, lead.path, lead.line))
    END AS cause,
    fault_keys, declared, observed, lead.repo AS repo, lead.path AS path, lead.line AS line, source
FROM judged
WHERE named OR verdict <> 'unknown'

UNION ALL BY NAME

SELECT
    env,
    'unread-handlers' AS subject,
    'unknown' AS verdict,
    format(
        'the default policy could not be judged for {} of the workloads, such as {}; see `trueup evidence show readiness`',
        count(*), min(subject)
    ) AS message
FROM judged
WHERE NOT named AND verdict = 'unknown'
GROUP BY env

UNION ALL BY NAME

SELECT * FROM cluster_gaps WHERE EXISTS (FROM rules)
