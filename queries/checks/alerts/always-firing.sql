/*
title: Alert is always firing
why: >-
  An alert that never stops gets silenced or ignored, and cannot start firing when the real fault comes.
fix: Mend what it reports, move its threshold, or delete it. If it is a heartbeat, add its name to `meant_to`.
severity: warning
needs: [prometheus]
params:
  days: 7
  min_share: 0.95
  min_hours: 24
  meant_to: "watchdog|dead.?man|inhibit|always.?(firing|on)|^(alert(ing|manager)?|prometheus)?_?heartbeat(alert)?$"
confirm: curl -sG {query_url} --data-urlencode {query}
phrases:
  firing: firing for {percent}% of the last {period}
outcomes:
  stuck: {fail: "{firing}", observed: "{firing}"}
  sometimes: {pass: "{firing}"}
  meant: {pass: its name says that it is meant to fire all the time}
  resting: {pass: "it is {state} now"}
  unread: {unknown: the history of ALERTS could not be read}
  too little: {unknown: the server holds too little of its history to tell}
*/
SELECT
    env, subject,
    CASE
        WHEN regexp_matches(name, $meant_to, 'i') THEN 'meant'
        WHEN share >= $min_share AND period_s >= $min_hours * 3600 AND (ongoing OR state = 'firing') THEN 'stuck'
        WHEN state IN ('inactive', 'pending') THEN 'resting'
        WHEN NOT firings_read THEN 'unread'
        WHEN (share < $min_share AND held_s >= $min_hours * 3600) OR (NOT ongoing AND state IS NULL) THEN 'sometimes'
        ELSE 'too little'
    END AS outcome,
    state, percent, period, firing_for, query_url, query, repo, path, line
FROM internal.firing_shares
-- A dead alert's silence is no good news.
ANTI JOIN (FROM alert_reach WHERE ability = 'cannot_fire' AND state = 'inactive') USING (env, subject)
