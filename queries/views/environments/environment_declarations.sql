/*
All that declares or names an environment: overlays, charts, manifests, Argo CD, Terraform and docs. `env` is spelled
as a source spells it, else as the manifests do; `declared_as` is the spelling in that place.
*/
WITH found AS (
    SELECT
        env AS declared_as,
        CASE renderer WHEN 'kustomize' THEN 'overlay' WHEN 'helm' THEN 'chart' ELSE 'manifest folder' END AS kind,
        NULL AS name, rendered, repo, path, NULL::BIGINT AS line, 1 AS standing
    FROM declared_environments AS d
    -- A folder that holds Argo CD's objects is named by them.
    WHERE renderer <> 'plain' OR NOT rendered OR NOT EXISTS (
        FROM argo_apps AS a WHERE a.env = d.env AND a.repo = d.repo AND parse_dirpath(a.path) = d.path
    )
    UNION ALL
    SELECT
        env, if(application_set IS NULL, 'Application', 'ApplicationSet') AS kind,
        coalesce(application_set, name) AS named, true, repo, path, min(line), 2
    FROM argo_apps
    WHERE side = 'declared' AND env IS NOT NULL
    GROUP BY env, kind, named, repo, path
    UNION ALL
    SELECT env, if(kind = 'doc', 'doc', 'Terraform'), NULL, true, repo, path, line, if(kind = 'doc', 4, 3)
    FROM environment_mentions
),

names AS (
    SELECT env, coalesce(usual, env) AS usual, min(standing) AS standing, bool_or(standing = 1) AS has_manifests
    FROM (SELECT declared_as AS env, standing FROM found UNION SELECT env, 0 FROM sources WHERE env IS NOT NULL)
    LEFT JOIN environment_spellings USING (env)
    GROUP BY ALL
),

spelled AS (
    SELECT ours.env AS declared_as, theirs.env
    FROM names AS ours
    JOIN names AS theirs ON theirs.usual = ours.usual
    -- A repository that has manifests for both `stage` and `staging` means two environments.
    WHERE theirs.env = ours.env
        OR (ours.standing > 0 AND theirs.standing < 4 AND NOT (ours.has_manifests AND theirs.has_manifests))
    QUALIFY row_number() OVER (PARTITION BY ours.env ORDER BY theirs.standing, theirs.env) = 1
)

SELECT env, declared_as, kind, name, rendered, repo, path, line
FROM found JOIN spelled USING (declared_as)
