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
confirm: curl -sG {query_url} --data-urlencode {query}
fault_keys: fault_keys
fault_size: windows_per_scrape
declared: "{function}({selector}[{window_s}s])"
phrases:
  range: "{function}({selector}[{window_s}s])"
  sampled: "{?job {slowest_job} is scraped?}{?it is recorded{is_recorded}?}{?its subquery takes a sample{is_subquery}?} every {slowest_s}s"
outcomes:
  short: {fail: "{range} needs two samples, but {sampled}", observed: "{sampled}"}
  wide: {pass: "{range}, and {sampled}", observed: "{sampled}"}
  widened: {pass: "{range}, and VictoriaMetrics also uses the sample before the window"}
  narrowed: {unknown: "{range}, and {sampled}, though the matchers may leave it out"}
  untimed: {unknown: "{range}, and the scrape interval of its series was not seen"}
*/
SELECT
    env, subject, function, selector, window_s, slowest_s, subquery_step_s IS NOT NULL AS is_subquery,
    CASE WHEN NOT is_subquery THEN slowest_job END AS slowest_job, w.slowest_job IS NULL AND NOT is_subquery AS is_recorded,
    CASE
        WHEN reads_earlier_sample THEN 'widened'
        WHEN verdict = 'unknown' THEN if(all_timed, 'narrowed', 'untimed')
        ELSE if(verdict = 'fail', 'short', 'wide')
    END AS outcome,
    list(w.metric) FILTER (verdict = 'fail') OVER rule AS fault_keys,
    max(slowest_s / window_s) FILTER (verdict = 'fail') OVER rule AS windows_per_scrape,
    url || '/api/v1/query' AS query_url,
    'query=count_over_time(' || selector || '[' || ceil(window_s)::BIGINT || 's])' AS query,
    repo, path, line
FROM internal.rate_windows AS w
JOIN rule_states USING (env, subject)
JOIN rule_servers USING (env)
ANTI JOIN (FROM alert_reach WHERE ability = 'cannot_fire') USING (env, subject)
WINDOW rule AS (PARTITION BY env, subject)
QUALIFY row_number() OVER (
    PARTITION BY env, subject ORDER BY verdict = 'fail' DESC, verdict = 'unknown' DESC, window_s, selector
) = 1
