fails with neither:
  given:
    sources: &server [{source: prom, kind: prometheus, env: prod, status: ok}]
    coverage: &covered [{source: prom, kind: metrics}, {source: prom, kind: rules}]
    config.signals: &signal [{signal: hits, metrics: [hits_total], series_names: [hits_total], needs: [alert, panel]}]
    metrics: &metrics [{env: prod, name: hits_total, series: 1}]
  expect: {hits: fail}
  fault_keys: {hits: [no-alert]}

passes with both, through a recording rule:
  given:
    sources: *server
    coverage: *covered
    config.signals: *signal
    metrics: *metrics
    rules: [{side: live, env: prod, kind: record, name: "hits:rate", expr: "rate(hits_total[5m])"}]
    alert_reach: &alert
      - {env: prod, subject: g/Cold, name: Cold, expr: "hits:rate < 1", ability: can_fire, is_loaded: true}
    panel_metrics: &panel [{dashboard: Cache, panel: Hits, metric: hits_total}]
  expect: {hits: pass}

an alert that cannot fire does not count:
  given:
    sources: *server
    coverage: *covered
    config.signals: *signal
    metrics: *metrics
    alert_reach: [{env: prod, subject: g/Cold, name: Cold, expr: "hits_total < 1", ability: cannot_fire, is_loaded: true}]
    panel_metrics: *panel
  expect: {hits: fail}

fails where the dashboards do not show it:
  given:
    sources: *server
    coverage: *covered
    config.signals: *signal
    metrics: *metrics
    alert_reach: &direct
      - {env: prod, subject: g/Cold, name: Cold, expr: "hits_total < 1", ability: can_fire, is_loaded: true}
    dashboards: [{dashboard: Other}]
  expect: {hits: fail}

unknown where no dashboards were read:
  given:
    sources: *server
    coverage: *covered
    config.signals: *signal
    metrics: *metrics
    alert_reach: *direct
  expect: {hits: unknown}
