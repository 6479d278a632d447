fires on a week of firing, unless the alert is meant to:
  given:
    sources: &server [{source: prom, kind: prometheus, env: prod, status: ok, target: "http://prom:9090"}]
    coverage: &covered [{source: prom, kind: firings}]
    metric_history: &history
      - {source: prom, env: prod, evaluated_at: "2026-06-22 09:00:00", oldest_sample_at: "2026-06-07 09:00:00", lookback_s: 2592000}
    rules:
      - &stuck {source: prom, side: live, env: prod, kind: alert, rule_group: g, name: Stuck, labels: {}, expr: x, state: firing}
      - {source: prom, side: live, env: prod, kind: alert, rule_group: g, name: Watchdog, labels: {}, expr: vector(1), state: firing}
      - {source: prom, side: live, env: prod, kind: alert, rule_group: g, name: HeartbeatMissing, labels: {}, expr: x, state: firing}
      - {source: prom, side: live, env: prod, kind: alert, rule_group: g, name: Busy, labels: {}, expr: x, state: firing}
      - {source: prom, side: live, env: prod, kind: alert, rule_group: g, name: Replicated, labels: {}, expr: x, state: firing}
      - {source: prom, side: live, env: prod, kind: alert, rule_group: g, name: Quiet, labels: {}, expr: x, state: inactive}
    alert_firings:
      - &week {env: prod, name: Stuck, labels: {}, started_at: "2026-06-14 09:00:00", ended_at: "2026-06-22 09:00:00", ongoing: true}
      - {<<: *week, name: Watchdog}
      - {<<: *week, name: HeartbeatMissing}
      - {<<: *week, name: Busy, labels: {job: a}, ended_at: "2026-06-18 09:00:00", ongoing: false}
      - {<<: *week, name: Busy, labels: {job: b}, started_at: "2026-06-18 09:00:00"}
      - &half {<<: *week, name: Replicated, started_at: "2026-06-18 09:00:00"}
      - *half
  expect: {g/Stuck: fail, g/Watchdog: pass, g/HeartbeatMissing: fail, g/Busy: pass, g/Replicated: pass, g/Quiet: pass}

unknown on a young server:
  given:
    sources: *server
    coverage: *covered
    metric_history: [{source: prom, env: prod, evaluated_at: "2026-06-22 09:00:00", oldest_sample_at: "2026-06-22 07:00:00", lookback_s: 2592000}]
    rules: [*stuck]
    alert_firings: [{<<: *week, started_at: "2026-06-22 07:00:00"}]
  expect: {g/Stuck: unknown}

unknown without the history:
  given: {sources: *server, metric_history: *history, rules: [*stuck]}
  expect: {g/Stuck: unknown}

a share of exactly min_share is always:
  params: {min_share: 1}
  given: {sources: *server, coverage: *covered, metric_history: *history, rules: [*stuck], alert_firings: [*week]}
  expect: {g/Stuck: fail}
