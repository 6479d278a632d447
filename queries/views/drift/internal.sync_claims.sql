-- Each claim of success by Argo CD, with whatever contradicts it.
WITH doubted AS (
    SELECT
        a.env, a.app_namespace, a.app, r.kind || '/' || r.name AS object,
        EXISTS (
            FROM internal.live_objects AS o
            WHERE (o.env, o.namespace, o.kind, o.name) = (a.runs_in, r.namespace, r.kind, r.name)
        ) AS found,
        EXISTS (
            FROM internal.object_listings AS c
            WHERE c.env = a.runs_in AND c.kind = r.kind AND coalesce(c.namespace, r.namespace) = r.namespace
        ) AS looked,
        r.kind || '/' || r.name IN (SELECT kind || '/' || name FROM applied_workloads AS w WHERE w.app = a.app) AS compared
    FROM applied_apps AS a
    JOIN argo_resources AS r ON r.env = a.env AND r.app_namespace IS NOT DISTINCT FROM a.app_namespace AND r.app = a.app
    WHERE list_contains(a.out_of_sync, r.kind || '/' || r.name)
),

claims AS (
    SELECT a.* REPLACE (list_concat(a.missing, gone) AS missing), unsynced
    FROM applied_apps AS a
    LEFT JOIN (
        SELECT env, app_namespace, app, list_sort(list(DISTINCT object) FILTER (looked AND NOT found)) AS gone,
            min(object) FILTER (NOT looked AND NOT found) AS unsynced
        FROM doubted WHERE NOT compared GROUP BY ALL
    ) AS d ON d.env = a.env AND d.app_namespace IS NOT DISTINCT FROM a.app_namespace AND d.app = a.app
),

judged AS (
    SELECT
        a.*,
        list(w ORDER BY w.state, w.kind, w.name) FILTER (w.state IN ('differs', 'missing')) AS wrong,
        min(w.kind || '/' || w.name || ': ' || w.detail) FILTER (w.state = 'unknown') AS doubt,
        count(*) FILTER (w.state = 'same') AS same
    FROM claims AS a
    LEFT JOIN applied_workloads AS w
        ON w.env = a.env AND w.app_namespace IS NOT DISTINCT FROM a.app_namespace AND w.app = a.app
        AND (a.only IS NULL OR list_contains(a.only, w.kind || '/' || w.name))
    WHERE a.claim IS NOT NULL
    GROUP BY ALL
),

worded AS (
    SELECT
        *,
        claim || coalesce(' at ' || short_revision, '') AS reported,
        wrong IS NOT NULL OR len(missing) > 0 AS contradicted,
        array_to_string(list_concat(
            list_transform(
                wrong, lambda w: w.kind || '/' || w.name || ': ' || w.detail || coalesce('; ' || w.explanation, '')
            ),
            CASE WHEN len(missing) > 0 THEN [
                len(missing) || ' of ' || resources || ' resources are missing: ' || array_to_string(missing[:10], ', ')
            ] END
        ), '. ') AS contradiction,
        CASE
            WHEN runs_in IS NULL
                THEN 'it deploys to another cluster, ' || coalesce(destination, 'which it does not name')
            ELSE coalesce(unread, doubt, unsynced || ' is OutOfSync, and was not seen. Scan or dump its kind')
        END AS unseen
    FROM judged
)

FROM worded
