-- The Redis streams and SQS listings that could not be read.
SELECT
    unread.env,
    source,
    CASE sources.kind WHEN 'redis' THEN 'redis' ELSE 'sqs' END AS broker,
    path AS subject,
    'not read: ' || reason AS message
FROM unread
JOIN sources USING (source)
WHERE sources.kind = 'redis' OR (sources.kind = 'aws' AND starts_with(path, 'sqs in '))
