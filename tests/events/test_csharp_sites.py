import pytest


@pytest.mark.parametrize(
    ("client", "call", "expected"),
    [
        ("IPublishEndpoint", "Publish<Placed>(new { Id = id })", "direct"),
        (
            "IProducer<string, string>",
            'ProduceAsync("orders", new Message<string, string> { Value = id })',
            "direct orders",
        ),
        (
            "IChannel",
            'BasicPublishAsync(exchange: "x", routingKey: "placed", body: Bytes(id))',
            "direct placed",
        ),
        (
            "ServiceBusClient",
            'CreateSender("orders").SendMessageAsync(new ServiceBusMessage(id))',
            "direct orders",
        ),
        (
            "IAmazonSimpleNotificationService",
            'PublishAsync(new PublishRequest { TopicArn = "t", Message = id })',
            "direct t",
        ),
        ("IAmazonSQS", 'SendMessageAsync("q", id)', "direct q"),
        ("IAmazonEventBridge", "PutEventsAsync(new PutEventsRequest())", "direct"),
        ("INatsConnection", 'PublishAsync("placed", id)', "direct placed"),
        ("IDatabase", 'StreamAddAsync("orders", "id", id)', "direct orders"),
        ("IConnectionMultiplexer", 'GetSubscriber().PublishAsync("orders", id)', "direct orders"),
        ("PublisherClient", "PublishAsync(id)", "direct"),
        ("ICapPublisher", 'PublishAsync("placed", id)', "outbox placed"),
        ("ShopContext", "OutboxMessages.Add(new OutboxMessage(id))", "outbox"),
        ("DbContext", "Set<OutboxMessage>().AddAsync(Row(id))", "outbox"),
        ("IKafkaService", 'PublishAsync("placed", id)', "direct placed"),
        ("IOutboxService", "Enqueue(id)", "outbox"),
        ("IEventBus", "PublishAsync(id)", "unresolved"),
        ("IMediator", "Publish(new Placed(id))", None),
        ("IPublisher", "Publish(new Placed(id))", None),
        ("List<OutboxMessage>", "Add(new OutboxMessage(id))", None),
    ],
)
def test_clients(assert_sites, client, call, expected):
    mark = f"// => {expected}" if expected else ""
    source = (
        f"class Orders({client} client) {{ async Task Place(string id) {{\nawait client.{call}; {mark}\n}} }}"
    )
    assert_sites({"Orders.cs": source})


def test_masstransit_outbox_covers_the_endpoint_but_not_the_bus(assert_sites):
    assert_sites(
        {
            "Program.cs": "x.AddEntityFrameworkOutbox<Db>(o => o.UseBusOutbox());",
            "Orders.cs": """
                class Orders(IPublishEndpoint endpoint, IBus bus) {
                    async Task Place(int id) {
                        await endpoint.Publish(new Placed(id)); // => outbox
                        await bus.Publish(new Seen(id)); // => direct
                        // trueup: ephemeral only a hint
                        await bus.Publish(new Hint(id)); // => ephemeral
                        /* trueup: ephemeral */ await bus.Publish(new Hint(id)); // => direct
                    }
                }""",
        }
    )


def test_extension_methods_are_followed(assert_sites):
    assert_sites(
        {
            "Sending.cs": """
                static class Sending {
                    public static Task Announce(this IBus bus, object message) => bus.Publish(message);
                }""",
            "Orders.cs": """
                class Orders {
                    private readonly IBus _bus;
                    Task Place(int id) => _bus?.Announce(new Placed(id)); // => direct
                }""",
        }
    )


@pytest.mark.parametrize(
    ("wiring", "kind"),
    [
        ("services.AddScoped<IEvents, Stored>();", "outbox"),
        ("services.AddScoped<IEvents, Sent>();", "direct"),
        ("var orders = new Orders(new Sent(bus));", "direct"),
        ("", "unresolved"),
    ],
)
def test_wiring_picks_the_implementation(assert_sites, wiring, kind):
    assert_sites(
        {
            "Program.cs": wiring,
            "Events.cs": """
                interface IEvents { Task Publish(object message); }
                class Sent(IBus bus) : IEvents {
                    public Task Publish(object message) => bus.Publish(message);
                }
                class Stored(ShopContext db) : IEvents {
                    public Task Publish(object message) => db.Outbox.AddAsync(new OutboxRow(message));
                }""",
            "Orders.cs": f"""
                class Orders(IEvents events) {{
                    Task Place(int id) => events.Publish(new Placed(id)); // => {kind}
                }}""",
        }
    )


def test_draining_an_aggregate_is_no_relay(assert_sites):
    source = """
        class Planner(IBus bus, IPlans plans) {
            async Task Plan(Plan plan) {
                var events = plan.GetEvents();
                await plans.SaveAsync(plan);
                foreach (var one in events) await bus.Publish(one); // => direct
            }
        }"""
    assert_sites({"Planner.cs": source})
