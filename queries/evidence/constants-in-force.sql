/*
title: Constants in force, and what they are held against
needs: [repo|cluster]
sample: count(*)
unit: constants
*/
WITH conflicts AS (
    SELECT env, workload, repo, unnest([path, other_path]) AS path, unnest([line, other_line]) AS line, what || ': ' || harm AS said
    FROM internal.conflicts
    WHERE NOT holds
),

judged AS (
    SELECT
        c.env, concat_ws('/', namespace, c.workload) AS workload, title AS constant, written AS value, history,
        if(said IS NOT NULL AND state NOT IN ('no-effect', 'outgrown'), 'conflict', state) AS verdict,
        if(verdict = 'conflict', said, observed) AS reading, c.path || coalesce(':' || c.line, '') AS place
    FROM constants_in_force AS c
    LEFT JOIN (SELECT DISTINCT ON (env, workload, repo, path, line) * FROM conflicts ORDER BY ALL) AS x
        ON (x.workload, x.repo, x.path, x.line) = (c.workload, c.repo, c.path, c.line) AND x.env IS NOT DISTINCT FROM c.env
        AND x.line IS NOT NULL AND NOT is_default
    WHERE verdict IN ('no-effect', 'outgrown', 'oversized', 'conflict') OR (verdict = 'fits' AND NOT is_default)
    UNION ALL BY NAME
    SELECT name AS constant, text AS value, 'no-effect' AS verdict, why AS reading, path || ':' || line AS place
    FROM internal.dead_settings
)

FROM judged
ORDER BY verdict = 'fits', verdict, env, workload, constant, place
