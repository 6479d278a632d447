fires on an explicit value with enough readings:
  given:
    constants_in_force:
      - &pool {env: prod, subject: large, kind: pool, title: pool, text: "100", is_default: false, state: oversized, can_be: [oversized], days: 7}
      - {<<: *pool, subject: fits, state: fits}
      - {<<: *pool, subject: young, state: fits, days: 1}
      - {<<: *pool, subject: default, state: fits, is_default: true}
  expect: {large: fail, fits: pass, young: unknown}
  fault_keys: {large: [value 100]}
a recorded reason outranks it:
  given:
    found_constants: [{repo: r, path: a, line: 1, name: pool, text: "100", comment: "trueup: sized for the month's end"}]
    constants_in_force: [{<<: *pool, repo: r, path: a, line: 1}, {<<: *pool, subject: fits, state: fits}]
  expect: {fits: pass}
