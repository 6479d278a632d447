/*
title: A consumer is not keeping up with its stream
why: The producer succeeds and the broker is healthy, while nothing acts on the events.
fix: >-
  Restart or scale the consumer, and have it reclaim what a dead one left pending. Delete a group or
  subscription that nothing uses any more.
severity: critical
needs: [redis|prometheus]
params: {max_wait_s: 900}
fault_keys: fault_keys
*/
WITH judged AS (
    SELECT
        env, source, subject, lag, pending,
        greatest(oldest_unread_s, oldest_pending_s) AS waited_s,
        [
            if(oldest_unread_s > $max_wait_s, 'unread', NULL), if(oldest_pending_s > $max_wait_s, 'unacknowledged', NULL)
        ] AS fault_keys,
        CASE
            WHEN lag IS NULL
                THEN 'Redis reports no lag: it is older than 7.0, entries ahead of the group were deleted, '
                    || 'or the group was created mid-stream'
            WHEN (has_unread AND oldest_unread_s IS NULL) OR (pending > 0 AND oldest_pending_s IS NULL)
                THEN 'its ids are not times, so the wait is not known'
        END AS doubt,
        CASE WHEN waited_s > $max_wait_s THEN 'fail' WHEN doubt IS NULL THEN 'pass' END AS verdict,
        concat(
            coalesce(lag || ' unread', 'lag unknown'), ' (oldest ' || brief_duration(oldest_unread_s) || ')',
            ', ', pending, ' unacknowledged', ' (oldest ' || brief_duration(oldest_pending_s) || ')',
            CASE WHEN consumers = 0 THEN ', no consumer' END
        ) AS observed,
        CASE WHEN oldest_pending_s = waited_s THEN show_pending ELSE show_groups END AS confirm
    FROM stream_consumers
    UNION ALL BY NAME
    SELECT
        exported_lags.env, source, subject, lag, doubt,
        oldest_s AS waited_s,
        CASE
            WHEN stuck_partitions > 0 OR oldest_s > $max_wait_s THEN 'fail'
            WHEN doubt IS NULL AND (lag = 0 OR stuck_partitions = 0 OR oldest_s <= $max_wait_s) THEN 'pass'
        END AS verdict,
        lag || concat(
            ' waiting', ' (oldest ' || brief_duration(oldest_s) || ')',
            '; no commit for ' || brief_duration(window_s) || ' on ' || nullif(stuck_partitions, 0)
                || ' of its partitions'
        ) AS observed,
        'curl -sG ' || shell_quote(location || '/api/v1/query')
            || ' --data-urlencode ' || shell_quote('query=' || coalesce(selector, metric)) AS confirm
    FROM exported_lags
    LEFT JOIN sources USING (source)
)

SELECT
    * EXCLUDE (source),
    source AS sole_source,
    concat_ws('; ', observed, CASE WHEN verdict IS NULL THEN doubt END) AS message
FROM judged
UNION ALL BY NAME
SELECT env, source AS sole_source, subject, message FROM unread_queues WHERE broker = 'redis'
