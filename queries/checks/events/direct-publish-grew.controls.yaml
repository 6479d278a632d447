fires on a new site, even when another service lost one:
  given:
    publish_baselines: &main [{repo: shop, ref: origin/main, commit: 0123456789abcdef}]
    publish_changes:
      - {repo: shop, service: orders, kind: direct, change: kept, path: a.ts, line: 1}
      - {repo: shop, service: orders, kind: direct, change: added, path: a.ts, line: 2}
      - {repo: shop, service: billing, kind: direct, change: removed, path: b.ts, line: 2}
  expect: {orders: fail, billing: pass}
  fault_size: {orders: 2}
quiet on old, moved and rewritten sites:
  given:
    publish_baselines: *main
    publish_changes:
      - {repo: shop, service: orders, kind: direct, change: moved, path: a.ts, line: 1}
      - {repo: shop, service: orders, kind: unresolved, change: kept, path: a.ts, line: 2}
      - {repo: shop, service: orders, kind: direct, change: added, path: a.ts, line: 3}
      - {repo: shop, service: orders, kind: direct, change: removed, path: a.ts, line: 4}
  expect: {orders: pass}
a repository with no direct site passes, and one with no baseline is unknown:
  given:
    publish_baselines:
      - {repo: shop, ref: main, commit: 0123456789abcdef}
      - {repo: bank, ref: main, problem: git has no commit named main}
  expect: {shop: pass, bank: unknown}
what could not be read or followed on either side is unknown:
  given:
    publish_baselines: *main
    publish_changes:
      - {repo: shop, service: unfollowed, kind: unresolved, change: added, path: a.ts, line: 1}
      - {repo: shop, service: broken, kind: unread, change: added, path: b.ts}
      - {repo: shop, service: mended, kind: unread, change: removed, path: c.ts}
      - {repo: shop, service: mended, kind: direct, change: added, path: c.ts, line: 1}
      - {repo: shop, service: followed, kind: unresolved, change: removed, path: d.ts, line: 1}
      - {repo: shop, service: followed, kind: direct, change: added, path: d.ts, line: 1}
  expect: {unfollowed: unknown, broken: unknown, mended: unknown, followed: unknown}
says nothing without a ref:
  given:
    publish_baselines: []
  expect: {}
