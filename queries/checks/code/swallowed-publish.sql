/*
title: A failed publish does not reach the caller
why: The caller goes on as if the event had been sent, so nothing retries it and no request fails.
fix: >-
  Await the publish and let its error through, or write the event to an outbox. Where losing it does no harm,
  say so in a comment on the call: `trueup: ephemeral <reason>`.
severity: warning
needs: [code]
*/
SELECT
    NULL::VARCHAR AS env, subject, service, source, repo, fate, stop_path, stop_line, p.path || ':' || p.line AS site,
    -- The line to edit is the one that loses the error.
    if(fate = 'swallowed', coalesce(stop_path, p.path), p.path) AS path, if(fate = 'swallowed', coalesce(stop_line, p.line), p.line) AS line,
    CASE fate
        WHEN 'reaches' THEN 'an error reaches the caller'
        WHEN 'unseen' THEN 'cannot tell where an error goes: ' || stop
        ELSE stop
    END AS message,
    -- A failure that is counted was thought about, and Redis's pub/sub drops messages by design.
    CASE WHEN fate = 'swallowed' AND (is_telemetry OR how SIMILAR TO 'only counts.*|.*none is configured' OR EXISTS (
        FROM publish_sites AS s WHERE (s.repo, s.path, s.line) = (p.repo, p.path, p.line) AND s.system = 'Redis pub/sub'
    )) THEN 'info' END AS severity,
    CASE WHEN fate = 'swallowed' THEN 'Publish errors in ' || repo || ' are lost: ' || stop END AS cause,
    CASE WHEN fate = 'swallowed' THEN 'fail' WHEN fate IN ('reaches', 'retried') THEN 'pass' END AS verdict
FROM error_places AS p
WHERE kind = 'publish'
UNION ALL BY NAME
SELECT
    subject, service, source, repo, folder AS path, 'unknown' AS verdict,
    unread_files || ' of its files could not be read (see the unread table)' AS message
FROM service_publishing
WHERE unread_files > 0
