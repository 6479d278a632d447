/*
What happened to each service, from every snapshot. `kind` is `commit`, `sync`, `config change`, `rollout`, `rollback`,
`kill`, `restart` or `alert`. A config change is a ConfigMap that it uses, or an older commit that set one of its tuning
constants. `env` is NULL for a change to its code. Without a watch, a pod shows only its latest kill or restart.
*/
WITH images AS (
    SELECT env, namespace, workload_kind, workload, template_hash, string_agg(DISTINCT image, ', ' ORDER BY image) AS images
    FROM boots
    GROUP BY ALL
),

first_uses AS (
    FROM internal.revision_changes
    QUALIFY row_number() OVER (PARTITION BY env, namespace, workload_kind, workload, template_hash ORDER BY revision) = 1
),

rollouts AS (
    SELECT env, namespace, workload_kind, workload, 'rollout' AS kind, coalesce(started_at, created_at) AS happened_at,
        ready_at AS ended_at, workload_kind || '/' || workload AS subject,
        if(reused_after IS NULL, coalesce('revision ' || revision || ': ', ''), '') || coalesce(
            if(reused_after IS NULL, changed, NULL), i.images, r.images, 'template ' || template_hash, 'no change seen'
        ) AS detail
    FROM deploy_times
    FULL JOIN first_uses AS r USING (env, namespace, workload_kind, workload, template_hash)
    LEFT JOIN images AS i USING (env, namespace, workload_kind, workload, template_hash)
    WHERE happened_at IS NOT NULL
),

-- A rollback leaves no time of its own. It came no later than its first pod, or its controller's last write.
rollbacks AS (
    SELECT r.env, r.namespace, r.workload_kind, r.workload, 'rollback' AS kind,
        coalesce(least(min(p.created_at), if(written_at >= reused_after, written_at, NULL)), reused_after) AS happened_at,
        r.workload_kind || '/' || r.workload AS subject,
        concat(
            'revision ', revision, ': ' || changed,
            if(count(p.created_at) = 0 AND coalesce(written_at < reused_after, true), ' (at some time after this)', '')
        ) AS detail
    FROM internal.revision_changes AS r
    LEFT JOIN history.pods AS p
        ON (p.env, p.namespace, p.workload, p.template_hash) = (r.env, r.namespace, r.workload, r.template_hash)
        AND p.created_at >= reused_after
    WHERE reused_after IS NOT NULL
    GROUP BY r.env, r.namespace, r.workload_kind, r.workload, revision, changed, written_at, reused_after
),

restarts AS (
    SELECT env, namespace, workload_kind, workload, pod, container, last_finished_at AS ended_at, max(restarts) AS restarts,
        max(last_reason) AS reason, max(last_exit_code) AS exit_code
    FROM history.pod_containers
    JOIN (SELECT DISTINCT env, namespace, pod, pod_uid, workload_kind, workload FROM history.pods)
        USING (env, namespace, pod, pod_uid)
    WHERE restarts > 0 AND last_finished_at IS NOT NULL AND (role <> 'init' OR last_exit_code <> 0)
    GROUP BY env, namespace, workload_kind, workload, pod, container, last_finished_at
),

exits AS (
    SELECT env, namespace, workload_kind, workload, ended_at AS happened_at, pod || '/' || container AS subject,
        if(cause LIKE '%probe' OR cause = 'out of memory' OR reason = 'OOMKilled', 'kill', 'restart') AS kind,
        concat_ws(
            ', ', 'restart ' || nullif(restarts, 0),
            if(cause LIKE '%probe', 'by its ' || cause || if(while_starting, ' while starting', ''), coalesce(reason, cause)),
            if(evidence = 'timing', 'told by its timing', NULL),
            'exit code ' || coalesce(e.exit_code, r.exit_code), 'perhaps by its ' || suspect || ' probe'
        ) AS detail
    FROM container_exits AS e
    FULL JOIN restarts AS r USING (env, namespace, workload_kind, workload, pod, container, ended_at)
),

syncs AS (
    SELECT DISTINCT env, namespace, r.kind AS workload_kind, name AS workload, 'sync' AS kind,
        coalesce(started_at, finished_at) AS happened_at, finished_at AS ended_at, 'Application/' || app AS subject,
        concat(
            'to ', array_to_string([regexp_replace(id, '^([0-9a-f]{8})[0-9a-f]{32,}$', '\1') FOR id IN revisions], ', '),
            CASE automated WHEN true THEN ', automated' WHEN false THEN ', by hand' END
        ) AS detail
    FROM history.argo_syncs
    JOIN argo_resources AS r USING (env, app_namespace, app)
),

changed_files AS (
    SELECT repo, commit, committed_at, subject, unnest(paths) AS path FROM commits
),

service_commits AS (
    SELECT env, service, commit, committed_at, subject
    FROM changed_files JOIN (FROM internal.service_files WHERE NOT is_folder) USING (repo, path)
    UNION
    SELECT env, service, commit, committed_at, subject
    FROM changed_files AS c
    JOIN internal.service_files AS f ON f.is_folder AND f.repo = c.repo AND starts_with(c.path, coalesce(nullif(f.path, '') || '/', ''))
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
FROM (
    FROM rollouts UNION ALL BY NAME FROM rollbacks UNION ALL BY NAME FROM exits
    UNION ALL BY NAME FROM syncs UNION ALL BY NAME FROM config_writes
)
JOIN service_workloads USING (env, namespace, workload_kind, workload)
UNION
SELECT tuned.env, tuned.service, set_at, NULL, 'config change', concat_ws(' ', 'commit', left(set_commit, 8)),
    string_agg(DISTINCT name || ' = ' || text, ', ' ORDER BY name || ' = ' || text)
FROM tuned
JOIN constant_places USING (repo, path, line)
WHERE set_at IS NOT NULL AND NOT EXISTS (
    SELECT 1 FROM service_commits AS c WHERE c.commit = set_commit AND c.service = tuned.service
)
GROUP BY tuned.env, tuned.service, set_at, set_commit
UNION
SELECT env, service, committed_at, NULL, 'commit', left(commit, 8), subject
FROM service_commits AS c
QUALIFY env IS NULL OR count(*) FILTER (env IS NULL) OVER (PARTITION BY service, commit) = 0
UNION
SELECT env, service, started_at, ended_at, 'alert', name, if(ongoing, 'still firing', 'fired')
FROM service_firings
