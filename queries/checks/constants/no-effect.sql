/*
title: A tuning value has no effect
why: Whoever set it believes that it applies, while the workload runs with another value or none.
fix: Move the value to where it is read, or remove it.
severity: warning
needs: [repo|prometheus]
fault_keys: fault_keys
phrases:
  story: "{name} = {text}{?, set {set_in}?}{? (\"{set_subject}\")?}"
outcomes:
  unread: {fail: "{story}: no template of its chart reads {detail}", declared: "{name} = {text}"}
  misplaced: {fail: "{story}: Kubernetes ignores it here; it belongs {detail}", declared: "{name} = {text}"}
  overridden: {fail: "{story}: it never applies, since {detail}", declared: "{name} = {text}"}
  unused: {fail: "{story}: it never applies, since {detail}", declared: "{name} = {text}"}
  differs:
    fail: "{title} of {written}{?, {history}?}; {observed}"
    declared: "{name} = {text}"
    fix: Find what the program really reads, and set the value there. A restart may be all that it lacks.
  reported: {pass: "{title} of {written}, which the process reports too"}
*/
SELECT
    NULL::VARCHAR AS env,
    concat(if(count(DISTINCT d.repo) OVER () > 1, d.repo || ':', ''), d.path, ':', d.name) AS subject,
    why AS outcome, if(matters, 'warning', 'info') AS severity, why AS fault_keys,
    strftime(set_at, '%Y-%m') AS set_in, set_subject, d.name, d.text, detail, d.repo, d.path, d.line, d.source AS sole_source
FROM internal.dead_settings AS d
LEFT JOIN (SELECT DISTINCT ON (repo, path, line) * FROM found_constants ORDER BY repo, path, line, name) AS c USING (repo, path, line)

UNION ALL BY NAME

SELECT
    env, subject, if(state = 'no-effect', 'differs', 'reported') AS outcome, 'differs' AS fault_keys,
    title, written, history, observed, name, text, workload, cause, repo, path, line, source AS sole_source
FROM internal.inferred_constants
WHERE state = 'no-effect' OR (is_reported AND NOT is_default AND state <> 'unknown')
