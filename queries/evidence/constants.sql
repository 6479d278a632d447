/*
title: Tuning constants and the readings behind them
needs: [repo|code]
sample: count(*)
unit: constants
*/
SELECT
    name,
    concat_ws(' ', format('{:.15g}', value), nullif(unit, 'count')) AS value,
    coalesce(set_at::DATE::VARCHAR, 'cannot tell (' || dating || ')') AS set_on,
    format('{:g}', recorded) || coalesce(' ' || recorded_unit, '') || coalesce(' on ' || recorded_on, '') AS sized_for,
    format('{:g}', format('{:.3g}', reading)::DOUBLE) || coalesce(' ' || reading_unit, '') || coalesce(' in ' || reading_env, '') AS reading,
    owner,
    review_on,
    concat_ws(':', if((SELECT count(DISTINCT repo) FROM constants) > 1, repo, NULL), path, line) AS place
FROM constants
ORDER BY justified DESC, repo, path, line, name
