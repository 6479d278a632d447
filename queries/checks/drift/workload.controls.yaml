fires on a threshold that was never applied:
  given:
    sources: &sources [{source: git, kind: repo, status: ok}, {source: k8s, kind: cluster, env: prod, status: ok}]
    declared_environments: &overlays [{env: production, rendered: true}]
    workloads: &workloads
      - &declared {source: git, side: declared, env: production, namespace: shop, kind: Deployment, name: api, repo: r, root: o}
      - {source: k8s, side: live, env: prod, namespace: shop, kind: Deployment, name: api}
    workload_fields:
      - &git {source: git, side: declared, env: production, namespace: shop, workload_kind: Deployment, workload: api, container: app, root: o, field: image, value: "nginx:1.27"}
      - &live {source: k8s, side: live, env: prod, namespace: shop, workload_kind: Deployment, workload: api, container: app, field: image, value: "docker.io/library/nginx:1.27@sha256:ab"}
      - &git-probe {<<: *git, field: startupProbe.failureThreshold, value: "9"}
      - &live-probe {<<: *live, field: startupProbe.failureThreshold, value: "200"}
  expect: {shop/Deployment/api: fail}
  fault_keys: {shop/Deployment/api: [app startupProbe.failureThreshold=200]}

quiet when they agree, however the image is spelled:
  given:
    sources: *sources
    declared_environments: *overlays
    workloads: *workloads
    workload_fields: [*git, *live, {<<: *live, container: istio-proxy, field: container}, *git-probe, {<<: *live-probe, value: "9"}]
  expect: {shop/Deployment/api: pass}

fires on another image:
  given:
    sources: *sources
    declared_environments: *overlays
    workloads: *workloads
    workload_fields: &other-image [*git, {<<: *live, value: "nginx:1.26"}]
  expect: {shop/Deployment/api: fail}

fires on a probe that exists only live:
  given: {sources: *sources, declared_environments: *overlays, workloads: *workloads, workload_fields: [*git, *live, {<<: *live, field: startupProbe}]}
  expect: {shop/Deployment/api: fail}

cannot judge an image that a pipeline fills in:
  given:
    sources: *sources
    declared_environments: *overlays
    workloads: *workloads
    workload_fields: [{<<: *git, value: "nginx:${TAG}"}, *live]
  expect: {shop/Deployment/api: unknown}

cannot judge a value that a rival declaration has:
  given:
    sources: *sources
    declared_environments: *overlays
    workloads: *workloads
    workload_fields: *other-image
    workload_copies: &rival
      - {source: git, env: production, namespace: shop, kind: Deployment, name: api, root: p, rival: true, differs_in: {app image: "nginx:1.26"}}
  expect: {shop/Deployment/api: unknown}

fires on a value that neither declaration has:
  given:
    sources: *sources
    declared_environments: *overlays
    workloads: *workloads
    workload_fields: [*git, {<<: *live, value: "nginx:1.9"}]
    workload_copies: *rival
  expect: {shop/Deployment/api: fail}

fires on a value that both declarations agree on:
  given:
    sources: *sources
    declared_environments: *overlays
    workloads: *workloads
    workload_fields: [*git, {<<: *live, value: "nginx:1.26"}, *git-probe, *live-probe]
    workload_copies: *rival
  expect: {shop/Deployment/api: fail}

fires on a missing workload only where its kind and namespace were read:
  given:
    sources: *sources
    declared_environments: *overlays
    workloads: [*declared, {<<: *declared, namespace: till}, {<<: *declared, kind: CronJob}, {<<: *declared, kind: Job}]
    coverage: [{env: prod, kind: Deployment, namespace: shop}, {env: prod, kind: Job}]
  expect: {shop/Deployment/api: fail, till/Deployment/api: unknown, shop/CronJob/api: unknown, shop/Job/api: unknown}

cannot judge an overlay that was not rendered:
  given:
    sources: *sources
    declared_environments: [{env: prod, rendered: false}, {env: qa, rendered: false}]
    unrendered: [{env: prod, repo: r, path: overlays/prod, reason: remote}, {env: qa, repo: r, path: overlays/qa, reason: remote}]
  expect: {"r:overlays/prod": unknown}

says so when no overlay is for the cluster:
  given: {sources: *sources, declared_environments: [{env: qa, rendered: true}]}
  expect: {environment prod: unknown}
