/*
Each startup budget beside its `boot_summaries` row and declared floor, with the readings in words. `pods_unread` is
true where its pods could not be listed: earlier snapshots hold boots, but not the kills that were missed this time.
It takes the parameters of `probes/startup-budget-oversized`.
*/
WITH budgets AS (
    SELECT *, b.source IN (SELECT source FROM unread WHERE gap) AND NOT EXISTS (
        SELECT 1 FROM coverage AS c
        WHERE c.env = b.env AND c.kind = 'Pod' AND (c.namespace IS NULL OR c.namespace = b.namespace)
    ) AS pods_unread
    FROM startup_budgets AS b
)

SELECT
    b.*,
    coalesce(s.boots, 0) AS boots,
    coalesce(s.batches, 0) AS batches,
    ceil(s.slowest_s)::BIGINT AS slowest_s,
    s.* EXCLUDE (env, subject, namespace, workload_kind, workload, container, boots, batches, slowest_s),
    ceil(f.floor_s)::BIGINT AS declared_floor_s,
    ceil(f.floor_s) = s.needed_s AS floor_decides,
    s.batches < $min_batches AS thin,
    -- A kill under an earlier, shorter budget says nothing of this one. Times are cut to whole seconds.
    coalesce(s.killed_s >= b.earliest_kill_s - 2, false) AS kills,
    counted(s.boots, 'boot') || ' in ' || counted(s.batches, 'batch') AS sample_size,
    concat(
        CASE
            WHEN s.boots > 0 THEN format(
                'slowest {}{} s, median {:g} s, of {}',
                CASE WHEN s.at_most = s.boots THEN 'at most ' ELSE '' END,
                ceil(s.slowest_s)::BIGINT, s.median_s, sample_size
            )
            ELSE 'no usable boot'
        END,
        CASE WHEN s.regimes > 1 THEN format(
            ' since {}, when the median moved from {:g} s', s.regime_began_at::DATE, s.earlier_median_s
        ) END,
        CASE WHEN s.percentile >= 50 THEN format('; that bounds p{} with 95% confidence', s.percentile) END,
        '; left out (' || s.exclusions || ')'
    ) AS observed,
    CASE
        WHEN pods_unread THEN 'its pods could not be listed; `unread` says why'
        WHEN s.boots > 0 THEN NULL
        WHEN s.exclusions IS NULL THEN 'no pod of it was seen; collect its pods too, while some run'
        WHEN s.exclusions LIKE '%no startup or readiness probe%'
            THEN 'without a startup or readiness probe, nothing marks the end of a boot; add one'
        ELSE 'no usable boot (' || s.exclusions || '); collect again after its next rollout'
    END AS unmeasured
FROM budgets AS b
LEFT JOIN boot_summaries AS s USING (env, subject)
LEFT JOIN startup_floors AS f USING (env, subject)
