fires when the declared three days are 41:
  given:
    outbox_tables: [{env: prod, name: o, published: 9, retention_s: 259200, oldest_published_s: 3542400}]
  expect: {o: fail}
  fault_keys: {o: [sent]}
fires when the sweep skips rows that ran out of retries:
  given:
    outbox_tables:
      - {env: prod, name: o, published: 9, retention_s: 1209600, oldest_published_s: 1200000, exhausted: 600,
         oldest_exhausted_s: 7776000}
  expect: {o: fail}
quiet just before a daily sweep, and where rows are deleted on sending:
  given:
    outbox_tables:
      - {env: prod, name: swept, published: 9, retention_s: 259200, oldest_published_s: 345000}
      - {env: prod, name: deleted, style: deleted, published: 0, deleted_rows: 80}
  expect: {swept: pass, deleted: pass}
unknown without a whole, dated reading:
  given:
    outbox_tables:
      - {env: prod, name: denied, problem: SELECT was denied}
      - {env: prod, name: sampled, sample: a sample, published: 9, oldest_published_s: 60}
      - {env: prod, name: undated, published: 9}
      - {env: prod, name: empty, published: 0, deleted_rows: 0}
  expect: {denied: unknown, sampled: unknown, undated: unknown, empty: unknown}

a row may be as old as the limit, and no older:
  given:
    outbox_tables:
      - {env: prod, name: at, published: 9, retention_s: 400, oldest_published_s: 86900}
      - {env: prod, name: past, published: 9, retention_s: 400, oldest_published_s: 86901}
  expect: {at: pass, past: fail}
