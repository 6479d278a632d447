/*
For each environment that has a cluster source, each declared workload that applies to it, beside the live one.

A declaration of the environment itself wins over one that belongs to none, and then one that Argo CD or Flux
deploys over any other. One that names no namespace matches
the live workload of its kind and name, if there is just one that no other declaration claims. `env`, `namespace`,
`kind` and `name` are the live workload's, or the declared ones when `live_source` is NULL. `ambiguity` says why the
match cannot be relied on, and is NULL when it can. Where the only doubt is a rival declaration, `disputed` lists
the values that the rivals have instead. `guess` is the workload's `doubt`. Join declared rows of other tables on `declared_source`, `root`,
`declared_env`, `declared_namespace` (both with IS NOT DISTINCT FROM), kind and name.
*/
WITH declared AS (
    SELECT
        applies.env, w.namespace, w.kind, w.name, w.source, w.env AS declared_env,
        w.renderer, w.root, w.repo, w.path, w.line, w.doubt, applies.rank,
        EXISTS (
            FROM deploy_targets AS t
            WHERE t.source = w.source AND t.repo = w.repo AND t.root = w.root AND t.env IS NOT DISTINCT FROM w.env
        ) AS targeted
    FROM workloads AS w
    JOIN environment_matches AS applies ON applies.declared_env IS NOT DISTINCT FROM w.env
    WHERE w.side = 'declared'
),

-- An overlay may move its workload to another namespace, so it hides every copy of that name with no environment.
applicable AS (
    SELECT * FROM declared
    QUALIFY rank() OVER (PARTITION BY env, namespace, kind, name ORDER BY rank, targeted DESC) = 1
        AND (declared_env IS NOT NULL OR count(declared_env) OVER (PARTITION BY env, kind, name) = 0)
),

unclaimed AS (
    SELECT env, kind, name, min(namespace) AS namespace, list(namespace ORDER BY namespace) AS namespaces
    FROM live_workloads ANTI JOIN applicable USING (env, namespace, kind, name)
    GROUP BY env, kind, name
),

placed AS (
    SELECT
        a.* RENAME (namespace AS declared_namespace),
        coalesce(a.namespace, CASE WHEN len(u.namespaces) = 1 THEN u.namespace END) AS namespace,
        CASE WHEN len(u.namespaces) > 1 THEN u.namespaces END AS candidates
    FROM applicable AS a
    LEFT JOIN unclaimed AS u ON a.namespace IS NULL AND u.env = a.env AND u.kind = a.kind AND u.name = a.name
    -- With nothing live left for it, a copy with no namespace is the same app as the copy that names one.
    QUALIFY a.namespace IS NOT NULL OR u.name IS NOT NULL
        OR count(a.namespace) OVER (PARTITION BY a.env, a.kind, a.name) = 0
),

chosen AS (
    SELECT *, list(repo || ':' || root) OVER (PARTITION BY env, namespace, kind, name) AS declared_in
    FROM placed
    QUALIFY row_number() OVER (PARTITION BY env, namespace, kind, name ORDER BY renderer, repo, root) = 1
),

rivals AS (
    SELECT source, env, namespace, kind, name, list(root ORDER BY root) AS roots,
        list_distinct(flatten(list(map_entries(differs_in)))) AS fields
    FROM workload_copies
    WHERE rival
    GROUP BY source, env, namespace, kind, name
),

hidden AS (
    SELECT applies.env, min(u.path) AS path
    FROM unrendered AS u JOIN environment_matches AS applies ON applies.declared_env = u.env
    GROUP BY applies.env
)

SELECT
    c.env,
    c.namespace,
    c.kind,
    c.name,
    live.source AS live_source,
    c.source AS declared_source,
    c.declared_env,
    c.declared_namespace,
    c.renderer,
    c.root,
    c.repo,
    c.path,
    c.line,
    c.targeted,
    c.doubt AS guess,
    CASE
        WHEN c.candidates IS NOT NULL
            THEN 'the manifest names no namespace, and it runs in ' || array_to_string(c.candidates, ', ')
        WHEN len(c.declared_in) > 1
            THEN 'it is declared in ' || array_to_string(list_sort(c.declared_in), ' and ')
        WHEN hidden.path IS NOT NULL
            THEN hidden.path || ' was not rendered, and may declare it differently'
        WHEN rivals.roots IS NOT NULL
            THEN 'it is declared differently in ' || c.root || ' and ' || array_to_string(rivals.roots[:2], ', ')
                || CASE WHEN len(rivals.roots) > 2 THEN ' and ' || (len(rivals.roots) - 2) || ' more' ELSE '' END
    END AS ambiguity,
    CASE WHEN c.candidates IS NULL AND len(c.declared_in) = 1 AND hidden.path IS NULL THEN rivals.fields END AS disputed
FROM chosen AS c
LEFT JOIN hidden ON hidden.env = c.env AND c.declared_env IS NULL
LEFT JOIN live_workloads AS live
    ON live.env = c.env AND live.namespace = c.namespace AND live.kind = c.kind AND live.name = c.name
LEFT JOIN rivals
    ON rivals.source = c.source AND rivals.kind = c.kind AND rivals.name = c.name
    AND rivals.env IS NOT DISTINCT FROM c.declared_env
    AND rivals.namespace IS NOT DISTINCT FROM c.declared_namespace
