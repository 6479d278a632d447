fires on a value that was raised for now, 90 days ago:
  at: 2026-06-22T00:00:00Z
  given:
    found_constants:
      - &raised {repo: r, path: a, line: 1, name: left, text: "60", previous: "9", rose: true, temporary: while we debug, set_at: "2026-03-24 00:00:00"}
      - {<<: *raised, line: 2, name: recent, set_at: "2026-03-25 00:00:00"}
      - {<<: *raised, line: 3, name: tightened, rose: false}
      - {<<: *raised, line: 4, name: merely_old, temporary: null}
      - {<<: *raised, line: 5, name: kept, comment: "trueup: exports really take a minute"}
  expect: {"a:left": fail, "a:recent": pass}
  fault_keys: {"a:left": [value 60]}
