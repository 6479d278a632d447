/*
The ledger: each tuning constant with its place, the commit that set it, its justification and today's reading.
`reading` is the highest of any environment, and `constant_readings` has each. Times in readings are in seconds.
*/
WITH today AS (
    SELECT repo, path, line, name, max(reading) AS reading, arg_max_null(unit, reading) AS reading_unit,
        arg_max(env, reading) AS reading_env
    FROM constant_readings
    GROUP BY ALL
)

SELECT
    repo, path, line, name, kind, text, value, unit, seconds, budget_s, service, env, workload, container,
    set_at, set_commit, dating, date_diff('day', set_at, as_of()) AS age_days,
    entries IS NOT NULL AND problem IS NULL AS justified,
    reason, recorded, recorded_unit, recorded_on, reading, reading_unit, reading_env,
    owner, review_on, floor, floor_unit, floor_s, defect, fixed, fixed_on, problem, subject, source
FROM constant_places
LEFT JOIN justifications USING (repo, path, line, name)
LEFT JOIN today USING (repo, path, line, name)
