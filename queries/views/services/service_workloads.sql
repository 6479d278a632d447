-- Each declared or live workload with the service that it belongs to.
WITH named AS (
    SELECT env, service, unnest(workloads) AS place FROM services
),

known AS (
    SELECT env, namespace, kind, name FROM workloads
    UNION
    SELECT env, namespace, workload_kind, workload FROM pods
)

-- What belongs to no environment is part of the service in each.
SELECT DISTINCT named.env, service, namespace, kind AS workload_kind, name AS workload
FROM named
JOIN (SELECT *, concat_ws('/', namespace, kind, name) AS place FROM known) AS known USING (place)
WHERE known.env IS NULL OR known.env = named.env
