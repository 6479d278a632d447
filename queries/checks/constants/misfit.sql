/*
title: A constant does not fit what it is measured against
why: A timeout below the latency, a full pool or a breaker that cannot open fails just when it is needed.
fix: Change the value until the relation holds, or mend the relation in trueup.toml.
severity: warning
needs: [repo|code]
message: "{name} = {text} breaks `{relation}`: {worked}"
passed: "{name} = {text} keeps `{relation}`: {worked}"
unknown: "{place}: {missing}"
declared: "{name} = {text}, with {relation}"
fault_keys: fault_keys
*/
SELECT
    r.env,
    p.subject || CASE WHEN method = 'floor' THEN '/floor' ELSE '' END AS subject,
    CASE WHEN holds THEN 'pass' WHEN NOT holds THEN 'fail' ELSE 'unknown' END AS verdict,
    format('{:g}', reading) || coalesce(' ' || r.unit, '') || coalesce(' (' || basis || ')', '') AS observed,
    CASE WHEN NOT holds THEN format('{} at {}', name, concat_ws(':', repo, path, line)) END AS cause,
    coalesce(
        r.missing, concat('cannot judge `', relation, '`', ' (' || nullif(worked, '') || ')', ': ') || unjudged
    ) AS missing,
    -- A relation does not say which way is worse, so any other value that breaks it is another fault.
    'value ' || p.text AS fault_keys,
    concat_ws(':', path, line) AS place,
    name, text, relation, worked, method, query, service, repo, path, line, p.source
FROM constant_readings AS r
JOIN constant_places AS p USING (repo, path, line, name)
-- A measurement that gives nothing is reported even where no relation waits for it.
WHERE relation IS NOT NULL OR (query IS NOT NULL AND r.missing IS NOT NULL)
