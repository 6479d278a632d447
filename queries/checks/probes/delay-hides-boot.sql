/*
title: An initial delay hides the boot time
why: No pod is ready before the delay ends, so every rollout waits for it, and readings measure the delay alone.
fix: Drop initialDelaySeconds, and let a startup probe's failureThreshold hold the budget. `trueup fix` prints the patch.
severity: warning
needs: [cluster]
params:
  min_delay_s: 30
  min_boots: 3
  share: 0.8
fault_size: delay_s
*/
WITH gates AS (
    -- The delays of both probes count from the container's start, so the longer one holds readiness back.
    SELECT *
    FROM live_probes
    WHERE type <> 'liveness'
    QUALIFY row_number() OVER (PARTITION BY env, subject ORDER BY initial_delay_s DESC, type DESC) = 1
),

readings AS (
    SELECT
        g.env,
        g.subject,
        count(*) AS boots,
        count(*) FILTER (seconds <= initial_delay_s + period_s * success_threshold) AS first_attempts,
        min(seconds)::BIGINT AS quickest_s,
        max(seconds) FILTER (seconds <= initial_delay_s + period_s * success_threshold)::BIGINT AS at_most_s
    FROM gates AS g
    JOIN boot_batches AS b USING (env, subject)
    -- A reading below the delay was taken under other settings.
    WHERE in_last_regime AND seconds >= initial_delay_s - 1
    GROUP BY ALL
),

sizes AS (
    SELECT env, subject_of(namespace, workload_kind, workload, container) AS subject, count(DISTINCT pod_uid) AS pods
    FROM pods
    JOIN (SELECT env, pod_uid, container FROM pod_containers) USING (env, pod_uid)
    WHERE NOT terminating AND phase IN ('Pending', 'Running')
    GROUP BY ALL
),

judged AS (
    SELECT
        g.*,
        r.* EXCLUDE (env, subject),
        l.repo, l.path, l.line,
        initial_delay_s AS delay_s,
        greatest(pods, 1) AS pods,
        CASE
            WHEN initial_delay_s < $min_delay_s THEN 'pass'
            WHEN boots >= $min_boots AND first_attempts >= $share * boots THEN 'fail'
            WHEN boots >= $min_boots THEN 'pass'
            ELSE 'unknown'
        END AS verdict
    FROM gates AS g
    LEFT JOIN readings AS r USING (env, subject)
    LEFT JOIN sizes USING (env, subject)
    LEFT JOIN probe_lines AS l
        ON l.env = g.env AND l.subject = g.subject AND l.type = g.type
        AND l.field = 'initialDelaySeconds' AND l.value = g.initial_delay_s
)

SELECT
    j.env,
    j.subject,
    verdict,
    CASE
        WHEN verdict = 'fail' THEN concat(
            format('boots in at most {} s, and its delay of {} s hides how much less', at_most_s, delay_s),
            format('; a rollout loses up to {} s', delay_s * pods),
            CASE WHEN pods > 1 THEN format(' ({} pods, one at a time)', pods) END
        )
        WHEN delay_s < $min_delay_s THEN format('its delay of {} s is too short to hide much', delay_s)
        WHEN verdict = 'pass'
            THEN format('{} of {} boots outlasted the delay of {} s', boots - first_attempts, boots, delay_s)
        ELSE format(
            'a delay of {} s needs {} usable boots to judge, and has {}; collect again after its next rollout',
            delay_s, $min_boots, coalesce(boots, 0)
        )
    END AS message,
    format('{} probe with delay {}, period {}', j.type, delay_s, j.period_s) AS declared,
    format('{} of {} boots were ready at the first attempt', first_attempts, boots)
        || CASE WHEN verdict = 'fail' THEN '; they cannot justify the delay' ELSE '' END AS observed,
    CASE
        WHEN verdict <> 'fail' THEN NULL
        WHEN b.type = j.type AND b.field = 'initialDelaySeconds' THEN b.cause
        WHEN j.path IS NULL THEN declared
        ELSE format('initialDelaySeconds: {} at {}', delay_s, concat_ws(':', j.repo, j.path, j.line))
    END AS cause,
    CASE WHEN verdict = 'fail' THEN delay_s * pods END AS lost_per_rollout_s,
    delay_s, pods, quickest_s, at_most_s, boots, first_attempts, j.confirm, j.repo, j.path, j.line, j.source
FROM judged AS j
LEFT JOIN startup_budgets AS b USING (env, subject)

UNION ALL BY NAME

SELECT * FROM cluster_gaps
