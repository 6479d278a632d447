/*
title: The reading that justified a constant has moved
why: A value sized for an old reading stays long after the system has changed.
fix: Size the value for today's reading and record that reading beside it.
severity: warning
needs: [repo|code, cluster|prometheus]
params:
  ratio: 2
  thin_ratio: 10
message: "{name} = {text} rests on a reading of {was}; today's is {today}"
passed: "{name} = {text} rests on a reading of {was}, and today's is {today}"
unknown: "{place}: {missing}"
declared: "{name} = {text}, for a reading of {was}"
fault_keys: fault_keys
*/
WITH compared AS (
    SELECT
        r.env, p.subject, repo, path, line, name, p.text, p.service, p.set_at, j.owner,
        j.recorded, j.recorded_on, j.problem, r.reading, r.method, r.query, r.basis, r.cause, r.source,
        r.missing AS not_measured,
        j.recorded_unit IS NOT DISTINCT FROM r.unit AS same_unit,
        format('{:g}', recorded) || coalesce(' ' || recorded_unit, '') || coalesce(' on ' || recorded_on, '') AS was,
        format('{:g}', reading) || coalesce(' ' || r.unit, '') AS today,
        -- A shared line is sized for its most demanding environment; the others may always have been lower.
        max(reading) OVER line_ AS highest,
        -- A few boots can miss the slow ones, so a fall has to be steeper before it counts.
        CASE WHEN bool_or(r.thin OR reading IS NULL) OVER line_ THEN $thin_ratio ELSE $ratio END AS fall
    FROM justifications AS j
    JOIN constant_places AS p USING (repo, path, line, name)
    LEFT JOIN (FROM constant_readings WHERE method <> 'floor') AS r USING (repo, path, line, name)
    ANTI JOIN internal.dead_settings AS d ON (d.repo, d.path) = (p.repo, p.path) AND list_contains(d.lines, p.line)
    WHERE j.recorded IS NOT NULL OR j.problem ILIKE '%`measured%'
    WINDOW line_ AS (PARTITION BY repo, path, line, name)
)

SELECT
    env,
    subject,
    CASE
        WHEN recorded IS NULL OR reading IS NULL OR NOT same_unit THEN 'unknown'
        WHEN reading = recorded THEN 'pass'
        WHEN reading >= $ratio * recorded OR highest * fall <= recorded THEN 'fail'
        WHEN highest * $ratio > recorded THEN 'pass'
        ELSE 'unknown'
    END AS verdict,
    if(reading > recorded, 'rose', 'fell') AS fault_keys,
    today || coalesce(' (' || basis || ')', '') AS observed,
    CASE WHEN verdict = 'fail' THEN
        coalesce(cause, format('the reading behind {} at {}', name, concat_ws(':', repo, path, line)))
    END AS cause,
    CASE
        WHEN verdict <> 'unknown' THEN NULL
        WHEN recorded IS NULL THEN problem
        WHEN reading IS NULL THEN coalesce(
            not_measured,
            'nothing measures its reading of ' || was || '; add a [[constant]] with a `measurement`, `promql` or `sql`'
        )
        WHEN NOT same_unit THEN format('the units do not agree: recorded {}, measured {}', was, today)
        ELSE format('{} is below the recorded {}, but too little was seen to be sure; collect again', today, was)
    END AS missing,
    concat_ws(':', path, line) AS place,
    name, text, was, today, method, query, set_at, owner, service, repo, path, line, source
FROM compared
