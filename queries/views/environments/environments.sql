/*
Every environment that a repository declares or a source describes. Where the two spell one differently, `env` is
the source's spelling and `declared_as` the repository's. A page that names an environment does not make one.
*/
WITH observed AS (
    SELECT env, list(DISTINCT kind ORDER BY kind) AS observed_by
    FROM sources
    WHERE env IS NOT NULL
    GROUP BY env
),

declared AS (
    SELECT
        env,
        list(DISTINCT declared_as ORDER BY declared_as) AS declared_as,
        count(*) AS declarations,
        count(*) FILTER (NOT rendered) AS not_rendered
    FROM environment_declarations
    WHERE kind <> 'doc'
    GROUP BY env
)

SELECT
    env,
    coalesce(declared_as, []) AS declared_as,
    coalesce(declarations, 0) AS declarations,
    coalesce(not_rendered, 0) AS not_rendered,
    coalesce(observed_by, []) AS observed_by
FROM declared FULL JOIN observed USING (env)
