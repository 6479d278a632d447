-- For each probed container, the pod that has been unready longest, and how long a boot may take.
-- It takes the parameters of `probes/wedged-pod`.
WITH probed AS (
    SELECT
        env, subject, any_value(source) AS source,
        max(initial_delay_s + period_s * success_threshold) FILTER (type <> 'liveness') AS first_attempt_s,
        bool_or(type = 'liveness') AS has_liveness
    FROM live_probes
    GROUP BY env, subject
    HAVING first_attempt_s IS NOT NULL
),

running AS (
    SELECT
        p.env, subject_of(p.namespace, workload_kind, workload, c.container) AS subject,
        p.namespace, p.pod, c.ready, c.state, coalesce(c.reason, c.state, 'pending') AS reason,
        -- The pod's own probe counts: the template may have changed since it was made.
        c.started IS false AND own.type IS NOT NULL AS starting,
        budget(own.initial_delay_s, own.period_s, own.timeout_s, own.failure_threshold) AS own_budget_s,
        CASE WHEN c.state = 'running' AND NOT c.ready THEN date_diff(
            'second', CASE WHEN starting THEN c.started_at ELSE greatest(c.started_at, containers_ready_changed_at) END,
            s.captured_at
        ) END AS unready_s,
        CASE WHEN s.live AND s.target <> 'in-cluster' THEN s.target END AS context
    FROM pods AS p
    JOIN pod_containers AS c USING (source, env, pod_uid)
    JOIN sources AS s USING (source)
    LEFT JOIN (SELECT * EXCLUDE (workload_kind, workload), workload_kind AS kind, workload AS name FROM pod_probes) AS own
        ON own.source = p.source AND own.namespace IS NOT DISTINCT FROM p.namespace AND own.kind = workload_kind
        AND own.name = workload AND own.container = c.container AND own.type = 'startup'
        AND own.template_hash IS NOT DISTINCT FROM p.template_hash
    WHERE NOT p.terminating AND coalesce(p.phase, '') NOT IN ('Succeeded', 'Failed')
    QUALIFY row_number() OVER (
        PARTITION BY p.env, p.pod_uid, c.container ORDER BY s.captured_at DESC, own_budget_s DESC
    ) = 1
),

judged AS (
    SELECT
        *,
        greatest(
            first_attempt_s + $min_wait_s, floor_s,
            coalesce(needed_s, first_attempt_s + $unmeasured_wait_s)
        ) AS patience_s,
        CASE
            WHEN ready THEN 'pass'
            WHEN unready_s IS NULL OR unready_s < 0 THEN 'unknown'
            -- With no boot to compare, a start within its budget may just be slow.
            WHEN needed_s IS NULL AND starting AND unready_s <= own_budget_s THEN 'unknown'
            WHEN unready_s > patience_s THEN 'fail'
            WHEN needed_s IS NOT NULL THEN 'pass'
            ELSE 'unknown'
        END AS verdict,
        CASE WHEN starting THEN own_budget_s - unready_s END AS kubelet_waits_s
    FROM probed
    LEFT JOIN running USING (env, subject)
    LEFT JOIN (
        SELECT env, subject, ceil(greatest(slowest_s, slowest_ready_s))::BIGINT AS slowest_s,
            greatest(warm_s, ceil(margin * slowest_ready_s)::BIGINT) AS needed_s
        FROM boot_summaries
    ) USING (env, subject)
    LEFT JOIN startup_floors USING (env, subject)
),

worst AS (
    SELECT *, count(pod) OVER container AS pods, count(*) FILTER (verdict = 'fail') OVER container AS wedged
    FROM judged
    WINDOW container AS (PARTITION BY env, subject)
    QUALIFY row_number() OVER (
        PARTITION BY env, subject ORDER BY verdict = 'fail' DESC, verdict = 'unknown' DESC, unready_s DESC, pod
    ) = 1
)

FROM worst
