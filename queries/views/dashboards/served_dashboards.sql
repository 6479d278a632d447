/*
The dashboards of each environment that has a Prometheus source: its own, and those of no environment that it does
not redefine. `declared_env` is the `env` of `dashboards`.
*/
SELECT server.env, d.env AS declared_env, d.dashboard, d.problem, d.repo, d.path, d.line
FROM (SELECT DISTINCT env FROM sources WHERE kind = 'prometheus') AS server
LEFT JOIN environments USING (env)
JOIN dashboards AS d ON d.env IS NULL OR d.env IN (server.env, environments.declared_as)
QUALIFY row_number() OVER (PARTITION BY server.env, d.repo, d.dashboard ORDER BY d.env NULLS LAST) = 1
