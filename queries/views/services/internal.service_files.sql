-- The files that declare each service in an environment, and the folder of its code, which serves them all.
WITH places AS (
    SELECT source, env, namespace, kind, name, repo, path FROM workloads WHERE side = 'declared'
    UNION
    SELECT source, env, namespace, workload_kind, workload, repo, path FROM workload_fields WHERE side = 'declared'
),

declared AS (
    SELECT p.repo, p.path, p.kind AS workload_kind, p.name AS workload, coalesce(m.env, p.env) AS env,
        coalesce(m.namespace, p.namespace) AS namespace
    FROM places AS p
    LEFT JOIN declared_matches AS m
        ON (m.declared_source, m.declared_env, m.declared_namespace, m.kind, m.name)
            IS NOT DISTINCT FROM (p.source, p.env, p.namespace, p.kind, p.name)
)

SELECT w.env, service, repo, path, false AS is_folder
FROM declared AS d
JOIN service_workloads AS w
    ON (w.namespace, w.workload_kind, w.workload) IS NOT DISTINCT FROM (d.namespace, d.workload_kind, d.workload)
    AND (d.env IS NULL OR d.env = w.env)
UNION
SELECT NULL, service, repo, nullif(path, '.'), true FROM services WHERE repo IS NOT NULL
