/*
title: An Application does not sync the way it is said to
why: People who believe that a release waits for approval merge changes that go straight out, and the reverse.
fix: Change `syncPolicy.automated`, or correct the comment or the `[[sync]]` entry. An ApplicationSet undoes edits to its Applications, so change its template.
severity: warning
needs: [repo|cluster]
fault_keys: fault_keys
confirm: "kubectl {?-n {namespace} ?}get applications.argoproj.io/{name} -o jsonpath='{.spec.syncPolicy}'"
outcomes:
  wrong: {fail: "{wrong}", cause: "{holder}: {wrong}"}
  agrees: {pass: "{live} in git and live"}
  git alone: {pass: "{in_git} in git, as it should be"}
  live alone: {pass: "{live} live, as it should be"}
  doubtful: {unknown: "cannot be judged: {doubt}"}
  live unseen:
    unknown: "{in_git} in git, as it should be, but the live Application was not seen. Include Applications in the dump or the scan"
*/
SELECT
    * EXCLUDE (live_unseen),
    CASE
        WHEN wrong IS NOT NULL THEN 'wrong'
        WHEN doubt IS NOT NULL THEN 'doubtful'
        WHEN live_unseen THEN 'live unseen'
        WHEN live IS NULL THEN 'git alone'
        ELSE if(in_git IS NULL, 'live alone', 'agrees')
    END AS outcome
FROM internal.sync_breaches

UNION ALL BY NAME
SELECT env, 'unread/' || path AS subject, min(reason) AS message, min(repo) AS repo, path
FROM unread
WHERE (reason LIKE 'ApplicationSet %' OR (gap AND path ILIKE '%application%' AND repo IS NULL)) AND EXISTS (FROM config.sync)
GROUP BY env, path
