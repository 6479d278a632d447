import textwrap

import pytest

from trueup.tables.posture import Catch, PublishError

SHAPES = {
    "a.ts": "function f() {{ try {{ g() }} catch (e) {{ {} }} }}\nfunction report(e) {{ console.error(e) }}",
    "b.js": "function f() {{ g().catch({}) }}",
    "A.java": "class A {{ Object f() {{ try {{ g(); }} catch (Exception e) {{ {} }} }} }}",
    "A.kt": "fun f() {{\n try {{ g() }} catch (e: Exception) {{ {} }}\n}}\n",
    "A.cs": "class A {{ object F() {{ try {{ G(); }} catch (Exception e) {{ {} }} }} }}",
    "a.py": "def f():\n    try:\n        g()\n    except Exception as e:\n        {}\n",
}


@pytest.mark.parametrize(
    ("path", "body", "expected"),
    [
        ("a.ts", "/* throw e */", "empty"),
        ("a.ts", "return null", "silent"),
        ("a.ts", "this.logger.warn(`throw ${format(e)}`); return null", "logged"),
        ("a.ts", "report(e)", "logged"),
        ("a.ts", "this.logger.warn(e); this.failures.labels('get').inc()", "counted"),
        ("a.ts", "if (e.code !== 404) throw e", "propagated"),
        ("a.ts", "next(e)", "propagated"),
        ("a.ts", "return { error: e }", "propagated"),
        ("a.ts", "res.status(500).end()", "propagated"),
        ("b.js", "() => {}", "empty"),
        ("b.js", "() => []", "silent"),
        ("b.js", "console.error", "logged"),
        ("b.js", "e => log.error(e)", "logged"),
        ("b.js", "reject", "propagated"),
        ("A.java", "", "empty"),
        ("A.java", 'log.error("x", e); return null;', "logged"),
        ("A.java", 'registry.counter("x").increment();', "counted"),
        ("A.java", "throw new Broken(e);", "propagated"),
        ("A.kt", "/* later */", "empty"),
        ("A.kt", 'logger.error(e) { "x" }', "logged"),
        ("A.kt", "throw e", "propagated"),
        ("A.cs", "", "empty"),
        ("A.cs", '_logger.LogError(e, "x");', "logged"),
        ("A.cs", "_errorCounter.Add(1);", "counted"),
        ("A.cs", "throw;", "propagated"),
        ("a.py", "pass  # later", "empty"),
        ("a.py", "...", "empty"),
        ("a.py", "return {}", "silent"),
        ("a.py", "logger.exception('x')", "logged"),
        ("a.py", "ERRORS.labels('x').inc()", "counted"),
        ("a.py", "raise", "propagated"),
    ],
)
def test_posture_of_a_handler(rows_of, path, body, expected):
    (row,) = rows_of({path: SHAPES[path].format(body)}, Catch)
    assert ("empty" if row.empty else row.posture) == expected
    assert row.function.lower().endswith("f")


def test_a_schema_default_is_no_handler(rows_of):
    assert rows_of({"a.ts": "const n = z.number().catch(DEFAULT); s.catch(0)"}, Catch) == []


SEND = "this.producer.send({ topic, messages: [event] })"
BUS = """
import { Producer } from 'kafkajs';
export class Bus {
  constructor(private producer: Producer) {}
  async publish(topic: string, event: object) { WRAPPER }
}
"""
ORDERS = """
import { Bus } from './bus';
export class Orders {
  constructor(private bus: Bus) {}
  async pay(id: string) { SITE }
}
"""


def shop(wrapper, site):
    return {
        "bus.ts": BUS.replace("WRAPPER", wrapper.replace("@", SEND)),
        "orders.ts": ORDERS.replace("SITE", site.replace("@", "this.bus.publish('paid', { id })")),
    }


@pytest.mark.parametrize(
    ("wrapper", "site", "fate", "where"),
    [
        ("await @", "await @", "reaches", None),
        ("try { await @ } catch (e) { log.error(e); throw e }", "await @", "reaches", None),
        ("try { await @ } catch (e) { log.error(e) }", "await @", "swallowed", "Bus.publish"),
        ("try { return @ } catch (e) { log.error(e) }", "await @", "reaches", None),
        ("try { g() } catch {} await @", "await @", "reaches", None),
        ("if (!this.connected) { log.warn('x'); return } await @", "await @", "swallowed", "Bus.publish"),
        ("if (!this.producer) return; await @", "await @", "swallowed", "Bus.publish"),
        ("if (this.isConnected) { await @ }", "await @", "swallowed", "Bus.publish"),
        ("if (this.isConnected) { await @ } else { throw new Error() }", "await @", "reaches", None),
        ("if (!this.connected) throw new Error(); await @", "await @", "reaches", None),
        ("if (!this.connected) await this.connect(); await @", "await @", "reaches", None),
        ("if (!event) return; await @", "await @", "reaches", None),
        ("for (const n of [1, 2]) { try { await @; return } catch {} } throw x", "await @", "reaches", None),
        ("try { await @ } catch { return false }", "await @", "swallowed", "Bus.publish"),
        ("try { await @ } catch { return false }", "if (!(await @)) throw x", "reaches", None),
        ("await @", "@.catch(() => {})", "swallowed", "Orders.pay"),
        ("await @", "void @", "swallowed", "Orders.pay"),
        ("await @", "try { await @ } catch {}", "swallowed", "Orders.pay"),
        ("try { await @ } catch { await this.spare.save(event) }", "await @", "unseen", "Bus.publish"),
        ("if (this.producer) { await @ } else { await this.inline(event) }", "await @", "reaches", None),
        ("@", "await @", "unseen", "Bus.publish"),
    ],
)
def test_fate_of_a_publish_error(rows_of, wrapper, site, fate, where):
    (row,) = rows_of(shop(wrapper, site), PublishError)
    assert (row.function, row.fate, row.stop_function) == ("Orders.pay", fate, where)


@pytest.mark.parametrize(
    ("wrapper", "loop", "fate"),
    [
        ("await @", "try { await @; await this.outbox.markSent(row) } catch (e) { log.warn(e) }", "retried"),
        ("await @", "try { await @ } catch (e) { log.warn(e) } await this.outbox.markSent(row)", "swallowed"),
        ("try { await @ } catch {}", "await @; await this.outbox.markSent(row)", "swallowed"),
    ],
)
def test_a_relay_must_leave_its_row(rows_of, wrapper, loop, fate):
    loop = loop.replace("@", "this.bus.publish(row.topic, row.payload)")
    (row,) = rows_of(shop(wrapper, f"for (const row of await this.outbox.find()) {{ {loop} }}"), PublishError)
    assert row.fate == fate


def test_a_wrapper_in_another_package_is_unseen(rows_of):
    files = shop("", "await @")
    site = files["orders.ts"].replace("./bus", "@acme/kafka").replace("Bus", "KafkaService")
    assert [row.fate for row in rows_of({"orders.ts": site}, PublishError)] == ["unseen"]


@pytest.mark.parametrize(
    ("caught", "fate"), [("JsonProcessingException", "reaches"), ("Exception", "swallowed")]
)
def test_a_handler_of_another_type_lets_the_error_through(rows_of, caught, fate):
    source = f"""
        import org.springframework.kafka.core.KafkaTemplate;
        class Orders {{
          KafkaTemplate<String, String> kafka;
          void pay() {{ try {{ kafka.send("paid", "x").get(); }} catch ({caught} e) {{ log.error(e); }} }}
        }}"""
    assert [row.fate for row in rows_of({"Orders.java": source}, PublishError)] == [fate]


@pytest.mark.parametrize(
    ("body", "posture", "fate"),
    [
        ("_ = @", "silent", "swallowed"),
        ("@", "silent", "swallowed"),
        ("if err := @; err != nil { log.Println(err) }", "logged", "swallowed"),
        ('err := @\nif err != nil { return fmt.Errorf("x: %w", err) }', "propagated", "reaches"),
        ("return @", "propagated", "reaches"),
    ],
)
def test_go_errors(rows_of, body, posture, fate):
    head = 'package a\nimport "github.com/nats-io/nats.go"\nfunc Pay(nc *nats.Conn) error {\n'
    files = {"a.go": head + body.replace("@", 'nc.Publish("paid", []byte("x"))') + "\nreturn nil\n}\n"}
    assert [row.posture for row in rows_of(files, Catch)] == [posture]
    assert [row.fate for row in rows_of(files, PublishError)] == [fate]


def test_scan_judges_handlers_and_declared_postures(trueup, tmp_path):
    repo = tmp_path / "shop"
    repo.mkdir()
    for path, text in shop("try { await @ } catch {}", "await @; await @").items():
        (repo / path).write_text(textwrap.dedent(text))
    config = tmp_path / "posture.toml"
    config.write_text('[[posture]]\nposture = "degrade"\nfunctions = "Bus.*"\n')
    report = trueup.json("scan", repo, "--config", config)
    assert report.verdicts("code/silent-catch") == {"shop/bus.ts#Bus.publish": "fail"}
    assert report.verdicts("code/posture") == {"shop/bus.ts#Bus.publish": "fail"}
    assert report.verdicts("code/swallowed-publish") == {
        "shop/orders.ts#Orders.pay": "fail",
        "shop/orders.ts#Orders.pay~2": "fail",
    }
