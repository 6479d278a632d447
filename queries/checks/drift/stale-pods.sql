/*
title: Running pods are behind their template or their ConfigMap
why: The workload looks up to date, yet its pods run the old settings, and the new ones arrive unwatched with the next restart.
fix: Find why the rollout stopped, then finish it or undo it.
severity: warning
needs: [cluster]
params: {stalled_minutes: 30, held_days: 7}
fault_keys: fault_keys
confirm: kubectl -n {namespace} describe {object}
phrases:
  lag: "{behind} of {running} running pods differ from the template{? ({old_image})?}{?, held by {held_by}?}"
outcomes:
  stalled: {fail: "{lag}; nothing has moved since {moved}"}
  past deadline: {fail: "{lag}; the rollout passed its progress deadline"}
  unrefreshed:
    fail: "{unrefreshed} of {running} running pods started before ConfigMap {changed_map} was changed, and get its values only as they start"
    cause: "ConfigMap {namespace}/{changed_map} in {env} changed after pods took its values"
    fix: Restart the workload. A content hash in the ConfigMap's name or in a pod annotation does that on each change.
    confirm: kubectl -n {namespace} get configmap/{changed_map} --show-managed-fields -o yaml
  current: {pass: "its {running} running pods are up to date"}
  rolling: {pass: "a rollout is in progress: {lag}"}
  held: {pass: "{lag} for less than {held_days} days"}
  saved earlier:
    unknown: >-
      {lag}, but its controller still reports progress, so it may have been saved in mid-rollout, before the time that
      the dump is dated. Dump it again, or give --captured-at
  untimed: {unknown: "{lag}, but nothing shows since when. Scan the cluster, or dump with --show-managed-fields"}
  map unseen:
    unknown: "it takes values from ConfigMap {unseen_map}, which was not seen. Include configmaps in the scan, or in a dump with --whole"
  map undated:
    unknown: "nothing shows whether ConfigMap {undated_map} changed after its pods started. Dump with --show-managed-fields"
  unseen: {unknown: "its pods, or their revisions, were not read. Include pods and replicasets in the dump or the scan"}
*/
SELECT
    env, subject_of(namespace, workload_kind, workload, NULL) AS subject,
    if(state = 'stalled' AND deadline_exceeded, 'past deadline', state) AS outcome,
    list_append(changed_maps, if(state = 'stalled', 'stalled', NULL)) AS fault_keys,
    lower(workload_kind) || '/' || workload AS object, strftime(moved_at, '%Y-%m-%d %H:%M UTC') AS moved,
    namespace, running, behind, old_image, held_by, unrefreshed, changed_map, changed_at, unseen_map, undated_map, source
FROM internal.pod_currency
UNION ALL BY NAME FROM cluster_gaps
