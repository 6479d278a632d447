fires where failures have nowhere to go:
  given:
    redis_servers: &whole [{env: prod, server: redis, is_whole: true}]
    streams: [&orders {env: prod, server: redis, stream: orders, is_dead_letter: false}]
    stream_consumers: &failing [{env: prod, server: redis, stream: orders, max_deliveries: 90}]
    redrive_policies: [{subject: none, policy: absent}, {subject: gone, policy: dangling}]
  expect: {redis/orders: fail, none: fail, gone: fail}
  fault_keys: {none: [absent], gone: [dangling]}
quiet with a dead-letter queue:
  given:
    streams: [{env: prod, server: redis, stream: orders, is_dead_letter: false, dead_letter: "orders:dlq"}]
    stream_consumers: *failing
    redrive_policies: [{subject: queue, policy: present}]
  expect: {redis/orders: pass, queue: pass}
unknown until an entry has needed one:
  given:
    redis_servers: *whole
    streams: [*orders]
    stream_consumers: [{env: prod, server: redis, stream: orders, max_deliveries: 1}]
    redrive_policies: [{subject: queue, policy: unknown}]
  expect: {redis/orders: unknown, queue: unknown}
unknown beside a dead-letter stream that may be shared:
  given:
    redis_servers: *whole
    streams: [*orders, {env: prod, server: redis, stream: dlq, is_dead_letter: true}]
    stream_consumers: *failing
  expect: {redis/orders: unknown}
unknown on a server that was read in part:
  given:
    redis_servers: [{env: prod, server: redis, is_whole: false}]
    streams: [*orders]
    stream_consumers: *failing
  expect: {redis/orders: unknown}
