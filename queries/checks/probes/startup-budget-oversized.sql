/*
title: Startup budget far exceeds observed boots
why: A pod that wedges while starting is restarted only when its whole budget has run out.
fix: Lower the budget, leaving room for a cold start, and write the date and the reading beside it.
severity: warning
needs: [cluster]
params:
  floor_s: 60
  margin_few: 4
  margin_some: 3
  margin_many: 2
  some_batches: 10
  many_batches: 59
  min_batches: 5
  ratio: 3
  thin_ratio: 10
fault_size: latest_kill_s
declared: "{?{latest_kill_s} s: {settings}?}"
phrases:
  allows: allows {latest_kill_s} s to start
outcomes:
  oversized:
    fail: >-
      {allows} where {needed_s} s would do{? (its declared floor){floor_decides}?}{? (thin evidence: {sample_size}){thin}?}{?; a
      pod was still starting after {still_starting_s} s?}{?; git has {field}: {undeployed_value}, which is not live?}
    cause: "{setting}"
    fix: >-
      Boots so far need {?no initial delay and {drops_delay}?}failureThreshold {threshold}{? (the slowest here that shares the
      line){shared}?}{? in a startup probe, so that the liveness probe can be short{is_liveness}?}{?. Collect {min_batches}
      batches before lowering it{thin}?}{?. No cold start was seen, so declare a floor before lowering it{lacks_floor}?}.
      `trueup fix` prints the patch.
  fits its floor: {pass: "{allows}, in proportion to its declared floor of {declared_floor_s} s"}
  fits any start: {pass: "{allows}, in proportion to its slowest boot of {slowest_s} s and a floor of {floor_s} s for any start"}
  fits: {pass: "{allows}, in proportion to its slowest boot of {slowest_s} s"}
  unmeasured: {unknown: "{unmeasured}"}
  killed: {unknown: "its probe killed a start after {killed_s} s, longer than any that finished; find out why before lowering it"}
  thin: {unknown: "{sample_size} cannot settle {latest_kill_s} s; collect after more rollouts, until there are {min_batches} batches"}
*/
SELECT
    env, subject,
    CASE
        WHEN unmeasured IS NOT NULL THEN 'unmeasured'
        WHEN latest_kill_s >= needed_s * if(thin, $thin_ratio, $ratio) THEN if(kill_blocks_reduction, 'killed', 'oversized')
        WHEN thin AND latest_kill_s >= $ratio * greatest($floor_s, $margin_many * slowest_s, declared_floor_s) THEN 'thin'
        WHEN floor_decides THEN 'fits its floor'
        ELSE if($margin_many * slowest_s < $floor_s AND latest_kill_s > $floor_s, 'fits any start', 'fits')
    END AS outcome,
    max(recommended_threshold) OVER sharing_the_line AS threshold, count(*) OVER sharing_the_line > 1 AS shared,
    recommended_delay_s <> initial_delay_s AS drops_delay, type = 'liveness' AS is_liveness,
    NOT thin AND declared_floor_s IS NULL AND NOT cold_start_seen AS lacks_floor,
    if(starting_s > needed_s, starting_s, NULL) AS still_starting_s, nullif(declared_value, value) AS undeployed_value,
    round(latest_kill_s / nullif(slowest_s, 0), 1) AS times_slowest, cause AS setting,
    settings, field, observed, unmeasured, confirm, sample_size, thin, floor_decides, earliest_kill_s, latest_kill_s,
    needed_s, declared_floor_s, margin, slowest_s, median_s, killed_s, boots, batches, excluded, basis, repo, path, line, source
FROM budget_evidence
WINDOW sharing_the_line AS (PARTITION BY env, repo, coalesce(path, subject), line)
UNION ALL BY NAME FROM cluster_gaps
