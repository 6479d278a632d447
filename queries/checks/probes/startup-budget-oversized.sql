/*
title: Startup budget far exceeds observed boots
why: A pod that wedges while starting is restarted only when its whole budget has run out.
fix: Lower the budget, leaving room for a cold start, and write the date and the reading beside it.
severity: warning
outside_production: info
needs: [cluster]
params:
  floor_s: 60
  margin_few: 4
  margin_some: 3
  margin_many: 2
  some_batches: 10
  many_batches: 59
  cold_factor: 3
  min_batches: 5
  ratio: 3
  thin_ratio: 10
fault_size: budget_s
declared: "{?{budget_s} s: {settings}?}"
phrases:
  allows: allows {budget_s} s to start
outcomes:
  oversized:
    fail: >-
      {allows} where {needed_s} s would do{? (its declared floor){floor_decides}?}{? (thin evidence: {sample_size}){thin}?}{?; a
      pod was still starting after {still_starting_s} s?}{?; git has {field}: {undeployed_value}, which is not live?}
    cause: "{setting}"
    fix: >-
      Boots so far need {?no initial delay and {drops_delay}?}failureThreshold {threshold}{? (the slowest here that shares the
      line){shared}?}{? in a startup probe, so that the liveness probe can be short{is_liveness}?}{?. Collect {min_batches}
      batches before lowering it{thin}?}{?. That allows for a cold start; a declared floor would replace
      the allowance{lacks_floor}?}.
  fits its floor: {pass: "{allows}, in proportion to its declared floor of {declared_floor_s} s"}
  fits any start: {pass: "{allows}, in proportion to its slowest boot of {?at most {loose}?}{slowest_s} s and a floor of {floor_s} s for any start"}
  fits: {pass: "{allows}, in proportion to its slowest boot of {?at most {loose}?}{slowest_s} s"}
  unmeasured: {unknown: "{unmeasured}"}
  killed: {unknown: "its probe killed a start after {killed_s} s, longer than any that finished; find out why before lowering it"}
  loose:
    unknown: >-
      {sample_size} took at most {slowest_s} s, which cannot show whether {budget_s} s is needed; collect after its next
      rollout, or with --watch
  thin: {unknown: "{sample_size} cannot settle {budget_s} s; collect after more rollouts, until there are {min_batches} batches"}
*/
SELECT
    env, subject,
    CASE
        WHEN unmeasured IS NOT NULL THEN 'unmeasured'
        WHEN budget_s >= greatest(warm_s * if(thin, $thin_ratio, $ratio), 2 * needed_s)
            THEN if(kill_blocks_reduction, 'killed', 'oversized')
        WHEN thin AND budget_s >= $ratio * greatest($floor_s, $margin_many * slowest_s, declared_floor_s) THEN 'thin'
        WHEN floor_decides THEN 'fits its floor'
        -- One upper bound may be a blip or a kubelet's restart, and hide a quick boot.
        WHEN batches < 2 AND budget_s >= $ratio * greatest($floor_s, $margin_many * at_least_s, declared_floor_s) THEN 'loose'
        ELSE if($margin_many * slowest_s < $floor_s AND budget_s > $floor_s, 'fits any start', 'fits')
    END AS outcome,
    max(recommended_threshold) OVER sharing_the_line AS threshold, count(*) OVER sharing_the_line > 1 AS shared,
    recommended_delay_s <> initial_delay_s AS drops_delay, type = 'liveness' AS is_liveness,
    needed_s > warm_s AS lacks_floor, at_most = boots AS loose,
    if(starting_s > needed_s, starting_s, NULL) AS still_starting_s, nullif(declared_value, value) AS undeployed_value,
    round(budget_s / nullif(slowest_s, 0), 1) AS times_slowest, cause AS setting,
    settings, field, observed, unmeasured, confirm, sample_size, thin, floor_decides, earliest_kill_s, latest_kill_s, budget_s,
    needed_s, declared_floor_s, margin, slowest_s, median_s, killed_s, boots, batches, excluded, basis, repo, path, line, source
FROM budget_evidence
WINDOW sharing_the_line AS (PARTITION BY env, repo, coalesce(path, subject), line)
UNION ALL BY NAME FROM cluster_gaps
