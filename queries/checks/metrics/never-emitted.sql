/*
title: Metric is defined in code but never reached Prometheus
why: The code reads as if it were measured, and alerts and panels get written for series that do not exist.
fix: Register the metric with the registry that is scraped and update it, or delete it.
severity: warning
needs: [code, prometheus]
declared: "{?{spellings}?}"
observed: no series seen {searched}
confirm: "{?curl -sG {series_url} --data-urlencode {matcher}?}"
outcomes:
  # The words of metrics/silent-service, so that the two are one finding.
  silent definer:
    fail: &never "is defined in {origin}, but Prometheus has no series of it {searched}"
    cause: "{silent_definer} does not export metrics that it defines"
  silent: {fail: *never, cause: "{origin} defines metrics that never reached Prometheus"}
  seen: {pass: has series in Prometheus, observed: has series}
  unnamed: {unknown: its name is made at run time}
  unused: {unknown: "it has no series, and no service is known to use {origin}"}
  doubtful: {unknown: "it has no series, but {doubt}"}
*/
SELECT
    * EXCLUDE (is_seen, is_owed, some_silent),
    CASE
        WHEN is_seen THEN 'seen'
        WHEN some_silent THEN if(silent_definer IS NULL, 'silent', 'silent definer')
        WHEN len(spellings) = 0 THEN 'unnamed'
        ELSE if(is_owed, 'doubtful', 'unused')
    END AS outcome
FROM internal.defined_metrics
