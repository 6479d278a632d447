fires on a limit that kills:
  given:
    sources: [{source: k8s, kind: cluster, env: prod, status: ok}]
    workloads: [{source: k8s, side: live, env: prod, namespace: shop, kind: Deployment, name: api}]
    internal.settings:
      - {source: k8s, side: live, env: prod, namespace: shop, workload_kind: Deployment, workload: api, container: app, kind: memory_limit, name: memory, text: 1Gi, value: 1073741824, basis: template}
    internal.cluster_figures:
      - {source: k8s, env: prod, namespace: shop, workload_kind: Deployment, workload: api, container: app, reading: oom, figure: kills, value: 2}
  expect: {shop/Deployment/api/app/memory_limit: fail}
  fault_keys: {shop/Deployment/api/app/memory_limit: [value 1Gi]}
quiet on one that fits, and one missing metric is one unknown:
  given:
    constants_in_force:
      - &pool {env: prod, subject: fits, kind: pool, title: pool, text: "10", is_default: false, state: fits, can_be: [outgrown], source: prom, metric: m, is_served: true}
      - {<<: *pool, subject: unbound, state: unknown}
      - {<<: *pool, subject: one, state: unknown, is_served: false}
      - {<<: *pool, subject: two, state: unknown, is_served: false}
  expect: {fits: pass, unbound: unknown, unmeasured/pool: unknown}
