/*
title: Dead letters are left to age
why: Each is an event that never took effect. Parked and forgotten, it is lost as surely as if it were dropped.
fix: Replay or discard them. Name an owner, and park each with its original id and the reason.
severity: warning
needs: [redis|aws|prometheus]
params: {max_age_s: 259200}
*/
SELECT
    parked.env, source AS sole_source, subject, depth, oldest_s, sampled, with_id, with_reason,
    owner AS team,
    -- SQS deletes a message at the end of its retention, which may come before the limit.
    least($max_age_s, 0.75 * retention_s) AS limit_s,
    CASE WHEN depth = 0 OR oldest_s <= limit_s AND doubt IS NULL THEN 'pass' WHEN oldest_s > limit_s THEN 'fail' END AS verdict,
    concat_ws(
        '; ',
        CASE depth WHEN 0 THEN 'empty' ELSE depth || concat(' parked', ', the oldest for ' || brief_duration(oldest_s)) END,
        CASE WHEN verdict IS NULL THEN doubt END,
        CASE WHEN verdict = 'fail' THEN 'SQS deletes them at ' || brief_duration(retention_s) END,
        coalesce('owned by ' || owner, 'no owner is named'),
        CASE
            WHEN sampled > 0 THEN format(
                'of the oldest {}, {} keep an id and {} a reason', sampled, with_id, with_reason
            )
            WHEN depth > 0 THEN 'messages are not received, so their ids and reasons were not seen'
        END
    ) AS message,
    CASE broker
        WHEN 'redis' THEN cli || ' XLEN ' || shell_quote(subject[len(server) + 2:])
        WHEN 'sqs' THEN sqs_attribute_command(subject, 'ApproximateNumberOfMessages')
        ELSE 'curl -sG ' || shell_quote(location || '/api/v1/query') || ' --data-urlencode ' || shell_quote(
            'query={__name__=~".*_oldest_unacked_message_age",subscription_id='
                || to_json(split_part(subject, '/', -1)) || '}'
        )
    END AS confirm
FROM dead_letters AS parked
LEFT JOIN sources USING (source)
LEFT JOIN redis_servers ON redis_servers.env = parked.env AND server = target
UNION ALL BY NAME
SELECT env, source AS sole_source, subject, message FROM unread_queues
