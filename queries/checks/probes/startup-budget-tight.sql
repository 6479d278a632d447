/*
title: Startup budget is close to observed boots, or is killing them
why: A boot that outlasts its budget is killed and starts again, so a slow day becomes a crash loop.
fix: Raise failureThreshold, or add a startup probe.
severity: warning
needs: [cluster]
params:
  share: 0.8
  min_batches: 5
fault_keys: fault_keys
fault_size: tightness
declared: "{?{earliest_kill_s} to {latest_kill_s} s: {settings}?}"
outcomes:
  kills:
    fail: >-
      its {type} probe killed a start that outlasted the budget of {earliest_kill_s} to {latest_kill_s} s{?, last on {killed_on}?}{?
      (told by its timing){by_timing}?}{?; the boots that
      finished are survivors, and do not show it is safe{survivors}?}
    cause: "{setting}"
    fix: >-
      Read `kubectl logs --previous`. If the start was slow rather than stuck, raise the budget until it finishes; how long
      that takes is not known.
  near:
    fail: "a boot took at least {at_least_s} s, and the kubelet may kill after {earliest_kill_s} s"
    cause: "{setting}"
    fix: "Raise the budget{? to {needed_s} s: failureThreshold {recommended_threshold}?}{? in a startup probe{is_liveness}?}."
  fits: {pass: "no kill, and its slowest boot took at most {slowest_s} s of {earliest_kill_s} s, in {sample_size}"}
  suspect:
    unknown: >-
      a start ended just when its {type} probe would have killed it, but may have ended by itself; read `kubectl logs
      --previous`, or collect its events too
  unmeasured: {unknown: "{unmeasured}"}
  loose:
    unknown: >-
      a boot took at most {slowest_s} s and the kubelet may kill after {earliest_kill_s} s, but its {type} probe may have passed
      much sooner; run `trueup collect --watch 10m` during a rollout
  thin:
    unknown: "{sample_size} cannot show that {earliest_kill_s} s is enough; collect after more rollouts, until there are {min_batches} batches"
*/
SELECT
    env, subject,
    CASE
        WHEN kills THEN 'kills'
        WHEN at_least_s > $share * earliest_kill_s THEN 'near'
        WHEN suspected_kills > 0 THEN 'suspect'
        WHEN unmeasured IS NOT NULL THEN 'unmeasured'
        WHEN slowest_s > $share * earliest_kill_s THEN 'loose'
        WHEN batches >= $min_batches OR margin * slowest_s <= earliest_kill_s THEN 'fits'
        ELSE 'thin'
    END AS outcome,
    if(kills, 'kills', NULL) AS fault_keys, -earliest_kill_s AS tightness, boots > 0 AS survivors,
    type = 'liveness' AS is_liveness, cause AS setting, type, settings, observed, unmeasured, confirm, sample_size,
    earliest_kill_s, latest_kill_s, at_least_s, slowest_s, killed_s, needed_s, recommended_threshold, boots, batches,
    killed_on, by_timing, repo, path, line, source
FROM budget_evidence
LEFT JOIN (
    SELECT env, subject_of(namespace, workload_kind, workload, container) AS subject,
        strftime(max(ended_at), '%Y-%m-%d') AS killed_on, bool_and(evidence = 'timing') AS by_timing
    FROM container_exits WHERE while_starting AND cause LIKE '%probe' GROUP BY ALL
) USING (env, subject)
UNION ALL BY NAME FROM cluster_gaps
