/*
title: An error handler neither logs, counts nor passes on its error
why: Whatever fails there leaves no log line and no metric, so it can stay broken for months.
fix: Log the error, count it or let it through. If it may be dropped, say why in a comment inside the handler.
severity: warning
needs: [code]
params:
  signals: (Cancelled|Canceled|Cancellation)(Error|Exception)|KeyboardInterrupt|Stop(Async)?Iteration|GeneratorExit|SystemExit
totals: "{dropped} silent handlers"
fault_keys: fault_keys
phrases:
  hiding: Handlers in {service_name} hide failures
  listed: Silent handlers in {service_name}
outcomes:
  event: {fail: "an event that {guarded} fails to send is lost, with no log line or metric", cause: "{hiding}"}
  write: {fail: "a write that fails in {guarded} is lost, with no log line or metric", cause: "{hiding}"}
  dependency: {fail: "a failure of {guarded} is dropped, with no log line or metric", cause: "{hiding}"}
  narrow: {fail: "it drops {caught} and no other error", severity: info, cause: "{listed}"}
  reason: {fail: "it drops the error, and a comment says why", severity: info, cause: "{listed}"}
  fallback: {fail: "it goes on with a fallback, with no log line or metric", severity: info, cause: "{listed}"}
  harmless: {fail: "it drops the error, but was not seen to guard a write, an event or a dependency", severity: info, cause: "{listed}"}
  answer: {pass: "it answers its caller with a failure"}
  signal: {pass: "catches a signal, not an error"}
  handled: {pass: "the error is {posture}"}
*/
SELECT
    NULL::VARCHAR AS env, subject, service, source, repo, path, line, function, posture, caught, guarded,
    CASE
        WHEN posture <> 'silent' THEN 'handled'
        -- Cancellation and the end of an iterator are not errors.
        WHEN regexp_full_match(caught, '(\W*[\w.]*(' || $signals || ')\W*)+') THEN 'signal'
        ELSE coalesce(excuse, stake, 'harmless')
    END AS outcome,
    (outcome NOT IN ('handled', 'signal', 'answer'))::INTEGER AS dropped,
    CASE WHEN coalesce(caught, '') = '' OR regexp_matches(caught, '\b((Base)?Exception|Throwable)\b')
        THEN 'catches-all'
    END AS fault_keys, service_name
FROM error_places
WHERE kind = 'handler'
UNION ALL BY NAME
SELECT
    subject, service, source, repo, folder AS path, 'unknown' AS verdict,
    unread_files || ' of its files could not be read (see the unread table)' AS message
FROM service_publishing
WHERE unread_files > 0
