-- What the Prometheus servers of each environment told about rules, and how many days back their history goes.
WITH each_server AS (
    SELECT
        sources.env,
        -- The URL may have been copied from a browser, page and all.
        target AS url,
        (SELECT max(items) FROM coverage WHERE coverage.source = sources.source AND kind = 'rules') AS listed,
        EXISTS (FROM coverage WHERE coverage.source = sources.source AND kind = 'firings') AS firings_read,
        evaluated_at,
        epoch(evaluated_at - oldest_sample_at) AS held_s
    FROM sources
    LEFT JOIN metric_history USING (source)
    WHERE sources.kind = 'prometheus'
)

SELECT
    env,
    min(url) AS url,
    bool_and(listed IS NOT NULL) AS rules_listed,
    bool_and(coalesce(listed = 0, false)) AS loads_no_rules,
    bool_and(firings_read) AS firings_read,
    max(evaluated_at) AS evaluated_at,
    min(held_s) AS held_s,
    CASE
        WHEN min(held_s) IS NULL THEN 'the history that the server holds'
        WHEN min(held_s) < 120 THEN 'the ' || round(min(held_s))::INT || ' seconds that the server holds'
        WHEN min(held_s) < 7200 THEN 'the ' || round(min(held_s) / 60)::INT || ' minutes that the server holds'
        WHEN min(held_s) < 172800 THEN 'the ' || round(min(held_s) / 3600)::INT || ' hours that the server holds'
        ELSE 'the last ' || round(min(held_s) / 86400)::INT || ' days'
    END AS searched
FROM each_server
GROUP BY env
