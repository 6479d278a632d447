"""Outboxes in a real PostgreSQL, read by a role that can only read."""

import os
import shlex
import subprocess
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from psycopg import sql

from tests.delivery.shop import GROWING, OUTBOX, SENT, STALLED, result
from tests.lab.postgres import PASSWORD, READER
from tests.lab.programs import program
from trueup.collectors.postgres.outboxes import read_outboxes
from trueup.collectors.postgres.server import connect
from trueup.config.postgres import PostgresSettings
from trueup.errors import SourceError


def test_each_check_fails_on_its_fault_and_passes_once_mended(shop, trueup):
    shop.run(OUTBOX + SENT + "INSERT INTO outbox VALUES (ago('41d'), ago('41d')), (ago('2h'), NULL)")
    shop.run("CREATE TABLE dead_rows_outbox (LIKE outbox)")
    shop.run("INSERT INTO dead_rows_outbox VALUES (ago('2d'), ago('2d'), 1)")
    shop.run("INSERT INTO dead_rows_outbox SELECT ago('90d'), NULL, 5 FROM generate_series(1, 600)")
    settings = 'retention = "3d"\nmax_attempts = 5'
    report = shop.scan(trueup, settings)
    stalled, growing = result(report, STALLED), result(report, GROWING)
    assert (stalled["verdict"], growing["verdict"], report.status) == ("fail", "fail", 1)
    assert "1 row is waiting, the oldest for 2h" in stalled["message"]
    assert "41d old; the declared retention is 3d" in growing["message"]
    assert result(report, STALLED, "dead_rows_outbox")["verdict"] == "pass"
    partial = result(report, GROWING, "dead_rows_outbox")
    assert partial["verdict"] == "fail"
    assert "partial; 600 unsent and out of retries, the oldest 90d old" in partial["message"]

    command, dsn, *rest = shlex.split(stalled["confirm"])
    assert dsn == "$SHOP_DSN"
    psql = [program("postgres").with_name(command), "-XAt", os.environ["SHOP_DSN"], *rest]
    assert "f|f|1|" in subprocess.run(psql, capture_output=True, text=True, check=True).stdout
    kept = str([trueup.sql(f"FROM {table}") for table in ("sources", "outbox_tables")]) + str(report.document)
    assert not any(text in kept for text in (PASSWORD, "secret-payload", "127.0.0.1"))

    shop.run(
        "DELETE FROM outbox WHERE published_at < ago('3d'); DELETE FROM dead_rows_outbox WHERE attempts = 5"
    )
    shop.run("UPDATE outbox SET published_at = now() WHERE published_at IS NULL")
    report = shop.scan(trueup, settings)
    assert [found["verdict"] for found in report.results] == ["pass"] * 4
    assert report.status == 0


# Columns; a row sent two seconds after it was written; one that has waited an hour; whether waits are timed.
LAYOUTS = {
    "OutboxEvent": (
        '"createdAt" timestamp(3), "publishedAt" timestamp(3)',
        "ago('9s'), ago('7s')",
        "ago('1h'), NULL",
        True,
    ),
    "OutboxMessages": (
        '"OccurredOnUtc" timestamptz, "ProcessedOnUtc" timestamptz',
        "ago('9s'), ago('7s')",
        "ago('1h'), '0001-01-01'",
        True,
    ),
    "event_publication": (
        "publication_date timestamptz, completion_date timestamptz",
        "ago('9s'), ago('7s')",
        "ago('1h'), NULL",
        True,
    ),
    "enum_outbox": (
        "inserted_at timestamptz, sent_at timestamptz, status state",
        "ago('9s'), ago('7s'), 'SENT'",
        "ago('1h'), NULL, 'PENDING'",
        True,
    ),
    "epoch_outbox": (
        "created_at bigint, dispatched_at bigint",
        "extract(epoch FROM ago('9s')) * 1000, extract(epoch FROM ago('7s')) * 1000",
        "extract(epoch FROM ago('1h')) * 1000, 0",
        True,
    ),
    "flag_outbox": ("created timestamptz, processed boolean", "ago('9s'), true", "ago('1h'), NULL", False),
    "number_outbox": ("created timestamptz, published int", "ago('9s'), 1", "ago('1h'), 0", False),
    "state_outbox": (
        '"Added" timestamp, "StatusName" varchar(50)',
        "ago('9s'), 'Succeeded'",
        "ago('1h'), 'Scheduled'",
        False,
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_usual_columns_are_recognised(shop, name):
    columns, sent, waiting, timed = LAYOUTS[name]
    shop.run("CREATE TYPE state AS ENUM ('PENDING', 'SENT'); SET TimeZone = 'UTC'")
    shop.run(f'CREATE TABLE "{name}" ({columns}); INSERT INTO "{name}" VALUES ({sent}), ({waiting})')
    row = shop.read()[name]
    assert (row.problem, row.doubt, row.published, row.backlog, row.stuck) == (None, None, 1, 1, 1)
    assert row.oldest_pending_s == pytest.approx(3600, abs=60)
    assert row.wait_p50_s == (pytest.approx(2, abs=0.01) if timed else None)


def test_a_modulith_row_waits_until_it_is_completed(shop):
    shop.run("""
        CREATE TABLE event_publication (
            status text, publication_date timestamptz, completion_date timestamptz, completion_attempts int);
        INSERT INTO event_publication VALUES ('COMPLETED', ago('9s'), ago('7s'), 1);
        INSERT INTO event_publication
        SELECT unnest('{PUBLISHED,FAILED,RESUBMITTED,ABANDONED}'::text[]), ago('1h'), NULL, 1
    """)
    row = shop.read()["event_publication"]
    assert (row.doubt, row.published, row.stuck, row.exhausted) == (None, 1, 3, 1)


def test_cap_retries_a_failed_row_and_holds_a_delayed_one(shop):
    shop.run("""
        CREATE TABLE outbox ("StatusName" text, "Retries" int, "Added" timestamptz, "ExpiresAt" timestamptz);
        INSERT INTO outbox VALUES ('Failed', 3, ago('1h'), ago('-14d')),
            ('Failed', 50, ago('2h'), ago('-14d')),
            ('Queued', 0, ago('3h'), ago('-1m'))
    """)
    row = shop.read()["outbox"]
    assert (row.doubt, row.backlog, row.stuck, row.exhausted) == (None, 1, 1, 1)
    shop.run("INSERT INTO outbox VALUES ('Succeeded', 0, ago('9s'), ago('-1d'))")
    assert "Set `max_attempts`" in shop.read()["outbox"].doubt
    row = shop.read(max_attempts=3)["outbox"]
    assert (row.doubt, row.backlog, row.exhausted) == (None, 0, 2)
    shop.run("INSERT INTO outbox VALUES ('Delayed', 0, ago('3h'), ago('1h'))")
    assert shop.read(max_attempts=3)["outbox"].oldest_pending_s == pytest.approx(3600, abs=60)


def test_watermill_is_judged_by_its_slowest_group_with_the_grants_it_asks_for(shop):
    shop.run("""
        CREATE TABLE watermill_orders (
            "offset" bigint, transaction_id xid8, created_at timestamptz, payload json);
        CREATE TABLE watermill_offsets_orders (offset_acked bigint, last_processed_transaction_id xid8);
        INSERT INTO watermill_orders VALUES (2, '7', ago('2h')), (1, '8', ago('1h'));
        INSERT INTO watermill_offsets_orders VALUES (2, '7'), (1, '8');
        REVOKE ALL ON watermill_orders, watermill_offsets_orders FROM reader
    """)
    (denied,) = shop.read().values()
    shop.run(denied.problem.partition("and: ")[2].replace("<role>", "reader"))
    assert shop.run(
        "SELECT has_column_privilege('reader', 'watermill_orders', 'payload', 'SELECT')"
    ).fetchone() == (False,)
    (row,) = shop.read().values()
    assert (row.problem, row.doubt, row.published, row.stuck) == (None, None, 1, 1)
    shop.run("UPDATE watermill_offsets_orders SET offset_acked = 1, last_processed_transaction_id = '8'")
    (row,) = shop.read().values()
    assert (row.published, row.backlog) == (2, 0)


def test_waits_are_the_last_days_and_count_rows_still_waiting(shop):
    shop.run(OUTBOX + SENT * 90 + "INSERT INTO outbox VALUES (ago('9d'), ago('2d'))")
    shop.run("INSERT INTO outbox SELECT ago('30h') FROM generate_series(1, 10)")
    row = shop.read()["outbox"]
    assert (row.total_rows, row.wait_samples, row.wait_unsent, row.wait_p50_s) == (101, 100, 10, 2)
    assert row.wait_p95_s == pytest.approx(30 * 3600, abs=60)


def test_percentiles_agree_with_sorting(shop):
    shop.run(OUTBOX)

    @given(st.lists(st.integers(0, 80_000), min_size=1, max_size=30))
    def agree(waits):
        shop.run("DELETE FROM outbox")
        shop.run("INSERT INTO outbox SELECT ago(w * interval '1s'), now() FROM unnest(%s::int[]) w", [waits])
        (row,) = read_outboxes(session, "prod", settings)
        assert row.wait_p95_s == sorted(waits)[-(-95 * len(waits) // 100) - 1]

    settings = PostgresSettings(dsn_env="SHOP_DSN")
    with connect(settings, 30) as session:
        agree()


def test_rows_that_are_not_due_cancelled_or_given_up_are_no_backlog(shop):
    shop.run("""
        CREATE TABLE outbox (
            created_at timestamptz, available_at timestamptz, processed_at timestamptz, status text,
            attempts int, max_attempts int DEFAULT 5
        );
        INSERT INTO outbox VALUES
            (ago('3h'), ago('-1h'), NULL, 'pending', 0), (ago('3h'), NULL, NULL, 'cancelled', 0),
            (ago('3h'), NULL, ago('2h'), 'FAILED', 1), (ago('3h'), NULL, NULL, 'pending', 5),
            (ago('1h'), ago('-1m'), NULL, 'failed', 2)
    """)
    row = shop.read()["outbox"]
    assert (row.total_rows, row.published, row.exhausted, row.backlog) == (5, 0, 2, 1)
    assert row.oldest_pending_s == pytest.approx(3600, abs=60)


def test_what_may_not_be_waiting_is_doubted_until_it_is_mapped(shop):
    shop.run(OUTBOX + SENT + "INSERT INTO outbox VALUES (ago('9d'), NULL, 5)")
    shop.run("CREATE TABLE coded_outbox AS SELECT ago('1h') AS created_at, 2 AS status")
    shop.run("CREATE TABLE bare_outbox AS SELECT ago('1h') AS created_at")
    shop.run(
        "CREATE TABLE tokyo_outbox AS SELECT now() AT TIME ZONE 'Asia/Tokyo' AS created_at, false AS sent"
    )
    remedies = {"outbox": "max_attempts", "coded_outbox": "sent_values"}
    remedies |= {"bare_outbox": "deletes_on_send", "tokyo_outbox": "timezone"}
    assert all(remedies[name] in row.doubt for name, row in shop.read().items())
    mappings = [
        {"table": "coded_outbox", "sent_values": "2"},
        {"table": "bare_outbox", "deletes_on_send": True},
    ]
    rows = shop.read(max_attempts=5, timezone="Asia/Tokyo", outbox=mappings)
    assert [row.doubt for row in rows.values()] == [None] * 4
    assert (rows["outbox"].exhausted, rows["coded_outbox"].published, rows["bare_outbox"].stuck) == (1, 1, 1)
    assert 0 <= rows["tokyo_outbox"].oldest_pending_s < 60


@pytest.mark.parametrize("created", [None, "-infinity"])
def test_a_waiting_row_with_no_age_is_doubted(shop, created):
    shop.run(OUTBOX)
    shop.run("INSERT INTO outbox VALUES (%s)", [created])
    assert "no usable time of creation" in shop.read()["outbox"].doubt


def test_local_times_west_of_utc_are_not_taken_for_a_stall(shop, monkeypatch):
    monkeypatch.setenv("PGTZ", "America/Lima")
    shop.run("CREATE TABLE outbox AS SELECT now() AT TIME ZONE 'America/Lima' AS created_at, false AS sent")
    assert "timezone" in shop.read()["outbox"].doubt
    assert shop.read(timezone="America/Lima")["outbox"].stuck == 0
    with pytest.raises(SourceError, match="knows no time zone"):
        shop.read(timezone="Mars/Olympus")


def test_a_delete_on_send_table_and_its_companions(shop):
    shop.run("""
        CREATE TABLE "OutboxMessage" ("SequenceNumber" bigint, "OutboxId" uuid, "SentTime" timestamptz);
        INSERT INTO "OutboxMessage" VALUES (1, NULL, ago('1h')), (2, NULL, ago('2h'));
        DELETE FROM "OutboxMessage" WHERE "SequenceNumber" = 2;
        CREATE TABLE "OutboxState" (); CREATE TABLE outbox_archive ();
        SELECT pg_stat_force_next_flush()
    """)
    (row,) = shop.read().values()
    assert (row.style, row.published, row.stuck, row.deleted_rows, row.doubt) == ("deleted", 0, 1, 1, None)


def test_a_debezium_table_is_judged_by_its_slot(shop, trueup):
    shop.run(
        "CREATE TABLE outbox AS SELECT 'order' AS aggregatetype, '1' AS aggregateid, ago('2h') AS timestamp"
    )
    shop.run("SELECT pg_create_logical_replication_slot('debezium', 'test_decoding')")
    settings = f'[params."{STALLED}"]\nmax_wait_s = 0'
    assert result(shop.scan(trueup, settings), STALLED)["verdict"] == "fail"
    receiver = program("postgres").with_name("pg_recvlogical")
    command = [
        receiver,
        "-d",
        shop.server.dsn("shop", "postgres"),
        "-S",
        "debezium",
        "--start",
        "-f",
        os.devnull,
    ]
    with subprocess.Popen(command) as reader:
        try:
            while not shop.run("SELECT active FROM pg_replication_slots").fetchone()[0]:
                assert reader.poll() is None
                time.sleep(0.02)
            assert result(shop.scan(trueup, settings), STALLED)["verdict"] == "pass"
        finally:
            reader.kill()
    shop.run("SELECT pg_terminate_backend(active_pid, 5000) FROM pg_replication_slots")
    shop.run("SELECT pg_drop_replication_slot('debezium')")


def test_an_emptied_outbox_in_a_publication_of_all_tables_needs_a_reader(shop, trueup):
    shop.run("""
        CREATE TABLE outbox (id int PRIMARY KEY, created_at timestamptz);
        INSERT INTO outbox VALUES (1, now()); DELETE FROM outbox; SELECT pg_stat_force_next_flush()
    """)
    assert result(shop.scan(trueup), STALLED)["verdict"] == "pass"
    shop.run("CREATE PUBLICATION everything FOR ALL TABLES")
    try:
        unread = result(shop.scan(trueup), STALLED)
        mapped = shop.scan(trueup, '[[env.prod.postgres.outbox]]\ntable = "outbox"\ndeletes_on_send = true')
    finally:
        shop.run("DROP PUBLICATION everything")
    assert (unread["verdict"], "0 of 0 replication slots" in unread["message"]) == ("unknown", True)
    assert result(mapped, STALLED)["verdict"] == "pass"


def test_a_standby_speaks_only_for_marked_rows_that_it_has_just_replayed(shop, monkeypatch):
    shop.run(f"{OUTBOX} CREATE TABLE cdc_outbox (aggregatetype text, aggregateid text)")
    with shop.server.standby() as standby, standby.connect("shop") as follower:
        monkeypatch.setenv("SHOP_DSN", standby.dsn("shop"))
        assert "may be behind" in shop.read()["outbox"].doubt
        shop.run(SENT)
        deadline = time.monotonic() + 30
        while not follower.execute("SELECT count(*) FROM outbox").fetchone()[0]:
            assert time.monotonic() < deadline
            time.sleep(0.02)
        rows = shop.read()
    assert (rows["outbox"].doubt, rows["outbox"].published) == (None, 1)
    assert "Point $SHOP_DSN at the primary" in rows["cdc_outbox"].doubt


def test_pgbouncer_in_transaction_mode_gives_the_same_verdicts_and_keeps_no_setting(
    shop, trueup, monkeypatch
):
    shop.run(OUTBOX + SENT + "INSERT INTO outbox VALUES (ago('2h'), NULL)")
    direct = shop.scan(trueup)
    with shop.server.pooled() as pooler, pooler.connect("shop", READER) as next_client:
        monkeypatch.setenv("SHOP_DSN", pooler.dsn("shop") + "?pgbouncer=true")
        pooled = shop.scan(trueup)
        left_behind = next_client.execute("SELECT name FROM pg_settings WHERE source = 'session'").fetchall()
    assert pooled.verdicts(STALLED) == direct.verdicts(STALLED) == {"shop.public.outbox": "fail"}
    assert pooled.verdicts(GROWING) == direct.verdicts(GROWING)
    assert set(left_behind) <= {("application_name",)}


def test_partitions_are_one_outbox(shop):
    shop.run("""
        CREATE SCHEMA billing;
        CREATE TABLE billing.outbox (created_at timestamptz, sent boolean) PARTITION BY LIST (sent);
        CREATE TABLE billing.outbox_a PARTITION OF billing.outbox FOR VALUES IN (true);
        CREATE TABLE billing.outbox_b PARTITION OF billing.outbox DEFAULT;
        INSERT INTO billing.outbox VALUES (now(), true), (now(), false)
    """)
    (row,) = shop.read().values()
    assert (row.name, row.service, row.total_rows, row.size_bytes) == (
        "shop.billing.outbox",
        "billing",
        2,
        16384,
    )


def test_odd_names_and_states_stay_text(shop):
    table, created, status, state = 'My "events"; 100%s {0}', "made.at --", "it's", "o'k\\"
    create = sql.SQL("CREATE TABLE {} AS SELECT now() AS {}, {}::text AS {}")
    shop.run(create.format(sql.Identifier(table), sql.Identifier(created), state, sql.Identifier(status)))
    row = shop.read(outbox=[{"table": table, "created": created, "status": status, "sent_values": state}])[
        table
    ]
    assert (row.problem, row.published) == (None, 1)


def test_a_database_with_no_outbox_says_so(shop):
    assert "no table is named like an outbox" in shop.read()["shop"].problem
