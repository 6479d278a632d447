fires on a missing or changed rule, not on a reprinted one:
  given:
    sources: &server [{source: prom, kind: prometheus, env: prod, status: ok, target: "http://prom:9090"}]
    coverage: [{source: prom, kind: rules, items: 4}]
    rules:
      - &missing {source: git, side: declared, kind: alert, rule_group: g, path: rules.yaml, name: Missing, labels: {}, expr: up == 0}
      - &same {source: git, side: declared, kind: alert, rule_group: g, path: rules.yaml, name: Same, labels: {}, expr: "sum(rate(x{b='1',a='2'}[60m])) by (job)"}
      - &reprinted {source: prom, side: live, env: prod, kind: alert, rule_group: g, name: Same, labels: {added: x}, expr: 'sum by (job) (rate(x{a="2",b="1"}[1h]))'}
      - {source: git, side: declared, kind: alert, rule_group: g, path: rules.yaml, name: Expr, labels: {}, expr: x > 1}
      - {source: prom, side: live, env: prod, kind: alert, rule_group: g, name: Expr, labels: {}, expr: x > 2}
      - {source: git, side: declared, kind: alert, rule_group: g, path: rules.yaml, name: For, labels: {}, expr: x, for_s: 300}
      - {source: prom, side: live, env: prod, kind: alert, rule_group: g, name: For, labels: {}, expr: x, for_s: 60}
      - {source: git, side: declared, kind: alert, rule_group: g, path: rules.yaml, name: Label, labels: {severity: page}, expr: x}
      - {source: prom, side: live, env: prod, kind: alert, rule_group: g, name: Label, labels: {severity: none}, expr: x}
      - {source: git, side: declared, kind: alert, rule_group: g, path: rules.yaml, name: Filled, labels: {}, expr: 'x{env="${ENV}"}'}
      - {source: git, side: declared, kind: record, rule_group: g, name: "x:sum", labels: {}, expr: sum(x)}
  expect:
    {g/Missing: fail, g/Same: pass, g/Expr: fail, g/For: fail, "g/Label{severity=page}": fail, g/Filled: unknown, "g/x:sum": fail}
  fault_keys: {g/Missing: [not-loaded], g/Expr: [expr], g/For: [for], "g/Label{severity=page}": [label severity]}

absence is unknown when the listing was not whole:
  given: {sources: *server, rules: [*missing, *same, *reprinted]}
  expect: {g/Missing: unknown, g/Same: pass}

one unknown when the server loads no rules:
  given: {sources: *server, coverage: [{source: prom, kind: rules, items: 0}], rules: [*missing, *same]}
  expect: {loaded rules: unknown}

one shard is enough:
  given:
    sources:
      - {source: other, kind: prometheus, env: prod, status: ok}
      - {source: prom, kind: prometheus, env: prod, status: ok}
    coverage: [{source: other, kind: rules, items: 0}, {source: prom, kind: rules, items: 1}]
    rules: [*same, *reprinted]
  expect: {g/Same: pass}
