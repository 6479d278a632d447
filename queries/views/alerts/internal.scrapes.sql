-- Each monitor in git and each scrape config of a server, once, with what becomes of it.
WITH pools AS (
    SELECT
        *,
        regexp_extract(pool, '^(service|pod)(?:Monitor|Scrape)/([^/]+)/([^/]+)/\d+$', ['of', 'namespace', 'name']) AS monitor
    FROM internal.scrape_pools
),

live AS (
    SELECT
        env,
        nullif(monitor.of, '') AS scrapes,
        nullif(monitor.namespace, '') AS namespace,
        coalesce(nullif(monitor.name, ''), pool) AS name,
        min(pool) AS pool,
        bool_or(may_be_empty) AS may_be_empty,
        list_distinct(flatten(list(jobs))) AS jobs,
        sum(targets)::BIGINT AS targets,
        sum(targets_up)::BIGINT AS targets_up,
        sum(targets_down)::BIGINT AS targets_down,
        bool_or(was_up) AS was_up,
        min(last_error) AS last_error
    FROM pools
    GROUP BY ALL
),

servers AS (
    SELECT sources.env, min(target) AS url, bool_or(is_configured AND monitor.name <> '') AS follows_monitors
    FROM sources
    LEFT JOIN pools USING (source)
    WHERE kind = 'prometheus'
    GROUP BY ALL
),

-- A monitor that belongs to no environment applies to each that has a server.
declared AS (
    SELECT
        monitors.* REPLACE (coalesce(monitors.env, servers.env) AS env),
        if(kind LIKE '%Service%', 'service', 'pod') AS scrapes
    FROM internal.monitors AS monitors
    LEFT JOIN servers ON monitors.env IS NULL
    QUALIFY row_number() OVER (
        PARTITION BY coalesce(monitors.env, servers.env), namespace, kind, name, if(namespace IS NULL, path, '')
        ORDER BY monitors.env NULLS LAST, path
    ) = 1
),

paired AS (
    SELECT
        coalesce(declared.env, live.env) AS env,
        CASE
            WHEN declared.name IS NOT NULL THEN subject_of(declared.namespace, kind, declared.name, NULL)
            WHEN live.scrapes = 'service' THEN subject_of(live.namespace, 'ServiceMonitor', live.name, NULL)
            WHEN live.scrapes = 'pod' THEN subject_of(live.namespace, 'PodMonitor', live.name, NULL)
            ELSE 'job ' || live.name
        END AS subject,
        list_distinct(coalesce(declared.jobs, [live.name]) || coalesce(live.jobs, [])) AS jobs,
        declared.* EXCLUDE (env, jobs, scrapes, source, snapshot),
        live.* EXCLUDE (env, jobs, scrapes, namespace, name)
    FROM declared
    FULL JOIN live
        ON (declared.env, declared.scrapes, declared.name) = (live.env, live.scrapes, live.name)
        AND coalesce(declared.namespace = live.namespace, true)
    QUALIFY row_number() OVER (PARTITION BY 1, subject, declared.env, live.env, path ORDER BY targets_up DESC) = 1
)

SELECT
    paired.*,
    url,
    CASE
        WHEN doubt IS NULL AND len(missing_ports) = len(ports) AND len(ports) > 0 THEN 'no_port'
        WHEN targets_up > 0 AND (near_miss IS NOT NULL OR passed_over IS NOT NULL) AND doubt IS NULL THEN 'disputed'
        WHEN targets_up > 0 AND targets_down > 0 THEN 'some_down'
        WHEN targets_up > 0 THEN 'up'
        WHEN targets_down > 0 THEN if(was_up, 'just_down', 'down')
        WHEN targets > 0 THEN 'not_scraped_yet'
        WHEN doubt IS NULL AND near_miss IS NOT NULL THEN 'selects_nothing'
        WHEN passed_over IS NOT NULL AND pool IS NULL THEN 'passed_over'
        WHEN targets = 0 THEN if(may_be_empty, 'may_be_empty', 'no_target')
        WHEN follows_monitors AND doubt IS NULL AND servers <= 1 THEN 'not_loaded'
        WHEN doubt IS NOT NULL THEN 'doubtful'
        WHEN len(missing_ports) > 0 THEN 'one_port_missing'
        WHEN len(selected) > 0 THEN 'selects'
        ELSE 'elsewhere'
    END AS outcome,
    outcome IN ('no_port', 'down', 'selects_nothing', 'passed_over', 'no_target', 'not_loaded') AS is_blind,
    concat_ws(' ', subject, 'is not scraped', 'in ' || env) AS cause
FROM paired
LEFT JOIN servers USING (env)
