import pytest
from pydantic import ValidationError

from trueup.collectors.code.publish.climb import publishing
from trueup.config.code import CodeSettings
from trueup.config.section import explain_invalid

BUS = """
    import { Producer } from 'kafkajs';
    export interface Events { publish(topic: string, payload: unknown): void }
    export class Bus implements Events {
      constructor(private producer: Producer) {}
      publish(topic: string, payload: unknown) { this.producer.send({ topic, messages: [payload] }); }
    }"""


def orders(type_name, module, method="publish", mark="", decorator=""):
    return f"""
        import {{ {type_name} }} from '{module}';
        export class Orders {{
          constructor({decorator} private events: {type_name}) {{}}
          place(id: string) {{ this.events.{method}('placed', {{ id }}); }} {mark and "// => " + mark}
        }}"""


@pytest.fixture
def kinds(program_of):
    def run(files, **settings):
        program = program_of(files)
        program.settings = CodeSettings.model_validate(settings)
        return [(site.call.file.path, site.kind, site.topic) for site in publishing(program).sites]

    return run


@pytest.mark.parametrize("used", ["Bus", "Events"])
@pytest.mark.parametrize(
    ("wrapper", "kind"),
    [
        ({"type": "Events", "kind": "outbox"}, "outbox"),
        ({"type": "Bus", "kind": "outbox"}, "outbox"),
        ({"type": "Bus", "kind": "ephemeral", "module": "bus.*"}, "ephemeral"),
        ({"type": "Bus", "kind": "outbox", "module": "other/*"}, "direct"),
        ({"type": "Bus", "kind": "outbox", "service": "billing"}, "direct"),
    ],
)
def test_a_declaration_wins_over_the_body(kinds, used, wrapper, kind):
    files = {"bus.ts": BUS, "orders.ts": orders(used, "./bus")}
    assert kinds(files, wrappers=[{"method": "publish", **wrapper}]) == [("orders.ts", kind, "placed")]


def test_outside_wrappers_and_sinks_can_be_declared(kinds):
    files = {"orders.ts": orders("Pigeon", "@acme/post", "fly")}
    wrapper = {"type": "Pigeon", "method": "fly", "kind": "outbox", "module": "@acme/*"}
    sink = {"system": "Pigeon", "methods": "fly", "modules": "@acme/post", "topic": "0", "payload": "1"}
    assert kinds(files) == []
    assert kinds(files, wrappers=[wrapper]) == [("orders.ts", "outbox", "placed")]
    assert kinds(files, sinks=[sink]) == [("orders.ts", "direct", "placed")]


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"types": "("}, "sinks[1].types: is not a regular expression"),
        ({"topic": "x.."}, "does not pick an argument"),
        ({"methods": "bus.send"}, "one bare name"),
        ({"module": "x"}, "Did you mean `modules`?"),
    ],
)
def test_a_wrong_sink_is_explained(wrong, message):
    with pytest.raises(ValidationError) as caught:
        CodeSettings.model_validate({"sinks": [{"system": "x", "methods": "send", **wrong}]})
    assert message in explain_invalid(caught.value)


@pytest.mark.parametrize(
    ("type_name", "module", "method", "kind"),
    [
        ("KafkaService", "@acme/common", "publish", "direct"),
        ("OutboxService", "@acme/common", "enqueue", "outbox"),
        ("EventPublisher", "@acme/common", "publish", "unresolved"),
        ("EventBus", "@nestjs/cqrs", "publish", ""),
        ("MailService", "@acme/common", "send", ""),
        ("BlogService", "@acme/common", "publish", ""),
    ],
)
def test_a_wrapper_from_another_package(assert_sites, type_name, module, method, kind):
    assert_sites({"orders.ts": orders(type_name, module, method, kind)})


@pytest.mark.parametrize(("token", "kind"), [("SAFE", "outbox"), ("FAST", "direct"), ("OTHER", "unresolved")])
def test_nest_tokens_pick_the_implementation(assert_sites, token, kind):
    assert_sites(
        {
            "bus.ts": BUS,
            "stored.ts": """
                import { Events } from './bus';
                export class Stored implements Events {
                  publish(topic: string, payload: unknown) {
                    this.db.outbox.create({ data: { topic, payload } });
                  }
                }""",
            "module.ts": "[{ provide: SAFE, useClass: Stored }, { provide: FAST, useClass: Bus }];",
            "orders.ts": orders("Events", "./bus", mark=kind, decorator=f"@Inject({token})"),
        }
    )


def test_republishing_is_not_direct(assert_sites):
    assert_sites(
        {
            "bus.ts": BUS,
            "consumer.ts": """
                import { Bus } from './bus';
                export class Consumer {
                  constructor(private bus: Bus) {}
                  fail(message) { this.bus.publish('orders.dlq', message); } // => retry
                  scheduleRetry(topic, message) { this.bus.publish(topic, message); } // => retry
                  retryPayment(id) { this.bus.publish('payment.requested', { id }); } // => direct
                }""",
        }
    )
