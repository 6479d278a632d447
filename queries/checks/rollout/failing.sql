/*
title: A workload's pods are failing
why: Pods that crash, are killed or cannot start serve nothing, and hold up the rollout that made them.
fix: Read the pod's events and `kubectl logs --previous`. If its revision caused this, roll back.
severity: warning
needs: [cluster]
params:
  min_restarts: 2
  oom_hours: 24
  pending_s: 300
fault_keys: fault_keys
confirm: "kubectl{? --context {context}?} -n {namespace} describe {described}"
declared: "{?revision {revision}?}"
phrases:
  share: "in {troubled} of {pods} pods"
  when: "{?, since {since_utc} UTC?}{? or earlier{restarted_before}?}"
  what: "{?; new in its revision {made}: {changed}?}"
  late: "{?; the rollout has passed its progress deadline{deadline_exceeded}?}"
outcomes:
  out of memory:
    fail: "{container} was OOM-killed {share}{?, and is in a crash loop{looping}?} ({restart_count}){?{when}?}{?{late}?}{?{what}?}"
    fix: Raise its memory limit, or lower its heap or cache. If its revision caused this, roll back.
  starts killed:
    fail: "{container} is killed by its {killer} before it has started{? (or exits by itself just then; no event says which){by_timing}?}, {share} ({restart_count}){?{when}?}{?{late}?}{?{what}?}"
    fix: Read `kubectl logs --previous`. If the start is slow rather than stuck, raise the startup budget.
  liveness kills:
    fail: "{container} is killed by its liveness probe after it has started{? (or exits by itself just then; no event says which){by_timing}?}, {share} ({restart_count}){?{when}?}{?{late}?}{?{what}?}"
    fix: Find what makes it stop answering. A probe that waits for a dependency, or has a short timeout, kills healthy pods.
  crash loop:
    fail: >-
      {container} is in a crash loop {share} ({restart_count}){?{when}?}{?; it exits with code {exit_code}?}{? after {ran_s} s?}{?, which
      its {suspect} probe may have caused?}{?{late}?}{?{what}?}
  image:
    fail: "the image of {container} cannot be pulled ({reason}) {share}{?{when}?}{?{late}?}{?{what}?}"
    fix: Check the image's name and tag, and the pull secret.
  not created:
    fail: "{container} cannot be created ({reason}) {share}{?{when}?}{?{late}?}{?{what}?}"
    fix: The pod's events name the cause, which is most often a missing ConfigMap, Secret or key.
  unschedulable:
    fail: "no node fits {troubled} of {pods} pods ({unschedulable}){?{when}?}{?{late}?}{?{what}?}"
    fix: Add nodes that fit, or change what the pod asks for.
  refused:
    fail: "its new pods are refused by {refused_for}{?{when}?}{?{late}?}{?{what}?}"
    fix: The ReplicaFailure condition gives the whole reason.
  deadline:
    fail: "the rollout has passed its progress deadline{?, with {ready_pods} of {pods} pods ready?}{?{when}?}{?{what}?}"
  running: {pass: "{ready_pods} of {pods} pods are ready, with no crash loop, recent kill or stalled rollout"}
  unready: {unknown: "{pod} is not ready{? ({reason})?}{? ({unschedulable})?}, and it is too soon or unclear why; collect again"}
  no pods: {unknown: "no pod of it was seen; collect its pods too"}
*/
SELECT
    env, subject_of(namespace, workload_kind, workload, NULL) AS subject,
    coalesce(trouble, CASE WHEN pod IS NULL THEN 'no pods' WHEN ready_pods = pods THEN 'running' ELSE 'unready' END) AS outcome,
    if(looping OR (trouble IS NOT NULL AND coalesce(ready_pods, 1) = 0), 'critical', NULL) AS severity,
    if(trouble IS NULL, NULL, list_append(troubles, trouble)) AS fault_keys,
    if(trouble IN ('refused', 'deadline') OR pod IS NULL, lower(workload_kind) || '/' || workload, 'pod/' || pod) AS described,
    strftime(since, '%Y-%m-%d %H:%M') AS since_utc, restarts > 1 AND since IS NOT NULL AS restarted_before,
    if(rolled_back, 'by a rollback', strftime(revised_at, 'of %Y-%m-%d %H:%M UTC')) AS made,
    counted(restarts, 'restart') AS restart_count, evidence = 'timing' AS by_timing, cause AS killer,
    context, namespace, pod, container, pods, ready_pods, troubled, looping, reason, unschedulable, refused_for,
    exit_code, ran_s, suspect, deadline_exceeded, revision, changed, source
FROM internal.rollout_troubles
UNION ALL BY NAME FROM cluster_gaps
