-- Each stretch of `alert_firings` whose labels name a service: by its name, its workload or a job that scrapes only it.
WITH sole_jobs AS (
    SELECT env, job, any_value(service) AS service
    FROM (SELECT env, service, unnest(jobs) AS job FROM services)
    GROUP BY ALL
    HAVING count(DISTINCT service) = 1
),

names AS (
    SELECT env, service, NULL AS namespace, unnest(['service', 'app']) AS label, service AS value FROM services
    UNION
    SELECT env, service, NULL, 'job', job FROM sole_jobs
    UNION
    SELECT env, service, namespace, lower(workload_kind), workload FROM service_workloads
    UNION
    SELECT env, service, namespace, 'pod', pod
    FROM service_workloads JOIN boots USING (env, namespace, workload_kind, workload)
),

labelled AS (
    SELECT *, unnest(map_keys(labels)) AS label, unnest(map_values(labels)) AS value FROM alert_firings
)

SELECT DISTINCT env, service, name, started_at, ended_at, ongoing
FROM labelled
JOIN names USING (env, label, value)
WHERE coalesce(names.namespace = labels['namespace'], true)
