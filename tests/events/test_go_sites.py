import pytest

AWS, MILL = "github.com/aws/aws-sdk-go", "github.com/ThreeDotsLabs/watermill"
CLIENTS = [
    ("github.com/IBM/sarama", "sarama.SyncProducer", 'SendMessage(&sarama.ProducerMessage{Topic: "paid"})'),
    ("github.com/IBM/sarama", "sarama.AsyncProducer", 'Input() <- &sarama.ProducerMessage{Topic: "paid"}'),
    ("github.com/segmentio/kafka-go", "*kafka.Writer", 'WriteMessages(ctx, kafka.Message{Topic: "paid"})'),
    (
        "github.com/confluentinc/confluent-kafka-go/v2/kafka",
        "*kafka.Producer",
        "Produce(&kafka.Message{TopicPartition: kafka.TopicPartition{Topic: &topic}}, nil)",
    ),
    ("github.com/twmb/franz-go/pkg/kgo", "*kgo.Client", "ProduceSync(ctx, &kgo.Record{Topic: topic})"),
    ("github.com/rabbitmq/amqp091-go", "*amqp091.Channel", 'Publish("", topic, false, false, body)'),
    ("github.com/redis/go-redis/v9", "*redis.Client", "XAdd(ctx, &redis.XAddArgs{Stream: topic})"),
    ("github.com/redis/go-redis/v9", "*redis.Client", "Publish(ctx, topic, body)"),
    ("github.com/nats-io/nats.go", "*nats.Conn", "Publish(topic, body)"),
    ("github.com/nats-io/nats.go/jetstream", "jetstream.JetStream", "Publish(ctx, topic, body)"),
    (f"{AWS}/service/sns", "*sns.SNS", "Publish(&sns.PublishInput{TopicArn: aws.String(topic)})"),
    (f"{AWS}-v2/service/sqs", "*sqs.Client", "SendMessage(ctx, &sqs.SendMessageInput{QueueUrl: &topic})"),
    ("cloud.google.com/go/pubsub", "*pubsub.Client", "Topic(topic).Publish(ctx, &pubsub.Message{})"),
    (
        "github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus",
        "*azservicebus.Client",
        "NewSender(topic, nil).SendMessage(ctx, body, nil)",
    ),
    (f"{MILL}/message", "message.Publisher", "Publish(topic, body)"),
]


def shop(module, client, statement):
    return {
        "go.mod": "module acme.test/shop",
        "pay.go": f"""
            package shop
            import "{module}"
            var topic = "paid"
            type Till struct {{ out {client} }}
            func (t *Till) Pay(ctx context.Context, id int) {{
                t.out.{statement}
            }}
            """,
    }


@pytest.mark.parametrize(("module", "client", "call"), CLIENTS)
def test_clients(assert_sites, module, client, call):
    assert_sites(shop(module, client, f"{call} // => direct paid"))


@pytest.mark.parametrize(
    ("module", "client", "call"),
    [
        (f"{MILL}-sql/v3/pkg/sql", "*sql.Publisher", "Publish(topic, body)"),
        (f"{MILL}/components/forwarder", "*forwarder.Publisher", "Publish(topic, body)"),
        ("database/sql", "*sql.Tx", "ExecContext(ctx, `INSERT INTO outbox VALUES ($1)`, id)"),
        ("github.com/jackc/pgx/v5", "pgx.Tx", 'Exec(ctx, "INSERT INTO app.outbox " + "VALUES ($1)", id)'),
        ("github.com/jmoiron/sqlx", "*sqlx.Tx", 'NamedExec("insert into outbox values (:id)", id)'),
        ("database/sql", "*sql.Tx", 'Exec(fmt.Sprintf("INSERT INTO %s VALUES ($1)", outboxTable), id)'),
        ("gorm.io/gorm", "*gorm.DB", "Create(&OutboxEvent{ID: id})"),
        ("acme.test/shop/db", "*db.Queries", "InsertOutboxEvent(ctx, db.InsertOutboxEventParams{ID: id})"),
    ],
)
def test_outbox_writes(assert_sites, module, client, call):
    assert_sites(shop(module, client, f"{call} // => outbox"))


def test_look_alikes(assert_sites):
    assert_sites(shop("database/sql", "*sql.Tx", 'Exec("UPDATE outbox SET sent = true")'))
    assert_sites(shop(f"{MILL}/pubsub/gochannel", "*gochannel.GoChannel", "Publish(topic, body)"))


def test_interfaces_are_told_apart_by_their_parameters(assert_sites):
    assert_sites(
        {
            "go.mod": "module acme.test/shop",
            "bus/bus.go": """
                package bus
                import "github.com/nats-io/nats.go"
                type Bus struct { *nats.Conn }
                """,
            "bus/send.go": """
                package bus
                func (b *Bus) Emit(key, topic string, payload []byte) error {
                    return b.Conn.Publish(topic, payload)
                }
                """,
            "store/store.go": """
                package store
                import ("database/sql"; "acme.test/shop/orders")
                type Store struct { tx *sql.Tx }
                func (s Store) Emit(key, topic string, event orders.Event) error {
                    data, _ := json.Marshal(event)
                    _, err := s.tx.Exec("INSERT INTO outbox VALUES ($1, $2)", topic, data)
                    return err
                }
                """,
            "orders/ports.go": """
                package orders
                const Paid = "paid"
                type Event struct { ID int }
                type Now interface { Emit(key, topic string, payload []byte) error }
                type Later interface { Emit(key, topic string, event Event) error }
                """,
            "orders/pay.go": """
                package orders
                func Pay(now Now, later Later, id int) {
                    now.Emit("k", Paid, []byte("1")) // => direct paid
                    later.Emit("k", Paid, Event{ID: id}) // => outbox
                }
                """,
        }
    )


def test_watermill_publisher_is_what_was_assigned(assert_sites):
    assert_sites(
        {
            "pay.go": f"""
                package shop
                import ("{MILL}/message"; "{MILL}-sql/v3/pkg/sql")
                func Pay(tx Tx, id int) {{
                    var publisher message.Publisher
                    publisher, err = sql.NewPublisher(tx)
                    publisher.Publish("paid", message.NewMessage(id)) // => outbox paid
                }}
                """
        }
    )


def test_sqlc_store_and_its_relay(assert_sites):
    assert_sites(
        {
            "go.mod": "module acme.test/shop",
            "db/query.sql.go": "// Code generated by sqlc. DO NOT EDIT.\npackage db\ntype Queries struct{}",
            "orders/pay.go": """
                package orders
                import ("acme.test/shop/db"; "github.com/segmentio/kafka-go")
                type Service struct { q *db.Queries; w *kafka.Writer }
                func (s *Service) Pay(ctx context.Context, id int) {
                    s.inTx(ctx, func(tx Tx) error {
                        q := s.q.WithTx(tx)
                        return q.CreateOutboxEvent(ctx, db.Params{Topic: "paid", ID: id}) // => outbox paid
                    })
                }
                func (s *Service) flush(ctx context.Context) {
                    rows, _ := s.q.ListOutboxEvents(ctx)
                    for _, row := range rows {
                        s.w.WriteMessages(ctx, kafka.Message{Value: row.Payload}) // => relay
                    }
                }
                """,
        }
    )


def test_relay_that_scans_rows(assert_sites):
    assert_sites(
        {
            "poll.go": """
                package shop
                import ("database/sql"; "github.com/nats-io/nats.go")
                func poll(db *sql.DB, nc *nats.Conn) {
                    rows, _ := db.Query("SELECT topic, payload FROM outbox")
                    for rows.Next() {
                        var topic, payload string
                        rows.Scan(&topic, &payload)
                        nc.Publish(topic, []byte(payload)) // => relay
                    }
                }
                func pollBatch(db *sql.DB, nc *nats.Conn) {
                    rows, _ := db.Query("SELECT topic, payload FROM outbox")
                    var batch []row
                    for rows.Next() {
                        var r row
                        rows.Scan(&r.Topic, &r.Payload)
                        batch = append(batch, r)
                    }
                    for _, one := range batch {
                        nc.Publish(one.Topic, one.Payload) // => relay
                    }
                }
                """
        }
    )


def test_client_behind_an_interface_and_a_name_from_another_package(assert_sites):
    assert_sites(
        {
            "go.mod": "module acme.test/shop",
            "orders/a/topics.go": 'package a\nconst Paid = "wrong"',
            "orders/topics.go": 'package orders\nconst Paid = "paid"',
            "orders/pay.go": f"""
                package orders
                import "{AWS}-v2/service/sns"
                type API interface {{ Publish(ctx context.Context, in *sns.PublishInput) error }}
                func Pay(api API, id int) {{
                    api.Publish(ctx, &sns.PublishInput{{TopicArn: aws.String(Paid)}}) // => direct paid
                }}
                """,
        }
    )


def test_closures(assert_sites):
    assert_sites(
        {
            "pay.go": """
                package shop
                import "github.com/nats-io/nats.go"
                func Pay(nc *nats.Conn, id int) {
                    emit := func(topic string, payload []byte) { nc.Publish(topic, payload) }
                    go func() {
                        emit("paid", encode(id)) // => direct paid
                    }()
                }
                """
        }
    )
