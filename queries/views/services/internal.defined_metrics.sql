-- Each metric that code defines, beside what each Prometheus has of it.
WITH servers AS (
    SELECT
        sources.env,
        min(target) AS url,
        coalesce(
            'since ' || strftime(
                max(greatest(oldest_sample_at, evaluated_at - to_seconds(lookback_s))) FILTER (oldest_sample_at NOTNULL),
                '%Y-%m-%d %H:%M UTC'
            ),
            'in what it keeps of the look-back'
        ) AS searched
    FROM sources
    LEFT JOIN metric_history USING (source)
    WHERE kind = 'prometheus' AND status <> 'failed'
    GROUP BY sources.env
),

definitions AS (
    SELECT
        coalesce(name, path || ':' || line) AS metric,
        flatten(list(exposed ORDER BY repo, path, line)) AS names,
        first({'origin': service, 'repo': repo, 'path': path, 'line': line} ORDER BY repo, path, line) AS place
    FROM code_metrics
    GROUP BY 1
),

spelled AS (SELECT DISTINCT metric, unnest(names) AS name FROM definitions),

seen AS (SELECT DISTINCT env, metric FROM spelled JOIN metrics USING (name)),

-- It fails only where a service that should export it was seen not to.
owed AS (
    SELECT
        env,
        spelled.metric,
        bool_or(standing = 'silent') AS some_silent,
        min(doubt) AS doubt,
        min(origin) FILTER (why = 'defines' AND standing = 'silent') AS silent_definer,
        CASE WHEN count(DISTINCT service) = 1 THEN min(service) END AS service
    FROM spelled
    JOIN metric_exports ON metric_exports.metric = spelled.name AND expected
    GROUP BY env, spelled.metric
)

SELECT
    servers.env, definitions.metric AS subject, seen.metric NOTNULL AS is_seen, owed.metric NOTNULL AS is_owed, some_silent,
    silent_definer, doubt, list_sort(list_distinct(names)) AS spellings, searched, url || '/api/v1/series' AS series_url,
    'match[]=' || names[1] AS matcher, coalesce(owed.service, place.origin) AS service,
    place.origin, place.repo, place.path, place.line
FROM servers
CROSS JOIN definitions
LEFT JOIN seen ON seen.env = servers.env AND seen.metric = definitions.metric
LEFT JOIN owed ON owed.env = servers.env AND owed.metric = definitions.metric
