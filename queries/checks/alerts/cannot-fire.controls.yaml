fires on a metric that never existed, even behind a fallback:
  given:
    sources: &server [{source: prom, kind: prometheus, env: prod, status: ok, target: "http://prom:9090"}]
    coverage: &covered [{source: prom, kind: metrics}, {source: prom, kind: rules}]
    metric_history: &history
      - {source: prom, env: prod, evaluated_at: "2026-06-22 09:00:00", lookback_s: 2592000}
    rules: &rules
      - {source: prom, side: live, env: prod, kind: alert, rule_group: shop, name: Full, labels: {}, expr: cart_items > 10}
      - {source: git, side: declared, kind: alert, rule_group: shop, name: Full, labels: {}, expr: cart_items>10}
      - {source: git, side: declared, kind: alert, rule_group: shop, name: Any, labels: {}, expr: (sum(cart_items) or vector(0)) > 0}
    selectors: [{source: prom, selector: cart_items, outcome: never}]
  expect: {shop/Full: fail, shop/Any: fail}
  fault_keys: {shop/Full: [cart_items]}

quiet once the series exist:
  given:
    sources: *server
    coverage: *covered
    metric_history: *history
    rules: *rules
    selectors: [{source: prom, selector: cart_items, outcome: present, series: 3}]
  expect: {shop/Full: pass, shop/Any: pass}

unknown for a selector that was never asked:
  given:
    sources: *server
    coverage: *covered
    metric_history: *history
    rules: *rules
  expect: {shop/Full: unknown, shop/Any: unknown}

unknown when the server does not list its rules:
  given:
    sources: [{source: prom, kind: prometheus, env: prod, status: partial}]
    unread: [{source: prom, env: prod, path: rules, reason: access is denied, gap: true}]
  expect: {loaded rules: unknown}
