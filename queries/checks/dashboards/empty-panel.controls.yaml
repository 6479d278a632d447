fires only where every query is dead:
  given:
    sources: &server [{source: prom, kind: prometheus, env: prod, status: ok, target: "http://prom:9090"}]
    coverage: &covered [{source: prom, kind: metrics}, {source: prom, kind: rules}]
    metric_history: &history
      - {source: prom, env: prod, evaluated_at: "2026-06-22 09:00:00", lookback_s: 2592000}
    dashboards: &shop [{dashboard: Shop}]
    dashboard_queries: &queries
      - {dashboard: Shop, used_by: panel, panel: Carts, language: promql, resolved: cart_items}
      - {dashboard: Shop, used_by: panel, panel: Carts, language: promql, resolved: up, hidden: true}
      - {dashboard: Shop, used_by: panel, panel: Both, language: promql, resolved: cart_items}
      - {dashboard: Shop, used_by: panel, panel: Both, language: promql, resolved: up}
      - {dashboard: Shop, used_by: panel, panel: Zero, language: promql, resolved: sum(cart_items) or vector(0)}
      - {dashboard: Shop, used_by: panel, panel: Logs, language: other}
    selectors:
      - {source: prom, selector: cart_items, outcome: never}
      - &up {source: prom, selector: up, outcome: present, series: 3}
  expect: {Shop/Carts: fail, Shop/Both: pass, Shop/Zero: unknown}
  fault_keys: {Shop/Carts: [cart_items]}

quiet once the series exist:
  given:
    sources: *server
    coverage: *covered
    metric_history: *history
    dashboards: *shop
    dashboard_queries: *queries
    selectors: [{source: prom, selector: cart_items, outcome: present, series: 3}, *up]
  expect: {Shop/Carts: pass, Shop/Both: pass, Shop/Zero: pass}

unknown for what was not asked or not read:
  given:
    sources: *server
    dashboards: [{dashboard: Shop}, {dashboard: broken.json, problem: it is not JSON}]
    dashboard_queries: *queries
  expect: {Shop/Carts: unknown, Shop/Both: unknown, Shop/Zero: unknown, broken.json: unknown}
