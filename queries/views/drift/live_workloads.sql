-- Each live workload once. Where two sources of an environment hold it, the newer capture counts.
SELECT workloads.*
FROM workloads
LEFT JOIN sources USING (source)
WHERE side = 'live'
QUALIFY row_number() OVER (
    PARTITION BY workloads.env, namespace, workloads.kind, name ORDER BY captured_at DESC, source
) = 1
