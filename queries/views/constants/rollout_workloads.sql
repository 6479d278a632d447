/*
Each live container beside each value that one of its probe settings has or had: in another environment, in an earlier
snapshot, or in git. `newest` marks the value that is being rolled out, and `basis` says how that was told. `carries`
is true when the template has the value and no pod runs another. Boots and restarts count from the first start of a
revision that was seen with the value, and are NULL when no such pod was seen.
*/
WITH observed AS (
    SELECT * EXCLUDE (field), type || 'Probe.' || field AS setting
    FROM (
        SELECT 'template' AS seen_in, p.* FROM probes AS p
        SEMI JOIN live_workloads AS w
            ON w.source = p.source AND w.namespace IS NOT DISTINCT FROM p.namespace
            AND w.kind = p.workload_kind AND w.name = p.workload
        UNION ALL BY NAME SELECT 'past template' AS seen_in, * FROM history.probes WHERE side = 'live'
        UNION ALL BY NAME SELECT 'pod' AS seen_in, * FROM pod_probes
        UNION ALL BY NAME SELECT 'past pod' AS seen_in, * FROM history.pod_probes
    ) UNPIVOT (value FOR field IN (
        initial_delay_s AS initialDelaySeconds, period_s AS periodSeconds, timeout_s AS timeoutSeconds,
        failure_threshold AS failureThreshold, success_threshold AS successThreshold
    ))
),

declared AS (
    SELECT
        m.env, m.namespace, s.workload_kind, s.workload, s.container, s.type || 'Probe.' || s.field AS setting,
        max(try_cast(s.value AS BIGINT)) AS declared, max(c.set_at) AS set_at
    FROM declared_matches AS m
    JOIN probe_settings AS s
        ON s.source = m.declared_source AND s.env IS NOT DISTINCT FROM m.declared_env
        AND s.namespace IS NOT DISTINCT FROM m.declared_namespace
        AND s.workload_kind = m.kind AND s.workload = m.name AND s.root IS NOT DISTINCT FROM m.root
    LEFT JOIN (SELECT DISTINCT repo, path, line, set_at FROM found_constants) AS c
        ON c.repo = s.repo AND c.path = s.path AND c.line = s.line
    WHERE m.ambiguity IS NULL
    GROUP BY ALL
),

-- A dump may name no namespace, and NULL would not join.
keyed AS (SELECT *, [env, coalesce(namespace, ''), workload_kind, workload, container] AS place FROM observed),

live AS (
    SELECT
        place, env, namespace, workload_kind, workload, container, setting,
        max(value) FILTER (seen_in = 'template') AS live_value,
        coalesce(list(DISTINCT value) FILTER (seen_in = 'pod'), []) AS pod_values,
        list(DISTINCT value) AS ever,
        any_value(declared) AS declared,
        any_value(set_at) AS set_at
    FROM keyed
    LEFT JOIN declared USING (env, namespace, workload_kind, workload, container, setting)
    GROUP BY ALL
    HAVING live_value IS NOT NULL
),

-- Namespaces often differ between environments, so they are not part of the match.
changed AS (
    SELECT * FROM (
        SELECT *, list_sort(list(DISTINCT live_value) OVER (PARTITION BY env, workload_kind, workload, container, setting)) AS in_env
        FROM live
    )
    WINDOW everywhere AS (PARTITION BY workload_kind, workload, container, setting)
    QUALIFY count(DISTINCT in_env) OVER everywhere > 1
        OR bool_or(len(ever) > 1 OR declared <> live_value) OVER everywhere
),

candidates AS (
    SELECT * FROM changed
    JOIN (
        SELECT DISTINCT workload_kind, workload, container, setting, unnest(list_append(ever, declared)) AS value
        FROM changed
    ) USING (workload_kind, workload, container, setting)
    WHERE value IS NOT NULL
),

revisions AS (SELECT DISTINCT place, setting, template_hash, value FROM keyed WHERE seen_in = 'past pod'),

restarted AS (
    SELECT env, pod_uid, container, max(restarts) AS restarts
    FROM (
        SELECT env, pod_uid, container, restarts FROM history.pod_containers
        UNION ALL SELECT env, pod_uid, container, restarts FROM history.pod_starts
    )
    GROUP BY ALL
),

pod_runs AS (
    SELECT
        [env, coalesce(namespace, ''), workload_kind, workload, container] AS place, pod_uid, template_hash,
        min(started_at) AS started_at, count(*) FILTER (excluded IS NULL) AS boots,
        max(seconds) FILTER (excluded IS NULL) AS slowest_s, max(restarts) AS restarts
    FROM boots LEFT JOIN restarted USING (env, pod_uid, container)
    GROUP BY ALL
),

under_value AS (
    SELECT
        place, setting, value, min(since) AS since, sum(boots)::BIGINT AS boots, max(slowest_s) AS slowest_s,
        sum(restarts)::BIGINT AS restarts
    FROM (
        SELECT
            c.place, c.setting, c.value, p.started_at, p.boots, p.slowest_s, p.restarts, r.value AS pod_value,
            min(p.started_at) FILTER (r.value = c.value) OVER (PARTITION BY c.place, c.setting, c.value) AS since
        FROM candidates AS c
        JOIN pod_runs AS p USING (place)
        LEFT JOIN revisions AS r
            ON r.place = c.place AND r.setting = c.setting AND r.template_hash IS NOT DISTINCT FROM p.template_hash
        WHERE c.value = c.live_value
    )
    WHERE pod_value = value OR (pod_value IS NULL AND started_at >= since)
    GROUP BY ALL
),

ranked AS (
    SELECT
        *,
        coalesce(bool_or(declared = value AND NOT list_contains(ever, value)) OVER same_value, false) AS only_in_git,
        coalesce(bool_or(live_value = value AND len(ever) > 1) OVER same_value, false) AS replaced_another,
        max(set_at) FILTER (declared = value) OVER same_value AS committed_at,
        min(since) OVER same_value AS first_ran_at
    FROM candidates LEFT JOIN under_value USING (place, setting, value)
    WINDOW same_value AS (PARTITION BY workload_kind, workload, container, setting, value)
)

SELECT
    env, namespace, workload_kind, workload, container, setting, value, live_value,
    live_value = value AND list_has_all([value], pod_values) AS carries,
    since, boots, slowest_s, restarts,
    rank() OVER (
        PARTITION BY workload_kind, workload, container, setting
        ORDER BY committed_at DESC NULLS LAST, only_in_git DESC, replaced_another DESC, first_ran_at DESC NULLS LAST, value
    ) = 1 AS newest,
    CASE
        WHEN committed_at IS NOT NULL OR only_in_git THEN 'git'
        WHEN replaced_another THEN 'seen to change'
        ELSE 'pod ages'
    END AS basis
FROM ranked
