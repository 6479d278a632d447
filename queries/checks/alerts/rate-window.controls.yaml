fires under two intervals of a job that the selector takes in:
  given:
    sources: &server [{source: prom, kind: prometheus, env: prod, status: ok, target: "http://prom:9090"}]
    targets: [{source: prom, job: fast, scrape_interval_s: 15}, {source: prom, job: slow, scrape_interval_s: 60}]
    metric_jobs:
      - {source: prom, env: prod, metric: x, job: fast}
      - {source: prom, env: prod, metric: x, job: slow}
      - {source: prom, env: prod, metric: pushed, job: batch}
    selectors:
      - {env: prod, selector: x, outcome: present}
      - {env: prod, selector: 'x{job="fast"}', outcome: present}
      - {env: prod, selector: 'x{a="b"}', outcome: present}
      - {env: prod, selector: pushed, outcome: present}
      - {env: prod, selector: "x:sum", outcome: present}
    rules:
      - {source: prom, side: live, env: prod, kind: alert, rule_group: g, name: Short, labels: {}, expr: "rate(x[5m]) > rate(x[1m])"}
      - {source: prom, side: live, env: prod, kind: alert, rule_group: g, name: Twice, labels: {}, expr: "rate(x[2m])"}
      - {source: prom, side: live, env: prod, kind: alert, rule_group: g, name: Fast, labels: {}, expr: 'rate(x{job="fast"}[1m])'}
      - {source: prom, side: live, env: prod, kind: alert, rule_group: g, name: Narrowed, labels: {}, expr: 'rate(x{a="b"}[1m])'}
      - {source: prom, side: live, env: prod, kind: alert, rule_group: g, name: Pushed, labels: {}, expr: "rate(pushed[1m])"}
      - {source: prom, side: live, env: prod, kind: alert, rule_group: g, name: OneSample, labels: {}, expr: "max_over_time(x[1m])"}
      - {source: prom, side: live, env: prod, kind: alert, rule_group: g, name: Recorded, labels: {}, expr: "delta(x:sum[5m])"}
      - {source: prom, side: live, env: prod, kind: record, rule_group: g, name: "x:sum", labels: {}, expr: x, interval_s: 300}
  expect: {g/Short: fail, g/Twice: pass, g/Fast: pass, g/Narrowed: unknown, g/Pushed: unknown, g/Recorded: fail}
  fault_keys: {g/Short: [x]}
  fault_size: {g/Short: 1}
