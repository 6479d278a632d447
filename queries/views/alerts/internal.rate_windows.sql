-- Each range that needs two samples, beside the scrape intervals of its series.
-- It takes the parameters of `alerts/rate-window`.
WITH windows AS (
    -- Selectors without series are left to alerts/cannot-fire.
    FROM rule_reads
    SEMI JOIN (FROM selectors WHERE outcome IN ('present', 'unanswered')) USING (env, selector)
    WHERE window_s IS NOT NULL
),

recorded AS (
    SELECT env, name AS metric, NULL AS job, interval_s FROM rules WHERE side = 'live' AND kind = 'record'
),

scraped AS (
    SELECT DISTINCT exporter.env, metric, exporter.job, scrape_interval_s AS interval_s
    FROM metric_jobs AS exporter
    LEFT JOIN (SELECT DISTINCT source, job, scrape_interval_s FROM targets) USING (source, job)
    WHERE metric IN (SELECT metric FROM windows) AND metric NOT IN (SELECT metric FROM recorded)
),

judged AS (
    SELECT
        windows.env,
        subject,
        selector,
        function,
        window_s,
        min(windows.metric) AS metric,
        coalesce(max(step_s), max(interval_s)) AS slowest_s,
        max(step_s) AS subquery_step_s,
        bool_or(metricsql.env IS NOT NULL) AS reads_earlier_sample,
        arg_max(job, (interval_s, job)) FILTER (interval_s IS NOT NULL) AS slowest_job,
        bool_and(interval_s IS NOT NULL) AS all_timed,
        CASE
            -- VictoriaMetrics also uses the sample before the window.
            WHEN reads_earlier_sample THEN 'pass'
            WHEN subquery_step_s IS NOT NULL THEN if(window_s >= $min_intervals * subquery_step_s, 'pass', 'fail')
            WHEN all_timed AND window_s >= $min_intervals * slowest_s THEN 'pass'
            WHEN all_timed AND window_s < $min_intervals * min(interval_s) THEN 'fail'
            -- Other matchers may leave the slow job out.
            WHEN window_s < $min_intervals * slowest_s AND NOT bool_or(narrowed) THEN 'fail'
            ELSE 'unknown'
        END AS verdict
    FROM windows
    LEFT JOIN (SELECT DISTINCT env FROM metric_history WHERE speaks_metricsql) AS metricsql ON metricsql.env = windows.env
    LEFT JOIN (FROM scraped UNION ALL FROM recorded) AS samples
        ON samples.env = windows.env AND samples.metric = windows.metric
        AND (jobs IS NULL OR job IS NULL OR list_contains(jobs, job))
    GROUP BY windows.env, subject, selector, function, window_s
)

FROM judged
