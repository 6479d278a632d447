fires on a row that has waited an hour:
  given:
    outbox_tables: [{env: prod, name: o, style: marked, backlog: 40, oldest_pending_s: 3600, published: 9}]
  expect: {o: fail}
quiet while rows move, whatever ran out of retries long ago:
  given:
    outbox_tables:
      - {env: prod, name: o, style: marked, backlog: 2, oldest_pending_s: 3, published: 9, newest_published_s: 4,
         exhausted: 600, newest_exhausted_s: 7776000}
  expect: {o: pass}
a sample can fail but not pass:
  given:
    outbox_tables:
      - {env: prod, name: late, style: marked, sample: a sample, backlog: 1, oldest_pending_s: 3600, published: 9}
      - {env: prod, name: clean, style: marked, sample: a sample, backlog: 0, published: 9}
  expect: {late: fail, clean: unknown}
unknown where the relay was not seen to work:
  given:
    outbox_tables:
      - {env: prod, name: denied, problem: SELECT was denied}
      - {env: prod, name: doubted, style: unmarked, doubt: no marker, backlog: 5, oldest_pending_s: 3600}
      - {env: prod, name: empty, style: marked, backlog: 0, published: 0}
      - {env: prod, name: gave-up, style: marked, backlog: 0, published: 9, newest_published_s: 900,
         exhausted: 50, newest_exhausted_s: 20}
  expect: {denied: unknown, doubted: unknown, empty: unknown, gave-up: unknown}
a table read from the log is judged by the slots:
  given:
    outbox_tables:
      - {env: prod, name: read, style: log, slots: 1, active_slots: 1, slot_lag_bytes: 100}
      - {env: prod, name: left, style: log, slots: 1, active_slots: 0, slot_lag_bytes: 100, slot_idle_s: 3600}
      - {env: prod, name: old-server, style: log, slots: 1, active_slots: 0, slot_lag_bytes: 900000000}
      - {env: prod, name: restarting, style: log, slots: 1, active_slots: 0, slot_lag_bytes: 100, slot_idle_s: 5}
      - {env: prod, name: one-of-two, style: log, slots: 2, active_slots: 1, slot_lag_bytes: 100}
  expect: {read: pass, left: fail, old-server: fail, restarting: unknown, one-of-two: unknown}

a row may wait max_wait_s, and no longer:
  given:
    outbox_tables:
      - {env: prod, name: at, style: marked, backlog: 1, oldest_pending_s: 300, published: 9}
      - {env: prod, name: past, style: marked, backlog: 1, oldest_pending_s: 301, published: 9}
  expect: {at: pass, past: fail}
