/*
Each Argo CD Application: how git declares that it syncs, how it syncs live, and what `[[sync]]` asks for.

A live Application is the declared one of its name and environment. Failing that, as where one Argo CD serves several
environments, it is the one of its name that has the same sources and destination. `doubt` says why the row cannot be judged.
*/
WITH apps AS (
    SELECT
        a.*,
        coalesce(s.usual, a.env) AS usual,
        CASE
            WHEN NOT a.automated THEN 'manual'
            ELSE concat_ws(', ', 'automated', CASE WHEN a.prune THEN 'prune' END, CASE WHEN a.self_heal THEN 'selfHeal' END)
        END AS mode
    FROM argo_apps AS a
    LEFT JOIN environment_spellings AS s ON s.env = a.env
),

declared AS (
    SELECT *, row_number() OVER () AS id, count(DISTINCT mode) OVER same > 1 AS has_rival
    FROM apps
    WHERE side = 'declared'
    WINDOW same AS (PARTITION BY env, namespace, name)
    QUALIFY row_number() OVER (same ORDER BY manual_claim_line, repo, path) = 1
),

live AS (
    SELECT *, row_number() OVER () AS id
    FROM apps
    WHERE side = 'live'
    QUALIFY row_number() OVER (PARTITION BY env, namespace, name ORDER BY source) = 1
),

candidates AS (
    SELECT
        l.id AS live_id, d.id AS declared_id,
        CASE WHEN d.env = l.env THEN 1 WHEN d.usual = l.usual THEN 2 WHEN d.env IS NULL THEN 3 ELSE 4 END AS rank
    FROM live AS l
    JOIN declared AS d ON d.name = l.name AND (d.namespace IS NULL OR d.namespace = l.namespace)
    WHERE rank < 4 OR (
        (d.source_paths, d.destination, d.destination_namespace)
        IS NOT DISTINCT FROM (l.source_paths, l.destination, l.destination_namespace)
        AND NOT EXISTS (FROM live AS own WHERE own.usual = d.usual AND own.name = d.name)
    )
    QUALIFY rank = min(rank) OVER (PARTITION BY l.id)
),

pairs AS (
    SELECT * FROM candidates QUALIFY count(*) OVER (PARTITION BY live_id) = 1
),

joined AS (
    SELECT
        CASE WHEN p.rank = 4 OR l.id IS NULL THEN d.env ELSE l.env END AS env,
        CASE WHEN p.rank = 4 OR l.id IS NULL THEN d.usual ELSE l.usual END AS usual,
        coalesce(l.namespace, d.namespace) AS namespace,
        coalesce(l.name, d.name) AS name,
        coalesce(d.application_set, l.application_set) AS application_set,
        d.mode AS declared,
        l.mode AS live,
        d.manual_claim_line,
        CASE
            WHEN d.has_rival THEN 'git declares it more than once, with different sync policies'
            WHEN d.env IS NULL AND l.destination NOT SIMILAR TO 'in-cluster|https://kubernetes\.default\.svc.*'
                THEN 'it deploys to ' || l.destination || ', whose environment is not known'
        END AS doubt,
        d.repo, d.path, d.line,
        l.source AS live_source
    FROM live AS l
    LEFT JOIN pairs AS p ON p.live_id = l.id
    FULL JOIN declared AS d ON d.id = p.declared_id
)

SELECT
    j.* EXCLUDE (usual),
    CASE WHEN policy.automated THEN 'automated' WHEN NOT policy.automated THEN 'manual' END AS policy,
    policy.prune AS policy_prune,
    policy.self_heal AS policy_self_heal
FROM joined AS j
LEFT JOIN config.sync AS policy ON coalesce(j.usual, '') GLOB policy.env AND j.name GLOB policy.apps
QUALIFY row_number() OVER (PARTITION BY j.env, j.namespace, j.name ORDER BY policy.position DESC, j.live_source) = 1
