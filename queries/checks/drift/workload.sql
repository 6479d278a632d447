/*
title: A live workload differs from what git declares
why: A change that was merged but never applied, or applied but never merged, is reviewed as one thing and runs as another.
fix: Apply what git declares, or commit the live value at the line shown.
severity: warning
needs: [repo, cluster]
fault_keys: fault_keys
outcomes:
  differs: {fail: "{described}{?. Not compared: {doubt}?}", declared: "{in_git}", observed: "{live}"}
  missing:
    fail: declared, but not found in {scope}
    declared: "{kind} {name}"
    observed: absent
    cause: declared for {env}, but not found in {scope}
    fix: Deploy it, or remove its declaration.
  same: {pass: "all {same} fields are as declared{?; {explained}?}"}
  ambiguous: {unknown: "cannot be compared: {ambiguity}"}
  undecided: {unknown: "cannot be compared: {doubt}"}
  renamed: {unknown: "not found under this name, but its chart may be installed under another release name, or not at all"}
  guessed: {unknown: "not found, but that may depend on {guess}"}
  finished: {unknown: "not found, but a {kind} may have finished and been removed"}
  hook: {unknown: "not found, but a hook may not have run, or may have been removed afterwards"}
  unseen: {unknown: "not seen: {kind}s were not listed whole in {wanted}. Scan them, or dump them with no selector and add --whole"}
  unrendered: {unknown: "{doubt}"}
  no overlay: {unknown: "no overlay is for {env}. Name the cluster with --env as one of: {overlays}"}
*/
FROM internal.workload_drift

UNION ALL BY NAME
SELECT applies.env, u.repo || ':' || u.path AS subject, 'unrendered' AS outcome, min(u.reason) AS doubt, u.repo, u.path
FROM unrendered AS u JOIN environment_matches AS applies ON applies.declared_env IS NOT DISTINCT FROM u.env
GROUP BY applies.env, u.repo, u.path

-- With the wrong --env no overlay applies, which must not read as "no drift".
UNION ALL BY NAME
SELECT
    env, 'environment ' || env AS subject, 'no overlay' AS outcome,
    (SELECT list(DISTINCT d.env ORDER BY d.env) FROM declared_environments AS d) AS overlays
FROM environment_matches
GROUP BY env
HAVING count(declared_env) = 0 AND EXISTS (FROM declared_environments)
