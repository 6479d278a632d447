only a lower bound makes a budget tight:
  given:
    live_probes:
      - &probe {env: prod, subject: near, type: startup, handler: a, initial_delay_s: 0, period_s: 10,
                timeout_s: 1, failure_threshold: 11}
      - {<<: *probe, subject: at-the-share}
      - {<<: *probe, subject: loose}
      - {<<: *probe, subject: roomy}
      - {<<: *probe, subject: few}
      - {<<: *probe, subject: few-and-quick}
      - {<<: *probe, subject: suspected}
    boot_summaries:
      - &boots {env: prod, subject: near, boots: 5, batches: 5, slowest_s: 90, at_least_s: 81, margin: 4}
      - {<<: *boots, subject: at-the-share, at_least_s: 80}
      - {<<: *boots, subject: loose, slowest_s: 81, at_least_s: null}
      - {<<: *boots, subject: roomy, slowest_s: 80, at_least_s: null}
      - {<<: *boots, subject: few, batches: 4, slowest_s: 26, at_least_s: null}
      - {<<: *boots, subject: few-and-quick, batches: 1, slowest_s: 25, at_least_s: null}
      - {<<: *boots, subject: suspected, slowest_s: 20, at_least_s: null, suspected_kills: 1}
  expect:
    {near: fail, at-the-share: unknown, loose: unknown, roomy: pass, few: unknown, few-and-quick: pass, suspected: unknown}
  fault_keys: {near: []}
  fault_size: {near: -100}

a kill counts until the budget is raised:
  given:
    live_probes:
      - {<<: *probe, subject: killing}
      - {<<: *probe, subject: raised, failure_threshold: 60}
    boot_summaries:
      - {env: prod, subject: killing, boots: 9, batches: 9, slowest_s: 14, killed_s: 100}
      - {env: prod, subject: raised, boots: 9, batches: 9, slowest_s: 14, killed_s: 100}
  expect: {killing: fail, raised: pass}

a kill counts from two seconds before the earliest:
  given:
    live_probes: [{<<: *probe, subject: at}, {<<: *probe, subject: below}]
    boot_summaries:
      - {env: prod, subject: at, boots: 9, batches: 9, slowest_s: 14, killed_s: 98}
      - {env: prod, subject: below, boots: 9, batches: 9, slowest_s: 14, killed_s: 97}
  expect: {at: fail, below: pass}
