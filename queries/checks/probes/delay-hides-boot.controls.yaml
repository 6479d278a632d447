a long delay fails only when boots end within it:
  given:
    live_probes:
      - &probe {env: prod, subject: hidden, type: readiness, initial_delay_s: 90, period_s: 5, timeout_s: 1,
                failure_threshold: 3, success_threshold: 1}
      - {<<: *probe, subject: slow}
      - {<<: *probe, subject: once}
      - {<<: *probe, subject: blipped}
      - {<<: *probe, subject: short, initial_delay_s: 15}
      - {<<: *probe, subject: no-gate, type: liveness}
    boot_batches:
      - &boot {env: prod, subject: hidden, ready_s: 91, in_last_regime: true}
      - {<<: *boot, ready_s: 92}
      - {<<: *boot, ready_s: 94}
      - {<<: *boot, subject: slow}
      - {<<: *boot, subject: slow, ready_s: 120, at_least_s: 115}
      - {<<: *boot, subject: slow, ready_s: 130}
      - {<<: *boot, subject: once}
      - &late {<<: *boot, subject: blipped, ready_s: 160}
      - *late
      - *late
      - {<<: *boot, subject: short, ready_s: 16}
      - {<<: *boot, subject: short, ready_s: 17}
      - {<<: *boot, subject: short, ready_s: 18}
  expect: {hidden: fail, slow: pass, once: unknown, blipped: unknown, short: pass}
  fault_size: {hidden: 90}

a delay of 30 s counts, and so do four boots in five:
  given:
    live_probes: [{<<: *probe, initial_delay_s: 30}]
    boot_batches: [&quick {<<: *boot, ready_s: 31}, *quick, *quick, *quick, *boot]
  expect: {hidden: fail}
