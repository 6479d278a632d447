fires on entries removed unread or unacknowledged:
  given:
    stream_consumers:
      - {env: prod, subject: unread, trimmed_unread: 5, trimmed_pending: 0}
      - {env: prod, subject: pending, trimmed_pending: 2}
  expect: {unread: fail, pending: fail}
  fault_size: {unread: 5, pending: 2}
fires after the group has moved on, until the loss is old:
  given:
    stream_consumers:
      - {env: prod, server: r, stream: a, group_name: g, subject: recent, trimmed_unread: 0, trimmed_pending: 0}
      - {env: prod, server: r, stream: b, group_name: g, subject: old, trimmed_unread: 0, trimmed_pending: 0}
    history.stream_groups:
      - {env: prod, server: r, stream: b, group_name: g, trimmed_unread: 9, source: r, snapshot: "1"}
      - {env: prod, server: r, stream: a, group_name: g, trimmed_unread: 40, source: r, snapshot: "2"}
      - {env: prod, server: r, stream: a, group_name: g, trimmed_unread: 90, source: r, snapshot: "3"}
    history.sources:
      - {source: r, snapshot: "1", captured_at: "2026-03-01 09:00:00"}
      - {source: r, snapshot: "2", captured_at: "2026-06-01 09:00:00"}
      - {source: r, snapshot: "3", captured_at: "2026-06-02 09:00:00"}
  expect: {recent: fail, old: pass}
  fault_size: {recent: 90}
quiet when only finished entries went:
  given:
    stream_consumers: [{env: prod, subject: billing, trimmed_unread: 0, trimmed_pending: 0}]
  expect: {billing: pass}
unknown where Redis cannot count:
  given:
    stream_consumers: [{env: prod, subject: billing, trimmed_pending: 0}]
  expect: {billing: unknown}

one lost event is enough:
  given:
    stream_consumers: [{env: prod, subject: billing, trimmed_unread: 1, trimmed_pending: 0}]
  expect: {billing: fail}
