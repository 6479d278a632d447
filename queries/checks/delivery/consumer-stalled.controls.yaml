fires on entries that wait, read or not:
  given:
    stream_consumers:
      - {env: prod, subject: unread, lag: 9, has_unread: true, oldest_unread_s: 7200, pending: 0}
      - {env: prod, subject: unacknowledged, lag: 0, has_unread: false, pending: 9, oldest_pending_s: 7200}
      - {env: prod, subject: old-redis, has_unread: true, oldest_unread_s: 7200, pending: 0}
    exported_lags:
      - {env: prod, subject: kafka, lag: 50, stuck_partitions: 1, window_s: 900}
      - {env: prod, subject: pubsub, lag: 50, oldest_s: 7200}
  expect: {unread: fail, unacknowledged: fail, old-redis: fail, kafka: fail, pubsub: fail}
  fault_keys: {unread: [unread], unacknowledged: [unacknowledged], kafka: []}
quiet on a large backlog that moves:
  given:
    stream_consumers: [{env: prod, subject: redis, lag: 9000, has_unread: true, oldest_unread_s: 4, pending: 0}]
    exported_lags:
      - {env: prod, subject: kafka, lag: 9000, stuck_partitions: 0}
      - {env: prod, subject: pubsub, lag: 9000, oldest_s: 4}
  expect: {redis: pass, kafka: pass, pubsub: pass}
unknown lag is not zero:
  given:
    stream_consumers:
      - {env: prod, subject: no-lag, has_unread: false, pending: 0}
      - {env: prod, subject: counters, lag: 3, has_unread: true, pending: 0}
    exported_lags: [{env: prod, subject: kafka, doubt: no current series}]
  expect: {no-lag: unknown, counters: unknown, kafka: unknown}
