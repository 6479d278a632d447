"""Every built-in evidence table: on the demo, some weeks later, and with only a dump."""

import json
from datetime import timedelta

import pytest

from tests.cluster.harvests import START
from tests.lab.objects import booted_pod, deployment, probe
from tests.support import Trueup, write
from trueup.api import Analysis, config_for, open_store
from trueup.config.model import Config
from trueup.errors import SourceError
from trueup.evidence.tables import evidence_tables
from trueup.store.folder import Store

AUDIT = "2026-06-23"
TABLES = sorted(evidence_tables(Config()))
# Each sample size, counted another way than the table's header does.
SAMPLES = {
    "alert-ladder": "SELECT 10",
    "boot-phases": "SELECT count(*) FROM boot_batches WHERE in_last_regime",
    "constants": "SELECT count(*) FROM constant_places",
    # Two sides of a heap in four environments, 17 startup budgets, and four readings in prod.
    "constants-in-force": "SELECT 2 * 4 + 17 + 4",
    "dead-alerts": "SELECT 10",
    "delivery-objective": "SELECT 1 + 14",
    "drift": "SELECT count(*) FROM compared_values",
    "environments": "SELECT 4",
    "error-posture": "SELECT (SELECT count(*) FROM catches) + count(*) FROM publish_errors",
    "failure-modes": "SELECT count(*) FROM failure_modes",
    "outbox-tables": "SELECT 14",
    "probes-against-boots": """SELECT count(*) FROM boot_batches
        WHERE in_last_regime AND (env, subject) IN (SELECT (env, subject) FROM startup_budgets)""",
    "publish-burn-down": "SELECT count(DISTINCT commit) FROM publish_history",
    "publish-split": "SELECT 195 + 49",
    "readiness": "SELECT count(*) FROM probe_dependencies",
    "rollout": "SELECT 3",
    "service-metrics": "SELECT 17",
    "sync-policy": "SELECT 3 * 20 + 22",
    "unused-metrics": "SELECT 12",
}
ON_A_DUMP = {
    "boot-phases": 3,
    "constants-in-force": 0,
    "environments": 1,
    "probes-against-boots": 3,
    "readiness": 0,
    "reported-against-actual": 1,
    "rollout": 0,
    "sync-policy": 0,
}


def opened(folder, after):
    store = Store(folder)
    snapshots, _ = store.as_of(AUDIT)
    config = config_for(store, None).model_copy(update={"max_age": timedelta(days=365)})
    return Analysis(snapshots, store.as_of(snapshots[-1].id)[1] + after, config)


@pytest.fixture(scope="module")
def demo(demo_store):
    with opened(demo_store, timedelta()) as analysis:
        yield analysis


@pytest.fixture(scope="module")
def later(demo_store):
    with opened(demo_store, timedelta(days=45)) as analysis:
        yield analysis


@pytest.fixture(scope="module")
def dumped(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dumped")
    api = deployment("api", "shop", startup=probe(1, 10, 360))
    pods = [booted_pod(api, day, START + timedelta(days=day), 33) for day in range(3)]
    write(folder, {"dump.json": json.dumps({"kind": "List", "items": [api, *pods]})})
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        Trueup()("collect", "--dump", "dump.json", "--env", "prod", "--store", "store")
    with open_store(folder / "store") as analysis:
        yield analysis


@pytest.mark.parametrize("name", TABLES)
def test_a_table_does_not_move_with_the_calendar(demo, later, name):
    rows = demo.evidence(name).answer.rows
    assert rows
    assert later.evidence(name).answer.rows == rows


@pytest.mark.parametrize("name", sorted(set(TABLES) - {"reported-against-actual"}))
def test_the_sample_size_on_the_demo(demo, name):
    assert int(demo.evidence(name).sample.split()[0]) == demo.sql(SAMPLES[name]).item()


@pytest.mark.parametrize("name", TABLES)
def test_a_dump_alone_gives_the_table_or_a_remedy(dumped, name):
    if name in ON_A_DUMP:
        assert int(dumped.evidence(name).sample.split()[0]) == ON_A_DUMP[name]
    else:
        with pytest.raises(SourceError) as refusal:
            dumped.evidence(name)
        assert refusal.value.remedy.startswith("Collect with ")


def test_reported_against_actual_is_the_audit(demo):
    evidence = demo.evidence("reported-against-actual")
    failing = [row for row in evidence.answer.records() if row["affected"]]
    assert {
        ("probes/startup-budget-oversized", 17, 17),
        ("alerts/cannot-fire", 9, 10),
        ("code/swallowed-publish", 195, 258),
        ("events/outbox-unswept", 14, 14),
        ("delivery/outbox-growing", 14, 14),
        ("delivery/objective", 14, 15),
        ("environments/no-cluster", 1, 1),
        ("gitops/sync-policy", 20, 20),
        ("gitops/synced-but-not-applied", 1, 20),
    } <= {(row["check"], row["affected"], row["out_of"]) for row in failing}
    assert failing[0]["actual"] == "The slowest start took 42 s"
    assert evidence.sample == f"{len(failing)} causes"
    assert evidence.answer.records()[-1]["actual"].startswith("Could not be judged")
    agreeing = demo.evidence("reported-against-actual", agreeing=True).answer.records()
    assert any(row["affected"] == 0 for row in agreeing)


def test_the_objective_is_met_only_as_reported(demo):
    outbox, direct = demo.evidence("delivery-objective").answer.records()
    assert (outbox["route"], outbox["paths"], outbox["missed"]) == ("outbox", 14, 14)
    assert outbox["reported_s"] < outbox["allowed_s"] == 2 < 4.75 <= outbox["real_at_least_s"]
    assert (direct["route"], direct["missed"], direct["outbox_wait_s"]) == ("direct", 0, None)


def test_publish_split_tells_repositories_apart_and_unread_from_zero(trueup, tmp_path):
    code = """
        import { Kafka } from "kafkajs";
        const producer = new Kafka({ brokers: [] }).producer();
        export async function pay() { await producer.send({ topic: "paid", messages: [] }); }
    """
    write(tmp_path / "east", {"services/pay/pay.ts": code, "services/mail/mail.ts": "class { ((( "})
    write(tmp_path / "west", {"services/pay/pay.ts": code})
    trueup("collect", "east", "west")
    assert trueup("evidence", "show", "publish-split", "--format", "csv").stdout.splitlines() == [
        "service,direct,outbox,unresolved",
        "east/pay,1,0,0",
        "west/pay,1,0,0",
        "mail,,,0",
    ]
