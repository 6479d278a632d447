fires once the review date has passed or the defect is fixed:
  at: 2026-06-22T00:00:00Z
  config:
    constant: [{name: [outlived, reset], defect: slow migrations, fixed: 2026-05-16}]
  given:
    found_constants:
      - {repo: r, path: a, line: 1, name: overdue, text: "1", comment: "trueup: review 2026-06-21"}
      - {repo: r, path: a, line: 2, name: due, text: "1", comment: "trueup: review 2026-06-22"}
      - {repo: r, path: a, line: 3, name: outlived, text: "1", set_at: "2026-05-14 00:00:00"}
      - {repo: r, path: a, line: 4, name: reset, text: "1", set_at: "2026-06-01 00:00:00"}
      - {repo: r, path: a, line: 5, name: merely_old, text: "1", set_at: "2016-01-01 00:00:00"}
  expect: {"a:overdue": fail, "a:due": pass, "a:outlived": fail, "a:reset": pass}
  fault_keys: {"a:overdue": [review-overdue], "a:outlived": [defect-fixed]}
what cannot be read or selects nothing is unknown:
  config:
    constant: [{name: gone}]
  given:
    found_constants: [{repo: r, path: a, line: 1, name: vague, text: "1", comment: "trueup: review soon"}]
  expect: {"a:vague": unknown, "config/*:gone": unknown}
