fires on a port that the Service lacks:
  given:
    internal.monitors:
      - &monitor
        {namespace: shop, kind: ServiceMonitor, name: api, selected: [Service api], ports: [health], missing_ports: [health], offered_ports: [admin], jobs: [api]}
  expect: {shop/ServiceMonitor/api: fail}

quiet once the port exists:
  given:
    internal.monitors: [{<<: *monitor, ports: [admin], missing_ports: []}]
  expect: {shop/ServiceMonitor/api: pass}

fires when the server has no target for it:
  given:
    sources: &server [{source: prom, kind: prometheus, env: prod, status: ok, target: "http://prom:9090"}]
    internal.monitors: [{<<: *monitor, ports: [admin], missing_ports: []}]
    internal.scrape_pools:
      - {source: prom, env: prod, pool: serviceMonitor/shop/api/0, is_configured: true, may_be_empty: false, jobs: [], targets: 0, targets_up: 0, targets_down: 0}
  expect: {shop/ServiceMonitor/api: fail}

unknown on one shard of several:
  given:
    sources: *server
    internal.scrape_pools:
      - {source: prom, env: prod, pool: serviceMonitor/shop/api/0, is_configured: true, may_be_empty: true, jobs: [], targets: 0, targets_up: 0, targets_down: 0}
  expect: {shop/ServiceMonitor/api: unknown}
