/*
title: Startup budget is close to observed boots, or is killing them
why: A boot that outlasts its budget is killed and starts again, so a slow day becomes a crash loop.
fix: Raise failureThreshold, or add a startup probe. `trueup fix` prints the patch.
severity: warning
needs: [cluster]
params:
  share: 0.8
  min_batches: 5
fault_keys: fault_keys
fault_size: tightness
*/
WITH telling AS (
    SELECT t.env, t.subject, ceil(max(t.seconds))::BIGINT AS telling_s
    FROM boot_batches AS t
    JOIN startup_budgets AS b USING (env, subject)
    LEFT JOIN live_probes AS r ON r.env = t.env AND r.subject = t.subject AND r.type = 'readiness'
    WHERE t.in_last_regime AND t.bound = 'tick'
        -- Readiness that asks something else, or waits out a delay, may come long after the killing probe passed.
        AND (r.type IS NULL OR (r.handler = b.handler AND t.seconds > r.initial_delay_s + r.period_s))
        -- A pod that outlived this very budget unharmed had passed the probe: its readiness came or moved later.
        AND NOT (t.seconds > b.latest_kill_s + b.timeout_s + coalesce(r.period_s, 0) AND EXISTS (
            SELECT 1 FROM pod_probes AS p
            WHERE p.env = b.env AND subject_of(p.namespace, p.workload_kind, p.workload, p.container) = b.subject
                AND p.template_hash IS NOT DISTINCT FROM t.template_hash AND p.type = b.type
                AND p.initial_delay_s = b.initial_delay_s AND p.period_s = b.period_s
                AND p.failure_threshold = b.failure_threshold
        ))
    GROUP BY ALL
),

judged AS (
    SELECT
        *,
        -- A kill under an earlier, shorter budget says nothing of this one. Times are cut to whole seconds.
        coalesce(killed_s >= earliest_kill_s - 2, false) AS kills,
        coalesce(telling_s > $share * earliest_kill_s, false) AS near,
        format('{} to {} s', earliest_kill_s, latest_kill_s) AS budget
    FROM budget_evidence
    LEFT JOIN telling USING (env, subject)
)

SELECT
    env,
    subject,
    CASE
        WHEN kills OR near THEN 'fail'
        WHEN batches >= $min_batches AND NOT pods_unread THEN 'pass'
        ELSE 'unknown'
    END AS verdict,
    CASE
        WHEN kills THEN concat(
            format('its {} probe killed a start that outlasted the budget of {}', type, budget),
            CASE WHEN boots > 0 THEN '; the boots that finished are survivors, and do not show it is safe' END
        )
        WHEN near THEN format('a boot took {} s, and the kubelet may kill after {} s', telling_s, earliest_kill_s)
        WHEN verdict = 'pass'
            THEN format('no kill, and no boot shown to come near {} s, in {}', earliest_kill_s, sample_size)
        ELSE coalesce(unmeasured, format(
            '{} cannot show that {} s is enough; collect after more rollouts, until there are {} batches',
            sample_size, earliest_kill_s, $min_batches
        ))
    END AS message,
    if(kills, 'kills', NULL) AS fault_keys,
    -earliest_kill_s AS tightness,
    budget || ': ' || settings AS declared,
    observed,
    CASE WHEN verdict = 'fail' THEN cause END AS cause,
    CASE
        WHEN kills THEN 'Read `kubectl logs --previous`. If the start was slow rather than stuck, raise the budget'
            || ' until it finishes; how long that takes is not known.'
        WHEN near THEN format(
            'Boots so far need {} s: failureThreshold {}{}.', needed_s, recommended_threshold,
            CASE WHEN type = 'liveness' THEN ' in a startup probe' ELSE '' END
        )
    END || ' `trueup fix` prints the patch.' AS fix,
    confirm, earliest_kill_s, latest_kill_s, telling_s, killed_s, needed_s, boots, batches, repo, path, line, source
FROM judged

UNION ALL BY NAME

SELECT * FROM cluster_gaps
