-- Each environment with all that declares it, in words, beside whether a cluster stands behind it.
WITH kinds AS (
    SELECT
        env, kind,
        list_position(['overlay', 'chart', 'manifest folder', 'ApplicationSet', 'Application', 'Terraform', 'doc'], kind) AS rank,
        list(DISTINCT coalesce(name, path) ORDER BY coalesce(name, path)) AS places,
        count(*) AS many,
        min({'repo': repo, 'path': path, 'line': line}) AS first
    FROM environment_declarations
    GROUP BY env, kind
),

worded AS (
    SELECT
        env,
        string_agg(
            CASE
                WHEN many = 1 THEN kind || ' ' || places[1]
                WHEN kind IN ('ApplicationSet', 'Terraform', 'doc') THEN concat(
                    kind, if(kind = 'Terraform', ' ', 's '), array_to_string(places[:3], ', '),
                    CASE WHEN len(places) > 3 THEN format(' and {} more', len(places) - 3) END
                )
                ELSE format('{} {}s', many, kind)
            END,
            '; ' ORDER BY rank
        ) AS declared_by,
        arg_min(first, rank) AS first
    FROM kinds
    GROUP BY env
)

SELECT
    env, presence, observed, declared_by, declarations, observed_by, source, seen_at,
    first.repo AS repo, first.path AS path, first.line AS line
FROM environments
JOIN environment_presence USING (env)
LEFT JOIN worded USING (env)
