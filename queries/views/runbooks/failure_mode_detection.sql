/*
Each catalogued failure mode, by the best signal that its row says detects it: `working alert`, `unknown`,
`dead alert` (it cannot fire, or is not there) or `nothing checkable`.
*/
WITH environments_seen AS (
    SELECT DISTINCT env FROM sources WHERE kind = 'prometheus'
),

detecting AS (
    SELECT judged.* REPLACE (if(detects, standing, 'unknown') AS standing), wants_alert
    FROM promised_signals AS judged
    JOIN named_signals USING (repo, path, line, name)
    WHERE detects IS NOT false
)

SELECT
    seen.env, modes.repo, modes.path, modes.line, stage, mode,
    CASE
        WHEN ragged THEN 'unknown'
        WHEN bool_or(standing = 'alerted') THEN 'working alert'
        WHEN bool_or(standing = 'unknown') THEN 'unknown'
        WHEN bool_or(standing IN ('dead', 'unalerted') OR (standing = 'missing' AND wants_alert)) THEN 'dead alert'
        ELSE 'nothing checkable'
    END AS detected_by,
    string_agg(DISTINCT name, ', ' ORDER BY name) AS signals
FROM failure_modes AS modes
LEFT JOIN environments_seen AS seen ON true
LEFT JOIN detecting AS signal
    ON (signal.repo, signal.path, signal.line) = (modes.repo, modes.path, modes.line)
    AND signal.env IS NOT DISTINCT FROM seen.env
GROUP BY seen.env, modes.repo, modes.path, modes.line, stage, mode, ragged
