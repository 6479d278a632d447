/*
title: A constant was loosened for now, and never put back
why: A limit or timeout that was raised to get through an incident goes on hiding the cause.
fix: "Put the old value back, or keep this one and say why with `# trueup: REASON`."
severity: warning
needs: [repo|code]
params:
  days: 90
fault_keys: fault_keys
phrases:
  story: "{name} was raised from {previous} to {text} {age} ago (\"{temporary}\")"
outcomes:
  left: {fail: "{story}, and never put back", declared: "{name} = {text}"}
  recent: {pass: "{story}, which is under {days} days"}
*/
SELECT
    NULL::VARCHAR AS env, subject,
    if(date_diff('day', set_at, as_of()) >= $days, 'left', 'recent') AS outcome,
    -- A hotfix is often meant to stay.
    if(regexp_matches("temporary", '(?i)temp|for now|time being|debug|investigat|troubleshoot|revert'), 'warning', 'info') AS severity,
    CASE
        WHEN date_diff('day', set_at, as_of()) >= 60 THEN counted(date_diff('day', set_at, as_of()) // 30, 'month')
        ELSE counted(date_diff('day', set_at, as_of()), 'day')
    END AS age,
    'value ' || text AS fault_keys,
    CASE WHEN outcome = 'left' THEN format('commit {} of {}', set_commit[:12], repo) END AS cause,
    name, text, previous, "temporary", service, repo, path, line, source
FROM constant_places AS p
ANTI JOIN justifications USING (repo, path, line, name)
ANTI JOIN internal.dead_settings AS d ON (d.repo, d.path) = (p.repo, p.path) AND list_contains(d.lines, p.line)
WHERE "temporary" IS NOT NULL AND rose AND set_at IS NOT NULL
