-- Where git sets each number of a live probe. `value` is git's, which need not be the live one.
SELECT p.env, p.subject, p.type, s.field, try_cast(s.value AS BIGINT) AS value, s.repo, s.path, s.line
FROM declared_matches AS m
JOIN probe_settings AS s
    ON s.source = m.declared_source AND s.env IS NOT DISTINCT FROM m.declared_env
    AND s.namespace IS NOT DISTINCT FROM m.declared_namespace
    AND s.workload_kind = m.kind AND s.workload = m.name AND s.root IS NOT DISTINCT FROM m.root
JOIN live_probes AS p
    -- With pods alone there is no live workload to give a manifest its namespace.
    ON m.env = p.env AND (m.namespace = p.namespace OR (m.namespace IS NULL AND p.basis = 'pod'))
    AND s.workload_kind = p.workload_kind AND s.workload = p.workload AND s.container = p.container AND s.type = p.type
WHERE try_cast(s.value AS BIGINT) IS NOT NULL
QUALIFY row_number() OVER (
    PARTITION BY p.env, p.subject, p.type, s.field ORDER BY m.namespace NULLS LAST, s.path, s.line
) = 1
