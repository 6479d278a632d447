import pytest

BUS = """
    import { Producer } from 'kafkajs';
    export class Bus {
      constructor(private readonly producer: Producer) {}
      async publish(topic: string, payload: unknown) {
        await this.producer.send({ topic, messages: [{ value: JSON.stringify(payload) }] });
      }
    }
"""

CASES = {
    "clients": {
        "a.ts": """
            import { Kafka } from 'kafkajs';
            import * as amqp from 'amqplib';
            import Redis from 'ioredis';
            import { connect } from 'nats';
            import { SNSClient, PublishCommand } from '@aws-sdk/client-sns';
            import { SQSClient, SendMessageCommand, DeleteMessageCommand } from '@aws-sdk/client-sqs';
            import { PubSub } from '@google-cloud/pubsub';
            import { ServiceBusClient } from '@azure/service-bus';
            export async function ship(id: string) {
              await new Kafka({}).producer().send({ topic: 'k', messages: [{ value: id }] }); // => direct k
              const link = await (await amqp.connect('amqp://x')).createChannel();
              link.publish('exchange', 'r', Buffer.from(id)); // => direct r
              await new Redis().xadd('s', '*', 'id', id); // => direct s
              (await connect()).jetstream().publish('n', id); // => direct n
              const command = new PublishCommand({ TopicArn: 'arn', Message: id });
              await new SNSClient({}).send(command); // => direct arn
              const sqs = new SQSClient({});
              await sqs.send(new SendMessageCommand({ QueueUrl: 'q', MessageBody: id })); // => direct q
              await sqs.send(new DeleteMessageCommand({ QueueUrl: 'q' }));
              await new PubSub().topic('g').publishMessage({ json: { id } }); // => direct g
              await new ServiceBusClient('x').createSender('z').sendMessages({ body: id }); // => direct z
            }
        """
    },
    "look-alikes": {
        "a.ts": """
            import { EventEmitter2 } from '@nestjs/event-emitter';
            import { EventBus } from '@nestjs/cqrs';
            import { ClientKafka } from '@nestjs/microservices';
            import { Response } from 'express';
            class Posts { publish(id: string) {} }
            export class Api {
              constructor(private local: EventEmitter2, private bus: EventBus, private kafka: ClientKafka,
                          private producer: Posts) {}
              create(res: Response, id: string) {
                this.local.emit('created', { id });
                this.bus.publish({ id });
                this.producer.publish(id);
                this.kafka.send('question', { id });
                // this.kafka.emit('old', { id });
                this.kafka.emit('created', { id }); // => direct created
                res.send('ok');
              }
            }
        """
    },
    "a site builds the event or picks its type": {
        "bus.ts": BUS,
        "topics.ts": """
            const PREFIX = 'orders';
            export const TOPICS = { PAID: `${PREFIX}.paid` } as const;
            export enum Topic { Lost = 'orders.lost' }
        """,
        "orders.ts": """
            import { Bus } from './bus';
            import { TOPICS, Topic } from './topics';
            export class Orders {
              constructor(private readonly bus: Bus) {}
              paid(order: Order) {
                return this.bus.publish(TOPICS.PAID, order); // => direct orders.paid
              }
              lost(ids: string[]) {
                ids.forEach((id) => this.bus.publish(Topic.Lost, { id })); // => direct orders.lost
              }
              private announce(event: ShippedEvent) {
                return this.bus.publish('orders.shipped', event);
              }
              ship(order: Order) {
                this.paid(order);
                this.announce({ id: order.id }); // => direct orders.shipped
              }
              onRetry(message: RetryMessage) {
                this.bus.publish('orders.retry', { ...message, attempt: 2 }); // => retry orders.retry
              }
              start() { this.onRetry(next()); }
            }
        """,
    },
    "an unused wrapper is no site": {"bus.ts": BUS},
    "the receiver's type tells an outbox from a broker": {
        "bus.ts": BUS,
        "ports.ts": "export interface Events { publish(topic: string, payload: unknown): Promise<void> }",
        "stored.ts": """
            import { Events } from './ports';
            export class Stored implements Events {
              async publish(topic: string, payload: unknown) {
                await this.pool.query('INSERT INTO app.outbox (t, p) VALUES ($1, $2)', [topic, payload]);
              }
              async sweep() { await this.pool.query('DELETE FROM app.outbox'); }
            }
        """,
        "use.ts": """
            import { Bus } from './bus';
            import type { Events } from './ports';
            export function pay(one: Events, other: Bus, id: string) {
              one.publish('paid', { id }); // => outbox paid
              other.publish('paid', { id }); // => direct paid
            }
        """,
    },
    "an interface that is both stored and sent is unresolved": {
        "a.ts": """
            import Redis from 'ioredis';
            interface Events { publish(topic: string, payload: object): void }
            class Sent implements Events {
              private redis = new Redis();
              publish(topic: string, payload: object) { this.redis.publish(topic, JSON.stringify(payload)); }
            }
            class Stored implements Events {
              publish(topic: string, payload: object) { db.insert(outbox).values({ topic, payload }); }
            }
            export function pay(events: Events) {
              events.publish('paid', { at: 1 }); // => unresolved
            }
        """
    },
    "outbox writes and their relay": {
        "bus.ts": BUS,
        "a.ts": """
            import { Repository, EntityManager } from 'typeorm';
            import { Bus } from './bus';
            export class Orders {
              constructor(private rows: Repository<OutboxRow>, private bus: Bus) {}
              async place(tx, manager: EntityManager, id: string) {
                await tx.outboxEvent.create({ data: { topic: 'placed', id } }); // => outbox placed
                const row = manager.create(OutboxRow, { id });
                await manager.save(row); // => outbox
                await knex('outbox').insert({ id }); // => outbox
                await db.insert(outbox).values({ id }); // => outbox
                await tx.$executeRaw`insert into "Outbox" (id) values (${id})`; // => outbox
                await tx.inbox.create({ data: { id } });
              }
              async tick() {
                for (const row of await this.rows.find()) {
                  await this.bus.publish(row.topic, row.payload); // => relay
                  row.sent = true;
                  await this.rows.save(row);
                }
              }
            }
        """,
    },
    "an event log that a poller sends is an outbox, and a namesake elsewhere is not": {
        "services/mail/seen.ts": """
            class PendingEvent {}
            export const seen = (rows: Repository<PendingEvent>) => rows.save(new PendingEvent());
        """,
        "bus.ts": BUS,
        "a.ts": """
            import { Bus } from './bus';
            export async function place(id: string) {
              await prisma.pendingEvent.create({ data: { topic: 'placed', payload: { id } } }); // => outbox
            }
            export async function drain(bus: Bus) {
              for (const row of await prisma.pendingEvent.findMany()) {
                await bus.publish(row.topic, row.payload); // => relay
                await prisma.pendingEvent.delete({ where: { id: row.id } });
              }
            }
        """,
    },
    "an active record is its own payload": {
        "a.ts": """
            async function store(event: object, session: Session) {
              const row = new OutboxModel(event);
              await row.save({ session });
            }
            export const pay = (id: string) => store({ type: 'paid', id }, open()); // => outbox paid
        """
    },
    "CommonJS without types": {
        "kafka.js": """
            const { Kafka } = require('kafkajs');
            const out = new Kafka({}).producer();
            const emit = async ({ topic, payload }) => out.send({ topic, messages: [{ value: payload }] });
            module.exports = { emit };
        """,
        "notifier.js": """
            class Notifier {
              constructor(channel) { this.channel = channel; }
              notify(queue, message) { this.channel.sendToQueue(queue, Buffer.from(message)); }
            }
            module.exports = new Notifier(open());
        """,
        "routes.js": """
            const kafka = require('./kafka');
            const { emit } = require('./kafka');
            const mail = require('./notifier');
            app.post('/', async (req, res) => {
              await kafka.emit({ topic: 'a', payload: req.body }); // => direct a
              await emit({ topic: 'b', payload: req.body }); // => direct b
              mail.notify('c', req.body); // => direct c
              res.send('ok');
            });
        """,
    },
    "a wrapper in another package": {
        "package.json": '{"dependencies": {"@acme/messaging": "1"}}',
        "a.ts": """
            import { KafkaService, OutboxService, EventPublisher, Publisher, Mailer } from '@acme/messaging';
            class PaidPublisher extends Publisher<Paid> {}
            export class Orders {
              constructor(private a: KafkaService, private b: OutboxService, private c: EventPublisher,
                          private d: Mailer) {}
              pay(id: string) {
                this.a.publish('paid', { id }); // => direct paid
                this.b.enqueue('paid', { id }); // => outbox
                this.c.publish('paid', { id }); // => unresolved
                new PaidPublisher(link).publish({ id }); // => unresolved
                this.d.send('paid', { id });
              }
            }
        """,
    },
    "a comment with a reason marks a site as ephemeral": {
        "bus.ts": BUS,
        "a.ts": """
            import { Bus } from './bus';
            export function typing(bus: Bus) {
              // trueup: ephemeral the next keystroke replaces it
              bus.publish('typing', {}); // => ephemeral
              // trueup: ephemeral
              bus.publish('sent', {}); // => direct
            }
        """,
    },
    "cycles end": {
        "a.ts": """
            import { B } from './b';
            export class A extends B {
              publish(topic: string, payload: object) { this.again(topic, payload); }
              again(topic: string, payload: object) {
                let x = y, y = x;
                x.publish(topic, payload);
                this.redis.xadd(topic, '*', payload).catch(() => this.publish(topic, payload));
              }
            }
            new A().publish('a', {}); // => direct a
        """,
        "b.ts": "import { A } from './a'; export class B extends A {}",
    },
}


@pytest.mark.parametrize("case", CASES)
def test_sites(case, assert_sites):
    assert_sites(CASES[case])


def test_a_chain_crosses_workspace_packages_and_each_service_keeps_its_own_wrapper(assert_sites):
    def orders(kind):
        return f"""
            import {{ Events }} from '@app/events';
            export const pay = (events: Events) => events.add('paid', {{}}); // => {kind}
        """

    sent, stored = assert_sites(
        {
            "libs/bus/package.json": '{"name": "@shop/bus"}',
            "libs/bus/src/bus.ts": BUS,
            "apps/a/events.ts": """
                import { Bus } from '@shop/bus';
                export class Events extends Bus { add(type, data: object) { this.publish(type, data); } }
            """,
            "apps/a/orders.ts": orders("direct"),
            "apps/b/events.ts": """
                export class Events { add(type: string, data: object) { db.outbox.create({ type, data }); } }
            """,
            "apps/b/orders.ts": orders("outbox"),
        }
    )
    assert (sent.service, sent.function) == ("a", "pay")
    assert sent.via == "Events.add -> Bus.publish -> producer.send (Kafka)"
    assert (stored.service, stored.via) == ("b", "Events.add -> outbox.create (outbox)")
