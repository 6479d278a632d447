/*
Each metric that a service should export, once however many series names it has. `exporters` and `expecters` count
the services that export it and that should.
*/
WITH expected AS (
    SELECT
        env, service, definition, why, origin, standing, doubt, repo, path, line,
        list(metric ORDER BY metric) AS series_names,
        bool_or(metric IN (SELECT name FROM metrics WHERE metrics.env = metric_exports.env)) AS ever_seen
    FROM metric_exports
    WHERE expected
    GROUP BY ALL
)

SELECT
    *,
    count(*) FILTER (standing = 'exported') OVER same_metric AS exporters,
    count(*) FILTER (standing = 'silent') OVER same_metric AS silent,
    count(*) OVER same_metric AS expecters
FROM expected
WINDOW same_metric AS (PARTITION BY env, definition)
