/*
title: Two constants that must agree do not
why: Each looks reasonable alone, so the fault shows only under load, in a drain or at a deploy.
fix: Change one of the two so that they agree. If one moved later, the other is usually the stale one.
severity: warning
needs: [repo|cluster]
fault_keys: fault_keys
outcomes:
  broken: {fail: "{what}: {harm}{?; {history}?}{?; the other side is at {other}?}", declared: "{what}"}
  close: {fail: "{what}: there is a risk that {harm}{?; {history}?}", declared: "{what}"}
  holds: {pass: "{what}"}
*/
SELECT
    env, subject,
    CASE WHEN holds THEN 'holds' WHEN is_close THEN 'close' ELSE 'broken' END AS outcome,
    if(is_urgent OR holds, 'warning', 'info') AS severity,
    CASE WHEN NOT holds THEN pair || ' at ' || repo || ':' || path || ':' || line END AS cause,
    other_path || ':' || other_line AS other, array_to_string(texts, ' against ') AS fault_keys,
    what, harm, history, pair, workload, repo, path, line, source AS sole_source
FROM internal.conflicts
-- constants/misfit already says so.
ANTI JOIN (FROM constant_readings WHERE NOT holds) USING (repo, path, line)
