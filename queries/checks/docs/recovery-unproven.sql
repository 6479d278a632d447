/*
title: A recovery objective has no drill, or the drill missed it
why: An RTO or an RPO is a guess until a restore has been timed against it.
fix: Run a drill, and record its date and result in the document or in `[[runbooks.drill]]`.
severity: warning
needs: [repo]
params: {max_age_days: 365}
message: "{place} promises an {objective} of {text} for {scope}; {observed}"
passed: "{objective} of {text} for {scope}: {observed}"
unknown: "{place} promises an {objective} of {text} for {scope}; {observed}"
declared: "{objective} {text}"
confirm: "git grep -niE 'drill|rehears|game.?day|last tested' -- '*.md'"
fault_keys: fault_keys
fault_size: missed_by_s
*/
SELECT
    NULL AS env,
    repo || '/' || path || '#' || scope || '.' || objective || coalesce(
        '~' || nullif(row_number() OVER (PARTITION BY repo, path, scope, objective ORDER BY line), 1), ''
    ) AS subject,
    date_diff('day', held_on, as_of()::DATE) > $max_age_days AS is_old,
    CASE
        WHEN measured_s > seconds OR (held_on IS NULL AND other_drill IS NULL) THEN 'fail'
        WHEN measured_s <= seconds AND NOT is_old THEN 'pass'
        ELSE 'unknown'
    END AS verdict,
    if(held_on IS NULL, 'no-drill', 'drill-missed') AS fault_keys,
    measured_s - seconds AS missed_by_s,
    CASE
        WHEN held_on IS NOT NULL THEN concat(
            'the drill of ', held_on, ' (', recorded_in, ') ',
            CASE
                WHEN measured_s IS NULL THEN 'records no ' || objective
                WHEN measured_s < 120 THEN format('measured {:g} s', measured_s)
                ELSE format('measured {:g} min', round(measured_s / 60, 1))
            END,
            CASE WHEN is_old THEN ', over ' || $max_age_days || ' days ago' END
        )
        WHEN other_drill IS NOT NULL THEN 'the drill at ' || other_drill || ' does not say that it tested this'
        ELSE 'no dated drill of it is recorded'
    END AS observed,
    CASE WHEN held_on IS NULL THEN 'no drill for ' || repo || '/' || path END AS cause,
    CASE WHEN measured_s > seconds THEN 'Mend what the drill found and run it again, or restate the objective.' END AS fix,
    path || ':' || line AS place,
    scope, objective, text, held_on, measured_s, repo, path, line
FROM recovery_proofs
