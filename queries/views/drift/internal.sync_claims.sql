-- Each claim of success by Argo CD, with whatever contradicts it.
WITH judged AS (
    SELECT
        a.*,
        list(w ORDER BY w.state, w.kind, w.name) FILTER (w.state IN ('differs', 'missing')) AS wrong,
        min(w.kind || '/' || w.name || ': ' || w.detail) FILTER (w.state = 'unknown') AS doubt,
        count(*) FILTER (w.state = 'same') AS same
    FROM applied_apps AS a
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
            ELSE coalesce(unread, doubt)
        END AS unseen
    FROM judged
)

FROM worded
