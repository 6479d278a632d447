/*
title: A change adds direct publish sites
why: >-
  A migration to an outbox ends only if new code stops sending straight to the broker. The sites that were
  already there do not fail this check, so it can gate CI from the first day. It runs with `--against REF`.
fix: >-
  Write the new event to the outbox. Where losing it does no harm, say so in a comment on the call:
  `trueup: ephemeral <reason>`.
severity: warning
needs: [code]
totals: "{added} direct sites added and {removed} removed"
confirm: "trueup sql {query}"
fault_size: direct
outcomes:
  grew: {fail: "direct publish sites grew from {before} to {direct} since {baseline}; new: {new_sites}{? and {more} more?}"}
  steady: {pass: "direct publish sites did not grow since {baseline}: {before} then, {direct} now"}
  no baseline: {unknown: "{problem}"}
  maybe old: {unknown: "{path}:{line} is direct, and may be a site that could not be read or followed before"}
  unresolved: {unknown: "the new site at {first_unresolved} could not be followed to a broker or an outbox"}
  unread: {unknown: "{unread_now} changed and could not be read"}
*/
SELECT
    NULL::VARCHAR AS env,
    if(count(*) OVER (PARTITION BY service) > 1, concat_ws('/', repo, service), coalesce(service, repo)) AS subject,
    CASE
        WHEN surely_added > removed + greatest(unresolved_removed - unresolved_added, 0) THEN 'grew'
        WHEN problem IS NOT NULL THEN 'no baseline'
        WHEN added > removed THEN 'maybe old'
        WHEN added + unresolved_added > removed + unresolved_removed THEN 'unresolved'
        ELSE if(unread_now IS NULL, 'steady', 'unread')
    END AS outcome,
    -- A site that moved counts for the service that holds it now.
    direct - added + removed AS before, direct, added, removed, ref || ' (' || left(commit, 8) || ')' AS baseline,
    [site.path || ':' || site.line FOR site IN new[:10]] AS new_sites, if(added > 10, added - 10, NULL) AS more,
    'SELECT service, path, line, kind, change FROM publish_changes WHERE was IS NULL' AS query,
    problem, first_unresolved, unread_now, service, source, repo, new[1].path AS path, new[1].line AS line
FROM internal.publish_growth
