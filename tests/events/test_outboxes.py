import pytest

from trueup.demo import code
from trueup.demo.description import load_platform
from trueup.tables.code import PublishSite
from trueup.tables.outboxes import Outbox, OutboxWrite

WRITE = "export function pay(id) {\n  db.query('INSERT INTO outbox_events (id) VALUES ($1)', [{ id }]);\n}\n"
DELETE = "DELETE FROM outbox_events WHERE sent_at < now()"


def state(outbox):
    return outbox.sweep_kind or ("unknown" if outbox.doubt else "unswept")


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("sweep.ts", f"setInterval(() => db.query('{DELETE}'), 9);", "code"),
        ("sweep.ts", "setInterval(() => prisma.outboxEvent.deleteMany({}), 9);", "code"),
        ("sweep.ts", "const T = 'outbox_events';\ndb.query(`DELETE FROM ${T}`);", "code"),
        ("sweep.py", f"cursor.execute('{DELETE}')", "code"),
        ("sweep.py", "session.query(OutboxEvent).filter(old).delete()", "code"),
        ("sweep.py", "session.execute(delete(OutboxEvent).where(old))", "code"),
        ("sweep.go", f"package a\nfunc main() {{ db.Exec(`{DELETE}`) }}", "code"),
        ("sweep.go", 'package a\nfunc main() { db.Where("old").Delete(&OutboxEvent{}) }', "code"),
        ("S.cs", "class S { void Run() { db.OutboxEvents.Where(Old).ExecuteDeleteAsync(); } }", "code"),
        (
            "S.kt",
            "class S {\n  @Scheduled\n  fun go() {\n    outboxRepository.deleteSent()\n  }\n}\n",
            "code",
        ),
        ("k8s/cron.yaml", f"kind: CronJob\nargs: [psql, -c, '{DELETE}']", "job"),
        ("migrations/2.sql", f"SELECT cron.schedule('0 3 * * *', $${DELETE}$$);", "job"),
        ("ops/drop.sh", 'psql -c "ALTER TABLE app.outbox_events DETACH PARTITION $old"', "partition"),
        ("ttl.ts", "OutboxSchema.index({ at: 1 }, { expireAfterSeconds: 60 });", "ttl"),
        ("sweep.ts", f"export function tidy() {{ db.query('{DELETE}'); }}", "unknown"),
        ("sweep.ts", "db.query(`DELETE FROM ${outboxTable()}`);", "unknown"),
        ("sweep.ts", "db.query('DELETE FROM outbox_events_archive');", "unswept"),
        ("sweep.ts", "prisma.outboxDeadLetter.deleteMany({});", "unswept"),
        ("sweep.ts", "prisma.order.delete({ where: { id: outbox.id } });", "unswept"),
        ("sweep.ts", f"// {DELETE}\nlog('x');", "unswept"),
        ("sweep.py", f'"""{DELETE}"""', "unswept"),
        ("sweep.spec.ts", f"db.query('{DELETE}');", "unswept"),
        ("test/reset.sql", DELETE, "unswept"),
        ("ops/notes.sql", f"-- {DELETE}", "unswept"),
        ("db/2.down.sql", DELETE, "unswept"),
        ("db/2.sql", f"SELECT 1;\n-- +goose Down\n{DELETE}", "unswept"),
        ("migrations/2.sql", DELETE, "unswept"),
        ("db/m.ts", f"class M {{ down(q) {{ q.query('{DELETE}'); }} }}", "unswept"),
    ],
)
def test_what_counts_as_a_sweep(rows_of, path, text, expected):
    assert [state(row) for row in rows_of({"pay.ts": WRITE, path: text}, Outbox)] == [expected]


def test_a_sweep_counts_only_for_the_services_that_it_serves(rows_of):
    files = {f"services/{name}/pay.ts": WRITE for name in ("wired", "depends", "apart", "own", "cron")} | {
        "packages/tidy/package.json": '{"name": "@shop/tidy"}',
        "packages/tidy/sweep.ts": f"export class Sweeper {{ @Cron('') go() {{ db.query('{DELETE}'); }} }}",
        "packages/tidy/module.ts": "@Module({ providers: [Sweeper] })\nexport class TidyModule {}",
        "services/wired/app.ts": "import { TidyModule } from '@shop/tidy';",
        "services/depends/app.ts": "import { other } from '@shop/tidy';",
        "services/own/sweep.ts": f"db.query('{DELETE}');",
        "deploy/cron/sweep.yaml": f"args: ['{DELETE}']",
    }
    assert {row.service: state(row) for row in rows_of(files, Outbox)} == {
        "wired": "code",
        "depends": "unswept",
        "apart": "unswept",
        "own": "code",
        "cron": "job",
    }


def test_a_model_is_swept_under_its_table_name(rows_of):
    files = {
        "pay.ts": "export function pay(id) { tx.outbox.create({ data: { topic: 'paid', id } }); }",
        "schema.prisma": 'model Outbox {\n  @@map("billing_outbox")\n}',
        "sweep.sql": "DELETE FROM billing_outbox",
    }
    assert [(row.store, state(row)) for row in rows_of(files, Outbox)] == [("billing_outbox", "job")]


@pytest.mark.parametrize(
    ("decorator", "start", "seconds"),
    [
        ("@Interval('relay', 2 * 1000)", "", 2),
        ("@Cron('*/10 * * * * *')", "", 10),
        ("@Cron('*/2 * * * *')", "", 120),
        ("@Cron(CronExpression.EVERY_MINUTE)", "", 60),
        ("", "setInterval(() => this.relay(), POLL_MS);", 0.5),
        ("", "setInterval(() => this.relay(), process.env.POLL ?? 100);", None),
    ],
)
def test_the_poll_interval(rows_of, decorator, start, seconds):
    relay = f"""
        const POLL_MS = 500;
        export class OutboxRelay {{
          start() {{ {start} }}
          {decorator}
          async relay() {{
            for (const row of await db.outbox.findMany()) await redis.xadd(row.topic, '*', 'p', row.payload);
          }}
        }}"""
    (outbox,) = rows_of({"pay.ts": WRITE, "relay.ts": relay}, Outbox)
    assert (outbox.relay_path, outbox.poll_interval_s) == ("relay.ts", seconds)


ROW = "outbox.create({ data: { topic: 'paid', id } });"
CHANGE = "order.update({ where: { id } });"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"await this.prisma.$transaction(async (tx) => {{ await tx.{ROW} }});", "inside"),
        (f"await this.prisma.$transaction([this.prisma.{ROW[:-1]}]);", "inside"),
        (f"await this.prisma.$transaction(async (tx) => {{ await this.prisma.{ROW} }});", "outside"),
        (f"await this.db.transaction(async (tx) => {{ tx.{CHANGE} }});\nawait this.db.{ROW}", "outside"),
        (f"await this.prisma.{CHANGE}\nawait this.prisma.{ROW}", "outside"),
        (f"if (id) {{ await this.prisma.{CHANGE} return; }}\nawait this.prisma.{ROW}", "unknown"),
        (f"try {{ await this.prisma.{CHANGE} }} catch {{\nawait this.prisma.{ROW} }}", "unknown"),
        (f"await this.prisma.{ROW}", "unknown"),
    ],
)
def test_transactions_in_typescript(rows_of, body, expected):
    rows = rows_of({"pay.ts": f"class Pay {{ async pay(id) {{\n{body}\n}} }}"}, OutboxWrite)
    assert [row.placement for row in rows] == [expected]


@pytest.mark.parametrize(("indent", "expected"), [("        ", "inside"), ("    ", "outside")])
def test_transactions_in_python(rows_of, indent, expected):
    text = "def pay(order):\n    with transaction.atomic():\n        order.save()\n"
    text += f"{indent}Outbox.objects.create(topic='paid', payload={{'id': order.id}})\n"
    assert [row.placement for row in rows_of({"pay.py": text}, OutboxWrite)] == [expected]


def test_the_demo_has_fourteen_unswept_outboxes_and_a_burn_down(rows_of):
    platform = load_platform()
    outboxes = rows_of(code.files(platform, platform.clock), Outbox)
    assert [(state(row), row.poll_interval_s) for row in outboxes] == [("unswept", 5)] * 14
    first = rows_of(code.files(platform, platform.history[0].at), PublishSite)
    kinds = [site.kind for site in first if site.kind != "relay"]
    assert len(kinds) == 195 + 49
    assert kinds.count("direct") > 195
