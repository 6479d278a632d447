/*
What happened to each service, from every snapshot. `kind` is `rollout`, `config change`, `restart` or `alert`.
A config change is a ConfigMap that it uses, or the commit that last set one of its tuning constants (`env` is NULL
for one in code). A pod keeps only its latest restart, so others between two snapshots are not here.
*/
WITH images AS (
    SELECT env, namespace, workload_kind, workload, template_hash, string_agg(DISTINCT image, ', ' ORDER BY image) AS images
    FROM boots
    GROUP BY ALL
),

rollouts AS (
    SELECT env, namespace, workload_kind, workload, 'rollout' AS kind, started_at AS happened_at, ready_at AS ended_at,
        workload_kind || '/' || workload AS subject, coalesce(images, 'template ' || template_hash) AS detail
    FROM deploy_times
    LEFT JOIN images USING (env, namespace, workload_kind, workload, template_hash)
),

restarts AS (
    SELECT env, namespace, workload_kind, workload, 'restart' AS kind, last_finished_at AS happened_at,
        pod || '/' || container AS subject,
        concat_ws(', ', 'restart ' || max(restarts), max(last_reason), 'exit code ' || max(last_exit_code)) AS detail
    FROM history.pod_containers
    JOIN (SELECT DISTINCT env, namespace, pod, pod_uid, workload_kind, workload FROM history.pods)
        USING (env, namespace, pod, pod_uid)
    WHERE restarts > 0 AND last_finished_at IS NOT NULL
    GROUP BY env, namespace, workload_kind, workload, pod, container, last_finished_at
),

sightings AS (
    SELECT c.env, c.namespace, c.name, c.created_at, c.written_at, s.captured_at,
        list_sort(map_entries(c.digests)) AS content,
        lag(list_sort(map_entries(c.digests))) OVER in_order AS earlier_content,
        lag(s.captured_at) OVER in_order AS earlier_at
    FROM history.config_maps AS c
    JOIN history.sources AS s USING (source, snapshot)
    WINDOW in_order AS (
        -- Only digests that were made with one key can be compared.
        PARTITION BY c.env, c.namespace, c.name, split_part(map_values(c.digests)[1], '-', 2) ORDER BY s.captured_at
    )
),

config_writes AS (
    SELECT DISTINCT env, namespace, workload_kind, workload, 'config change' AS kind,
        if(written_at >= coalesce(earlier_at, written_at), written_at, captured_at) AS happened_at,
        'ConfigMap/' || name AS subject,
        CASE
            WHEN earlier_at IS NULL THEN 'written'
            WHEN written_at >= earlier_at THEN 'values changed'
            ELSE 'values changed by this time, and after ' || strftime(earlier_at, '%Y-%m-%d %H:%M')
        END AS detail
    FROM sightings
    JOIN (SELECT *, config_map AS name FROM config_map_uses) USING (env, namespace, name)
    WHERE content <> earlier_content OR (earlier_at IS NULL AND written_at > created_at)
),

tuned AS (
    SELECT env, service, repo, path, line
    FROM probe_settings JOIN service_workloads USING (env, namespace, workload_kind, workload)
    UNION
    SELECT NULL, s.service, c.repo, c.path, c.line
    FROM constant_places AS c
    JOIN services AS s ON s.repo = c.repo AND s.code_service = c.service
)

SELECT env, service, happened_at, ended_at, kind, subject, detail
FROM (FROM rollouts UNION ALL BY NAME FROM restarts UNION ALL BY NAME FROM config_writes)
JOIN service_workloads USING (env, namespace, workload_kind, workload)
UNION
SELECT tuned.env, tuned.service, set_at, NULL, 'config change', concat_ws(' ', 'commit', left(set_commit, 8)),
    string_agg(DISTINCT name || ' = ' || text, ', ' ORDER BY name || ' = ' || text)
FROM tuned
JOIN constant_places USING (repo, path, line)
WHERE set_at IS NOT NULL
GROUP BY tuned.env, tuned.service, set_at, set_commit
UNION
SELECT env, service, started_at, ended_at, 'alert', name, if(ongoing, 'still firing', 'fired')
FROM service_firings
