import pytest

from trueup.tables.consumers import Consumer

NEST = "class C {\n@EventPattern('paid')\nasync on(event) {\n%s\n}\n}"
ADD = "await this.db.card.update({ where: { id: event.card }, data: { points: { increment: 1 } } });"
CLAIM = "db.query('INSERT INTO inbox (event_id) VALUES ($1) ON CONFLICT DO NOTHING', [event.id])"
INSERT = "await this.db.query('INSERT INTO fees (payment, amount) VALUES ($1, $2)', [event.id, event.fee]);"
FEES = "CREATE TABLE fees (id serial PRIMARY KEY, amount numeric(9, 2), payment text);"


@pytest.mark.parametrize(
    ("body", "schema", "cover"),
    [
        (ADD, "", "none"),
        (f"if (event.fresh) {ADD}", "", "unknown"),
        (f"guard(event); {ADD}", "", "unknown"),
        (f"const won = await {CLAIM}; if (!won.rowCount) return; {ADD}", "", "inbox"),
        (f"await {CLAIM}; {ADD}", "", "unknown"),
        (f"this.mail.send(event); const won = await {CLAIM}; if (!won.rowCount) return;", "", "unknown"),
        (f"// trueup: idempotent points are rebuilt nightly\n{ADD}", "", "declared"),
        (f"// trueup: idempotent\n{ADD}", "", "unknown"),
        (INSERT, FEES, "none"),
        (INSERT, f"{FEES} CREATE UNIQUE INDEX one ON fees (payment);", "unique key"),
        (INSERT, "", "unknown"),
        ("await this.db.card.upsert({ where: { id: event.id } });", "", "unique key"),
        ("await this.db.card.upsert({ where: { id: randomUUID() } });", "", "unknown"),
        ("await this.db.card.upsert({ where: { id: event.id } }); this.mail.send(event);", "", "unknown"),
    ],
)
def test_cover(rows_of, body, schema, cover):
    (row,) = rows_of({"c.ts": NEST % body, "schema.sql": schema}, Consumer)
    assert (row.function, row.topic, row.cover) == ("C.on", "paid", cover)


@pytest.mark.parametrize(
    ("path", "text", "function"),
    [
        ("A.java", 'class A { @KafkaListener(topics = "t") void on(E e) { go(); } void go() {} }', "A.on"),
        (
            "A.kt",
            'class A {\n  @RabbitListener(queues = ["t"])\n  fun on(e: E) {\n    go()\n  }\n}\n',
            "A.on",
        ),
        (
            "A.cs",
            "class A : IConsumer<E> { public Task Consume(ConsumeContext<E> c) { Go(); } }",
            "A.Consume",
        ),
        ("a.py", "from celery import shared_task\n@shared_task\ndef on(e):\n    go()\n", "on"),
        (
            "a.py",
            "from kafka import KafkaConsumer\n"
            "def run(topic, handler):\n    for m in KafkaConsumer(topic):\n        handler(m)\n"
            "def on(m):\n    go()\ndef main():\n    run('t', on)\n",
            "on",
        ),
        (
            "a.go",
            'package a\nimport "github.com/segmentio/kafka-go"\n'
            "func on(r *kafka.Reader) { r.FetchMessage(c) }\n",
            "on",
        ),
        ("a.ts", "function on(m) { go(); }\nconsumer.run({ eachMessage: on });", "on"),
    ],
)
def test_each_language(rows_of, path, text, function):
    assert [row.function for row in rows_of({path: text}, Consumer)] == [function]


def test_look_alikes_are_no_consumers(rows_of):
    files = {"a.ts": "limiter.consume(key); job.run({});", "A.java": "class A { void f() { queue.poll(); } }"}
    assert rows_of(files, Consumer) == []
