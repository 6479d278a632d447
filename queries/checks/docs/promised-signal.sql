/*
title: A document promises a signal that is not there
why: People rely on the metric or alert that a decision or a runbook names, and learn in an incident that it is gone.
fix: Add the metric or the alert, or correct the document.
severity: warning
needs: [repo, repo|prometheus]
message: "{place} names the {kind} {name}: {observed}"
passed: "{place} names the {kind} {name}: {observed}"
unknown: "{place}: {detail}"
fault_size: shortfall
*/
WITH servers AS (SELECT env, min(target) AS url FROM sources WHERE kind = 'prometheus' GROUP BY env),

-- Of the lines of one document that name a signal, the worst stands for all.
named AS (
    FROM promised_signals
    QUALIFY row_number() OVER (
        PARTITION BY env, repo, path, name ORDER BY list_position(['fail', 'unknown', 'pass'], verdict), line
    ) = 1
)

SELECT
    env,
    concat_ws('/', repo, path) || '#' || name AS subject,
    verdict,
    kind || ' ' || name AS declared,
    observed,
    name || ': ' || observed AS detail,
    -- Adding the metric, and later its alert, mends it step by step.
    list_position(['unalerted', 'dead', 'missing'], standing) AS shortfall,
    CASE standing
        WHEN 'dead' THEN 'Mend the alert (see alerts/cannot-fire), or correct the document.'
        WHEN 'unalerted' THEN 'Add an alert that reads the metric, or correct the document.'
    END AS fix,
    CASE
        WHEN url IS NULL THEN 'git grep -nF -e ' || shell_quote(name)
        WHEN kind = 'alert' OR standing = 'unalerted' THEN 'curl -s ' || shell_quote(url || '/api/v1/rules?type=alert')
        ELSE 'curl -sG ' || shell_quote(url || '/api/v1/query')
            || ' --data-urlencode ' || shell_quote('query=count(' || name || ')')
    END AS confirm,
    concat_ws(':', path, line) AS place,
    cause, name, kind, standing, alerts, repo, path, line
FROM named
LEFT JOIN servers USING (env)

UNION ALL BY NAME

SELECT
    concat_ws('/', repo, path) || coalesce(':' || line, '') AS subject,
    'unknown' AS verdict,
    problem AS detail,
    concat_ws(':', path, line) AS place,
    repo, path, line
FROM document_problems
