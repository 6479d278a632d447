-- For each `[[signal]]` and environment, a verdict and its reason for its alert, its panel and its series.
WITH RECURSIVE servers AS (
    SELECT
        env,
        bool_and(source IN (SELECT source FROM coverage WHERE kind = 'metrics')) AS metrics_listed,
        bool_and(source IN (SELECT source FROM coverage WHERE kind = 'rules')) AS rules_listed
    FROM sources
    WHERE kind = 'prometheus' AND status <> 'failed'
    GROUP BY env
),

-- The names that stand for an environment in the repository.
spellings AS (SELECT env, unnest(list_distinct(list_append(declared_as, env))) AS spelled FROM environments),

own AS (SELECT env, signal, unnest(series_names) AS metric FROM servers, config.signals),

-- The signal's own metrics, and those that recording rules make of them.
carriers AS (
    FROM own
    UNION
    SELECT carriers.env, signal, recorded
    FROM carriers
    JOIN spellings USING (env)
    JOIN recorded_from ON recorded_from.metric = carriers.metric AND coalesce(recorded_from.env, spelled) = spelled
),

alerts AS (
    SELECT
        env,
        signal,
        min(name) FILTER (ability = 'can_fire' AND is_loaded) AS working,
        min(name) FILTER (ability <> 'cannot_fire') AS possible,
        min(name) AS any_alert
    FROM carriers JOIN alert_metrics USING (env, metric) JOIN alert_reach USING (env, subject)
    GROUP BY env, signal
),

panels AS (
    SELECT
        carriers.env,
        signal,
        min(p.dashboard || '/' || p.panel) FILTER (shows IS DISTINCT FROM 'nothing') AS working,
        min(p.dashboard || '/' || p.panel) AS any_panel
    FROM carriers
    JOIN spellings USING (env)
    JOIN panel_metrics AS p ON p.metric = carriers.metric AND coalesce(p.env, spelled) = spelled
    LEFT JOIN panel_reach AS r ON r.env = carriers.env AND r.dashboard = p.dashboard AND r.panel = p.panel
    GROUP BY carriers.env, signal
),

present AS (SELECT DISTINCT own.env, signal FROM own JOIN metrics ON metrics.env = own.env AND name = metric),

patterned AS (
    SELECT DISTINCT env, signal
    FROM carriers
    JOIN (SELECT unnest(name_patterns) AS pattern FROM dashboard_queries WHERE used_by = 'panel')
        ON try(regexp_full_match(metric, pattern))
),

findings AS (
    SELECT
        *,
        CASE
            WHEN NOT list_contains(needs, 'alert') THEN NULL
            WHEN alerts.working NOTNULL THEN ['pass', 'alert ' || alerts.working || ' can fire']
            WHEN possible NOTNULL THEN ['unknown', 'alert ' || possible || ' is not known to be loaded and able to fire']
            WHEN NOT rules_listed THEN ['unknown', 'the server did not list all its rules']
            WHEN any_alert NOTNULL THEN ['fail', 'alert ' || any_alert || ' cannot fire']
            WHEN env IN (SELECT env FROM alert_metrics WHERE metric IS NULL)
                THEN ['unknown', 'no alert names it, but some do not say which metrics they read']
            ELSE ['fail', 'no alert reads it']
        END AS alert,
        CASE
            WHEN NOT list_contains(needs, 'panel') THEN NULL
            WHEN panels.working NOTNULL THEN ['pass', 'panel ' || panels.working || ' reads it']
            WHEN NOT EXISTS (FROM dashboards) THEN ['unknown', 'no dashboards were read']
            WHEN EXISTS (FROM sources WHERE kind = 'repo' AND status <> 'ok')
                OR EXISTS (FROM dashboards WHERE problem NOTNULL)
                OR EXISTS (FROM dashboard_queries WHERE language = 'unknown')
                THEN ['unknown', 'some dashboards or panels may not have been read']
            WHEN (env, signal) IN (SELECT (env, signal) FROM patterned)
                THEN ['unknown', 'a panel may read it through a pattern']
            WHEN any_panel NOTNULL THEN ['fail', 'panel ' || any_panel || ' is empty']
            ELSE ['fail', 'no panel reads it']
        END AS panel,
        CASE
            WHEN (env, signal) NOT IN (SELECT (env, signal) FROM present)
                THEN ['unknown', 'no series of it was seen']
        END AS series
    FROM servers
    CROSS JOIN config.signals
    LEFT JOIN alerts USING (env, signal)
    LEFT JOIN panels USING (env, signal)
)

SELECT *, list_filter([alert, panel, series], lambda part: part NOTNULL) AS parts FROM findings
