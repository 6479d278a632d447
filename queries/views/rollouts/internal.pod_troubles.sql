-- Each container of a pod that should keep running, with what keeps it from running, if anything does.
-- It takes the parameters of `rollout/failing`.
WITH running AS (
    SELECT p.*, c.container, c.role, c.state, c.reason, c.restarts, c.last_finished_at, s.captured_at,
        CASE WHEN s.live AND s.target <> 'in-cluster' THEN s.target END AS context
    FROM pods AS p
    JOIN pod_containers AS c USING (source, env, pod_uid)
    JOIN sources AS s USING (source)
    WHERE NOT terminating AND coalesce(phase, '') NOT IN ('Succeeded', 'Failed') AND workload_kind NOT IN ('Job', 'CronJob')
    QUALIFY rank() OVER (PARTITION BY p.env, p.namespace, p.pod ORDER BY s.captured_at DESC, p.source) = 1
),

dated AS (
    SELECT
        r.*, e.cause, e.evidence, e.while_starting, e.suspect, e.exit_code,
        date_diff('second', e.started_at, e.ended_at) AS ran_s,
        date_diff('second', r.last_finished_at, captured_at) AS ended_ago_s,
        -- The kubelet forgets its back-off after a run of ten minutes.
        restarts >= $min_restarts AND coalesce(
            reason = 'CrashLoopBackOff' OR (ran_s < 600 AND ended_ago_s < 600 AND (NOT containers_ready OR ended_ago_s < ran_s)),
            false
        ) AS looping
    FROM running AS r
    LEFT JOIN container_exits AS e
        ON (e.env, e.namespace, e.pod, e.container) IS NOT DISTINCT FROM (r.env, r.namespace, r.pod, r.container)
        AND e.ended_at = r.last_finished_at
)

SELECT
    *,
    CASE
        WHEN cause = 'out of memory' AND (looping OR ended_ago_s <= $oom_hours * 3600) THEN 'out of memory'
        WHEN cause LIKE '%probe' AND (looping OR (restarts >= $min_restarts AND ended_ago_s <= 3600))
            THEN if(while_starting, 'starts killed', 'liveness kills')
        WHEN looping THEN 'crash loop'
        WHEN reason IN ('ErrImagePull', 'ImagePullBackOff', 'InvalidImageName', 'ErrImageNeverPull') THEN 'image'
        WHEN reason IN ('CreateContainerConfigError', 'CreateContainerError') THEN 'not created'
        WHEN unschedulable IS NOT NULL AND date_diff('second', created_at, captured_at) >= $pending_s THEN 'unschedulable'
    END AS trouble,
    CASE
        WHEN NOT containers_ready THEN coalesce(least(containers_ready_changed_at, last_finished_at), created_at)
        ELSE last_finished_at
    END AS since
FROM dated
