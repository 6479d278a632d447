/*
Each container that has a startup budget or a boot, with `rank` 1 for the worst: a killed start, then one still
starting, then a slowest boot near its budget, then the budget furthest above what boots need.
It takes the parameters of `probes/startup-budget-tight`.
*/
SELECT
    env,
    subject,
    row_number() OVER (
        ORDER BY
            s.killed_s IS NOT NULL DESC,
            s.starting_s DESC NULLS LAST,
            CASE WHEN s.at_least_s > $share * earliest_kill_s
                THEN s.at_least_s / greatest(earliest_kill_s, 1) END DESC NULLS LAST,
            earliest_kill_s / s.needed_s DESC NULLS LAST,
            s.boots DESC NULLS LAST, env, subject
    ) AS rank,
    coalesce(s.workload_kind, b.workload_kind) AS workload_kind,
    coalesce(s.workload, b.workload) AS workload,
    coalesce(s.namespace, b.namespace) AS namespace,
    earliest_kill_s, s.slowest_s, coalesce(s.boots, 0) AS boots, s.at_most, s.needed_s, s.exclusions
FROM startup_budgets AS b
FULL JOIN boot_summaries AS s USING (env, subject)
