/*
title: Code does not treat errors as declared
why: >-
  Code that degrades looks healthy while it is broken, unless it counts its errors. Code that must not lose
  anything loses it as soon as an error stops short of the caller.
fix: Count the error where the posture is `degrade`, and rethrow it where it is `must-not-lose`.
severity: critical
needs: [code]
fault_keys: fault_keys
fault_size: quietness
phrases:
  is: "is declared {declared}{? ({reason})?}"
  title_cause: "Errors are not treated as declared: {rule}"
outcomes:
  silent: {fail: "{is}, but the handler is silent", cause: "{title_cause}"}
  stops short: {fail: "{is}, but the error is only {observed}", cause: "{title_cause}"}
  swallowed: {fail: "{is}, but {stop}", cause: "{title_cause}"}
  counted: {pass: "{is}, and the error is counted"}
  propagated: {pass: "{is}, and the error is propagated"}
  reaches the caller: {pass: "{is}, and {stop}"}
  unseen: {unknown: "{is}, but {stop}"}
  unmatched: {unknown: "matches no handler{? or publish site{about_events}?}; mend or remove this [[posture]] table"}
  unread: {unknown: "has a declared posture, but {reason}"}
*/
SELECT
    NULL::VARCHAR AS env, * EXCLUDE (kind, holds), declared AS fault_keys, declared = 'must-not-lose' AS about_events,
    CASE
        WHEN kind IN ('unmatched', 'unread') THEN kind
        WHEN kind = 'publish' THEN CASE holds WHEN true THEN 'reaches the caller' WHEN false THEN 'swallowed' ELSE 'unseen' END
        WHEN holds THEN if(declared = 'degrade', 'counted', 'propagated')
        ELSE if(observed = 'silent', 'silent', 'stops short')
    END AS outcome
FROM internal.posture_places
