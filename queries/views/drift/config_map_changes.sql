/*
For each row of `config_map_uses`, when the values that it takes last changed. `found` is false where the ConfigMap
was not seen. A container that started before `changed_after` has old values, and one that started after
`settled_at` has the current ones. Both come from `managedFields` and from the digests in earlier snapshots; between
them, or where they are NULL, nothing is known.
*/
WITH sightings AS (
    SELECT
        u.env, u.namespace, u.config_map, u.key, s.captured_at, c.created_at, c.written_at,
        CASE WHEN u.key IS NULL THEN list_sort(map_entries(c.digests))::VARCHAR ELSE c.digests[u.key] END AS content,
        nullif(split_part(map_values(c.digests)[1], '-', 2), '') AS digest_key,
        cardinality(c.digests) = 0 AS is_empty
    FROM (SELECT DISTINCT env, namespace, config_map, key FROM config_map_uses) AS u
    JOIN history.config_maps AS c ON c.env = u.env AND c.namespace = u.namespace AND c.name = u.config_map
    JOIN history.sources AS s ON s.source = c.source AND s.snapshot = c.snapshot
    SEMI JOIN config_maps AS now ON now.env = u.env AND now.namespace = u.namespace AND now.name = u.config_map
),

marked AS (
    SELECT *, content IS NOT DISTINCT FROM first(content) OVER newest_first AS is_current
    FROM sightings
    WINDOW newest_first AS (PARTITION BY env, namespace, config_map, key ORDER BY captured_at DESC)
    -- Digests that were made with another key show neither a change nor its absence.
    QUALIFY digest_key IS NOT DISTINCT FROM first(digest_key) OVER newest_first
        OR is_empty OR first(is_empty) OVER newest_first
),

dated AS (
    SELECT *, max(captured_at) FILTER (NOT is_current) OVER (PARTITION BY env, namespace, config_map, key) AS old_at
    FROM marked
),

-- The earliest sighting of today's values dates them best: a later write changed something else.
changes AS (
    SELECT
        env, namespace, config_map, key,
        coalesce(min(written_at) FILTER (written_at >= old_at OR old_at IS NULL), max(old_at), min(created_at))
            AS changed_after,
        least(min(written_at) FILTER (written_at >= old_at OR old_at IS NULL), min(captured_at)) AS settled_at,
        max(old_at) IS NOT NULL AS seen_to_change
    FROM dated
    WHERE old_at IS NULL OR captured_at > old_at
    GROUP BY env, namespace, config_map, key
)

SELECT u.*, c.config_map IS NOT NULL AS found, c.changed_after, c.settled_at, c.seen_to_change
FROM config_map_uses AS u
LEFT JOIN changes AS c
    ON c.env = u.env AND c.namespace = u.namespace AND c.config_map = u.config_map AND c.key IS NOT DISTINCT FROM u.key
