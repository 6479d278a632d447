-- What a cluster would not list, as `unknown` rows for a check: it may hold subjects that no other row stands for.
SELECT u.env, 'unread/' || u.path AS subject, 'unknown' AS verdict, min(u.reason) AS message, min(u.source) AS source
FROM unread AS u
JOIN sources AS s USING (source)
WHERE u.gap AND s.kind = 'cluster'
GROUP BY u.env, u.path
