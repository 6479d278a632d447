no drill fails:
  given:
    recovery_objectives: &objectives
      - {repo: shop, path: dr.md, line: 3, scope: Orders, objective: RTO, text: 30 min, seconds: 1800}
      - {repo: shop, path: dr.md, line: 3, scope: Orders, objective: RPO, text: 5 min, seconds: 300}
  expect: {"shop/dr.md#Orders.RTO": fail, "shop/dr.md#Orders.RPO": fail}
  fault_keys: {"shop/dr.md#Orders.RTO": [no-drill]}
the latest drill decides:
  at: 2026-06-01
  given:
    recovery_objectives: *objectives
    recovery_drills:
      - {repo: shop, path: dr.md, line: 9, scope: Orders, held_on: 2026-01-10, rto_s: 900, rpo_s: 900}
      - {repo: shop, path: dr.md, line: 10, scope: Orders, held_on: 2026-04-10, rto_s: 2700, rpo_s: 60}
  expect: {"shop/dr.md#Orders.RTO": fail, "shop/dr.md#Orders.RPO": pass}
an old drill, or one that measured nothing, is unknown:
  at: 2026-06-01
  given:
    recovery_objectives: *objectives
    recovery_drills: [{repo: shop, path: dr.md, line: 9, scope: Orders, held_on: 2024-01-10, rto_s: 900}]
  expect: {"shop/dr.md#Orders.RTO": unknown, "shop/dr.md#Orders.RPO": unknown}
