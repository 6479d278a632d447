-- Each Redis source, with the command that reaches it.
SELECT
    env,
    target AS server,
    'redis-cli -c -u "' || regexp_extract(location, '\$\w+') || '"' AS cli,
    status = 'ok' AS is_whole
FROM sources
WHERE kind = 'redis'
