fires on each silent handler, and not on a cache that logs or on an answer:
  given:
    code_services: [{repo: shop, service: orders, path: apps/orders, unread_files: 0}]
    catches:
      - &probe {repo: shop, service: orders, path: apps/orders/a.ts, function: probe, line: 3, posture: silent, empty: true, stake: dependency, guarded: redis.xinfo}
      - {<<: *probe, line: 9}
      - {<<: *probe, function: Cache.get, posture: logged, empty: false}
      - {<<: *probe, function: parse, empty: false, excuse: answer}
  expect: {orders/a.ts#probe: fail, orders/a.ts#probe~2: fail, orders/a.ts#Cache.get: pass, orders/a.ts#parse: pass}
  fault_keys: {orders/a.ts#probe: [catches-all]}
quiet on cancellation, unless errors are caught with it:
  given:
    catches:
      - {service: jobs, path: a.py, function: stop, posture: silent, caught: asyncio.CancelledError}
      - {service: jobs, path: a.py, function: run, posture: silent, caught: "(asyncio.CancelledError, Exception)"}
  expect: {jobs/a.py#stop: pass, jobs/a.py#run: fail}
an unread file may hold one:
  given:
    code_services: [{repo: shop, service: orders, unread_files: 1}]
  expect: {orders: unknown}
