/*
title: Events were trimmed before they were processed
why: MAXLEN and MINID delete entries whether or not a group has read them, and the group's lag hides the loss.
fix: >-
  Replay the lost events from their source. Then raise the stream's limit, or trim with MINID at the slowest
  group's oldest pending entry.
severity: critical
needs: [redis]
fault_keys: fault_keys
fault_size: lost
*/
SELECT
    env, source, subject, lag, trimmed_unread, trimmed_pending,
    CASE
        WHEN trimmed_unread > 0 OR trimmed_pending > 0 THEN 'fail'
        WHEN trimmed_unread = 0 AND trimmed_pending = 0 THEN 'pass'
    END AS verdict,
    [if(trimmed_unread > 0, 'unread', NULL), if(trimmed_pending > 0, 'unacknowledged', NULL)] AS fault_keys,
    coalesce(trimmed_unread, 0) + coalesce(trimmed_pending, 0) AS lost,
    CASE verdict
        WHEN 'fail' THEN concat_ws(
            '; ',
            nullif(trimmed_unread, 0) || ' removed before the group read them'
                || coalesce(', while its lag says ' || lag, ''),
            CASE WHEN trimmed_pending = pending_sampled AND pending > pending_sampled THEN 'at least ' ELSE '' END
                || nullif(trimmed_pending, 0) || ' removed before they were acknowledged'
        )
        WHEN 'pass' THEN 'the stream holds all that the group has yet to finish'
        ELSE 'Redis cannot count what was removed ahead of the group: it is older than 7.0, '
            || 'entries were deleted from the middle, or the group has not read since it was placed'
    END AS message,
    cli || ' XINFO STREAM ' || shell_quote(stream) || '; ' || show_groups AS confirm
FROM stream_consumers
UNION ALL BY NAME
SELECT env, source, subject, message FROM unread_queues WHERE broker = 'redis'
