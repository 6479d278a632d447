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
*/
WITH limited AS (
    SELECT
        *,
        coalesce(retention_s * $slack, $max_age_days * 86400) + $grace_days * 86400 AS limit_s,
        coalesce(
            'the declared retention is ' || brief_duration(retention_s),
            'with no retention declared, ' || $max_age_days || 'd is allowed'
        ) AS allowance
    FROM outbox_tables
),

seen AS (
    SELECT
        *,
        CASE
            WHEN problem IS NOT NULL THEN 'unmeasured'
            WHEN oldest_published_s > limit_s THEN 'sent kept'
            WHEN oldest_exhausted_s > limit_s THEN 'exhausted kept'
            -- Whether or not they were sent, nothing removes them. A relay that has stopped is another finding.
            WHEN oldest_pending_s > limit_s AND (style = 'unmarked' OR newest_published_s < limit_s) THEN 'others kept'
            WHEN doubt IS NOT NULL THEN 'unmeasured'
            WHEN sample IS NOT NULL THEN 'sampled'
            WHEN oldest_pending_s > limit_s THEN 'stopped'
            WHEN oldest_published_s <= limit_s THEN 'recent'
            WHEN published > 0 THEN 'undated'
            WHEN deleted_rows > 0 THEN 'emptied'
            ELSE 'unused'
        END AS state
    FROM limited
)

SELECT
    env,
    name AS subject,
    service,
    source,
    total_rows,
    size_bytes,
    oldest_published_s,
    exhausted,
    sample,
    CASE WHEN state LIKE '% kept' THEN 'fail' WHEN state IN ('recent', 'emptied') THEN 'pass' END AS verdict,
    [
        if(oldest_published_s > limit_s, 'sent', NULL),
        if(oldest_exhausted_s > limit_s, 'exhausted', NULL),
        if(oldest_pending_s > limit_s AND (style = 'unmarked' OR newest_published_s < limit_s), 'unsent', NULL)
    ] AS fault_keys,
    concat_ws(
        '; ',
        CASE
            WHEN state = 'unmeasured' THEN coalesce(problem, doubt)
            WHEN state IN ('sent kept', 'recent') THEN 'the oldest sent row is ' || brief_duration(oldest_published_s) || ' old'
            WHEN state = 'others kept' THEN 'the oldest row not marked as sent is ' || brief_duration(oldest_pending_s) || ' old'
            WHEN state = 'exhausted kept' THEN 'retention is partial'
            WHEN state = 'sampled' THEN 'no old row was seen, but one may have been missed'
            WHEN state = 'stopped' THEN 'its old rows are still waiting for the relay'
            WHEN state = 'undated' THEN 'sent rows have no time to tell their age by. Set `created`.'
            WHEN state = 'emptied' THEN 'rows are deleted, and no sent row is kept'
            ELSE 'no row was ever seen to be sent or deleted'
        END,
        CASE WHEN oldest_exhausted_s > limit_s
            THEN exhausted || ' unsent and out of retries, the oldest ' || brief_duration(oldest_exhausted_s) || ' old'
        END,
        CASE WHEN verdict = 'fail' OR state = 'recent' THEN allowance END,
        CASE WHEN verdict = 'fail' THEN format_bytes(size_bytes) || ' on disk' END,
        CASE WHEN state <> 'unmeasured' THEN 'from ' || sample END
    ) AS message,
    CASE WHEN state = 'sent kept' THEN 'Outboxes in ' || env || ' keep old sent rows' END AS cause,
    brief_duration(retention_s) AS declared,
    brief_duration(greatest(oldest_published_s, oldest_exhausted_s, oldest_pending_s)) AS observed,
    'psql "$' || dsn_env || '" -c ' || shell_quote(query) AS confirm
FROM seen
