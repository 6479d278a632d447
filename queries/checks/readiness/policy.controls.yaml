a required dependency that is only reported, and a forbidden one that gates:
  given:
    readiness_rules:
      - {subject: orders, named: true, rule: must, dependency: redis, state: report-only, detail: a route}
      - {subject: search, named: true, rule: never, dependency: cache, state: gates, detail: a route}
      - {subject: search, named: true, rule: must, dependency: db, state: unknown, detail: unread}
  expect: {orders: fail, search: fail}
  fault_keys: {orders: [must redis], search: [never cache]}

a cache that is listed without gating:
  given:
    readiness_rules:
      - {subject: catalogue, named: true, rule: must, dependency: db, state: gates, detail: a route}
      - {subject: catalogue, named: true, rule: never, dependency: cache, state: report-only, detail: a route}
  expect: {catalogue: pass}

paths alone, which share a row under the default policy:
  given:
    readiness_rules:
      - {subject: orders, named: true, rule: never, dependency: kafka, state: unknown, detail: a path}
      - {subject: web, named: false, rule: never, dependency: kafka, state: unknown, detail: a path}
      - {subject: admin, named: false, rule: never, dependency: kafka, state: unknown, detail: a path}
  expect: {orders: unknown, unread-handlers: unknown}
