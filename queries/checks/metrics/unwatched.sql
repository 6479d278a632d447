/*
title: Signal has no alert or no panel
why: Some things, such as a cache that fails open, break without an error. Only their metric shows it.
fix: Add an alert that can fire on the metric and a panel that shows it, or change `needs` in its [[signal]].
severity: warning
needs: [prometheus]
fault_keys: fault_keys
message: "is unwatched: {observed}{?. {reason}?}"
passed: "{observed}"
unknown: "{observed}"
*/
SELECT
    env, signal AS subject, service, reason,
    CASE
        WHEN 'fail' IN [part[1] FOR part IN parts] THEN 'fail'
        WHEN 'unknown' NOT IN [part[1] FOR part IN parts] THEN 'pass'
    END AS verdict,
    array_to_string(metrics, ' or ') || ' needs: ' || array_to_string(needs, ', ') AS declared,
    array_to_string([part[2] FOR part IN parts], '; ') AS observed,
    [if(alert[1] = 'fail', 'no-alert', NULL), if(panel[1] = 'fail', 'no-panel', NULL)] AS fault_keys
FROM internal.signal_watchers
