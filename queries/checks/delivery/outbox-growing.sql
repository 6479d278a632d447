/*
title: An outbox keeps old rows
why: >-
  Cleanup code is no evidence of a bounded table. It grows with every event, the relay's poll slows down, and
  payloads outlive any retention policy.
fix: >-
  Delete sent rows on a schedule, or drop old partitions, and see that the job runs. Resend or park the rows that
  ran out of retries, which a sweep of sent rows never meets.
severity: warning
needs: [postgres]
params: {max_age_days: 30, slack: 1.25, grace_days: 1}
fault_keys: fault_keys
declared: "{?{retention}?}"
phrases:
  spent: "{?; {exhausted} unsent and out of retries, the oldest {exhausted_age} old?}"
  allowed: "{?; the declared retention is {retention}?}{?; with no retention declared, {max_age_days}d is allowed{undeclared}?}"
  sampled: "{?; from {sample}?}"
  costs: "{?{spent}?}{allowed}{?; {size} on disk?}{?{sampled}?}"
outcomes:
  sent kept: {fail: "the oldest sent row is {sent_age} old{costs}", cause: "Outboxes in {env} keep old sent rows"}
  exhausted kept: {fail: "retention is partial{costs}"}
  others kept: {fail: "the oldest row not marked as sent is {unsent_age} old{costs}"}
  recent: {pass: "the oldest sent row is {sent_age} old{allowed}"}
  emptied: {pass: "rows are deleted, and no sent row is kept"}
  unmeasured: {unknown: "{doubt}{?{spent}?}"}
  sampled: {unknown: "no old row was seen, but one may have been missed{sampled}"}
  stopped: {unknown: its old rows are still waiting for the relay}
  undated: {unknown: sent rows have no time to tell their age by. Set `created`.}
  unused: {unknown: no row was ever seen to be sent or deleted}
*/
SELECT
    env, name AS subject, service, source, total_rows, size_bytes, oldest_published_s, exhausted, sample,
    coalesce(retention_s * $slack, $max_age_days * 86400) + $grace_days * 86400 AS limit_s,
    -- Whether or not they were sent, nothing removes them. A relay that has stopped is another finding.
    oldest_pending_s > limit_s AND (style = 'unmarked' OR newest_published_s < limit_s) AS keeps_unsent,
    CASE
        WHEN problem IS NOT NULL THEN 'unmeasured'
        WHEN oldest_published_s > limit_s THEN 'sent kept'
        WHEN oldest_exhausted_s > limit_s THEN 'exhausted kept'
        WHEN keeps_unsent THEN 'others kept'
        WHEN o.doubt IS NOT NULL THEN 'unmeasured'
        WHEN sample IS NOT NULL THEN 'sampled'
        WHEN oldest_pending_s > limit_s THEN 'stopped'
        WHEN oldest_published_s <= limit_s THEN 'recent'
        WHEN published > 0 THEN 'undated'
        ELSE if(deleted_rows > 0, 'emptied', 'unused')
    END AS outcome,
    [if(oldest_published_s > limit_s, 'sent', NULL), if(oldest_exhausted_s > limit_s, 'exhausted', NULL), if(keeps_unsent, 'unsent', NULL)]
        AS fault_keys,
    coalesce(problem, o.doubt) AS doubt, brief_duration(retention_s) AS retention, retention_s IS NULL AS undeclared,
    brief_duration(oldest_published_s) AS sent_age, brief_duration(oldest_pending_s) AS unsent_age,
    if(oldest_exhausted_s > limit_s, brief_duration(oldest_exhausted_s), NULL) AS exhausted_age, format_bytes(size_bytes) AS size,
    brief_duration(greatest(oldest_published_s, oldest_exhausted_s, oldest_pending_s)) AS observed,
    'psql "$' || dsn_env || '" -c ' || shell_quote(query) AS confirm
FROM outbox_tables AS o
