import json
import subprocess
from unittest import mock

import pytest

from tests.lab.programs import program
from tests.lab.record_redis import RECORDING, record
from tests.lab.redis import PASSWORD, Redis, cluster
from tests.lab.stand_in import serving
from tests.support import write
from trueup.collectors.redis import streams

STALLED, TRIMMED = "delivery/consumer-stalled", "delivery/events-trimmed"
NO_DLQ, RETRIES = "delivery/no-dead-letter", "delivery/retries-unbounded"
AGEING = "delivery/dead-letters-ageing"
CHECKS = (STALLED, TRIMMED, NO_DLQ, RETRIES, AGEING)
HOUR, DAY = 3600, 86400
PAYLOAD = "card-4111-1111"


@pytest.fixture
def redis(tmp_path_factory, monkeypatch):
    with Redis(tmp_path_factory.mktemp("redis")) as server:
        monkeypatch.setenv("EVENTS_URL", server.url)
        yield server


@pytest.fixture
def scan(trueup, tmp_path):
    def scan(settings="", more="", checks=CHECKS):
        write(
            tmp_path, {"trueup.toml": f'[env.prod]\nredis = {{ url_env = "EVENTS_URL"{settings} }}\n{more}'}
        )
        report = trueup.json("scan", *(f"--check={check}" for check in checks))
        report.row = lambda check, subject: next(r for r in report.of(check) if r["subject"] == subject)
        return report

    return scan


def test_each_fault_fails_and_passes_once_mended(redis, scan):
    admin, odd = redis.admin, "it's $(odd)"
    redis.add(odd, 3, ago_s=2 * HOUR)
    redis.group(odd, "g")
    redis.add("held", 9, ago_s=2 * HOUR)
    held = redis.group("held", "g", read=9, ack=False)
    redis.add("capped", 10)
    redis.group("capped", "g", read=2)
    admin.xtrim("capped", maxlen=3, approximate=False)
    redis.add("poisoned")
    poison = redis.group("poisoned", "g", read=1, ack=False)
    admin.xclaim("poisoned", "g", "one", 0, poison, retrycount=90)
    old = redis.add("held:dlq", ago_s=9 * DAY, fields={"originalId": "1", "body": "{}"})
    old += redis.add("held:dlq", ago_s=8 * DAY, fields={"event_id": "2", "lastError": "no"})

    report = scan(', owners = { "*:dlq" = "billing" }')
    assert {(row["check_id"], row["subject"]) for row in report.results if row["verdict"] == "fail"} == {
        (STALLED, f"redis/{odd}/g"),
        (STALLED, "redis/held/g"),
        (TRIMMED, "redis/capped/g"),
        (NO_DLQ, "redis/poisoned"),
        (RETRIES, "redis/poisoned/g"),
        (AGEING, "redis/held:dlq"),
    }
    assert report.row(STALLED, "redis/held/g")["message"] == "0 unread, 9 unacknowledged (oldest 2h)"
    assert report.row(TRIMMED, "redis/capped/g")["message"].startswith("5 removed before the group read them")
    aged = report.row(AGEING, "redis/held:dlq")
    assert aged["team"] == "billing"
    assert aged["message"] == (
        "2 parked, the oldest for 9d; owned by billing; of the oldest 2, 2 keep an id and 1 a reason"
    )
    confirm = report.row(STALLED, f"redis/{odd}/g")["confirm"]
    environment = {"PATH": str(program("redis-server").parent), "EVENTS_URL": redis.url}
    assert b"lag\n3\n" in subprocess.run(confirm, shell=True, env=environment, capture_output=True).stdout

    redis.read(odd, "g")
    redis.read("capped", "g")
    admin.xack("held", "g", *held)
    redis.add("poisoned:dlq", fields={"id": poison[0], "reason": "no"})
    admin.xack("poisoned", "g", *poison)
    admin.xdel("held:dlq", *old)
    mended = scan()
    for row in report.results:
        if row["verdict"] == "fail":
            lost = row["check_id"] == "delivery/events-trimmed"
            assert mended.verdicts(row["check_id"])[row["subject"]] == ("fail" if lost else "pass")


def test_no_payload_leaves_the_server_and_no_password_is_stored(redis, scan, trueup):
    for stream in ("orders", "orders:dlq"):
        redis.add(stream, 2, fields={"error": PAYLOAD * 20_000})
        redis.group(stream, "g", read=1, ack=False)
    before = redis.admin.info()
    report = scan(', streams = "orders"')
    after = redis.admin.info()
    assert report.verdicts(NO_DLQ) == {"redis/orders": "pass"}
    assert after["total_net_output_bytes"] - before["total_net_output_bytes"] < len(PAYLOAD) * 20_000 / 5
    assert after["rdb_changes_since_last_save"] == before["rdb_changes_since_last_save"]
    assert trueup.sql("SELECT fields FROM dead_letters") == [{"fields": ["error"]}]
    stored = str([report.document, trueup.sql("FROM sources")])
    assert PAYLOAD not in stored
    assert PASSWORD not in stored


def test_what_redis_cannot_tell_is_unknown_and_ordinary_trimming_is_no_loss(redis, scan):
    ids = redis.add("holed", 5)
    redis.group("holed", "g", read=1)
    redis.admin.xdel("holed", ids[2])
    redis.admin.xadd("counted", {"a": "b"}, id="7-0")
    redis.group("counted", "g")
    redis.add("tidy", 10)
    redis.group("tidy", "g", read=8)
    redis.admin.xtrim("tidy", maxlen=2, approximate=False)
    redis.add("tidy:dlq", ago_s=9 * DAY)
    redis.group("tidy:dlq", "resolver", read=1)
    report = scan()
    assert report.verdicts(STALLED) == {
        "redis/holed/g": "unknown",
        "redis/counted/g": "unknown",
        "redis/tidy/g": "pass",
    }
    assert "lag unknown" in report.row(STALLED, "redis/holed/g")["message"]
    assert report.verdicts(TRIMMED)["redis/holed/g"] == "unknown"
    assert report.verdicts(TRIMMED)["redis/tidy/g"] == "pass"
    assert report.verdicts(AGEING) == {"redis/tidy:dlq": "pass"}


def test_replies_without_the_fields_of_redis_7_are_unknown(redis, scan):
    redis.add("orders", 2)
    redis.group("orders", "g", read=2)
    newer, fields = {"lag", "entries-read", "entries-added", "max-deleted-entry-id"}, streams._fields
    with mock.patch.object(
        streams, "_fields", lambda r: {k: v for k, v in fields(r).items() if k not in newer}
    ):
        (row,) = scan(checks=[STALLED]).results
    assert row["verdict"] == "unknown"
    assert "older than 7.0" in row["message"]


def test_a_refused_login_is_unknown_with_its_cause(redis, scan, monkeypatch):
    monkeypatch.setenv("EVENTS_URL", redis.url_of("reader", "mistyped"))
    report = scan()
    assert report.status == 3
    for check in CHECKS:
        (row,) = report.of(check)
        assert row["verdict"] == "unknown"
        assert "Redis refused the login" in row["message"]
    assert "mistyped" not in str(report.document)


def test_a_denied_or_missing_stream_is_unknown_and_a_failed_neighbour_hides_nothing(redis, scan, stub_port):
    for stream in ("orders", "private"):
        redis.add(stream, ago_s=HOUR)
        redis.group(stream, "g")
    redis.admin.execute_command("ACL", "SETUSER", "reader", "resetkeys", "~orders*", "~typo")
    more = f'prometheus = "http://127.0.0.1:{stub_port}"'
    report = scan(', streams = ["orders", "private", "typo"]', more, [STALLED])
    assert report.verdicts(STALLED)["redis/orders/g"] == "fail"
    assert "denied" in report.row(STALLED, "redis/private")["message"]
    assert "no such stream" in report.row(STALLED, "redis/typo")["message"]
    assert {source["kind"]: source["status"] for source in report.sources}["prometheus"] == "failed"


@pytest.fixture
def stub_port():
    with serving(lambda _request: (404, {}, b"")) as address:
        yield address.rpartition(":")[2]


def test_the_demo_recording_is_what_redis_answers(redis):
    def ageless(recording):
        rows = (row for rows in recording["tables"].values() for row in rows)
        return [
            {name: value for name, value in row.items() if not name.startswith("oldest_")} for row in rows
        ]

    assert ageless(record(redis)) == ageless(json.loads(RECORDING.read_text()))


def test_every_master_of_a_cluster_is_read(scan, tmp_path_factory, monkeypatch):
    with cluster([tmp_path_factory.mktemp("master") for _ in range(3)]) as masters:
        # These names hash to the first, second and third of the masters.
        for master, stream, ago_s in zip(masters, "bca", (0, HOUR, HOUR), strict=True):
            master.add(stream, ago_s=ago_s)
            master.group(stream, "g", read=0 if ago_s else 1)
        monkeypatch.setenv("EVENTS_URL", masters[0].url)
        expected = {"redis/b/g": "pass", "redis/c/g": "fail", "redis/a/g": "fail"}
        assert scan(checks=[STALLED]).verdicts(STALLED) == expected
        assert scan(', streams = ["a", "b", "c"]', checks=[STALLED]).verdicts(STALLED) == expected

        masters[0].admin.execute_command("ACL", "SETUSER", "reader", "-cluster|slots")
        one_node = scan(checks=[STALLED])
        assert one_node.status == 3
        assert "+cluster|slots" in one_node.document["unread"][0]["reason"]
