fires on a heap at its limit, and not on one below it:
  given:
    internal.settings:
      - &heap {side: declared, namespace: shop, workload_kind: Deployment, workload: api, container: app, kind: heap, name: -Xmx, text: 1g, value: 1073741824, basis: template}
      - &limit {<<: *heap, kind: memory_limit, name: memory, text: 1Gi}
      - {<<: *heap, workload: web, text: 512m, value: 536870912}
      - {<<: *limit, workload: web}
  expect: {shop/Deployment/api/app/heap-limit: fail, shop/Deployment/web/app/heap-limit: pass}
  fault_keys: {shop/Deployment/api/app/heap-limit: [1g against 1Gi]}
a visibility timeout may equal its handler's, and a sidecar's limit is not the heap's:
  given:
    internal.settings:
      - &queue {side: declared, workload_kind: queue, workload: jobs, container: work, kind: visibility, name: v, text: "60", value: 60, basis: literal}
      - {<<: *queue, kind: handler_timeout}
      - *heap
      - {<<: *limit, container: proxy, text: 64Mi, value: 67108864}
  expect: {queue/jobs/work/visibility-handler: pass}
