only a reading that can show it makes a budget tight:
  given:
    live_probes:
      - &probe {env: prod, subject: near, type: startup, handler: a, initial_delay_s: 0, period_s: 10,
                timeout_s: 1, failure_threshold: 11}
      - {<<: *probe, subject: roomy}
      - {<<: *probe, subject: censored}
      - {<<: *probe, subject: asks-more}
      - {<<: *probe, subject: asks-more, type: readiness, handler: b}
      - {<<: *probe, subject: asks-the-same}
      - {<<: *probe, subject: asks-the-same, type: readiness}
      - {<<: *probe, subject: long-ago}
    boot_batches:
      - &boot {env: prod, subject: near, seconds: 81, bound: tick, in_last_regime: true}
      - {<<: *boot, subject: roomy, seconds: 80}
      - {<<: *boot, subject: censored, bound: at_most}
      - {<<: *boot, subject: asks-more}
      - {<<: *boot, subject: asks-the-same}
      - {<<: *boot, subject: long-ago, in_last_regime: false}
    boot_summaries:
      - {env: prod, subject: roomy, boots: 5, batches: 5, slowest_s: 80}
      - {env: prod, subject: long-ago, boots: 4, batches: 4, slowest_s: 20}
  expect: {near: fail, roomy: pass, censored: unknown, asks-more: unknown, asks-the-same: fail, long-ago: unknown}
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
