/*
title: Readiness does not gate on what its policy says
why: Gating on too little keeps a useless pod in service. Gating on too much takes every pod out in one outage.
fix: Change the indicators behind the readiness probe, or the service's `must` and `never` lists.
severity: warning
needs: [repo|cluster]
fault_keys: fault_keys
outcomes:
  "fail": {fail: "readiness {breaches} (from {detail})", cause: "{?readiness {breaches}, at {place}?}"}
  pass: {pass: "as its policy says, {observed}"}
  unknown: {unknown: "{doubts}"}
  unread handlers:
    unknown: the default policy could not be judged for {workloads} of the workloads, such as {example}; see `trueup evidence show readiness`
*/
SELECT * EXCLUDE (named) FROM internal.policy_breaches WHERE named OR outcome <> 'unknown'

UNION ALL BY NAME
SELECT env, 'unread-handlers' AS subject, 'unread handlers' AS outcome, count(*) AS workloads, min(subject) AS example
FROM internal.policy_breaches
WHERE NOT named AND outcome = 'unknown'
GROUP BY env

UNION ALL BY NAME FROM cluster_gaps WHERE EXISTS (FROM readiness_rules)
