-- For each live workload, how many pods are behind its template or its ConfigMaps, and since when.
-- It takes the parameters of `drift/stale-pods`.
WITH states AS (
    SELECT s.* REPLACE (coalesce(s.template_hash, r.template_hash) AS template_hash), r.created_at AS revised_at, captured_at,
        sources.target = 'dump' AS from_dump
    FROM rollout_states AS s
    SEMI JOIN live_workloads AS w
        ON w.source = s.source AND w.namespace = s.namespace AND w.kind = s.workload_kind AND w.name = s.workload
    LEFT JOIN sources ON sources.source = s.source
    LEFT JOIN revisions AS r
        ON r.source = s.source AND r.namespace = s.namespace AND r.workload_kind = s.workload_kind
        AND r.workload = s.workload AND r.revision = s.revision
    QUALIFY row_number() OVER (PARTITION BY s.env, s.namespace, s.workload_kind, s.workload ORDER BY r.created_at DESC) = 1
),

runs AS (
    SELECT p.source, p.env, p.namespace, p.workload_kind, p.workload, p.pod, p.template_hash, p.created_at, p.phase,
        c.container, c.image, c.started_at
    FROM pods AS p
    JOIN pod_containers AS c USING (source, pod_uid)
    WHERE p.phase IN ('Running', 'Pending') AND NOT p.terminating
),

-- Admission may move an image to a mirror or pin it, so only tags are compared.
compared AS (
    SELECT
        r.source, r.namespace, r.workload_kind, r.workload, r.pod, r.created_at, r.phase,
        bool_or(r.template_hash <> s.template_hash) AS old_revision,
        min(r.container || ' runs ' || r.image || ', not ' || t.image) FILTER (
            nullif(regexp_extract(r.image, '^[^@]*:([^:/@]+)(@|$)', 1), '')
                <> nullif(regexp_extract(t.image, '^[^@]*:([^:/@]+)(@|$)', 1), '')
        ) AS old_image,
        bool_or(r.template_hash = s.template_hash OR r.image = t.image) AS comparable
    FROM runs AS r
    JOIN states AS s USING (source, namespace, workload_kind, workload)
    LEFT JOIN containers AS t USING (source, namespace, workload_kind, workload, container)
    GROUP BY ALL
),

counted AS (
    SELECT
        source, namespace, workload_kind, workload,
        count(*) FILTER (phase = 'Running') AS running,
        count(*) FILTER (phase = 'Running' AND (old_revision OR old_image IS NOT NULL)) AS old_pods,
        max(created_at) FILTER (old_revision IS NOT TRUE AND old_image IS NULL) AS newest_pod_at,
        max(created_at) AS any_pod_at,
        min(old_image) AS old_image,
        bool_and(comparable) AS comparable
    FROM compared
    GROUP BY source, namespace, workload_kind, workload
),

configured AS (
    SELECT
        source, namespace, workload_kind, workload,
        count(DISTINCT pod) FILTER (started_at < changed_after) AS unrefreshed,
        min(config_map) FILTER (started_at < changed_after) AS changed_map,
        list('ConfigMap ' || config_map) FILTER (started_at < changed_after) AS changed_maps,
        max(changed_after) FILTER (started_at < changed_after) AS changed_at,
        min(config_map) FILTER (found AND (started_at >= settled_at) IS NOT TRUE) AS undated_map,
        min(config_map) FILTER (NOT found AND NOT (optional AND listed)) AS unseen_map
    FROM (
        SELECT *, EXISTS (
            SELECT 1 FROM coverage AS c
            WHERE c.env = u.env AND c.kind = 'ConfigMap' AND coalesce(c.namespace, u.namespace) = u.namespace
        ) AS listed
        FROM config_map_changes AS u
    )
    JOIN runs USING (source, namespace, workload_kind, workload, container)
    WHERE phase = 'Running' AND started_at IS NOT NULL
    GROUP BY source, namespace, workload_kind, workload
),

judged AS (
    SELECT
        *,
        least(greatest(old_pods, outdated), running) AS behind,
        -- Where a rollout is held, a pod that is replaced for another reason is no progress.
        CASE WHEN held_by IS NULL THEN greatest(progressed_at, revised_at, written_at, newest_pod_at)
            ELSE coalesce(greatest(written_at, revised_at), newest_pod_at) END AS moved_at,
        date_diff('minute', moved_at, captured_at) AS idle_minutes,
        CASE WHEN held_by IS NULL THEN $stalled_minutes ELSE $held_days * 1440 END AS allowed_minutes,
        CASE
            WHEN running IS NULL THEN 'unseen'
            -- Had it been idle that long when it was saved, its controller would have said so.
            WHEN behind > 0 AND from_dump AND held_by IS NULL AND idle_minutes > allowed_minutes
                AND idle_minutes * 60 > deadline_s THEN 'saved earlier'
            WHEN behind > 0 AND ((deadline_exceeded AND held_by IS NULL) OR idle_minutes > allowed_minutes) THEN 'stalled'
            WHEN behind > 0 AND held_by IS NULL AND idle_minutes <= allowed_minutes THEN 'rolling'
            WHEN unrefreshed > 0 THEN 'unrefreshed'
            WHEN behind > 0 AND idle_minutes IS NULL THEN 'untimed'
            WHEN unseen_map IS NOT NULL THEN 'map unseen'
            WHEN undated_map IS NOT NULL THEN 'map undated'
            WHEN behind > 0 THEN 'held'
            WHEN comparable OR outdated = 0 THEN 'current'
            ELSE 'unseen'
        END AS state
    FROM states
    LEFT JOIN counted USING (source, namespace, workload_kind, workload)
    LEFT JOIN configured USING (source, namespace, workload_kind, workload)
    WHERE running > 0 OR (running IS NULL AND NOT EXISTS (
        SELECT 1 FROM coverage AS c
        WHERE c.source = states.source AND c.kind = 'Pod' AND coalesce(c.namespace, states.namespace) = states.namespace
    ))
)

FROM judged
