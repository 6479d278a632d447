/*
title: An outbox is written outside the transaction
why: >-
  The change and its event commit apart, so a crash between them loses the event, or announces a change that
  was rolled back.
fix: Write the outbox row inside the transaction that makes the change, through that transaction's client.
severity: warning
needs: [code]
message: "{outside} of {writes} outbox writes are outside the transaction; the first {evidence}"
passed: "all {writes} outbox writes are in a transaction"
unknown: "no transaction was seen for {unseen} of {writes} outbox writes"
confirm: "trueup sql {query}"
fault_size: outside
*/
SELECT
    NULL::VARCHAR AS env,
    CASE WHEN count(*) OVER (PARTITION BY service) > 1 THEN repo || '/' || service ELSE service END AS subject,
    service,
    source,
    repo,
    first(path ORDER BY placement = 'inside', placement, path, line) AS path,
    first(line ORDER BY placement = 'inside', placement, path, line) AS line,
    first(evidence ORDER BY placement = 'inside', placement, path, line) AS evidence,
    count(*) AS writes,
    count(*) FILTER (placement = 'outside') AS outside,
    count(*) FILTER (placement = 'unknown') AS unseen,
    'SELECT path, line, placement, evidence FROM outbox_writes WHERE service = '''
        || replace(service, '''', '''''') || '''' AS query,
    CASE WHEN outside > 0 THEN 'fail' WHEN bool_and(placement = 'inside') THEN 'pass' ELSE 'unknown' END AS verdict
FROM outbox_writes
GROUP BY repo, service, source
