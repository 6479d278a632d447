-- Each live object that drift compares, other than workloads, from the newest capture that holds it.
SELECT f.source, f.env, f.namespace, f.workload_kind AS kind, f.workload AS name
FROM internal.object_fields AS f
LEFT JOIN sources USING (source)
WHERE side = 'live' AND field = 'object'
QUALIFY row_number() OVER (PARTITION BY f.env, namespace, workload_kind, workload ORDER BY captured_at DESC, source) = 1
