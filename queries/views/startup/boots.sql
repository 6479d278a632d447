/*
Every boot seen in any snapshot or in Prometheus, once. A boot is a pod, a container and a start time. It has the least
of its upper bounds and the greatest of its lower ones, so a later, looser reading replaces nothing. Of unfinished
readings, the latest wins. Where both saw the same, the pod's own status wins.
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

classed AS (
    SELECT
        r.*,
        coalesce(excluded IN ('killed by its probe', 'ended when its probe would have killed it'), false) AS cut_short
    FROM readings AS r
    LEFT JOIN container_exits AS e USING (env, namespace, pod, container, started_at)
    -- Timing alone may blame the start, where an event that has since expired showed a later hang.
    WHERE (NOT cut_short OR e.while_starting IS NOT FALSE)
        -- A restarted kubelet says `started` before it has probed. A run that crashed within the lag of a
        -- status (3 s) from then left it no time to take that back.
        AND (excluded IS NULL AND e.cause = 'crash' AND epoch(e.ended_at - started_at) <= seconds + 3) IS NOT TRUE
),

best AS (
    SELECT
        *,
        max(node_age_s) OVER start AS any_node_age_s,
        min(if(ended_by IS NULL AND excluded IS NULL, seconds, ready_s)) OVER start AS first_ready_s,
        max(at_least_s) FILTER (NOT cut_short) OVER start AS probed_s
    FROM classed
    WINDOW start AS (PARTITION BY env, namespace, pod, container, started_at)
    QUALIFY row_number() OVER (
            -- A dump's uids may be scrubbed, and a name with a start time tells pods apart as well.
            PARTITION BY env, namespace, pod, container, started_at, CASE WHEN started_at IS NULL THEN pod_uid END
            ORDER BY completed DESC, cut_short, if(completed, seconds, NULL), remembered,
                if(completed, captured_at, NULL), captured_at DESC, snapshot, bound DESC, seconds DESC
        ) = 1
        -- A container that was seen waiting, and later seen started, is one boot.
        AND (started_at IS NOT NULL OR count(started_at) OVER (PARTITION BY env, namespace, pod, pod_uid, container) = 0)
),

-- An application's own start holds back only a probe that asks the application.
own AS (
    SELECT b.env, b.namespace, b.pod, b.container, b.started_at, floor(min(a.seconds)) AS own_s
    FROM best AS b
    JOIN history.application_starts AS a
        ON (a.env, a.namespace, a.pod) = (b.env, b.namespace, b.pod) AND a.container = b.container
    ANTI JOIN internal.probed_by_command AS p
        ON (p.env, p.namespace, p.workload, p.container) = (b.env, b.namespace, b.workload, b.container)
    WHERE b.excluded IS NULL
    GROUP BY ALL
),

bounded AS (
    SELECT
        *,
        CASE
            WHEN cut_short THEN seconds
            WHEN excluded IS NOT NULL THEN probed_s
            ELSE greatest(if(probed_s <= seconds, probed_s, NULL), if(own_s <= seconds, own_s, NULL))
        END AS least_s
    FROM best
    LEFT JOIN own USING (env, namespace, pod, container, started_at)
)

SELECT * EXCLUDE (captured_at, remembered, cut_short, any_node_age_s, first_ready_s, probed_s, own_s, least_s) REPLACE (
    coalesce(node_age_s, any_node_age_s) AS node_age_s, least_s AS at_least_s, first_ready_s AS ready_s,
    if(bound = 'tick' AND least_s IS NULL, 'at_most', bound) AS bound
)
FROM bounded
