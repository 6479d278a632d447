/*
title: Argo CD reports success, but the change is not applied
why: Synced and Succeeded describe Argo CD's own comparison and its last operation, not what runs.
fix: Sync the Application again, then read the live object back.
severity: warning
needs: [cluster]
fault_keys: fault_keys
*/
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

SELECT
    env,
    subject,
    CASE WHEN contradicted THEN 'fail' WHEN unseen IS NULL AND same > 0 THEN 'pass' ELSE 'unknown' END AS verdict,
    reported || CASE
        WHEN contradicted THEN ', yet ' || contradiction
        WHEN unseen IS NOT NULL THEN ', not verified: ' || unseen
        ELSE ', and its workloads are as git declares them there'
    END AS message,
    coalesce(wrong[1].declared, reported) AS declared,
    coalesce(wrong[1].observed, CASE WHEN contradicted THEN 'missing' END) AS observed,
    wrong[1].cause AS cause,
    list_concat(
        flatten([[w.kind || '/' || w.name || ' ' || key FOR key IN coalesce(w.fault_keys, [w.state])] FOR w IN wrong]),
        [object || ' missing' FOR object IN missing]
    ) AS fault_keys,
    CASE
        WHEN contains(contradiction, 'ignoreDifferences')
            THEN 'Narrow ignoreDifferences and sync again. If something else owns the field, remove it from git.'
        WHEN contains(contradiction, 'never declared')
            THEN 'Remove the live value by hand, or declare it in git. A sync leaves it in place.'
    END AS fix,
    show_command AS confirm,
    repo,
    coalesce(wrong[1].path, path) AS path,
    wrong[1].line AS line,
    revision
FROM worded
-- An Application of Applications, or of configuration alone, has no workload to compare.
WHERE contradicted OR unseen IS NOT NULL OR same > 0
