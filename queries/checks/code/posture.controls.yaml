code that degrades must count:
  config: {posture: [{posture: degrade, paths: ./src/cache/}]}
  given:
    catches:
      - &get {service: web, path: src/cache/a.ts, line: 3, function: Cache.get, posture: logged, counts: false}
      - {<<: *get, function: Cache.set, posture: counted, counts: true}
      - {<<: *get, path: src/cachet.ts}
  expect: {web/src/cache/a.ts#Cache.get: fail, web/src/cache/a.ts#Cache.set: pass}
  fault_keys: {web/src/cache/a.ts#Cache.get: [degrade]}
  fault_size: {web/src/cache/a.ts#Cache.get: 3}
a function's rule wins over its folder's:
  config: {posture: [{posture: degrade, paths: "src/**/*.ts"}, {posture: must-not-lose, functions: [get, Cache.set]}]}
  given:
    catches:
      - {<<: *get, posture: propagated}
      - {<<: *get, function: Cache.set, posture: counted, counts: true}
  expect: {web/src/cache/a.ts#Cache.get: pass, web/src/cache/a.ts#Cache.set: fail}
a wrapper elsewhere loses what must not be lost:
  config: {posture: [{posture: must-not-lose, functions: pay}]}
  given:
    publish_errors: [{service: web, path: a.ts, function: pay, fate: swallowed}]
  expect: {web/a.ts#pay (publish): fail}
a rule on a wrapper holds for the publishes that it loses:
  config: {posture: [{posture: must-not-lose, paths: src/bus}]}
  given:
    publish_errors:
      - {service: web, path: a.ts, function: pay, fate: swallowed, stop_path: src/bus/bus.ts, stop_line: 4}
      - {service: web, path: b.ts, function: pay, fate: swallowed, stop_path: b.ts, stop_line: 4}
  expect: {web/a.ts#pay (publish): fail}
a rule that matches nothing is unknown:
  config: {posture: [{posture: degrade, paths: src/cahce}]}
  given:
    catches: [*get]
  expect: {degrade src/cahce: unknown}
an unread file under a rule is unknown:
  config: {posture: [{posture: degrade, paths: src}]}
  given:
    code_services: [{source: code}]
    unread: [{source: code, repo: shop, path: src/big.ts, reason: is too large}]
    catches: [{<<: *get, posture: counted, counts: true}]
  expect: {shop/src/big.ts: unknown, web/src/cache/a.ts#Cache.get: pass}
