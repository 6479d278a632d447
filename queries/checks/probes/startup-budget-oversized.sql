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
message: "allows {latest_kill_s} s to start where {needed_s} s would do{caveats}"
passed: "allows {latest_kill_s} s to start, in proportion to {yardstick}"
unknown: "{missing}"
fault_size: latest_kill_s
*/
-- `boot_summaries` applies floor_s, the margins and their batch counts.
WITH sized AS (
    SELECT
        *,
        batches < $min_batches AS thin,
        CASE WHEN boots > 0 THEN greatest(needed_s, declared_floor_s) END AS target_s,
        latest_kill_s >= target_s * CASE WHEN thin THEN $thin_ratio ELSE $ratio END AS oversized,
        boots > 0 AND latest_kill_s < $ratio * CASE
            WHEN thin THEN greatest($floor_s, $margin_many * slowest_s, declared_floor_s)
            ELSE target_s
        END AS proportionate,
        -- A delay that alone outlasts the needed budget has to go too.
        CASE WHEN initial_delay_s < target_s THEN initial_delay_s ELSE 0 END AS target_delay_s,
        ceil((target_s - target_delay_s) / period_s)::BIGINT + 1 AS target_threshold
    FROM budget_evidence
)

SELECT
    env,
    subject,
    CASE
        WHEN pods_unread THEN 'unknown'
        WHEN oversized AND kill_blocks_reduction IS NOT true THEN 'fail'
        WHEN proportionate THEN 'pass'
        ELSE 'unknown'
    END AS verdict,
    format('{} s: {}', latest_kill_s, settings) AS declared,
    observed,
    CASE WHEN verdict = 'fail' THEN cause END AS cause,
    CASE WHEN verdict = 'fail' THEN concat(
        'Boots so far need ',
        CASE WHEN target_delay_s <> initial_delay_s THEN 'no initial delay and ' END,
        'failureThreshold ', max(target_threshold) OVER sharing_the_line,
        CASE WHEN count(*) OVER sharing_the_line > 1 THEN ' (the slowest here that shares the line)' END,
        CASE WHEN type = 'liveness' THEN ' in a startup probe, so that the liveness probe can be short' END,
        CASE
            WHEN thin THEN format('. Collect {} batches before lowering it', $min_batches)
            WHEN declared_floor_s IS NULL AND cold_start_seen IS NOT true
                THEN '. No cold start was seen, so declare a floor before lowering it'
        END,
        '. `trueup fix` prints the patch.'
    ) END AS fix,
    confirm,
    concat(
        CASE WHEN declared_floor_s > needed_s THEN ' (its declared floor)' END,
        CASE WHEN thin THEN ' (thin evidence: ' || sample_size || ')' END,
        CASE WHEN starting_s > target_s THEN '; a pod was still starting after ' || starting_s::BIGINT || ' s' END,
        CASE WHEN declared_value <> value THEN format('; git has {}: {}, which is not live', field, declared_value) END
    ) AS caveats,
    CASE
        WHEN verdict <> 'pass' THEN NULL
        WHEN declared_floor_s > needed_s THEN format('its declared floor of {} s', declared_floor_s)
        WHEN $margin_many * slowest_s < $floor_s AND latest_kill_s > $floor_s
            THEN format('its slowest boot of {} s and a floor of {} s for any start', slowest_s, $floor_s)
        ELSE format('its slowest boot of {} s', slowest_s)
    END AS yardstick,
    CASE
        WHEN verdict <> 'unknown' THEN NULL
        WHEN unmeasured IS NOT NULL THEN unmeasured
        WHEN oversized THEN format(
            'its probe killed a start after {} s, longer than any that finished; find out why before lowering it',
            killed_s::BIGINT
        )
        ELSE format('{} cannot settle {} s; collect after more rollouts, until there are {} batches',
            sample_size, latest_kill_s, $min_batches)
    END AS missing,
    earliest_kill_s, latest_kill_s, target_s AS needed_s, declared_floor_s, margin, slowest_s, median_s,
    round(latest_kill_s / nullif(slowest_s, 0), 1) AS times_slowest,
    boots, batches, excluded, basis, repo, path, line, source
FROM sized
WINDOW sharing_the_line AS (PARTITION BY env, repo, coalesce(path, subject), line)

UNION ALL BY NAME

SELECT * FROM cluster_gaps
