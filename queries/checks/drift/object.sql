/*
title: An autoscaler, Service, Ingress, disruption budget or ConfigMap differs from git
why: These decide how a workload scales, is reached and behaves, and a change by hand lasts only until the next deploy.
fix: Apply what git declares, or commit the live value at the line shown. If something else owns the field, name it in [[drift.ignore]].
severity: warning
needs: [repo, cluster]
fault_keys: fault_keys
confirm: kubectl {?-n {namespace} ?}get {object} -o yaml
outcomes:
  differs: {fail: "{described}{?. Not compared: {doubt}?}", declared: "{in_git}", observed: "{live}"}
  missing:
    fail: declared, but not found in {scope}
    declared: "{kind} {name}"
    observed: absent
    fix: Deploy it, or remove its declaration.
  same: {pass: "it exists, and its fields are as declared{?; {explained}?}"}
  undecided: {unknown: "cannot be compared: {doubt}"}
  unseen: {unknown: "not seen: its kind was not listed whole in {scope}. Scan it, or dump it with no selector and add --whole"}
  guessed: {unknown: "not found, but that may depend on {guess}"}
  hook: {unknown: "not found, but a hook may not have run, or may have been removed afterwards"}
  undeployed: {unknown: "not found, and no workload that is declared beside it was found either"}
*/
SELECT
    env, subject_of(namespace, kind, name, NULL) AS subject,
    CASE
        WHEN differences IS NOT NULL THEN 'differs'
        WHEN undecided > 0 OR ambiguity IS NOT NULL THEN 'undecided'
        WHEN live_source IS NOT NULL THEN 'same'
        WHEN NOT EXISTS (
            FROM internal.object_listings AS l
            WHERE l.env = m.env AND l.kind = m.kind AND (l.namespace IS NULL OR l.namespace = m.namespace)
        ) THEN 'unseen'
        WHEN guess IS NOT NULL THEN 'guessed'
        WHEN EXISTS (
            FROM internal.object_fields AS f
            WHERE (f.source, f.root, f.workload_kind, f.workload) = (m.declared_source, m.root, m.kind, m.name)
                AND f.field IN ('annotations[helm.sh/hook]', 'annotations[argocd.argoproj.io/hook]')
        ) THEN 'hook'
        WHEN running = 0 OR (running IS NULL AND declared_env IS NULL AND NOT targeted) THEN 'undeployed'
        ELSE 'missing'
    END AS outcome,
    coalesce(doubt, ambiguity) AS doubt, coalesce(differing, ['missing']) AS fault_keys, difference_cause AS cause,
    coalesce('namespace ' || namespace, 'every namespace') AS scope, lower(kind) || '/' || name AS object,
    namespace, kind, name, described, explained, in_git, live, guess, repo, root,
    coalesce(differences[1].path, path) AS path, if(differences IS NULL, line, differences[1].line) AS line
FROM internal.object_matches AS m
LEFT JOIN internal.compared_objects USING (env, namespace, kind, name)
