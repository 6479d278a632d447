/*
Each found constant once, with a `subject` that survives moved lines. On a line that makes a startup budget,
`budget_s` is the least budget that git declares for a container that inherits it.
*/
WITH declared AS (
    SELECT *, budget(initial_delay_s, period_s, timeout_s, failure_threshold) AS budget_s
    FROM probes
    WHERE side = 'declared' AND type <> 'readiness'
    QUALIFY rank() OVER (
        PARTITION BY source, env, root, namespace, workload_kind, workload, container ORDER BY type = 'startup' DESC
    ) = 1
),

budgets AS (
    SELECT s.repo, s.path, s.line, s.field, min(d.budget_s) AS budget_s
    FROM probe_settings AS s
    JOIN declared AS d
        ON (d.source, d.env, d.root, d.namespace) IS NOT DISTINCT FROM (s.source, s.env, s.root, s.namespace)
        AND d.workload_kind = s.workload_kind AND d.workload = s.workload
        AND d.container = s.container AND d.type = s.type
    WHERE s.field <> 'successThreshold'
    GROUP BY ALL
),

places AS (
    SELECT DISTINCT ON (repo, path, line, name) * EXCLUDE (snapshot)
    FROM found_constants
    ORDER BY repo, path, line, name, comment, source
)

SELECT
    concat(
        CASE WHEN count(DISTINCT p.repo) OVER () > 1 THEN p.repo || ':' END, p.path, ':', p.name,
        '~' || nullif(row_number() OVER (PARTITION BY p.repo, p.path, p.name ORDER BY p.line), 1)
    ) AS subject,
    p.*,
    b.budget_s
FROM places AS p
LEFT JOIN budgets AS b ON b.repo = p.repo AND b.path = p.path AND b.line = p.line AND ends_with(p.name, b.field)
