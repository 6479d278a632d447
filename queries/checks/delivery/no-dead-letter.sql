/*
title: A failing message has nowhere to go
why: It is retried until it expires and is then gone, with no record that it was ever there.
fix: Give the queue a dead-letter queue that exists, with an owner and an alert on its depth.
severity: warning
needs: [redis|aws|repo]
params: {max_deliveries: 20}
fault_keys: fault_keys
*/
WITH consumed AS (
    SELECT env, source, server, stream, max(max_deliveries) AS deliveries, any_value(cli) AS cli
    FROM stream_consumers
    GROUP BY ALL
),

unpaired AS (
    -- Several streams may share one of these.
    SELECT env, server, min(stream) AS stray
    FROM streams AS parked
    ANTI JOIN streams AS fed ON fed.env = parked.env AND fed.server = parked.server
        AND fed.dead_letter = parked.stream
    WHERE is_dead_letter
    GROUP BY ALL
)

SELECT
    env, consumed.source AS sole_source, server || '/' || stream AS subject, dead_letter,
    -- Redis creates a stream with its first entry, so absence counts only once an entry needed it.
    CASE
        WHEN dead_letter IS NOT NULL THEN 'pass'
        WHEN deliveries > $max_deliveries AND stray IS NULL AND is_whole THEN 'fail'
    END AS verdict,
    CASE
        WHEN verdict = 'pass' THEN 'has the dead-letter stream ' || dead_letter
        WHEN verdict = 'fail'
            THEN 'an entry was delivered ' || deliveries || ' times, and no dead-letter stream was found'
        WHEN stray IS NOT NULL THEN stray || ' may take its failures. If so, say it in `dead_letters`'
        ELSE 'no dead-letter stream was seen; Redis shows one only once an entry has been parked'
    END AS message,
    'Have the consumer add an entry that keeps failing to ' || stream
        || ':dlq, with its id and the error, and then acknowledge it.' AS fix,
    consumed.cli || ' SCAN 0 COUNT 100000 TYPE stream' AS confirm
FROM consumed
JOIN streams USING (env, server, stream)
LEFT JOIN redis_servers USING (env, server)
LEFT JOIN unpaired USING (env, server)
UNION ALL BY NAME
SELECT
    env, source AS sole_source, subject, dead_letter, repo, path, line, confirm, policy AS fault_keys,
    CASE WHEN policy = 'present' THEN 'pass' WHEN policy IN ('absent', 'dangling') THEN 'fail' END AS verdict,
    CASE policy
        WHEN 'present' THEN concat('sends failures to ', dead_letter, ' after ' || max_attempts || ' attempts')
        WHEN 'dangling' THEN 'sends failures to ' || dead_letter || ', which does not exist'
        WHEN 'absent' THEN if(side = 'live', 'has', 'declares')
            || if(broker = 'sqs', ' no redrive policy', ' no dead_letter_policy')
        ELSE doubt
    END AS message
FROM queue_policies
UNION ALL BY NAME
SELECT env, source AS sole_source, subject, message FROM unread_queues
