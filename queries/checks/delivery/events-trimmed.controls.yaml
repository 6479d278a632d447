fires on entries removed unread or unacknowledged:
  given:
    stream_consumers:
      - {env: prod, subject: unread, trimmed_unread: 5, trimmed_pending: 0}
      - {env: prod, subject: pending, trimmed_pending: 2}
  expect: {unread: fail, pending: fail}
  fault_keys: {unread: [unread], pending: [unacknowledged]}
  fault_size: {unread: 5, pending: 2}
quiet when only finished entries went:
  given:
    stream_consumers: [{env: prod, subject: billing, trimmed_unread: 0, trimmed_pending: 0}]
  expect: {billing: pass}
unknown where Redis cannot count:
  given:
    stream_consumers: [{env: prod, subject: billing, trimmed_pending: 0}]
  expect: {billing: unknown}
