-- Declared workloads whose count of replicas Argo CD is told to leave alone.
SELECT DISTINCT w.env, w.namespace, w.kind, w.name
FROM workloads AS w
JOIN deploy_targets AS t ON (t.source, t.root) = (w.source, w.root) AND t.env IS NOT DISTINCT FROM w.env
JOIN argo_apps AS a ON a.source = t.source AND regexp_extract(t.deployer, '[^ /]*$') = a.name
WHERE regexp_matches(array_to_string(a.ignore_differences, ' '), 'replicas|kube-controller-manager')
