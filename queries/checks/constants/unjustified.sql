/*
title: Unusual constants have no recorded reason
why: Nobody can tell when a number has gone stale if nothing says what it was sized for.
fix: "Write `# measured DATE: READING` or `# trueup: REASON` on the line, or add a [[constant]] to trueup.toml."
severity: info
needs: [repo|code]
params:
  startup_s: 600
  delay_s: 120
  grace_s: 300
  timeout_s: 300
  retries: 10
  pool: 50
  replicas: 20
message: "{lacking} of {worth} {what} have no justification: {examples}"
passed: "all {what} are justified ({worth})"
fault_keys: fault_keys
fault_size: lacking
*/
WITH worth_justifying AS (
    SELECT
        p.*,
        CASE
            WHEN kind = 'probe' AND (
                (name LIKE '%failureThreshold' AND value > 3 AND budget_s > $startup_s)
                OR (name LIKE '%initialDelaySeconds' AND seconds > $delay_s)
            ) THEN 'long startup budgets'
            WHEN kind = 'grace' AND seconds > $grace_s THEN 'long grace periods'
            WHEN kind = 'timeout' AND seconds > $timeout_s THEN 'long timeouts'
            WHEN kind = 'retry' AND unit = 'count' AND value > $retries THEN 'high retry counts'
            WHEN kind = 'pool' AND unit = 'count' AND value > $pool THEN 'large pools'
            WHEN kind = 'hpa' AND name LIKE '%Replicas' AND value > $replicas THEN 'high autoscaler bounds'
            WHEN kind = 'breaker' AND unit = 'count' THEN 'breaker thresholds'
        END AS what,
        -- One reason covers a probe, whichever of its lines carries it.
        coalesce(has_remark, false) OR EXISTS (
            FROM justifications AS j
            WHERE j.repo IS NOT DISTINCT FROM p.repo AND j.path = p.path AND (
                j.line = p.line
                OR (kind = 'probe' AND abs(j.line - p.line) <= 4 AND j.name ^@ regexp_replace(p.name, '[^.]*$', ''))
            )
        ) AS justified
    FROM constant_places AS p
    ANTI JOIN internal.dead_settings AS d ON (d.repo, d.path) = (p.repo, p.path) AND list_contains(d.lines, p.line)
    WHERE what IS NOT NULL
)

SELECT
    NULL::VARCHAR AS env,
    concat_ws('/', repo, replace(what, ' ', '-')) AS subject,
    count(*) AS worth,
    count(*) FILTER (NOT justified) AS lacking,
    list(name) FILTER (NOT justified) AS fault_keys,
    CASE WHEN lacking > 0 THEN 'fail' ELSE 'pass' END AS verdict,
    array_to_string(
        (list(format('{} = {} ({}:{})', name, text, path, line) ORDER BY path, line) FILTER (NOT justified))[:3], ', '
    ) || CASE WHEN lacking > 3 THEN format(' and {} more', lacking - 3) ELSE '' END AS examples,
    what,
    repo,
    first(path ORDER BY justified, path, line) AS path,
    first(line ORDER BY justified, path, line) AS line
FROM worth_justifying
GROUP BY repo, what
