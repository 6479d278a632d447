fires on endless deliveries and on limits that are none:
  given:
    stream_consumers: [{env: prod, subject: billing, pending: 1, pending_sampled: 1, max_deliveries: 90}]
    redrive_policies: [{subject: none, policy: absent}, {subject: huge, policy: present, max_attempts: 1000}]
  expect: {billing: fail, none: fail, huge: fail}
  fault_keys: {none: [no-dead-letter], huge: [attempts]}
  fault_size: {huge: 1000}
quiet on a few attempts:
  given:
    stream_consumers: [{env: prod, subject: billing, pending: 1, pending_sampled: 1, max_deliveries: 3}]
    redrive_policies: [{subject: queue, policy: present, max_attempts: 5}]
  expect: {billing: pass, queue: pass}
unknown beyond the sample, and for a computed limit:
  given:
    stream_consumers: [{env: prod, subject: billing, pending: 5000, pending_sampled: 1000, max_deliveries: 3}]
    redrive_policies: [{subject: queue, policy: present}]
  expect: {billing: unknown, queue: unknown}
