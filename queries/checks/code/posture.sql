/*
title: Code does not treat errors as declared
why: >-
  Code that degrades looks healthy while it is broken, unless it counts its errors. Code that must not lose
  anything loses it as soon as an error stops short of the caller.
fix: Count the error where the posture is `degrade`, and rethrow it where it is `must-not-lose`.
severity: critical
needs: [code]
fault_keys: fault_keys
fault_size: quietness
*/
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
    NULL::VARCHAR AS env,
    subject || CASE kind WHEN 'publish' THEN ' (publish)' ELSE '' END AS subject,
    service, source, repo, path, line, title AS rule, declared,
    coalesce(posture, fate) AS observed,
    declared AS fault_keys,
    list_position(['propagated', 'counted', 'logged', 'silent'], posture) AS quietness,
    'is declared ' || declared || coalesce(' (' || reason || ')', '')
        || CASE WHEN holds THEN ', and ' ELSE ', but ' END
        || CASE
            WHEN kind = 'publish' THEN coalesce(stop, 'an error reaches the caller')
            WHEN declared = 'degrade' AND holds THEN 'the error is counted'
            WHEN posture = 'silent' THEN 'the handler is silent'
            WHEN holds THEN 'the error is propagated'
            ELSE 'the error is only ' || posture
        END AS message,
    CASE WHEN NOT holds THEN 'Errors are not treated as declared: ' || title END AS cause,
    CASE holds WHEN true THEN 'pass' WHEN false THEN 'fail' END AS verdict
FROM judged
UNION ALL BY NAME
SELECT
    title AS subject, declared, 'unknown' AS verdict,
    'matches no handler' || CASE declared WHEN 'must-not-lose' THEN ' or publish site' ELSE '' END
        || '; mend or remove this [[posture]] table' AS message
FROM rules
WHERE rule NOT IN (SELECT rule FROM matches)
UNION ALL BY NAME
SELECT DISTINCT
    repo || '/' || path AS subject, source, repo, path, 'unknown' AS verdict,
    'has a declared posture, but ' || unread.reason AS message
FROM unread
JOIN rules ON starts_with(path || '/', paths || '/') OR path GLOB paths OR path GLOB paths || '/*'
WHERE source IN (SELECT source FROM code_services)
