an OOM kill counts for a day, and a crash loop from its second restart:
  given:
    sources: &sources [{source: prod, kind: cluster, env: prod, captured_at: '2026-06-22 09:00:00'}]
    pods:
      - &pod {source: prod, env: prod, namespace: shop, workload_kind: Deployment, workload: api, pod: api, pod_uid: api,
              phase: Running, ready: true, containers_ready: true, terminating: false, created_at: '2026-06-20 08:00:00'}
      - {<<: *pod, workload: earlier, pod: earlier, pod_uid: earlier}
      - {<<: *pod, workload: loops, pod: loops, pod_uid: loops, ready: false, containers_ready: false}
      - {<<: *pod, workload: once, pod: once, pod_uid: once, ready: false, containers_ready: false}
      - {<<: *pod, workload: job, pod: job, pod_uid: job, workload_kind: Job}
    pod_containers:
      - &container {source: prod, env: prod, pod_uid: api, container: app, state: running, restarts: 9,
                    last_finished_at: '2026-06-21 09:00:00'}
      - {<<: *container, pod_uid: earlier, last_finished_at: '2026-06-21 08:59:59'}
      - {<<: *container, pod_uid: loops, state: waiting, reason: CrashLoopBackOff, restarts: 2}
      - {<<: *container, pod_uid: once, state: waiting, reason: CrashLoopBackOff, restarts: 1}
      - {<<: *container, pod_uid: job, state: waiting, reason: CrashLoopBackOff}
    container_exits:
      - &exit {env: prod, namespace: shop, pod: api, container: app, ended_at: '2026-06-21 09:00:00', cause: out of memory}
      - {<<: *exit, pod: earlier, ended_at: '2026-06-21 08:59:59'}
  expect:
    {shop/Deployment/api: fail, shop/Deployment/earlier: pass, shop/Deployment/loops: fail, shop/Deployment/once: unknown}

an autoscaler gets five minutes to add a node:
  given:
    sources: *sources
    pods:
      - &pending {<<: *pod, phase: Pending, ready: false, containers_ready: false, unschedulable: insufficient cpu,
                  created_at: '2026-06-22 08:55:00'}
      - {<<: *pending, workload: new, pod: new, pod_uid: new, created_at: '2026-06-22 08:55:01'}
    pod_containers:
      - {source: prod, env: prod, pod_uid: api, container: app, restarts: 0}
      - {source: prod, env: prod, pod_uid: new, container: app, restarts: 0}
  expect: {shop/Deployment/api: fail, shop/Deployment/new: unknown}

a controller's own word needs no pod:
  given:
    live_workloads:
      - &workload {source: prod, env: prod, namespace: shop, kind: Deployment, name: late, replicas: 2}
      - {<<: *workload, name: refused}
      - {<<: *workload, name: unseen}
      - {<<: *workload, name: idle, replicas: 0}
    rollout_states:
      - &state {source: prod, env: prod, namespace: shop, workload_kind: Deployment, workload: late, deadline_exceeded: true}
      - {<<: *state, workload: refused, deadline_exceeded: false, refused_for: a resource quota}
      - {<<: *state, workload: unseen, deadline_exceeded: false}
      - {<<: *state, workload: idle}
  expect: {shop/Deployment/late: fail, shop/Deployment/refused: fail, shop/Deployment/unseen: unknown}
