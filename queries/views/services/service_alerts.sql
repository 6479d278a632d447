/*
Each alert that names a service's job, or reads a metric that the service should export. `sight` is `cannot fire`,
`blind` (the service is silent on a metric it reads), `exported` (it can fire, and the service exports all it reads)
or `unknown`. Label matchers other than `job` are not followed, so an alert that picks services by them is `unknown`.
*/
WITH reads AS (
    SELECT env, service, subject, metric, picks_services AS may_leave_it_out
    FROM rule_reads AS r
    JOIN metric_exports USING (env, metric)
    WHERE r.jobs IS NULL
    UNION
    SELECT env, service, subject, metric, false
    FROM (SELECT env, subject, metric, unnest(jobs) AS job FROM rule_reads)
    JOIN (SELECT env, service, unnest(jobs) AS job FROM services) USING (env, job)
)

SELECT
    env, service, subject, string_agg(DISTINCT metric, ', ' ORDER BY metric) AS metrics,
    CASE
        WHEN ability = 'cannot_fire' THEN 'cannot fire'
        WHEN bool_or(may_leave_it_out) THEN 'unknown'
        WHEN bool_or(NOT exported AND standing = 'silent') THEN 'blind'
        WHEN ability = 'can_fire' AND bool_and(exported IS true) THEN 'exported'
        ELSE 'unknown'
    END AS sight
FROM reads
JOIN alert_reach USING (env, subject)
LEFT JOIN metric_exports USING (env, service, metric)
GROUP BY env, service, subject, ability
