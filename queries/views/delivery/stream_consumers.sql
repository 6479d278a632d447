-- The consumer groups of Redis streams, apart from those that read dead letters.
SELECT
    stream_groups.*,
    concat_ws('/', server, stream, group_name) AS subject,
    cli,
    cli || ' XPENDING ' || shell_quote(stream) || ' ' || shell_quote(group_name) || ' - + 10' AS show_pending,
    cli || ' XINFO GROUPS ' || shell_quote(stream) AS show_groups
FROM stream_groups
LEFT JOIN redis_servers USING (env, server)
ANTI JOIN (FROM streams WHERE is_dead_letter) USING (env, server, stream)
