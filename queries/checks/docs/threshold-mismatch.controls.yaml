a threshold is compared in the rule's unit:
  given:
    rules: &rules
      - {side: declared, kind: alert, rule_group: g, name: Errors, expr: "rate(a[5m]) / rate(b[5m]) > 0.05", for_s: 600, labels: {severity: warning}}
    stated_thresholds:
      - {repo: shop, path: old.md, line: 3, aspect: threshold, text: "> 1%", near: [Errors], around: [], direction: ">", value: 1, unit: percent}
      - {repo: shop, path: new.md, line: 3, aspect: threshold, text: "> 5%", near: [Errors], around: [], direction: ">", value: 5, unit: percent}
  expect: {"shop/old.md#Errors.threshold": fail, "shop/new.md#Errors.threshold": pass}
  fault_keys: {"shop/old.md#Errors.threshold": [1 for 0.05]}
a priority on another scale is unknown:
  given:
    rules: *rules
    stated_thresholds: &priority
      - {repo: shop, path: a.md, line: 3, aspect: priority, text: P1, near: [Errors], around: []}
  expect: {"shop/a.md#Errors.priority": unknown}
until the config maps it:
  config: {runbooks: {priorities: {P1: critical}}}
  given:
    rules: *rules
    stated_thresholds: *priority
  expect: {"shop/a.md#Errors.priority": fail}
