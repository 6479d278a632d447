fires on one direct site among outbox sites:
  given:
    code_services: &orders [{repo: shop, service: orders, path: orders, unread_files: 0}]
    publish_sites:
      - {repo: shop, service: orders, kind: direct, path: orders/a.ts, line: 3, topic: order.paid, via: producer.send (Kafka)}
      - {repo: shop, service: orders, kind: outbox}
  expect: {orders: fail}
  fault_keys: {orders: [order.paid]}
  fault_size: {orders: 1}
quiet when only the relay and a marked site reach the broker:
  given:
    code_services: *orders
    publish_sites:
      - {repo: shop, service: orders, kind: outbox}
      - {repo: shop, service: orders, kind: relay}
      - {repo: shop, service: orders, kind: ephemeral}
  expect: {orders: pass}
a site that could not be followed may be direct:
  given:
    code_services: *orders
    publish_sites:
      - {repo: shop, service: orders, kind: outbox}
      - {repo: shop, service: orders, kind: unresolved}
  expect: {orders: unknown}
an unread file may hold a direct site, and a service that publishes nothing is not judged:
  given:
    code_services:
      - {repo: shop, service: orders, unread_files: 1}
      - {repo: shop, service: legacy, unread_files: 40}
      - {repo: shop, service: web, unread_files: 0}
    publish_sites: [{repo: shop, service: orders, kind: outbox}]
  expect: {orders: unknown, legacy: unknown}
services of one name in two repositories are judged apart:
  given:
    code_services:
      - {repo: shop, service: api, unread_files: 0}
      - {repo: bank, service: api, unread_files: 0}
    publish_sites:
      - {repo: shop, service: api, kind: direct}
      - {repo: bank, service: api, kind: outbox}
  expect: {shop/api: fail, bank/api: pass}
