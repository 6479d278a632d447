-- Each alert's five rungs: declared, loaded, its series exist, the expected services export them, it has fired.
-- NULL is a rung that could not be seen.
WITH by_metric AS (
    SELECT
        env,
        metric,
        count(DISTINCT service) AS services_expected,
        count(DISTINCT service) FILTER (exported) AS services_exporting,
        bool_or(NOT exported AND standing = 'silent') AS any_silent,
        -- A failure counter may only be waiting for its first event.
        bool_or(exported IS NOT true) AS any_unseen
    FROM metric_exports
    WHERE expected
    GROUP BY ALL
),

-- An alert sees no more services than its least exported metric does.
weakest AS (
    SELECT
        env,
        subject,
        services_expected,
        services_exporting,
        CASE WHEN any_silent THEN false WHEN NOT any_unseen THEN true END AS services_export
    FROM rule_reads
    JOIN by_metric USING (env, metric)
    WHERE NOT picks_services
    QUALIFY row_number() OVER (
        PARTITION BY env, subject ORDER BY any_silent DESC, services_exporting / services_expected, metric
    ) = 1
),

rungs AS (
    SELECT
        env,
        subject,
        CASE
            WHEN rule.is_declared THEN true
            WHEN EXISTS (FROM sources WHERE kind = 'repo' AND status <> 'failed') THEN false
        END AS declared,
        CASE
            WHEN rule.is_loaded AND len(differences) = 0 THEN true
            WHEN comparable AND (rule.is_loaded OR (rules_listed AND NOT loads_no_rules)) THEN false
        END AS loaded,
        differences,
        CASE ability WHEN 'can_fire' THEN true WHEN 'cannot_fire' THEN false END AS series_exist,
        services_export,
        services_exporting,
        services_expected,
        has_fired,
        last_fired_at,
        tested_at,
        searched,
        rule.repo,
        rule.path,
        rule.line
    FROM rule_states AS rule
    JOIN rule_servers USING (env)
    JOIN alert_proofs USING (env, subject)
    LEFT JOIN alert_reach USING (env, subject)
    LEFT JOIN weakest USING (env, subject)
)

SELECT
    *,
    CASE
        WHEN NOT loaded THEN 'loaded'
        WHEN NOT series_exist THEN 'series exist'
        WHEN NOT services_export THEN 'services export'
        WHEN NOT has_fired THEN 'has fired'
    END AS stops_at
FROM rungs
