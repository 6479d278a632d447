/*
title: Rate window is too short for the scrape interval
why: >-
  `rate()` and its kin need two samples in their range. With a range under twice the scrape interval they
  return nothing some or all of the time, and every gap resets the alert's `for`.
fix: Widen the range to four times the scrape interval, which also survives a failed scrape.
severity: warning
needs: [prometheus]
params:
  min_intervals: 2
message: "{declared} needs two samples, but {observed}"
passed: "{declared}, and {observed}"
unknown: "{declared}, and {observed}"
confirm: curl -sG {query_url} --data-urlencode {query}
fault_keys: fault_keys
fault_size: windows_per_scrape
*/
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
        max(interval_s) AS slowest_s,
        arg_max(job, (interval_s, job)) FILTER (interval_s IS NOT NULL) AS slowest_job,
        bool_and(interval_s IS NOT NULL) AS all_timed,
        CASE
            WHEN all_timed AND window_s >= $min_intervals * slowest_s THEN 'pass'
            WHEN all_timed AND window_s < $min_intervals * min(interval_s) THEN 'fail'
            -- Other matchers may leave the slow job out.
            WHEN window_s < $min_intervals * slowest_s AND NOT bool_or(narrowed) THEN 'fail'
            ELSE 'unknown'
        END AS verdict
    FROM windows
    LEFT JOIN (FROM scraped UNION ALL FROM recorded) AS samples
        ON samples.env = windows.env AND samples.metric = windows.metric
        AND (jobs IS NULL OR job IS NULL OR list_contains(jobs, job))
    GROUP BY windows.env, subject, selector, function, window_s
)

SELECT
    env,
    subject,
    verdict,
    printf('%s(%s[%gs])', function, selector, window_s) AS declared,
    CASE
        WHEN verdict = 'unknown' AND NOT all_timed THEN 'the scrape interval of its series was not seen'
        WHEN slowest_job IS NULL THEN printf('it is recorded every %gs', slowest_s)
        ELSE printf('job %s is scraped every %gs', slowest_job, slowest_s)
            || CASE WHEN verdict = 'unknown' THEN ', though the matchers may leave it out' ELSE '' END
    END AS observed,
    list(judged.metric) FILTER (verdict = 'fail') OVER rule AS fault_keys,
    max(slowest_s / window_s) FILTER (verdict = 'fail') OVER rule AS windows_per_scrape,
    url || '/api/v1/query' AS query_url,
    'query=count_over_time(' || selector || '[' || ceil(window_s)::BIGINT || 's])' AS query,
    repo,
    path,
    line
FROM judged
JOIN rule_states USING (env, subject)
JOIN rule_servers USING (env)
ANTI JOIN (FROM alert_reach WHERE ability = 'cannot_fire') USING (env, subject)
WINDOW rule AS (PARTITION BY env, subject)
QUALIFY row_number() OVER (
    PARTITION BY env, subject ORDER BY verdict = 'fail' DESC, verdict = 'unknown' DESC, window_s, selector
) = 1
