fires on an alert that no route takes:
  given:
    rules: &rules
      - {source: git, side: declared, kind: alert, rule_group: shop, name: Full, labels: {severity: critical}, expr: sum(cart_items) > 10}
    internal.routings:
      - source: git
        side: declared
        name: alertmanager.yml
        routing: >-
          {"route": {"receiver": "null", "routes": [{"receiver": "pager", "matchers": [{"label": "severity", "op": "=", "value": "page"}]}]},
          "receivers": {"null": [], "pager": ["pagerduty"]}}
  expect: {"shop/Full{severity=critical}": fail}

quiet once it reaches a pager:
  given:
    rules: *rules
    internal.routings:
      - source: git
        side: declared
        name: alertmanager.yml
        routing: '{"route": {"receiver": "pager"}, "receivers": {"pager": ["pagerduty"]}}'
  expect: {"shop/Full{severity=critical}": pass}
