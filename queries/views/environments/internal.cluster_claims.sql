-- Each EKS cluster, with the environment or the Terraform that claims it.
WITH declared AS (
    SELECT env, list_prepend(env, declared_as) AS spellings FROM environments WHERE declarations > 0
),

clusters AS (
    SELECT
        *,
        -- Beside a cluster that bears the environment's name, sharing its account is not enough.
        basis = 'account' AND bool_or(basis = 'name') OVER (PARTITION BY source) AS stray
    FROM aws_resources
    WHERE service = 'eks'
    -- Environments that share an account each list its clusters.
    QUALIFY row_number() OVER (PARTITION BY account, region, name ORDER BY list_contains(owners, env) DESC, env) = 1
),

unparsed AS (
    SELECT min(path) AS path FROM unread WHERE starts_with(reason, 'its cluster names are not read')
),

traced AS (
    SELECT
        c.*,
        (SELECT min(d.env) FROM declared AS d WHERE list_contains(c.owners, d.env) AND c.stray IS NOT true) AS owner,
        (SELECT min(t.path) FROM terraform_clusters AS t WHERE t.name = c.name) AS terraform,
        (SELECT path FROM unparsed) AS unparsed_path,
        (
            SELECT min(d.env) FROM (SELECT env, unnest(spellings) AS spelling FROM declared) AS d
            WHERE contains('-' || replace(lower(c.name), '_', '-') || '-', '-' || lower(d.spelling) || '-')
        ) AS namesake
    FROM clusters AS c
)

SELECT
    *,
    doubtful AND len(owners) = 0 AND NOT EXISTS (
        FROM aws_resources AS own WHERE own.source = c.source AND own.service = 'eks' AND list_contains(own.owners, c.env)
    ) AS may_be_its_own,
    EXISTS (FROM declared) AND NOT EXISTS (FROM unrendered WHERE unrendered.env IS NULL) AS all_declared
FROM traced AS c
