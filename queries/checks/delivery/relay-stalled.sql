/*
title: Events wait in an outbox
why: >-
  The change was committed, but nobody has been told. The service looks healthy, and consumers see no lag,
  since nothing reaches them.
fix: >-
  See that the relay runs and reaches the broker, and that no row it cannot send blocks the rest. Alert on the
  age of the oldest unsent row.
severity: critical
needs: [postgres]
params: {max_wait_s: 300, max_slot_lag_mb: 64}
phrases:
  notes: "{?; {spent} out of retries, counted apart?}{?; from {sample}?}"
  waiting: "{rows} waiting, the oldest for {observed}{?; the last was sent {last_sent} ago?}{?{notes}?}"
  log: "it is read from the log, and {active_slots} of {slots} replication slots have a reader{?, the slowest {slot_lag} behind?}"
outcomes:
  late: {fail: "{waiting}"}
  unread log: {fail: "{log}{?; none for {slot_idle}?}"}
  prompt: {pass: "{waiting}"}
  empty: {pass: "no row is waiting{?{notes}?}"}
  read log: {pass: "{log}"}
  unclear log: {unknown: "{log}"}
  perhaps log:
    unknown: "a publication may take it in, and {active_slots} of {slots} replication slots have a reader{?, the slowest {slot_lag} behind?}. If its relay does not read the log, set `deletes_on_send`."
  unmeasured: {unknown: "{doubt}"}
  undated: {unknown: "{waiting}"}
  sampled: {unknown: "no late row was seen, but one may have been missed{notes}"}
  gave up: {unknown: "the relay gave up on a row {given_up} old, and was not seen to send one since{?{notes}?}"}
  unused: {unknown: "no row is late, but none was ever seen to be sent{?{notes}?}"}
*/
SELECT
    env, name AS subject, service, source, backlog, stuck, oldest_pending_s, wait_p95_s, sample, slots, active_slots,
    if(state = 'prompt' AND backlog = 0, 'empty', coalesce(state, 'undated')) AS outcome,
    coalesce(problem, doubt) AS doubt, nullif(exhausted, 0) AS spent, backlog || if(backlog = 1, ' row is', ' rows are') AS rows,
    brief_duration(newest_published_s) AS last_sent, brief_duration(newest_exhausted_s) AS given_up,
    format_bytes(greatest(slot_lag_bytes, 0)) AS slot_lag, brief_duration(slot_idle_s) AS slot_idle,
    'at most ' || brief_duration($max_wait_s) AS declared, brief_duration(oldest_pending_s) AS observed,
    'psql "$' || dsn_env || '" -c '
        || shell_quote(if(style = 'log' OR state = 'perhaps log', 'SELECT slot_name, active, confirmed_flush_lsn FROM pg_replication_slots', query)) AS confirm
FROM internal.relay_states
