-- Each alert's steps: it is scraped, has series, is loaded, can be true, lasts long enough and reaches a person.
-- NULL is a step that could not be seen. `stops_at` is the first that fails, and `stops_because` says why.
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
        CASE
            WHEN ability = 'can_fire' OR diagnosis IN ('impossible', 'join_mismatch', 'unreachable', 'never_lasts') THEN true
            WHEN ability = 'cannot_fire' THEN false
        END AS series_exist,
        CASE WHEN unscraped.scrape IS NOT NULL THEN false WHEN series_exist THEN true END AS scraped,
        CASE
            WHEN ability = 'can_fire' OR diagnosis = 'never_lasts' THEN true
            WHEN ability = 'cannot_fire' AND series_exist THEN false
        END AS can_be_true,
        CASE
            WHEN diagnosis = 'never_lasts' THEN false
            WHEN can_be_true AND (has_fired OR NOT EXISTS (
                FROM rules WHERE rules.name = rule.name AND rules.for_s > 0
            )) THEN true
        END AS lasts,
        route.reaches,
        route.outcome = 'dropped_on_purpose' AS dropped_on_purpose,
        route.receivers,
        unscraped.scrape,
        alert_reach.explanation AS reach_explanation,
        route.explanation AS route_explanation,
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
    LEFT JOIN internal.unscraped_alerts AS unscraped USING (env, subject)
    LEFT JOIN alert_routes AS route USING (env, subject)
)

SELECT
    * EXCLUDE (scrape, reach_explanation, route_explanation),
    CASE
        WHEN NOT scraped THEN 'scraped'
        WHEN NOT series_exist THEN 'series exist'
        WHEN NOT loaded THEN 'loaded'
        WHEN NOT can_be_true THEN 'can be true'
        WHEN NOT lasts THEN 'lasts long enough'
        WHEN NOT reaches AND NOT dropped_on_purpose THEN 'reaches a person'
        WHEN NOT services_export THEN 'services export'
        WHEN NOT has_fired THEN 'has fired'
    END AS stops_at,
    CASE stops_at
        WHEN 'scraped' THEN scrape || ' is not scraped'
        WHEN 'loaded' THEN coalesce(
            'the loaded rule differs in ' || nullif(array_to_string(differences, ', '), ''), 'the server has not loaded it'
        )
        WHEN 'reaches a person' THEN route_explanation
        WHEN 'services export' THEN services_exporting || ' of ' || services_expected || ' services export its metric'
        WHEN 'has fired' THEN 'it has not fired in ' || searched
        ELSE CASE WHEN stops_at IS NOT NULL THEN reach_explanation END
    END AS stops_because
FROM rungs
