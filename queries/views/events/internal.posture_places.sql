-- Each handler and publish site under the narrowest `[[posture]]` that covers it, and each rule that covers none.
WITH rules AS (
    SELECT
        row_number() OVER () AS rule, posture AS declared, reason,
        path AS paths, function AS functions, service AS only_in,
        posture || ' ' || concat_ws('/', service, concat_ws('#', path, function)) AS title
    FROM config.posture
),

-- A publish falls under the rules of its site, and of the wrapper where its error stops.
places AS (
    SELECT *, path AS in_path, function AS in_function FROM error_places
    UNION ALL
    SELECT *, stop_path, stop_function FROM error_places WHERE fate = 'swallowed' AND stop_path IS NOT NULL
),

matches AS (
    SELECT rules.*, places.*
    FROM rules
    JOIN places
        ON (kind = 'handler' OR declared = 'must-not-lose')
        AND (only_in IS NULL OR only_in = service)
        AND (functions IS NULL OR in_function GLOB functions OR in_function GLOB '*.' || functions)
        AND (
            paths IS NULL OR paths IN ('.', in_path) OR starts_with(in_path, paths || '/')
            OR in_path GLOB paths OR in_path GLOB paths || '/*' OR in_path GLOB replace(paths, '**/', '')
        )
),

judged AS (
    SELECT
        *,
        CASE
            WHEN declared = 'degrade' THEN counts OR posture = 'counted'
            WHEN kind = 'handler' THEN posture = 'propagated'
            WHEN fate <> 'unseen' THEN fate <> 'swallowed'
        END AS holds
    FROM matches
    -- The narrowest rule decides: a function's before a path's, then the longer pattern.
    QUALIFY row_number() OVER (
        PARTITION BY kind, subject
        ORDER BY length(functions) DESC NULLS LAST, length(paths) DESC NULLS LAST, only_in NULLS LAST, rule
    ) = 1
)

SELECT
    subject || if(kind = 'publish', ' (publish)', '') AS subject, kind, holds, service, source, repo, path, line,
    title AS rule, declared, reason, coalesce(posture, fate) AS observed,
    if(kind = 'publish', coalesce(stop, 'an error reaches the caller'), NULL) AS stop,
    list_position(['propagated', 'counted', 'logged', 'silent'], posture) AS quietness
FROM judged
UNION ALL BY NAME
SELECT title AS subject, declared, 'unmatched' AS kind FROM rules WHERE rule NOT IN (SELECT rule FROM matches)
UNION ALL BY NAME
SELECT DISTINCT repo || '/' || path AS subject, source, repo, path, 'unread' AS kind, unread.reason
FROM unread
JOIN rules ON starts_with(path || '/', paths || '/') OR path GLOB paths OR path GLOB paths || '/*'
WHERE source IN (SELECT source FROM code_services)
