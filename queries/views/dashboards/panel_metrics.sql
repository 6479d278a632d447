-- Each metric that a dashboard's panel shows. `env` is NULL for a dashboard that belongs to no environment.
SELECT env, dashboard, panel, metric, repo, path, min(line) AS line
FROM (SELECT *, unnest(metrics) AS metric FROM dashboard_queries WHERE used_by = 'panel' AND NOT hidden)
GROUP BY env, dashboard, panel, metric, repo, path
