MILL = "github.com/ThreeDotsLabs/watermill"


def test_published_return_values(assert_sites):
    assert_sites(
        {
            "Orders.java": """
                class Orders {
                    static final String PAID = "paid";
                    @KafkaListener(topics = "placed") @SendTo(PAID)
                    Event send(Event event) {
                        if (event.isOld()) return null;
                        return event; // => direct paid
                    }
                    @MessageMapping("/chat") @SendTo("/topic/chat")
                    String chat(String text) { return text; }
                    @RabbitListener(queues = "ask") @SendTo
                    String reply(String text) { return text; }
                    @Outgoing("inner")
                    Price tick() { return new Price(); }
                    @Incoming("inner") @Outgoing(value = "prices")
                    Price convert(Price price) { return price.inEuro(); } // => direct prices
                }
                """,
            "Quotes.kt": """
                class Quotes {
                    @Outgoing("quotes")
                    fun quote(id: Int) = Quote(id) // => direct quotes
                }
                """,
        }
    )


def test_less_usual_java_methods(assert_sites):
    assert_sites(
        {
            "Orders.java": """
                import redis.clients.jedis.JedisCluster;
                import com.microsoft.azure.servicebus.TopicClient;
                class Orders {
                    AmazonSNSAsync sns; SqsTemplate sqs; AmazonEventBridgeAsync bridge;
                    JedisCluster redis; TopicClient topic;
                    void pay() {
                        sns.publishAsync("paid", "1"); // => direct paid
                        sqs.sendManyAsync("paid", all()); // => direct paid
                        bridge.putEventsAsync(new PutEventsRequest()); // => direct
                        redis.spublish("paid", "1"); // => direct paid
                        topic.sendAsync(new Message("1")); // => direct
                    }
                }
                """
        }
    )


def test_sqlc_queries_are_judged_by_their_sql(assert_sites):
    assert_sites(
        {
            "shop/go.mod": "module acme.test/shop",
            "shop/query.sql": """
                -- name: RecordEvent :exec
                INSERT INTO outbox (topic) VALUES ($1);
                -- name: CreateOrder :exec
                -- Callers also insert into outbox.
                INSERT INTO orders (id) VALUES ($1);
                -- name: ListPending :many
                SELECT * FROM outbox;
                """,
            "shop/pay.go": """
                package shop
                import ("acme.test/shop/db"; "github.com/segmentio/kafka-go")
                func Pay(ctx context.Context, q *db.Queries, id int) {
                    q.CreateOrder(ctx, id)
                    q.RecordEvent(ctx, db.Params{Topic: "paid", ID: id}) // => outbox paid
                }
                func flush(ctx context.Context, q *db.Queries, w *kafka.Writer) {
                    rows, _ := q.ListPending(ctx)
                    for _, row := range rows {
                        w.WriteMessages(ctx, kafka.Message{Value: row.Payload}) // => relay
                    }
                }
                """,
            "audit/go.mod": "module acme.test/audit",
            "audit/log.go": "package audit\nfunc Log(q *db.Queries) { q.RecordEvent(ctx, 1) }",
        }
    )


def test_watermill_publisher_is_judged_by_its_wiring(assert_sites):
    assert_sites(
        {
            "go.mod": "module acme.test/shop",
            "orders.go": f"""
                package shop
                import ("{MILL}/message"; "{MILL}/components/cqrs")
                type Orders struct {{ stored message.Publisher; sent message.Publisher }}
                func NewOrders(a message.Publisher, b message.Publisher) *Orders {{
                    return &Orders{{stored: a, sent: b}}
                }}
                func (o *Orders) Pay(id int) {{
                    o.stored.Publish("paid", message.NewMessage(id)) // => outbox paid
                    o.sent.Publish("seen", message.NewMessage(id)) // => direct seen
                    bus, _ := cqrs.NewEventBusWithConfig(o.stored, config)
                    bus.Publish(ctx, Paid{{ID: id}}) // => outbox
                }}
                func Ship(either message.Publisher) {{
                    either.Publish("shipped", message.NewMessage(1)) // => unresolved
                }}
                """,
            "main.go": f"""
                package shop
                import ("{MILL}/message"; "{MILL}-sql/v3/pkg/sql"; "{MILL}-kafka/v3/pkg/kafka")
                func inTx(tx Tx) (message.Publisher, error) {{
                    publisher, err := sql.NewPublisher(tx)
                    if err != nil {{ return nil, err }}
                    return publisher, nil
                }}
                func main() {{
                    stored, _ := inTx(tx)
                    sent, _ := kafka.NewPublisher(config)
                    NewOrders(stored, sent)
                    Ship(stored)
                    Ship(sent)
                }}
                """,
        }
    )
