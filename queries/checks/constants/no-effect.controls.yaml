fires on a value that nothing reads, and on one that the process does not run with:
  given:
    internal.dead_settings: [{repo: r, path: values.yaml, line: 3, lines: [3], name: probe.timeout, text: "5", why: unread, detail: probe, matters: true}]
    constants_in_force:
      - &pool {env: prod, subject: ignored, kind: pool, title: pool, text: "40", is_default: false, state: no-effect, is_reported: true}
  expect: {"values.yaml:probe.timeout": fail, ignored: fail}
  fault_keys: {"values.yaml:probe.timeout": [unread], ignored: [differs]}
passes only where the process reports the value:
  given:
    constants_in_force: [{<<: *pool, subject: reported, state: fits}, {<<: *pool, subject: unseen, state: fits, is_reported: false}]
  expect: {reported: pass}
