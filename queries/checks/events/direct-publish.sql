/*
title: Events are sent straight to the broker
why: >-
  A send that is not part of the database transaction is lost when the broker is down or the process dies
  after the commit, and nothing sends it again.
fix: >-
  Write the event to an outbox in the same transaction, and let a relay send it. Where losing an event does no
  harm, say so in a comment on the call: `trueup: ephemeral <reason>`.
severity: warning
needs: [code]
message: "{?at least {is_partial}?}{direct} of {sites} publish sites send straight to the broker; the first goes through {via}"
passed: "{outbox} outbox and {ephemeral} ephemeral publish sites, none direct"
unknown: "no direct site was seen, but {missing}"
observed: "{?at least {is_partial}?}{direct} direct, {outbox} outbox"
totals: "{?at least {is_partial}?}{direct} direct and {outbox} outbox sites"
confirm: "trueup sql {query}"
fault_keys: fault_keys
fault_size: direct
*/
SELECT
    NULL::VARCHAR AS env,
    subject,
    service,
    source,
    repo,
    coalesce(first_site.path, folder) AS path,
    first_site.line AS line,
    first_site.via AS via,
    (
        SELECT list(topic) FROM publish_sites AS site
        WHERE site.kind = 'direct' AND site.repo = service_publishing.repo AND site.service = service_publishing.service
    ) AS fault_keys,
    direct,
    outbox,
    ephemeral,
    unresolved,
    unread_files,
    unresolved + unread_files > 0 AS is_partial,
    -- With no outbox in the repository, there is a design to discuss and no rule that is broken.
    CASE WHEN direct > 0 AND sum(outbox) OVER (PARTITION BY repo) = 0 THEN 'info' END AS severity,
    direct + outbox + ephemeral + unresolved AS sites,
    concat_ws(
        ' and ',
        CASE WHEN unresolved > 0 THEN unresolved || ' could not be followed to a broker or an outbox' END,
        CASE WHEN unread_files > 0 THEN unread_files || ' of its files could not be read (see the unread table)' END
    ) AS missing,
    'SELECT path, line, kind, topic, via FROM publish_sites WHERE service = '''
        || replace(service, '''', '''''') || '''' AS query,
    CASE WHEN direct > 0 THEN 'Events in ' || repo || ' are sent straight to the broker' END AS cause,
    CASE
        WHEN direct > 0 THEN 'fail'
        WHEN outbox + ephemeral > 0 AND unresolved = 0 AND unread_files = 0 THEN 'pass'
        ELSE 'unknown'
    END AS verdict
FROM service_publishing
-- A service that was read whole and publishes nothing is not a subject.
WHERE sites > 0 OR unread_files > 0
