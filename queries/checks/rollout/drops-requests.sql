/*
title: A deploy drops requests
why: Requests that fail on every deploy spend the error budget, and teach a team to deploy less.
fix: Keep a replica serving (maxUnavailable 0), gate traffic on a readiness probe, and sleep a few seconds in preStop.
severity: warning
outside_production: info
needs: [repo|cluster|prometheus]
params:
  min_rollouts: 3
  max_chance: 0.01
fault_keys: fault_keys
phrases:
  place: ", as declared at {repo}:{path}{?:{line}?}"
  stops: "{strategy} stops every replica before a new one is ready"
  ungated: with no readiness probe, a new pod is sent requests before it listens
  oversleeps: "preStop of {container} sleeps {pre_stop_sleep_s} s of a {grace_s} s grace period, so it is killed with no time to drain"
  no_sleep: no preStop sleep, so it drops requests unless it keeps serving for a while after SIGTERM
  measure: . Give a [[rollout]] error query to measure it
outcomes:
  errors rose:
    fail: "{observed}{?; {stops}{is_stop}?}{?; {ungated}{is_ungated}?}{?; {oversleeps}{is_oversleep}?}{?; {no_sleep}{is_sleepless}?}"
  stops all:
    fail: "{stops}"
    cause: "{?{stops}{place}{path_known}?}"
    fix: Use a rolling update with maxUnavailable 0, so that a replica keeps serving.
  stops its only replica:
    fail: "{stops}"
    cause: "{?{stops}{place}{path_known}?}"
    fix: Keep a second replica serving, or accept the gap with a waiver.
  stops for its volume:
    fail: "{stops}"
    cause: "{?{stops}{place}{path_known}?}"
    fix: If two pods can share its volume, roll with maxUnavailable 0. Otherwise accept the gap with a waiver.
  ungated:
    fail: "{ungated}"
    cause: "{?{ungated}{place}{path_known}?}"
    fix: Add a readiness probe, so that traffic waits until the pod listens.
  oversleeps:
    fail: "{oversleeps}"
    cause: "{?{oversleeps}{place}{path_known}?}"
    fix: Shorten the preStop sleep, or raise terminationGracePeriodSeconds.
  no errors: {pass: "{observed}"}
  sound: {pass: "a replica keeps serving, traffic waits for readiness, and preStop fits the grace period (not measured)"}
  no service: {pass: "no Service selects it, so it is sent no requests"}
  unseen service: {unknown: "it would drop requests on a deploy ({declared}), but no Service was seen to select it; scan its Services too"}
  unmeasured: {unknown: "{observed}"}
  unsettled: {unknown: "{observed}, which does not settle it; scan again after more rollouts"}
  unclear strategy: {unknown: "whether a replica keeps serving cannot be told from {strategy}{measure}"}
  no sleep: {unknown: "{no_sleep}{measure}"}
  unclear hook: {unknown: "how long its preStop hook waits cannot be told{measure}"}
*/
SELECT
    * EXCLUDE (shown, fault, doubt, missing),
    CASE
        WHEN shown IS NOT NULL THEN if(shown = 'fail', 'errors rose', 'no errors')
        WHEN NOT is_selected AND observed IS NULL THEN 'no service'
        WHEN fault IS NOT NULL THEN if(is_selected, fault, 'unseen service')
        WHEN observed IS NOT NULL THEN if(missing IS NULL, 'unsettled', 'unmeasured')
        ELSE coalesce(doubt, 'sound')
    END AS outcome
FROM internal.deploy_risks
UNION ALL BY NAME FROM cluster_gaps
