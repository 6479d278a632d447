/*
title: Events were trimmed before they were processed
why: MAXLEN and MINID delete entries whether or not a group has read them, and the group's lag hides the loss.
fix: >-
  Replay the lost events from their source. Then raise the stream's limit, or trim with MINID at the slowest
  group's oldest pending entry. A loss stays a finding for `remember_days`; waive it once it is replayed.
severity: critical
needs: [redis]
params: {remember_days: 90}
fault_size: lost
*/
-- Redis forgets a loss as soon as the group reads on, so only earlier snapshots can show it.
WITH sightings AS (
    SELECT
        g.env, g.server, g.stream, g.group_name, s.captured_at,
        coalesce(g.trimmed_unread, 0) + coalesce(g.trimmed_pending, 0) AS missing,
        missing - coalesce(lag(missing) OVER in_order, 0) AS newly_missing
    FROM history.stream_groups AS g
    JOIN history.sources AS s USING (source, snapshot)
    WINDOW in_order AS (PARTITION BY g.env, g.server, g.stream, g.group_name ORDER BY s.captured_at)
),

losses AS (
    SELECT
        env, server, stream, group_name, sum(greatest(newly_missing, 0)) AS lost_in_all, max(captured_at) AS seen_at,
        max(missing) AS most
    FROM sightings
    WHERE missing > 0 AND captured_at > as_of() - to_days($remember_days::INTEGER)
    GROUP BY env, server, stream, group_name
)

SELECT
    env, source, subject, lag, trimmed_unread, trimmed_pending,
    greatest(coalesce(trimmed_unread, 0) + coalesce(trimmed_pending, 0), lost_in_all, most) AS lost,
    CASE WHEN lost > 0 THEN 'fail' WHEN trimmed_unread = 0 AND trimmed_pending = 0 THEN 'pass' END AS verdict,
    CASE
        WHEN trimmed_unread > 0 OR trimmed_pending > 0 THEN concat_ws(
            '; ',
            nullif(trimmed_unread, 0) || ' removed before the group read them'
                || coalesce(', while its lag says ' || lag, ''),
            CASE WHEN trimmed_pending = pending_sampled AND pending > pending_sampled THEN 'at least ' ELSE '' END
                || nullif(trimmed_pending, 0) || ' removed before they were acknowledged'
        )
        WHEN lost > 0 THEN 'at least ' || lost || ' removed before the group had finished them, as seen on '
            || strftime(seen_at, '%Y-%m-%d') || '; the group has since read past the gap'
        WHEN verdict = 'pass' THEN 'the stream holds all that the group has yet to finish'
        ELSE 'Redis cannot count what was removed ahead of the group: it is older than 7.0, '
            || 'entries were deleted from the middle, or the group has not read since it was placed'
    END AS message,
    cli || ' XINFO STREAM ' || shell_quote(stream) || '; ' || show_groups AS confirm
FROM stream_consumers
LEFT JOIN losses USING (env, server, stream, group_name)
UNION ALL BY NAME
SELECT env, source, subject, message FROM unread_queues WHERE broker = 'redis'
