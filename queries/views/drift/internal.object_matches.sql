-- As `declared_matches`, for objects other than workloads. One with no namespace goes where the workloads beside it are.
WITH declared AS (
    SELECT
        applies.env, f.namespace AS declared_namespace, f.workload_kind AS kind, f.workload AS name, applies.rank,
        f.source AS declared_source, f.env AS declared_env, f.root, f.repo, f.path, f.line, f.doubt AS guess,
        regexp_replace(f.root, '[^/]*\.(ya?ml|json)$', '') AS folder,
        EXISTS (
            FROM deploy_targets AS t WHERE t.source = f.source AND t.root = f.root AND t.env IS NOT DISTINCT FROM f.env
        ) AS targeted
    FROM internal.object_fields AS f
    JOIN environment_matches AS applies ON applies.declared_env IS NOT DISTINCT FROM f.env
    WHERE f.side = 'declared' AND f.field = 'object'
    QUALIFY rank() OVER (PARTITION BY applies.env, f.namespace, kind, name ORDER BY applies.rank, targeted DESC) = 1
        AND (f.env IS NOT NULL OR count(f.env) OVER (PARTITION BY applies.env, kind, name) = 0)
),

neighbours AS (
    SELECT env, declared_source, regexp_replace(root, '[^/]*\.(ya?ml|json)$', '') AS folder, count(live_source) AS running,
        if(count(DISTINCT namespace) = 1, min(namespace), NULL) AS home
    FROM declared_matches
    GROUP BY ALL
),

unclaimed AS (
    SELECT env, kind, name, list(namespace ORDER BY namespace) AS namespaces
    FROM internal.live_objects
    ANTI JOIN (SELECT *, declared_namespace AS namespace FROM declared) USING (env, namespace, kind, name)
    GROUP BY ALL
),

placed AS (
    SELECT
        d.*, running, namespaces,
        coalesce(declared_namespace, home, if(len(namespaces) = 1, namespaces[1], NULL)) AS namespace,
        list(repo || ':' || root) OVER (PARTITION BY env, namespace, kind, name, declared_namespace) AS declared_in
    FROM declared AS d
    LEFT JOIN neighbours USING (env, declared_source, folder)
    LEFT JOIN unclaimed USING (env, kind, name)
    QUALIFY row_number() OVER (PARTITION BY env, namespace, kind, name ORDER BY declared_namespace, repo, root) = 1
)

SELECT
    p.* EXCLUDE (rank, folder, namespaces, declared_in), live.source AS live_source, NULL AS disputed,
    CASE
        WHEN p.namespace IS NULL AND len(namespaces) > 1
            THEN 'the manifest names no namespace, and it exists in ' || array_to_string(namespaces, ', ')
        WHEN len(declared_in) > 1 THEN 'it is declared in ' || array_to_string(list_sort(declared_in), ' and ')
        WHEN declared_env IS NULL THEN (
            SELECT min(u.path) || ' was not rendered, and may declare it differently'
            FROM unrendered AS u JOIN environment_matches AS applies ON applies.declared_env = u.env
            WHERE applies.env = p.env
        )
    END AS ambiguity
FROM placed AS p
LEFT JOIN internal.live_objects AS live USING (env, namespace, kind, name)
