/*
title: A live workload differs from what git declares
why: A change that was merged but never applied, or applied but never merged, is reviewed as one thing and runs as another.
fix: Apply what git declares, or commit the live value at the line shown.
severity: warning
needs: [repo, cluster]
fault_keys: fault_keys
*/
WITH compared AS (
    SELECT
        env, namespace, kind, name,
        count(*) FILTER (outcome = 'same') AS same,
        list(
            {
                'what': concat_ws(' ', container, field), 'declared': coalesce(declared, 'absent'),
                'observed': coalesce(observed, 'absent'), 'path': path, 'line': line
            }
            ORDER BY position
        ) FILTER (outcome = 'differs') AS differences,
        list(fault_key) FILTER (outcome = 'differs') AS differing,
        min(cause) AS difference_cause,
        min(note) FILTER (outcome = 'unknown') AS doubt,
        min(note) FILTER (outcome = 'same') AS explained,
        count(*) FILTER (outcome = 'unknown') AS undecided
    FROM compared_values
    GROUP BY env, namespace, kind, name
),

seen AS (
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
            WHEN m.renderer = 'helm' AND list_contains(u.namespaces, coalesce(m.namespace, u.namespaces[1])) THEN 'renamed'
            ELSE 'missing'
        END AS state,
        array_to_string(list_transform(
            c.differences, lambda d: d.what || ' is ' || d.declared || ' in git, ' || d.observed || ' live'
        ), '; ') AS described
    FROM declared_matches AS m
    LEFT JOIN compared AS c USING (env, namespace, kind, name)
    LEFT JOIN seen ON seen.env = m.env AND seen.kind = m.kind
    LEFT JOIN undeclared AS u ON u.env = m.env AND u.kind = m.kind
    LEFT JOIN hooks AS h
        ON h.source = m.declared_source AND h.root = m.root AND h.kind = m.kind AND h.name = m.name
)

SELECT
    env,
    subject_of(namespace, kind, name, NULL) AS subject,
    CASE WHEN state IN ('differs', 'missing') THEN 'fail' WHEN state = 'same' THEN 'pass' ELSE 'unknown' END AS verdict,
    CASE state
        WHEN 'differs' THEN described || coalesce('. Not compared: ' || doubt, '')
        WHEN 'same' THEN 'all ' || same || ' fields are as declared' || coalesce('; ' || explained, '')
        WHEN 'missing' THEN 'declared, but not found in ' || scope
        WHEN 'ambiguous' THEN 'cannot be compared: ' || ambiguity
        WHEN 'undecided' THEN 'cannot be compared: ' || coalesce(doubt, 'its fields were not read. Scan again')
        WHEN 'renamed' THEN 'not found under this name, but its chart may be installed under another release name'
        WHEN 'finished' THEN 'not found, but a ' || kind || ' may have finished and been removed'
        WHEN 'hook' THEN 'not found, but a hook may not have run, or may have been removed afterwards'
        ELSE 'not seen: ' || kind || 's were not listed whole in ' || coalesce('namespace ' || namespace, 'every namespace')
            || '. Scan them, or dump them with no selector and add --whole'
    END AS message,
    CASE state
        WHEN 'differs' THEN array_to_string(list_transform(differences, lambda d: d.what || ' ' || d.declared), ', ')
        WHEN 'missing' THEN kind || ' ' || name
    END AS declared,
    CASE state
        WHEN 'differs' THEN array_to_string(list_transform(differences, lambda d: d.what || ' ' || d.observed), ', ')
        WHEN 'missing' THEN 'absent'
    END AS observed,
    CASE state
        WHEN 'differs' THEN difference_cause
        WHEN 'missing' THEN 'declared for ' || env || ', but not found in ' || scope
    END AS cause,
    coalesce(differing, ['missing']) AS fault_keys,
    CASE WHEN state = 'missing' THEN 'Deploy it, or remove its declaration.' END AS fix,
    CASE
        WHEN namespace IS NULL
            THEN 'kubectl get ' || lower(kind) || ' -A --field-selector ' || shell_quote('metadata.name=' || name)
        ELSE 'kubectl -n ' || shell_quote(namespace) || ' get ' || shell_quote(lower(kind) || '/' || name) || ' -o yaml'
    END AS confirm,
    repo,
    coalesce(differences[1].path, path) AS path,
    CASE WHEN differences IS NULL THEN line ELSE differences[1].line END AS line,
    root
FROM judged

UNION ALL BY NAME

SELECT applies.env, u.repo || ':' || u.path AS subject, 'unknown' AS verdict, min(u.reason) AS message, u.repo, u.path
FROM unrendered AS u JOIN environment_matches AS applies ON applies.declared_env IS NOT DISTINCT FROM u.env
GROUP BY applies.env, u.repo, u.path

UNION ALL BY NAME

-- With the wrong --env no overlay applies, which must not read as "no drift".
SELECT
    env,
    'environment ' || env AS subject,
    'unknown' AS verdict,
    'no overlay is for ' || env || '. Name the cluster with --env as one of: '
        || (SELECT string_agg(DISTINCT d.env, ', ' ORDER BY d.env) FROM declared_environments AS d) AS message
FROM environment_matches
GROUP BY env
HAVING count(declared_env) = 0 AND EXISTS (SELECT 1 FROM declared_environments)
