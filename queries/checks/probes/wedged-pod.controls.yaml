a pod far past its usual boot is wedged, counting from the capture:
  given:
    sources: [{source: prod, kind: cluster, env: prod, captured_at: '2026-06-01 10:00:00'}]
    live_probes:
      - &probe {env: prod, subject: Pod/stuck/app, type: startup, initial_delay_s: 0, period_s: 10, success_threshold: 1}
      - {<<: *probe, subject: Pod/booting/app}
      - {<<: *probe, subject: Pod/ready/app}
      - {<<: *probe, subject: Pod/unmeasured/app}
      - {<<: *probe, subject: Pod/lapsed/app}
      - {<<: *probe, subject: Pod/unseen/app}
    pod_probes:
      - &own {source: prod, workload_kind: Pod, workload: stuck, container: app, type: startup, initial_delay_s: 0, period_s: 10,
              timeout_s: 1, failure_threshold: 360}
      - {<<: *own, workload: booting}
      - {<<: *own, workload: unmeasured}
    pods:
      - &pod {source: prod, env: prod, workload_kind: Pod, workload: stuck, pod: a, pod_uid: a, terminating: false, phase: Running}
      - {<<: *pod, workload: booting, pod: b, pod_uid: b}
      - {<<: *pod, workload: ready, pod: c, pod_uid: c}
      - {<<: *pod, workload: unmeasured, pod: d, pod_uid: d}
      - {<<: *pod, workload: lapsed, pod: e, pod_uid: e, containers_ready_changed_at: '2026-06-01 09:45:00'}
    pod_containers:
      - &run {source: prod, env: prod, pod_uid: a, container: app, state: running, ready: false, started: false,
              started_at: '2026-06-01 09:40:00'}
      - {<<: *run, pod_uid: b, started_at: '2026-06-01 09:59:20'}
      - {<<: *run, pod_uid: c, ready: true, started: true}
      - {<<: *run, pod_uid: d}
      - {<<: *run, pod_uid: e, started: true}
    boot_summaries:
      - {env: prod, subject: Pod/stuck/app, slowest_s: 45, warm_s: 180}
      - {env: prod, subject: Pod/booting/app, slowest_s: 45, warm_s: 180}
  expect:
    Pod/stuck/app: fail
    Pod/booting/app: pass
    Pod/ready/app: pass
    Pod/unmeasured/app: unknown
    Pod/lapsed/app: fail
    Pod/unseen/app: unknown
  fault_keys: {Pod/stuck/app: [every-pod]}
