a metric that the server never held fails, and one that it holds passes:
  given:
    sources: [{source: prom, kind: prometheus, env: prod, status: ok, target: "http://prometheus:9090"}]
    coverage: [{source: prom, env: prod, kind: metrics}]
    metrics: [{source: prom, env: prod, name: outbox_backlog, series: 1}]
    named_signals:
      - {repo: shop, path: adr.md, line: 3, name: outbox_backlog, kind: metric, certain: true}
      - {repo: shop, path: adr.md, line: 4, name: outbox_age_seconds, kind: metric, certain: true}
      - {repo: shop, path: adr.md, line: 5, name: published_at, kind: metric, certain: false}
  expect: {"shop/adr.md#outbox_backlog": pass, "shop/adr.md#outbox_age_seconds": fail}
  fault_size: {"shop/adr.md#outbox_age_seconds": 3}
the repository alone shows a missing alert, but no working one:
  given:
    rules: [{side: declared, kind: alert, rule_group: shop, name: OutboxFull, expr: outbox_backlog > 9}]
    named_signals:
      - {repo: shop, path: adr.md, line: 3, name: OutboxFull, kind: alert, certain: true}
      - {repo: shop, path: adr.md, line: 4, name: OutboxStalled, kind: alert, certain: true}
  expect: {"shop/adr.md#OutboxFull": unknown, "shop/adr.md#OutboxStalled": fail}
a ragged table is unknown:
  given:
    document_problems: [{repo: shop, path: modes.md, line: 7, problem: the row has 4 cells}]
  expect: {"shop/modes.md:7": unknown}
