-- The constants in force, without those that a [[constant]] measures itself: that outranks what is inferred.
WITH stated AS (
    SELECT repo, path, line, bool_or(r.relation IS NOT NULL AND r.method <> 'floor') AS is_configured
    FROM justifications LEFT JOIN constant_readings AS r USING (repo, path, line, name)
    GROUP BY ALL
)

SELECT
    c.*, stated.path IS NOT NULL AS is_justified,
    CASE WHEN state IN ('outgrown', 'oversized', 'no-effect') THEN constant_cause(title, repo, path, line) END AS cause
FROM constants_in_force AS c
LEFT JOIN stated USING (repo, path, line)
WHERE state = 'no-effect' OR NOT coalesce(is_configured, false)
