"""Each grant that doctor names is applied to a real server, and must mend the gap."""

import json
import shlex

import pytest

from tests.lab.postgres import PASSWORD, Postgres
from tests.lab.redis import Redis
from tests.support import write


def doctor(trueup):
    run = trueup("doctor", "--format", "json")
    assert PASSWORD not in run.stdout
    return run.status, [one for one in json.loads(run.stdout)["trials"] if one["status"] != "ok"]


@pytest.mark.usefixtures("lab_path")
def test_the_named_grants_open_an_outbox(trueup, tmp_path, monkeypatch):
    write(tmp_path, {"trueup.toml": 'repos = []\n[env.prod.postgres]\ndsn_env = "ORDERS_DSN"'})
    monkeypatch.delenv("ORDERS_DSN", raising=False)
    status, [gap] = doctor(trueup)
    assert (status, gap["source"], gap["grant"]) == (3, "postgres:prod:ORDERS_DSN", None)
    with Postgres() as server:
        server.run(
            "postgres",
            'CREATE SCHEMA "Shop";'
            'CREATE TABLE "Shop"."Outbox" (created_at timestamptz, published_at timestamptz);'
            "REVOKE CONNECT ON DATABASE postgres FROM PUBLIC",
        )
        monkeypatch.setenv("ORDERS_DSN", server.dsn())
        for expected in ("GRANT CONNECT", 'SELECT ("created_at", "published_at") ON "Shop"."Outbox"'):
            status, [gap] = doctor(trueup)
            assert (status, gap["status"], expected in gap["grant"]) == (3, "missing", True)
            assert "delivery/relay-stalled" in gap["costs"]
            server.run("postgres", gap["grant"].replace("<role>", "reader").replace("<database>", "postgres"))
        assert doctor(trueup) == (0, [])


@pytest.mark.usefixtures("lab_path")
def test_the_named_grants_open_a_stream(trueup, tmp_path, monkeypatch):
    write(tmp_path, {"trueup.toml": 'repos = []\n[env.prod.redis]\nurl_env = "BUS_URL"'})
    with Redis(tmp_path) as server:
        server.add("orders[eu]")
        server.admin.execute_command("ACL", "SETUSER", "narrow", "on", f">{PASSWORD}")
        monkeypatch.setenv("BUS_URL", server.url_of("narrow", PASSWORD))
        for expected in ("+@read", "~orders", "+eval_ro"):
            status, [gap] = doctor(trueup)
            assert (status, gap["status"], expected in gap["grant"]) == (3, "missing", True)
            assert "delivery/consumer-stalled" in gap["costs"]
            server.admin.execute_command(*shlex.split(gap["grant"].replace("<user>", "narrow")))
        assert doctor(trueup) == (0, [])
