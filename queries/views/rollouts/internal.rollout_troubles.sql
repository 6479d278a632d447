-- For each workload, its worst trouble, the pod that shows it, and what that pod's revision changed.
WITH ranked AS (
    SELECT
        *,
        count(DISTINCT pod) OVER workload AS pods,
        count(DISTINCT pod) FILTER (ready) OVER workload AS ready_pods,
        count(DISTINCT pod) FILTER (trouble IS NOT NULL) OVER same AS troubled,
        min(since) OVER same AS first_since,
        list(DISTINCT trouble) OVER workload AS troubles
    FROM internal.pod_troubles
    WINDOW workload AS (PARTITION BY env, namespace, workload_kind, workload),
        same AS (PARTITION BY env, namespace, workload_kind, workload, trouble)
    QUALIFY row_number() OVER (workload ORDER BY trouble IS NULL, looping DESC, ready, restarts DESC, reason, pod, container) = 1
),

states AS (
    SELECT s.*, w.replicas
    FROM rollout_states AS s
    JOIN (SELECT *, kind AS workload_kind, name AS workload FROM live_workloads) AS w
        USING (source, env, namespace, workload_kind, workload)
),

joined AS (
    SELECT
        r.* EXCLUDE (env, namespace, workload_kind, workload, trouble, since, source, template_hash),
        env, namespace, workload_kind, workload, refused_for, deadline_exceeded, coalesce(r.source, s.source) AS source,
        coalesce(r.trouble, CASE WHEN refused_for NOTNULL THEN 'refused' WHEN deadline_exceeded THEN 'deadline' END) AS trouble,
        if(r.trouble IS NULL, coalesce(refused_at, progressed_at), first_since) AS since,
        if(r.trouble IS NULL, NULL, r.template_hash) AS troubled_hash, s.revision AS newest_revision
    FROM ranked AS r
    FULL JOIN states AS s USING (env, namespace, workload_kind, workload)
    WHERE r.pod IS NOT NULL OR s.replicas > 0
)

SELECT j.*, v.revision, v.changed, v.created_at AS revised_at, v.reused_after IS NOT NULL AS rolled_back
FROM joined AS j
LEFT JOIN internal.troubled_revisions AS v
    ON (v.env, v.namespace, v.workload_kind, v.workload) IS NOT DISTINCT FROM (j.env, j.namespace, j.workload_kind, j.workload)
    AND if(troubled_hash IS NULL, v.revision = newest_revision, v.template_hash = troubled_hash)
