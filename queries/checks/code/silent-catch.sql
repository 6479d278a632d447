/*
title: An error handler is empty
why: Whatever fails there leaves no log line and no metric, so it can stay broken for months.
fix: Log the error, count it or let it through. Where it is expected, catch that type alone and say so in a log line.
severity: warning
needs: [code]
params:
  signals: (Cancelled|Canceled|Cancellation)(Error|Exception)|KeyboardInterrupt|Stop(Async)?Iteration|GeneratorExit|SystemExit
message: the error is dropped, with no log line or metric
totals: "{dropped} empty handlers"
fault_keys: fault_keys
*/
WITH handlers AS (
    SELECT
        *,
        -- Cancellation and the end of an iterator are not errors.
        coalesce(regexp_full_match(caught, '(\W*[\w.]*(' || $signals || ')\W*)+'), false) AS is_signal
    FROM error_places
    WHERE kind = 'handler'
)

SELECT
    NULL::VARCHAR AS env, subject, service, source, repo, path, line, function, posture, caught,
    (empty AND NOT is_signal)::INTEGER AS dropped,
    CASE WHEN coalesce(caught, '') = '' OR regexp_matches(caught, '\b((Base)?Exception|Throwable)\b')
        THEN 'catches-all'
    END AS fault_keys,
    CASE
        WHEN is_signal THEN 'catches a signal, not an error'
        WHEN NOT empty AND posture = 'silent' THEN 'is not empty, though it neither logs nor counts'
        WHEN NOT empty THEN 'the error is ' || posture
    END AS message,
    CASE WHEN dropped = 1 THEN 'Empty error handlers in ' || service_name END AS cause,
    CASE dropped WHEN 1 THEN 'fail' WHEN 0 THEN 'pass' END AS verdict
FROM handlers
UNION ALL BY NAME
SELECT
    subject, service, source, repo, folder AS path, 'unknown' AS verdict,
    unread_files || ' of its files could not be read (see the unread table)' AS message
FROM service_publishing
WHERE unread_files > 0
