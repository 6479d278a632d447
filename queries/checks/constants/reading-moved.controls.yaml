fires when the reading fell, and when it rose:
  given:
    found_constants:
      - {repo: r, path: a, line: 1, name: fell, text: "360", value: 360, comment: "measured 2026-05-14: 900s"}
      - {repo: r, path: a, line: 2, name: rose, text: "18", value: 18, comment: "measured 2026-05-14: 15s"}
    constant_readings:
      - {env: prod, repo: r, path: a, line: 1, name: fell, method: boots, reading: 41, unit: s}
      - {env: prod, repo: r, path: a, line: 2, name: rose, method: boots, reading: 41, unit: s}
  expect: {"a:fell": fail, "a:rose": fail}
  fault_keys: {"a:fell": [fell], "a:rose": [rose]}
age alone is not staleness, and a faster environment is no fall:
  given:
    found_constants: &wait
      - {repo: r, path: a, line: 1, name: wait, text: "18", value: 18, comment: "measured 2019-01-01: 2 min"}
    constant_readings:
      - {env: prod, repo: r, path: a, line: 1, name: wait, method: boots, reading: 110, unit: s}
      - {env: test, repo: r, path: a, line: 1, name: wait, method: boots, reading: 10, unit: s}
  expect: {"prod:a:wait": pass, "test:a:wait": pass}
a few fast boots do not show a fall:
  given:
    found_constants: *wait
    constant_readings: [{env: prod, repo: r, path: a, line: 1, name: wait, method: boots, reading: 30, unit: s, thin: true}]
  expect: {"a:wait": unknown}
units that disagree:
  given:
    found_constants: *wait
    constant_readings: [{env: prod, repo: r, path: a, line: 1, name: wait, method: promql, reading: 120}]
  expect: {"a:wait": unknown}
unreadable, or measured by nothing:
  given:
    found_constants:
      - {repo: r, path: a, line: 1, name: vague, text: "5", value: 5, comment: "measured last spring: slow"}
      - {repo: r, path: a, line: 2, name: alone, text: "5", value: 5, comment: "measured 2026-05-14: 2s"}
  expect: {"a:vague": unknown, "a:alone": unknown}
