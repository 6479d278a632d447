import pytest

from trueup.tables.code import PublishSite

# The client's class, the call, and what it is.
CLIENTS = [
    ("org.springframework.kafka.core.KafkaTemplate", 'send("paid", id, body)', "direct paid"),
    ("org.apache.kafka.clients.producer.Producer", 'send(new ProducerRecord("paid", body))', "direct paid"),
    ("org.springframework.amqp.core.AmqpTemplate", 'convertAndSend("shop", "paid", body)', "direct paid"),
    ("com.rabbitmq.client.Channel", 'basicPublish("shop", "paid", null, body)', "direct paid"),
    ("org.springframework.cloud.stream.function.StreamBridge", 'send("paid", body)', "direct paid"),
    ("org.springframework.jms.core.JmsTemplate", 'convertAndSend("paid", body)', "direct paid"),
    ("jakarta.jms.JMSContext", "createProducer().send(queue, body)", "direct"),
    ("org.springframework.data.redis.core.RedisTemplate", 'opsForStream().add("paid", body)', "direct paid"),
    ("org.springframework.data.redis.core.RedisTemplate", 'convertAndSend("paid", body)', "direct paid"),
    ("redis.clients.jedis.Jedis", 'xadd("paid", id, body)', "direct paid"),
    ("io.lettuce.core.api.sync.RedisCommands", 'publish("paid", body)', "direct paid"),
    ("org.redisson.api.RedissonClient", 'getTopic("paid").publish(body)', "direct paid"),
    ("org.redisson.api.RedissonClient", 'getStream("paid").add(body)', "direct paid"),
    ("io.nats.client.JetStream", 'publish("paid", body)', "direct paid"),
    ("software.amazon.awssdk.SnsClient", 'publish(Request.builder().topicArn("p").build())', "direct p"),
    ("software.amazon.awssdk.SqsClient", 'sendMessage(Request.builder().queueUrl("p").build())', "direct p"),
    ("software.amazon.awssdk.EventBridgeClient", "putEvents(body)", "direct"),
    ("com.google.cloud.pubsub.v1.Publisher", "publish(body)", "direct"),
    ("com.azure.messaging.servicebus.ServiceBusSenderClient", "sendMessage(body)", "direct"),
    ("org.eclipse.microprofile.reactive.messaging.Emitter", "send(body)", "direct"),
    ("org.springframework.jdbc.core.JdbcTemplate", 'update("INSERT INTO " + "outbox (a)", body)', "outbox"),
    ("jakarta.persistence.EntityManager", "persist(new OutboxRow(body))", "outbox"),
    ("org.jooq.DSLContext", "insertInto(OUTBOX).set(OUTBOX.BODY, body).execute()", "outbox"),
    ("org.springframework.context.ApplicationEventPublisher", "publishEvent(body)", None),
    ("org.springframework.messaging.simp.SimpMessagingTemplate", 'convertAndSend("/a", body)', None),
    ("org.springframework.mail.javamail.JavaMailSender", "send(body)", None),
    ("org.springframework.web.servlet.mvc.method.annotation.SseEmitter", "send(body)", None),
    ("java.net.http.HttpClient", "send(body, handler)", None),
]


@pytest.mark.parametrize(("client", "call", "expected"), CLIENTS)
def test_each_client_reads_the_same_in_both_languages(assert_sites, client, call, expected):
    name, mark = client.rpartition(".")[2], f"// => {expected}" if expected else ""
    java = f"import {client};\nclass A {{\n{name} c;\nvoid pay() {{\nc.{call}; {mark}\n}}\n}}\n"
    kotlin = f"import {client}\nclass B(val c: {name}) {{\nfun pay() {{\nc.{call} {mark}\n}}\n}}\n"
    assert_sites({"A.java": java, "B.kt": kotlin.replace("new ", "")})


BUS = """
    package shop;
    public interface Bus { void publish(String topic, Object event); }
    @RequiredArgsConstructor
    class KafkaBus implements Bus {
        private final KafkaTemplate<String, Object> kafka;
        public void publish(String topic, Object event) { kafka.send(topic, event); }
    }
"""


def test_kotlin_climbs_through_a_java_interface(assert_sites):
    caller = """
        import shop.Bus
        class Orders(private val bus: Bus) {
            fun pay(id: Long) = bus.publish(event = Paid(id), topic = PAID) // => direct orders.paid
            companion object {
                const val PAID = "orders.paid"
            }
        }
    """
    assert_sites({"Bus.java": BUS, "Orders.kt": caller})


def test_a_library_type_is_not_taken_for_a_namesake(rows_of):
    caller = 'import other.Bus; class A { Bus b; void pay() { b.publish("x", new Paid()); } }'
    assert {site.kind for site in rows_of({"Bus.java": BUS, "A.java": caller}, PublishSite)} <= {"unresolved"}


def test_builders_references_and_status_callbacks(assert_sites):
    source = """
        interface OutboxRepository extends JpaRepository<OutboxRow, Long> {}
        class Events {
            OutboxRepository rows;
            void append(DomainEvent event) { rows.save(OutboxRow.builder().payload(event).build()); }
            void updateStatus(OutboxRow message) { rows.save(message); }
        }
        class Orders {
            @Getter Events events;
            void pay(Order order) {
                orders.save(order);
                order.drain().forEach(this.getEvents()::append); // => outbox
            }
            void start() { poller.onSent(events::updateStatus); }
        }
    """
    assert_sites({"Orders.java": source})


@pytest.mark.parametrize(
    "write",
    [
        'db.sql("insert into outbox values (?)").param(event).update();',
        'var s = db.prepareStatement("insert into outbox values (?)"); s.setObject(1, event);',
        'db.sql("select pg_logical_emit_message(true, ?, ?)").params("shop", event).query();',
    ],
)
def test_values_bound_after_the_sql_are_its_payload(assert_sites, write):
    source = f"""
        class Orders {{
            void store(Object event) {{ {write} }}
            void pay() {{
                store(new Paid()); // => outbox
            }}
        }}
    """
    assert_sites({"Orders.java": source})


def test_exposed_insert_and_implicit_parameter(assert_sites):
    source = """
        object OutboxTable : Table("outbox")
        fun store(event: DomainEvent) {
            OutboxTable.insert { it[payload] = event.toJson() }
        }
        fun storeAll(events: List<DomainEvent>) = events.forEach { store(it) }
        fun pay(id: Long) {
            storeAll(listOf(Paid(id))) // => outbox
        }
    """
    assert_sites({"Orders.kt": source})


def test_an_in_process_event_counts_where_a_listener_stores_it(assert_sites):
    source = """
        interface Outgoing {}
        record Paid(long id) implements Outgoing {}
        record Viewed(long id) {}
        class Recorder {
            OutboxRepository rows;
            @TransactionalEventListener(phase = BEFORE_COMMIT)
            void on(Outgoing event) { rows.save(new OutboxRow(event)); }
        }
        class Orders {
            ApplicationEventPublisher events;
            void raise(Object event) { events.publishEvent(event); }
            void pay() {
                events.publishEvent(new Paid(1)); // => outbox
                raise(new Paid(2)); // => outbox
                raise(new Viewed(1));
            }
        }
    """
    assert_sites({"Orders.java": source})


@pytest.mark.parametrize(("starter", "kind"), [("jdbc", "outbox"), ("core", "direct")])
def test_modulith_externalises_marked_events(assert_sites, starter, kind):
    source = f"""
        @Externalized("orders.paid") record Paid(long id) {{}}
        record Viewed(long id) {{}}
        class Orders {{
            ApplicationEventPublisher events;
            void pay() {{
                events.publishEvent(new Paid(1)); // => {kind}
                events.publishEvent(new Viewed(1));
            }}
        }}
    """
    assert_sites({"Orders.java": source, "pom.xml": f"<artifactId>spring-modulith-starter-{starter}"})


def test_debezium_exported_events(assert_sites):
    source = """
        class Orders {
            @Inject Event<ExportedEvent<?, ?>> exported;
            @Inject Event<Viewed> local;
            void pay() {
                exported.fire(new Paid(1)); // => outbox
                local.fire(new Viewed(1));
            }
        }
    """
    assert_sites({"Orders.java": source})


def test_extension_function_is_a_wrapper(assert_sites):
    wrapper = "fun KafkaTemplate<String, Any>.emit(topic: String, event: Any) = send(topic, event)\n"
    caller = """
        class Orders(val kafka: KafkaTemplate<String, Any>) {
            fun pay() = kafka.emit("paid", Paid(1)) // => direct paid
        }
    """
    assert_sites({"Kafka.kt": wrapper, "Orders.kt": caller})


def test_annotated_interface_methods(assert_sites):
    source = """
        import io.micronaut.configuration.kafka.annotation.*;
        interface Client { @Topic("paid") void sendPaid(Paid event); void sendMail(Paid event); }
        interface Rows { @Query("insert into outbox (body) values (:body)") void append(String body); }
        class Orders {
            Client client;
            Rows rows;
            void pay() {
                client.sendPaid(new Paid()); // => direct
                client.sendMail(new Paid());
                rows.append("paid"); // => outbox
            }
        }
    """
    assert_sites({"Orders.java": source})


def test_a_spring_message_has_its_topic_in_a_header(assert_sites):
    source = """
        class Orders {
            KafkaTemplate<String, Paid> kafka;
            void pay() {
                var message = MessageBuilder.withPayload(new Paid()).setHeader(TOPIC, "paid").build();
                kafka.send(message); // => direct paid
            }
        }
    """
    assert_sites({"Orders.java": source})
