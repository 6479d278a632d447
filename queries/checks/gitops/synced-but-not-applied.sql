/*
title: Argo CD reports success, but the change is not applied
why: Synced and Succeeded describe Argo CD's own comparison and its last operation, not what runs.
fix: Sync the Application again, then read the live object back.
severity: warning
needs: [cluster]
fault_keys: fault_keys
phrases:
  yet: "{reported}, yet {contradiction}"
outcomes:
  ignored:
    fail: "{yet}"
    fix: Narrow ignoreDifferences and sync again. If something else owns the field, remove it from git.
  left in place: {fail: "{yet}", fix: "Remove the live value by hand, or declare it in git. A sync leaves it in place."}
  contradicted: {fail: "{yet}"}
  applied: {pass: "{reported}, and its workloads are as git declares them there"}
  unseen: {unknown: "{reported}, not verified: {unseen}"}
*/
SELECT
    env, subject, reported, nullif(contradiction, '') AS contradiction, unseen,
    CASE
        WHEN NOT coalesce(contradicted, false) THEN if(unseen IS NULL, 'applied', 'unseen')
        WHEN contains(contradiction, 'ignoreDifferences') THEN 'ignored'
        ELSE if(contains(contradiction, 'never declared'), 'left in place', 'contradicted')
    END AS outcome,
    coalesce(wrong[1].declared, reported) AS declared,
    coalesce(wrong[1].observed, CASE WHEN contradicted THEN 'missing' END) AS observed,
    list_concat(
        flatten([[w.kind || '/' || w.name || ' ' || key FOR key IN coalesce(w.fault_keys, [w.state])] FOR w IN wrong]),
        [object || ' missing' FOR object IN missing]
    ) AS fault_keys,
    wrong[1].cause AS cause, show_command AS confirm, repo, coalesce(wrong[1].path, path) AS path, wrong[1].line AS line, revision
FROM internal.sync_claims
-- An Application of Applications, or of configuration alone, has no workload to compare.
WHERE contradicted OR unseen IS NOT NULL OR same > 0
