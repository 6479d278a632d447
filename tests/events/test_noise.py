"""What is worth a warning, and what admits that it was not followed."""

import pytest

from tests.support import write

PACKAGE = {"package.json": '{"name": "shop"}'}
GO = 'package kiln\nimport "github.com/nats-io/nats.go"\n'


@pytest.fixture
def scan(trueup, tmp_path):
    return lambda files, *flags: trueup.json("scan", write(tmp_path / "shop", files), *flags)


def test_a_silent_handler_warns_only_where_it_hides_a_loss(scan):
    bodies = {
        "write": "try { await this.orderRepository.save(order); } catch {}",
        "event": "try { await bus.publish('paid', order); } catch (error) { this.busy = false; }",
        "dependency": "await gatewayClient.charge(order).catch(() => {});",
        "unexplained": "try { await db.insert(order); } catch { /* ignore */ }",
        "reason": "try { await db.insert(order); } catch { /* the nightly job adds it again */ }",
        "cleanup": "try { await client.close(); } catch {}",
        "parse": "try { return JSON.parse(order); } catch { return null; }",
        "answer": "try { await db.insert(order); } catch { return false; }",
    }
    source = "\n".join(f"export async function {name}(order) {{ {body} }}" for name, body in bodies.items())
    elsewhere = dict.fromkeys(("scripts/seed.ts", "src/_generated/api.ts", "src/Cart.tsx"), source)
    found = scan(PACKAGE | elsewhere | {"src/server/orders.ts": source}, "--check", "code/silent-catch")
    rated = {
        one["subject"].partition("#")[2]: one["verdict"] == "fail" and one["severity"]
        for one in found.results
    }
    assert len(found.results) == len(bodies)
    assert rated == {
        **dict.fromkeys(("write", "event", "dependency", "unexplained"), "warning"),
        **dict.fromkeys(("reason", "cleanup", "parse"), "info"),
        "answer": False,
    }


@pytest.mark.parametrize(
    ("handler", "verdict", "words"),
    [
        ("all = errors.Join(all, err)", "pass", "reaches the caller"),
        ('l.Error().Err(err).Msg("lost")', "fail", "only logs the error"),
    ],
)
def test_go_errors_that_are_joined_or_logged_through_a_chain(scan, handler, verdict, words):
    source = f"""{GO}func Fire(nc *nats.Conn) error {{
        var all error
        if err := nc.Publish("fired", []byte("done")); err != nil {{
            {handler}
        }}
        return all
    }}"""
    [result] = scan({"go.mod": "module kiln", "kiln.go": source}).of("code/swallowed-publish")
    assert (result["verdict"], words in result["message"]) == (verdict, True)


@pytest.mark.parametrize(("wait", "verdict"), [("", "fail"), ("producer.Flush();", "pass")])
def test_a_relay_must_not_delete_what_is_only_queued(scan, wait, verdict):
    source = f"""
        using Confluent.Kafka;
        class OutboxRelay(ShopDb db, IProducer<string, string> producer) {{
            async Task Drain() {{
                var rows = await db.OutboxMessages.ToListAsync();
                foreach (var row in rows) producer.Produce(row.Topic, new Message {{ Value = row.Body }});
                {wait}
                db.OutboxMessages.RemoveRange(rows);
            }}
        }}"""
    assert [one["verdict"] for one in scan({"Relay.cs": source}).of("code/swallowed-publish")] == [verdict]


def test_tasks_and_text_messages_are_not_events(scan, trueup):
    source = """
        import boto3
        from celery import shared_task

        def remind(mobile):
            boto3.client("sns").publish(PhoneNumber=mobile, Message="Ready")
            invoice.delay(mobile)
    """
    assert scan({"pyproject.toml": "", "remind.py": source}).of("events/direct-publish") == []
    assert trueup.sql("SELECT kind, system FROM publish_sites") == [{"kind": "task", "system": "Celery"}]


def test_a_producer_with_no_site_makes_every_count_a_lower_bound(scan, trueup, tmp_path):
    files = {
        "orders/pom.xml": "",
        "orders/Orders.java": 'class Orders { KafkaTemplate kafka; void pay() { kafka.send("paid", "1"); } }',
        "ledger/pom.xml": "",
        "ledger/Ledger.java": "import org.apache.kafka.streams.KafkaStreams;\n"
        "class Ledger { KafkaStreams streams; }",
    }
    report = scan(files, "--check", "events/direct-publish")
    assert report.verdicts("events/direct-publish") == {"orders": "fail", "ledger": "unknown"}
    assert report.document["checks"][0]["detail"].startswith("at least 1 direct")
    block = "<!-- trueup:evidence publish-split\nholds: {}\n-->\n<!-- /trueup:evidence -->\n"
    for condition, status in (("sum(direct) >= 1", 0), ("sum(direct) <= 5", 3)):
        write(tmp_path, {"adr.md": block.format(condition)})
        trueup("evidence", "fill", "adr.md")
        assert "sample size at least 2 publish sites" in (tmp_path / "adr.md").read_text()
        assert trueup("evidence", "verify", "adr.md").status == status
