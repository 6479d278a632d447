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
message: "direct publish sites grew from {before} to {direct} since {baseline}; new: {new_sites}"
passed: "direct publish sites did not grow since {baseline}: {before} then, {direct} now"
unknown: "{doubt}"
totals: "{added} direct sites added and {removed} removed"
confirm: "trueup sql {query}"
fault_size: direct
*/
WITH services AS (
    SELECT
        repo,
        service,
        count(*) FILTER (kind = 'direct' AND change <> 'removed') AS direct,
        count(*) FILTER (kind = 'direct' AND change = 'added') AS added,
        count(*) FILTER (kind = 'direct' AND change = 'removed') AS removed,
        count(*) FILTER (kind = 'unresolved' AND change = 'added') AS unresolved_added,
        count(*) FILTER (kind = 'unresolved' AND change = 'removed') AS unresolved_removed,
        min(path) FILTER (kind = 'unread' AND change = 'added') AS unread_now,
        list(path) FILTER (kind = 'unread' AND change = 'removed') AS unread_before,
        list(struct_pack(path, line) ORDER BY path, line) FILTER (kind = 'direct' AND change = 'added') AS new,
        min(path || ':' || line) FILTER (kind = 'unresolved' AND change = 'added') AS first_unresolved
    FROM publish_changes
    GROUP BY repo, service
),
compared AS (
    -- A repository with no such site on either side is one subject, so that it passes.
    SELECT
        baselines.*,
        services.* EXCLUDE (repo, direct, added, removed),
        coalesce(direct, 0) AS direct,
        coalesce(added, 0) AS added,
        coalesce(removed, 0) AS removed,
        -- A site in a file that could not be read at the baseline may have been there all along.
        coalesce(len(list_filter(new, lambda site: NOT coalesce(list_contains(unread_before, site.path), false))), 0)
            AS surely_added
    FROM publish_baselines AS baselines
    LEFT JOIN services USING (repo)
),
judged AS (
    SELECT
        *,
        surely_added > removed + greatest(unresolved_removed - unresolved_added, 0) AS grew,
        CASE
            WHEN problem IS NOT NULL THEN problem
            WHEN added > removed THEN
                new[1].path || ':' || new[1].line || ' is direct, and may be a site that could not be read or followed before'
            WHEN added + unresolved_added > removed + unresolved_removed THEN
                'the new site at ' || first_unresolved || ' could not be followed to a broker or an outbox'
            WHEN unread_now IS NOT NULL THEN unread_now || ' changed and could not be read'
        END AS doubt
    FROM compared
)
SELECT
    NULL::VARCHAR AS env,
    CASE
        WHEN service IS NULL THEN repo
        WHEN count(*) OVER (PARTITION BY service) > 1 THEN repo || '/' || service
        ELSE service
    END AS subject,
    service,
    source,
    repo,
    new[1].path AS path,
    new[1].line AS line,
    ref || ' (' || left(commit, 8) || ')' AS baseline,
    -- A site that moved counts for the service that holds it now.
    direct - added + removed AS before,
    direct,
    added,
    removed,
    array_to_string(list_transform(new[:10], lambda site: site.path || ':' || site.line), ', ')
        || if(added > 10, ' and ' || (added - 10) || ' more', '') AS new_sites,
    if(grew, NULL, doubt) AS doubt,
    'SELECT service, path, line, kind, change FROM publish_changes WHERE was IS NULL' AS query,
    CASE WHEN grew THEN 'fail' WHEN doubt IS NULL THEN 'pass' ELSE 'unknown' END AS verdict
FROM judged
