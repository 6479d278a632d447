liveness asks the database:
  given:
    probe_dependencies:
      - {subject: ledger, container: app, type: liveness, gates: [database], not_allowed: [database], basis: a probe}
  expect: {ledger/app: fail}
  fault_keys: {ledger/app: [database]}

no dependency, an allowed one, and one of readiness:
  given:
    probe_dependencies:
      - {subject: a, container: app, type: liveness, gates: [], not_allowed: [], basis: a route}
      - {subject: b, container: app, type: liveness, gates: [redis], not_allowed: [], basis: a route}
      - {subject: a, container: app, type: readiness, gates: [redis], not_allowed: [redis], basis: a route}
  expect: {a/app: pass, b/app: pass}

a shared endpoint is a hint, and other paths share a row:
  given:
    probe_dependencies:
      - {subject: a, container: app, type: liveness, shared: true, not_allowed: [], doubt: a path}
      - {subject: b, container: app, type: liveness, shared: false, not_allowed: [], doubt: a path}
  expect: {a/app: unknown, unread-handlers: unknown}
