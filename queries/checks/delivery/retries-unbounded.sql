/*
title: Retries do not end
why: A message that can never succeed takes the consumer's time, and repeats its side effects, for days.
fix: Stop after a few attempts, and park the message as a dead letter.
severity: warning
needs: [redis|aws|repo]
params: {max_deliveries: 20, max_attempts: 100}
fault_keys: fault_keys
fault_size: attempts
*/
SELECT
    env, source AS sole_source, subject, max_deliveries AS deliveries, show_pending AS confirm,
    CASE
        WHEN deliveries > $max_deliveries THEN 'fail'
        WHEN pending = 0 OR (deliveries <= $max_deliveries AND pending_sampled >= pending) THEN 'pass'
    END AS verdict,
    CASE
        WHEN verdict = 'fail' THEN 'an entry was delivered ' || deliveries || ' times, and is still pending'
        WHEN pending = 0 THEN 'no entry is being retried; the consumer''s own limit was not observed'
        WHEN verdict = 'pass' THEN 'the most deliveries of a pending entry is ' || deliveries
        ELSE 'only the oldest ' || pending_sampled || ' of ' || pending || ' pending entries were looked at'
    END AS message
FROM stream_consumers
UNION ALL BY NAME
SELECT
    env, source AS sole_source, subject, max_attempts AS attempts, repo, path, line, confirm,
    CASE
        WHEN policy IN ('absent', 'dangling') OR attempts > $max_attempts THEN 'fail'
        WHEN policy = 'present' AND attempts <= $max_attempts THEN 'pass'
    END AS verdict,
    if(policy = 'present', 'attempts', 'no-dead-letter') AS fault_keys,
    -- delivery/no-dead-letter already warns of these.
    CASE WHEN policy IN ('absent', 'dangling') THEN 'info' END AS severity,
    CASE
        WHEN policy IN ('absent', 'dangling') THEN 'with no dead-letter queue, a message is retried until it expires'
        WHEN policy = 'present'
            THEN coalesce('allows ' || attempts || ' attempts', 'its limit is computed, and Terraform is not evaluated')
        ELSE doubt
    END AS message
FROM queue_policies
UNION ALL BY NAME
SELECT env, source AS sole_source, subject, message FROM unread_queues
