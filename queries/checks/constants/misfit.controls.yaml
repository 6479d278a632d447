judges each relation by its measurement:
  config:
    constant:
      - {name: "*timeout", sql: SELECT 2, unit: s, relation: value >= 2 * reading}
      - {name: empty, sql: SELECT NULL, relation: value > reading}
      - {name: unasked, promql: up, relation: value > reading}
  given:
    found_constants:
      - {repo: r, path: a, line: 1, name: short_timeout, text: "3000", value: 3000, unit: ms}
      - {repo: r, path: a, line: 2, name: long_timeout, text: "4000", value: 4000, unit: ms}
      - {repo: r, path: a, line: 3, name: unitless_timeout, text: "4000", value: 4000}
      - {repo: r, path: a, line: 4, name: empty, text: "1", value: 1}
      - {repo: r, path: a, line: 5, name: unasked, text: "1", value: 1}
  expect:
    {"a:short_timeout": fail, "a:long_timeout": pass, "a:unitless_timeout": unknown, "a:empty": unknown, "a:unasked": unknown}
  fault_keys: {"a:short_timeout": [value 3000]}
holds a value to its floor:
  given:
    found_constants:
      - {repo: r, path: a, line: 1, name: low, text: 30s, value: 30, unit: s, seconds: 30, comment: "trueup: floor 1m"}
      - {repo: r, path: a, line: 2, name: pool, text: "8", value: 8, unit: count, comment: "trueup: floor 8"}
  expect: {"a:low/floor": fail, "a:pool/floor": pass}
