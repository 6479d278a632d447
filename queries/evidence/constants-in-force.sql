/*
title: Constants in force, and what is measured against them
needs: [cluster|prometheus]
sample: count(*)
unit: constants
*/
SELECT
    env, concat_ws('/', namespace, workload) AS workload, title AS constant, written AS value, history, state AS verdict,
    observed AS reading, path || coalesce(':' || line, '') AS place
FROM constants_in_force
WHERE state IN ('no-effect', 'outgrown', 'oversized') OR (state = 'fits' AND NOT is_default)
ORDER BY state = 'fits', state, env, subject
