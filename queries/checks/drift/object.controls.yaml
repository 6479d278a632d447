fires on a bound that was raised by hand:
  given:
    sources: &sources [{source: git, kind: repo, status: ok}, {source: k8s, kind: cluster, env: prod, status: ok}]
    declared_environments: &overlays [{env: prod, rendered: true}]
    internal.object_fields:
      - &git {source: git, side: declared, env: prod, namespace: shop, workload_kind: HorizontalPodAutoscaler, workload: api, repo: r, root: o, field: object, value: present}
      - &live {source: k8s, side: live, env: prod, namespace: shop, workload_kind: HorizontalPodAutoscaler, workload: api, field: object, value: present}
      - &git-bound {<<: *git, field: maxReplicas, value: "6"}
      - &live-bound {<<: *live, field: maxReplicas, value: "20"}
  expect: {shop/HorizontalPodAutoscaler/api: fail}
  fault_keys: {shop/HorizontalPodAutoscaler/api: [maxReplicas=20]}

quiet on what the API server fills in:
  given:
    sources: *sources
    declared_environments: *overlays
    internal.object_fields: [*git, *live, *git-bound, {<<: *live-bound, value: "6"}, {<<: *live, field: behavior.scaleUp.selectPolicy, value: Max}]
  expect: {shop/HorizontalPodAutoscaler/api: pass}

cannot judge a value that rests on a guess:
  given:
    sources: *sources
    declared_environments: *overlays
    internal.object_fields: [*git, *live, {<<: *git-bound, doubt: the release's name}, *live-bound]
  expect: {shop/HorizontalPodAutoscaler/api: unknown}

fires on a missing object only where its kind was listed:
  given:
    sources: *sources
    declared_environments: *overlays
    internal.object_fields: [*git, {<<: *git, workload_kind: Service}, {<<: *git, workload_kind: ConfigMap}]
    coverage: [{env: prod, kind: Service, namespace: shop, items: 0}, {source: k8s, env: prod, kind: ConfigMap, items: 3}]
  expect: {shop/Service/api: fail, shop/HorizontalPodAutoscaler/api: unknown, shop/ConfigMap/api: unknown}
