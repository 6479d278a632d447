fires on a rollout that stopped hours ago:
  given: &stalled
    sources: [{source: k8s, kind: cluster, env: prod, status: ok, captured_at: "2026-03-10 12:00:00"}]
    live_workloads: [{source: k8s, env: prod, namespace: shop, kind: Deployment, name: api}]
    rollout_states:
      - &state {source: k8s, env: prod, namespace: shop, workload_kind: Deployment, workload: api, template_hash: new, progressed_at: "2026-03-10 08:00:00"}
    pods:
      - &pod {source: k8s, env: prod, namespace: shop, workload_kind: Deployment, workload: api, pod: a, pod_uid: a, template_hash: old, phase: Running, terminating: false}
    pod_containers: [{source: k8s, pod_uid: a, container: app, image: "api:1", started_at: "2026-03-01 00:00:00"}]
  expect: {shop/Deployment/api: fail}
  fault_keys: {shop/Deployment/api: [stalled]}

cannot judge a dump whose controller reports progress long after its deadline:
  given: &saved
    <<: *stalled
    sources: [{source: k8s, kind: cluster, env: prod, target: dump, status: ok, captured_at: "2026-03-10 12:00:00"}]
    rollout_states: [{<<: *state, deadline_s: 600}]
  expect: {shop/Deployment/api: unknown}

fires on a dump whose deadline is too long to have passed:
  given: {<<: *saved, rollout_states: [{<<: *state, deadline_s: 86400}]}
  expect: {shop/Deployment/api: fail}

quiet while a rollout makes progress:
  given: {<<: *stalled, rollout_states: [{<<: *state, progressed_at: "2026-03-10 11:58:00"}]}
  expect: {shop/Deployment/api: pass}

quiet on pods that OnDelete has held for a day:
  given: {<<: *stalled, rollout_states: [{<<: *state, held_by: OnDelete, written_at: "2026-03-09 12:00:00"}]}
  expect: {shop/Deployment/api: pass}

fires on pods that a partition has held for a month:
  given: {<<: *stalled, rollout_states: [{<<: *state, held_by: a partition, written_at: "2026-02-09 12:00:00"}]}
  expect: {shop/Deployment/api: fail}

cannot judge old pods without a time:
  given: {<<: *stalled, rollout_states: [{<<: *state, progressed_at: null}]}
  expect: {shop/Deployment/api: unknown}

cannot judge pods that were not read:
  given: {<<: *stalled, pods: []}
  expect: {shop/Deployment/api: unknown}

fires on a pod that is older than its variables:
  given: &configured
    <<: *stalled
    pods: [{<<: *pod, template_hash: new}]
    config_map_changes:
      - &use {source: k8s, env: prod, namespace: shop, workload_kind: Deployment, workload: api, container: app, config_map: settings, optional: false, found: true, changed_after: "2026-03-05 00:00:00", settled_at: "2026-03-05 00:00:00"}
  expect: {shop/Deployment/api: fail}

quiet on a pod that is newer than its variables:
  given: {<<: *configured, config_map_changes: [{<<: *use, changed_after: "2026-02-01 00:00:00", settled_at: "2026-02-01 00:00:00"}]}
  expect: {shop/Deployment/api: pass}

cannot judge a ConfigMap with no change time:
  given: {<<: *configured, config_map_changes: [{<<: *use, changed_after: null}]}
  expect: {shop/Deployment/api: unknown}
