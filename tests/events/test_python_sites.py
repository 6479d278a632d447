import pytest

CLIENTS = [
    ("from kafka import KafkaProducer", "KafkaProducer()", 'send("paid", value=b"1")'),
    ("import aiokafka", "aiokafka.AIOKafkaProducer()", 'send_and_wait("paid", b"1")'),
    ("from confluent_kafka import Producer as P", "P({})", 'produce(topic="paid", value=b"1")'),
    ("import pika", "pika.BlockingConnection().channel()", 'basic_publish("", "paid", b"1")'),
    ("import aio_pika", "aio_pika.connect().channel().default_exchange", 'publish(b"1", routing_key="paid")'),
    ("from kombu import Connection", "Connection().Producer()", 'publish({"a": 1}, routing_key="paid")'),
    ("from faststream.kafka import KafkaBroker", "KafkaBroker()", 'publish({"a": 1}, "paid")'),
    ("import redis.asyncio as redis", "redis.from_url(URL)", 'xadd("paid", {"a": 1})'),
    ("import redis", "redis.Redis()", 'publish("paid", "1")'),
    ("import nats", "nats.connect().jetstream()", 'publish("paid", b"1")'),
    ("import boto3", 'boto3.client("sns")', 'publish(TopicArn="paid", Message="1")'),
    ("import boto3", 'boto3.client("sqs")', 'send_message(QueueUrl="paid", MessageBody="1")'),
    ("import boto3", 'boto3.client("events")', 'put_events(Entries=[{"DetailType": "paid", "Detail": "1"}])'),
    ("from google.cloud import pubsub_v1", "pubsub_v1.PublisherClient()", 'publish("paid", b"1")'),
    (
        "from azure.servicebus import ServiceBusClient",
        'ServiceBusClient().get_queue_sender(queue_name="paid")',
        'send_messages("1")',
    ),
]


@pytest.mark.parametrize(("imports", "client", "call"), CLIENTS)
def test_clients(assert_sites, imports, client, call):
    assert_sites(
        {"pay.py": f"{imports}\nout = {client}\ndef pay(order):\n    out.{call}  # => direct paid\n"}
    )


def test_wrappers_across_modules(assert_sites):
    assert_sites(
        {
            "src/shop/__init__.py": "",
            "src/shop/bus/__init__.py": "from .kafka import *",
            "src/shop/bus/kafka.py": """
                from kafka import KafkaProducer

                class Bus:
                    def __init__(self):
                        self._out: KafkaProducer | None = None

                    @property
                    def out(self):
                        return self._out

                    def publish(self, topic, payload):
                        self.out.send(topic, payload)
                """,
            "src/shop/topics.py": 'class Topics:\n    PAID = "order.paid"',
            "src/shop/pay.py": """
                from typing import Protocol
                from shop.bus import Bus
                from . import topics

                class Port(Protocol):
                    def publish(self, topic, payload): ...

                def get_bus():
                    return Bus()

                def pay(order, bus=Depends(get_bus)):
                    bus.publish(payload={"id": order.id}, topic=topics.Topics.PAID)  # => direct order.paid

                def refund(order, port: Port, post: Post):
                    port.publish("order.refunded", {"id": order.id})  # => direct order.refunded
                    post.publish()
                """,
            "src/shop/test_pay.py": 'def test(producer):\n    producer.send("a", b"1")',
        }
    )


def test_outbox_writes_and_their_relay(assert_sites):
    assert_sites(
        {
            "models.py": "class OutboxEvent(Base):\n    def mark(self):\n        self.save()",
            "orders.py": """
                from sqlalchemy import insert, text
                from models import OutboxEvent

                def place(session, order):
                    session.add(order)
                    session.add(OutboxEvent(event_type="placed", payload=order.id))  # => outbox placed
                    session.execute(insert(OutboxEvent).values(event_type="paid"))  # => outbox paid
                    OutboxEvent.objects.create(event_type="held", payload={"id": order.id})  # => outbox held
                    session.execute(text("INSERT INTO " "outbox VALUES (:id)"), {"id": order.id})  # => outbox
                    session.execute(text("DELETE FROM outbox"))

                def drain(producer):
                    for row in OutboxEvent.objects.filter(sent=False):
                        producer.send(row.topic, row.payload)  # => relay
                        row.sent = True
                        row.save()
                """,
        }
    )


def test_an_injected_function(assert_sites):
    assert_sites(
        {
            "bus.py": "import redis\ndef publish(channel, event):\n    redis.Redis().publish(channel, event)",
            "boot.py": "import bus\ndef boot(publish: Callable = bus.publish):\n    wire(publish)",
            "pay.py": 'def pay(order, publish):\n    publish("paid", {"id": order.id})  # => direct paid',
        }
    )
