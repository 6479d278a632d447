/*
Each live Application once, with what it claims and how far git could be read at that revision. `runs_in` is the
scanned environment that it deploys to, if any. `unread` says why its sources are not all known, and is NULL when they are.
*/
WITH claims AS (
    -- With several -n, each source of a cluster lists the Application.
    SELECT * FROM argo_claims
    QUALIFY row_number() OVER (PARTITION BY env, app_namespace, app ORDER BY snapshot DESC, source) = 1
),

named AS (
    SELECT name, min(env) AS env
    FROM (SELECT env, unnest([env, target]) AS name FROM sources WHERE kind = 'cluster')
    GROUP BY name
    HAVING count(DISTINCT env) = 1
),

asked AS (
    SELECT
        env, app_namespace, app, applied, min(repo) AS repo, min(path) AS path, min(reason) AS reason,
        count(*) AS sources_read, min(follows) AS follows, bool_and(pinned) AS pinned, min(commit) AS commit,
        CASE WHEN count(commits_since) = count(*) THEN max(commits_since) END AS commits_since,
        max(commits_merged) AS commits_merged,
        list_sort(list_distinct(flatten(list(changed_files)))) AS changed_files
    FROM argo_revisions
    GROUP BY env, app_namespace, app, applied
)

SELECT
    c.* EXCLUDE (source, snapshot),
    subject_of(c.app_namespace, 'Application', c.app, NULL) AS subject,
    regexp_replace(c.revision, '([0-9a-f]{8})[0-9a-f]{32,}', '\1', 'g') AS short_revision,
    CASE WHEN c.in_cluster THEN c.env ELSE named.env END AS runs_in,
    a.* EXCLUDE (env, app_namespace, app, applied, reason),
    CASE
        WHEN c.revision IS NULL THEN 'it reports no revision that it has applied'
        WHEN a.app IS NULL THEN 'git was not read at its revision. Scan its repository and the cluster in one run'
        WHEN a.reason IS NOT NULL THEN a.reason
        WHEN a.sources_read < c.sources THEN 'some of its sources are in no scanned repository'
    END AS unread,
    'kubectl' || coalesce(' -n ' || shell_quote(c.app_namespace), '') || ' get '
        || shell_quote('applications.argoproj.io/' || c.app) || ' -o yaml' AS show_command
FROM claims AS c
LEFT JOIN named ON named.name = c.destination
LEFT JOIN asked AS a
    ON a.env = c.env AND a.app_namespace IS NOT DISTINCT FROM c.app_namespace AND a.app = c.app AND a.applied = c.revision
