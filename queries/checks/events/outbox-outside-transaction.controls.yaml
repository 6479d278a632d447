fires on one write outside:
  given:
    outbox_writes: [{service: orders, placement: inside}, {service: orders, placement: outside}]
  expect: {orders: fail}
  fault_size: {orders: 1}
quiet when every write is inside:
  given:
    outbox_writes: [{service: orders, placement: inside}]
  expect: {orders: pass}
unknown where no transaction was seen:
  given:
    outbox_writes: [{service: orders, placement: inside}, {service: orders, placement: unknown}]
  expect: {orders: unknown}
