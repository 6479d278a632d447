groups unusual values and leaves ordinary ones alone:
  given:
    found_constants:
      - {repo: r, path: a, line: 1, name: one, kind: timeout, text: 1h, seconds: 3600}
      - {repo: r, path: b, line: 1, name: two, kind: timeout, text: 2h, seconds: 7200}
      - {repo: r, path: c, line: 1, name: usual, kind: grace, text: "30", seconds: 30}
  expect: {r/long-timeouts: fail}
  fault_keys: {r/long-timeouts: [one, two]}
  fault_size: {r/long-timeouts: 2}
quiet once justified:
  given:
    found_constants:
      - {repo: r, path: a, line: 1, name: one, kind: timeout, text: 1h, seconds: 3600, comment: "trueup: nightly export"}
  expect: {r/long-timeouts: pass}
