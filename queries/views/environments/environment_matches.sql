/*
For each environment that has a cluster source, the declared environments that apply to it. The lowest `rank` wins:
1 for the same name, 2 for another spelling of it (prod, production), 3 for manifests that belong to no environment.
*/
WITH observed AS (
    SELECT DISTINCT env FROM sources WHERE kind = 'cluster'
),

named AS (
    SELECT DISTINCT env FROM declared_environments
)

SELECT observed.env, named.env AS declared_env, CASE WHEN named.env = observed.env THEN 1 ELSE 2 END AS rank
FROM observed
JOIN environment_spellings AS ours ON ours.env = observed.env
JOIN environment_spellings AS theirs ON theirs.usual = ours.usual
JOIN named ON named.env = theirs.env
-- A repository that has both `stage` and `staging` means two environments.
QUALIFY rank = min(rank) OVER (PARTITION BY observed.env)
UNION ALL
SELECT env, NULL, 3 FROM observed
