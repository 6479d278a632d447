/*
title: Panel can show nothing
why: >-
  A panel over series that do not exist says "No data" in good times and bad. Whoever opens it during an
  incident takes that for calm, or loses time finding out why.
fix: Export the series that the panel reads, point it at series that exist, or delete it.
severity: info
needs: [repo, prometheus]
message: "is empty: {explanation}"
passed: "{explanation}"
unknown: "{explanation}"
fault_keys: obstacles
*/
WITH judged AS (
    SELECT
        env,
        dashboard || '/' || panel AS name,
        CASE shows WHEN 'nothing' THEN 'fail' WHEN 'data' THEN 'pass' ELSE 'unknown' END AS verdict,
        expr AS declared,
        explanation,
        cause,
        'curl -sG ' || shell_quote(server.target || '/api/v1/query')
            || ' --data-urlencode ' || shell_quote('query=' || confirm_query) AS confirm,
        diagnosis,
        obstacles,
        repo,
        path,
        line
    FROM panel_reach
    LEFT JOIN sources AS server USING (source, env)

    UNION ALL BY NAME

    SELECT env, dashboard AS name, 'unknown' AS verdict, problem AS explanation, repo, path, line
    FROM served_dashboards
    WHERE problem IS NOT NULL
)

SELECT
    CASE WHEN count(*) OVER (PARTITION BY env, name) > 1 THEN repo || ':' || name ELSE name END AS subject,
    * EXCLUDE (name)
FROM judged
