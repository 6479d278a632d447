-- For each service, the direct publish sites that were added and removed since `--against`.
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
)

FROM compared
