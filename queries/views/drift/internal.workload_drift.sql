-- Each declared workload beside the live one: what differs, or why it was not found.
WITH seen AS (
    SELECT env, kind, bool_or(namespace IS NULL) AS everywhere, list(namespace) AS namespaces
    FROM coverage
    GROUP BY env, kind
),

-- A chart may be installed under another release name than the one it was rendered with.
undeclared AS (
    SELECT env, kind, list(DISTINCT namespace) AS namespaces
    FROM live_workloads ANTI JOIN declared_matches USING (env, namespace, kind, name)
    GROUP BY env, kind
),

-- A hook of any kind runs only at some events, and may be deleted afterwards.
hooks AS (
    SELECT DISTINCT source, root, workload_kind AS kind, workload AS name
    FROM workload_fields
    WHERE side = 'declared' AND field IN ('annotations[helm.sh/hook]', 'annotations[argocd.argoproj.io/hook]')
),

judged AS (
    SELECT
        m.*,
        c.* EXCLUDE (env, namespace, kind, name),
        coalesce('namespace ' || m.namespace, 'any namespace') AS scope,
        coalesce(seen.everywhere OR list_contains(seen.namespaces, m.namespace), false) AS looked,
        CASE
            WHEN c.differences IS NOT NULL THEN 'differs'
            WHEN c.same > 0 AND c.undecided = 0 THEN 'same'
            WHEN m.ambiguity IS NOT NULL AND (m.live_source IS NOT NULL OR m.disputed IS NULL) THEN 'ambiguous'
            WHEN m.live_source IS NOT NULL THEN 'undecided'
            WHEN NOT looked THEN 'unseen'
            WHEN m.kind IN ('Job', 'Pod') THEN 'finished'
            WHEN h.name IS NOT NULL THEN 'hook'
            WHEN m.guess IS NOT NULL THEN 'guessed'
            WHEN m.renderer = 'helm' AND NOT m.targeted AND m.declared_env IS NULL THEN 'renamed'
            WHEN m.renderer = 'helm' AND NOT m.targeted AND list_contains(u.namespaces, coalesce(m.namespace, u.namespaces[1])) THEN 'renamed'
            ELSE 'missing'
        END AS state
    FROM declared_matches AS m
    LEFT JOIN internal.compared_objects AS c USING (env, namespace, kind, name)
    LEFT JOIN seen ON seen.env = m.env AND seen.kind = m.kind
    LEFT JOIN undeclared AS u ON u.env = m.env AND u.kind = m.kind
    LEFT JOIN hooks AS h
        ON h.source = m.declared_source AND h.root = m.root AND h.kind = m.kind AND h.name = m.name
)

SELECT
    env, subject_of(namespace, kind, name, NULL) AS subject, state AS outcome, kind, name, scope, same, described,
    explained, ambiguity, difference_cause AS cause, coalesce(differing, ['missing']) AS fault_keys,
    coalesce(doubt, if(state = 'undecided', 'its fields were not read. Scan again', NULL)) AS doubt,
    coalesce('namespace ' || namespace, 'every namespace') AS wanted,
    in_git, live, guess,
    CASE
        WHEN namespace IS NULL
            THEN 'kubectl get ' || lower(kind) || ' -A --field-selector ' || shell_quote('metadata.name=' || name)
        ELSE 'kubectl -n ' || shell_quote(namespace) || ' get ' || shell_quote(lower(kind) || '/' || name) || ' -o yaml'
    END AS confirm,
    repo, coalesce(differences[1].path, path) AS path, if(differences IS NULL, line, differences[1].line) AS line, root
FROM judged
