/*
Every boot seen in any snapshot or in Prometheus, once. A boot is a pod, a container and a start time. Its earliest
completed reading wins, since a later readiness flap overwrites the pod's timestamps; of unfinished ones, the latest.
Where both saw the same, the pod's own status wins.
*/
WITH sightings AS (
    SELECT b.*, s.captured_at
    FROM history.boots AS b
    LEFT JOIN history.sources AS s ON s.source = b.source AND s.snapshot = b.snapshot
),

-- A pod that lives for a month is read the same way thirty times, and only the earliest of those can win.
repeated AS (
    SELECT * EXCLUDE (captured_at, snapshot), min({captured_at: captured_at, snapshot: snapshot}) AS earliest
    FROM sightings
    WHERE completed
    GROUP BY ALL
),

readings AS (
    SELECT *, false AS remembered FROM sightings WHERE completed IS NOT TRUE
    UNION ALL BY NAME
    SELECT * EXCLUDE (earliest), earliest.captured_at, earliest.snapshot, false AS remembered FROM repeated
    UNION ALL BY NAME
    SELECT *, true AS remembered FROM internal.past_boots
),

compared AS (
    SELECT
        *,
        remembered AND coalesce(seconds < min(seconds) FILTER (NOT remembered) OVER start, false) AS before_a_flap,
        max(node_age_s) OVER start AS any_node_age_s
    FROM readings
    WINDOW start AS (PARTITION BY env, namespace, pod, container, started_at)
)

SELECT * EXCLUDE (captured_at, remembered, before_a_flap, any_node_age_s)
    REPLACE (coalesce(node_age_s, any_node_age_s) AS node_age_s)
FROM compared
QUALIFY row_number() OVER (
        -- A dump's uids may be scrubbed, and a name with a start time tells pods apart as well.
        PARTITION BY env, namespace, pod, container, started_at, CASE WHEN started_at IS NULL THEN pod_uid END
        ORDER BY completed DESC, before_a_flap DESC, remembered,
            CASE WHEN completed THEN captured_at END, captured_at DESC, snapshot
    ) = 1
    -- A container that was seen waiting, and later seen started, is one boot.
    AND (started_at IS NOT NULL OR count(started_at) OVER (PARTITION BY env, namespace, pod, pod_uid, container) = 0)
