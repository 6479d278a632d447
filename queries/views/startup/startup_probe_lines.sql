/*
The lines in git that make each live container's startup budget. `cause` is set on the line that makes most of it,
provided that its value is the live one.
*/
SELECT DISTINCT
    b.env, b.subject, b.type, s.field, s.repo, s.path, s.line,
    CASE WHEN (b.repo, b.path, b.line, b.field) = (s.repo, s.path, s.line, s.field) AND b.path IS NOT NULL THEN
        format('{}: {} at {}', b.field, b.value, concat_ws(':', b.repo, b.path, b.line))
    END AS cause
FROM startup_budgets AS b
JOIN declared_matches AS m
    ON m.env = b.env AND (m.namespace = b.namespace OR (m.namespace IS NULL AND b.basis = 'pod'))
    AND m.kind = b.workload_kind AND m.name = b.workload
JOIN probe_settings AS s
    ON s.source = m.declared_source AND s.env IS NOT DISTINCT FROM m.declared_env
    AND s.namespace IS NOT DISTINCT FROM m.declared_namespace AND s.root IS NOT DISTINCT FROM m.root
    AND s.workload_kind = m.kind AND s.workload = m.name AND s.container = b.container AND s.type = b.type
WHERE s.field IN ('initialDelaySeconds', 'periodSeconds', 'timeoutSeconds', 'failureThreshold')
