/*
The probes of each live container, with its `subject`. `basis` is `template`, or `pod` where the workload was not
read and its newest pod stands in.
*/
WITH from_pods AS (
    SELECT p.*
    FROM pod_probes AS p
    LEFT JOIN sources AS s USING (source)
    ANTI JOIN live_workloads AS w
        ON w.env = p.env AND w.namespace IS NOT DISTINCT FROM p.namespace
        AND w.kind = p.workload_kind AND w.name = p.workload
    WHERE p.in_newest_pod AND NOT p.injected
    QUALIFY rank() OVER (
        PARTITION BY p.env, p.namespace, p.workload_kind, p.workload ORDER BY s.captured_at DESC, p.source
    ) = 1
),

live AS (
    SELECT p.*, 'template' AS basis
    FROM probes AS p
    SEMI JOIN live_workloads AS w
        ON w.source = p.source AND w.env = p.env AND w.namespace IS NOT DISTINCT FROM p.namespace
        AND w.kind = p.workload_kind AND w.name = p.workload
    WHERE p.side = 'live'
    UNION ALL BY NAME
    SELECT *, 'pod' AS basis FROM from_pods
)

SELECT
    live.env,
    subject_of(namespace, workload_kind, workload, container) AS subject,
    namespace, workload_kind, workload, container, type, handler,
    initial_delay_s, period_s, timeout_s, failure_threshold, success_threshold, basis, source,
    concat(
        'kubectl',
        CASE WHEN src.live AND src.target <> 'in-cluster' THEN ' --context ' || shell_quote(src.target) END,
        ' -n ' || shell_quote(namespace),
        ' describe ',
        shell_quote(CASE WHEN basis = 'pod' THEN 'pods' ELSE lower(workload_kind) END), ' ', shell_quote(workload)
    ) AS confirm
FROM live
LEFT JOIN sources AS src USING (source)
QUALIFY row_number() OVER (PARTITION BY live.env, subject, type ORDER BY source) = 1
