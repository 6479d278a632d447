/*
title: An initial delay hides the boot time
why: No pod is ready before the delay ends, so every rollout waits for it, and readings measure the delay alone.
fix: Drop initialDelaySeconds, and let a startup probe's failureThreshold hold the budget.
severity: warning
outside_production: info
needs: [cluster]
params:
  min_delay_s: 30
  min_boots: 3
  share: 0.8
fault_size: delay_s
declared: "{type} probe with delay {delay_s}, period {period_s}"
observed: "{?{first_attempts} of {boots} boots were ready at the first attempt?}"
outcomes:
  hides:
    fail: >-
      boots in at most {at_most_s} s, and its delay of {delay_s} s hides how much less; {?a rollout loses up to
      {lost_per_rollout_s} s?}{? ({waves} steps){several}?}{?each step of a rollout loses up to {delay_s} s{unpaced}?}
    observed: "{first_attempts} of {boots} boots were ready at the first attempt; they cannot justify the delay"
    cause: "{setting}"
  short: {pass: "its delay of {delay_s} s is too short to hide much"}
  outlasted: {pass: "{outlasted} of {boots} boots outlasted the delay of {delay_s} s"}
  loose:
    unknown: >-
      its pods were last seen to become ready after the delay of {delay_s} s, but a blip or a kubelet restart looks the same;
      run `trueup collect --watch 10m` during a rollout
  too few:
    unknown: "a delay of {delay_s} s needs {min_boots} usable boots to judge, and has {usable}; collect again after its next rollout"
*/
SELECT
    *,
    CASE
        WHEN delay_s < $min_delay_s THEN 'short'
        WHEN usable < $min_boots THEN 'too few'
        WHEN first_attempts >= $share * boots THEN 'hides'
        ELSE if(boots - outlasted >= $share * boots, 'loose', 'outlasted')
    END AS outcome
FROM internal.probe_delays
UNION ALL BY NAME FROM cluster_gaps
