"""`snapshots prune`."""

import fcntl
import os
import shutil
import signal
import subprocess
import sys
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.fleet.stores import day, files, pod, take, workload
from trueup.config.model import Config
from trueup.fleet.attempts import rows_about
from trueup.fleet.retention import Retention, expendable
from trueup.measures.registry import builders
from trueup.store.database import Database
from trueup.store.folder import Store
from trueup.store.snapshot_file import write_snapshot
from trueup.tables.spool import encode

HERE = Path(".trueup")
QUARTERS = ("--keep-all", "0d", "--keep-weekly", "0d", "--keep-monthly", "0d")
BOOTS = "FROM boots ORDER BY ALL"
DEFAULT = Retention(timedelta(days=30), timedelta(weeks=26), timedelta(days=730))
# Dies as it is about to delete its second snapshot.
KILLED = """
import os, signal, sys
from trueup.cli.main import main

def die(event, arguments, deleted=[]):
    if event == "os.remove" and str(arguments[0]).endswith(".duckdb"):
        if deleted:
            os.kill(os.getpid(), signal.SIGKILL)
        deleted.append(arguments[0])

sys.addaudithook(die)
main(sys.argv[1:])
"""


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prune") / "origin"
    take(folder, "2025-01-05", env="staging")
    take(folder, "2025-01-10", workload(), pod("a", "2025-01-09", 30), pod("gone", "2025-01-09", 31))
    take(folder, "2025-01-11", workload(), pod("a", "2025-01-09", 30), pod("b", "2025-01-11", 40))
    # A flap has overwritten the time at which `a` became ready.
    take(folder, "2025-03-30", workload(), pod("a", "2025-01-09", 90_000))
    take(folder, "2025-04-02", workload(), pod("c", "2025-04-01", 50))
    take(folder, "2025-04-03", workload(), pod("d", "2025-04-03", 60))
    return folder


def boots_in(folder=HERE, at=None):
    snapshots, now = Store(folder).as_of(at)
    with closing(Database(snapshots, now=now, config=Config(), builders=builders())) as db:
        return db.rows(BOOTS)


@pytest.fixture(scope="module")
def original_boots(origin):
    rows = boots_in(origin)
    assert sorted(row["seconds"] for row in rows) == [30, 31, 40, 50, 60]
    return rows


@pytest.fixture
def boots(trueup, origin, original_boots):
    shutil.copytree(origin, HERE)
    return original_boots


def days():
    return [name[4:8] for name in files(HERE)]


def test_it_shows_first_then_deletes_and_every_boot_stays(trueup, boots, origin):
    in_march = boots_in(at="2025-03-31")
    plan = trueup("snapshots", "prune", *QUARTERS).stdout.splitlines()
    assert "Would delete 3 of 6" in plan[-1] and files(HERE) == files(origin)
    assert Store(HERE).cache_folder.exists()
    assert trueup("snapshots", "prune", *QUARTERS, "--delete").stdout.splitlines()[:-1] == plan[:-1]
    assert days() == ["0105", "0330", "0403"] and not Store(HERE).cache_folder.exists()
    assert boots_in() == boots
    assert boots_in(at="2025-03-31") == in_march != boots
    # What was carried over is no reading of a source.
    assert trueup.sql("SELECT env FROM sources", "--at", "2025-02-01") == [{"env": "staging"}]

    assert "0 pulled, 3 already there, 3 pruned here" in trueup("snapshots", "pull", origin).stdout
    assert "3 pulled" in trueup("snapshots", "pull", origin, "--restore-pruned").stdout
    every_sighting = "FROM history.boots ORDER BY ALL"
    assert rows_about(Store(HERE), every_sighting) == rows_about(Store(origin), every_sighting)


def test_a_later_prune_keeps_the_boots_of_an_earlier_one(trueup, boots):
    trueup("snapshots", "prune", *QUARTERS, "--delete")
    take(HERE, "2025-04-04")
    assert "Deleted 1 of 4" in trueup("snapshots", "prune", *QUARTERS, "--delete").stdout
    assert boots_in() == boots

    Store(HERE).pruned_file.write_bytes(b"damage")
    run = trueup("sql", BOOTS)
    assert run.status == 3 and "pruned.db cannot be read" in run.stderr


def test_starts_that_only_prometheus_remembered_stay_too(trueup, origin):
    shutil.copytree(origin, HERE)
    began = day("2025-01-01")
    for date, seconds in (("2025-02-01", None), ("2025-02-02", 25), ("2025-02-03", 99), ("2025-02-04", 0)):
        source = dict.fromkeys(("target", "location", "detail"), "p") | {"kind": "prometheus", "status": "ok"}
        start = {
            **dict.fromkeys(("pod", "pod_uid", "workload"), "orders"),
            **dict.fromkeys(("created_at", "scheduled_at", "started_at"), began),
            "namespace": "shop",
            "workload_kind": "Deployment",
            "template_hash": "5d8f7c9b64",
            "container": "app",
            "role": "main",
            "restarts": 0,
            "ready_at": seconds and began + timedelta(seconds=seconds),
        }
        rows = {"sources": source | {"captured_at": day(date), "collected_at": day(date)}} | (
            {} if seconds == 0 else {"pod_starts": start}
        )
        for name, row in rows.items():
            Path(name).write_bytes(encode(row | {"env": "prod"}))
        write_snapshot(Store(HERE).new_snapshot(day(date)), {"p": {name: Path(name) for name in rows}})
    before = boots_in()
    assert [row["seconds"] for row in before if row["pod"] == "orders"] == [25]
    assert "Deleted 6 of 10" in trueup("snapshots", "prune", *QUARTERS, "--delete").stdout
    assert boots_in() == before


def test_a_kill_between_deletions_loses_no_boot(trueup, boots):
    command = [sys.executable, "-c", KILLED, "snapshots", "prune", *QUARTERS, "--delete"]
    assert subprocess.run(command, capture_output=True).returncode == -signal.SIGKILL
    assert len(days()) == 5 and boots_in() == boots
    assert "Deleted 2 of 5" in trueup("snapshots", "prune", *QUARTERS, "--delete").stdout
    assert boots_in() == boots and not list(HERE.glob("snapshots/trueup-scratch-*"))


@pytest.mark.parametrize("step", ["replace", "unlink"])
def test_a_stop_before_or_just_after_saving_changes_nothing(trueup, boots, origin, monkeypatch, step):
    real = getattr(os, step)

    def stop(*arguments, **options):
        if str(arguments[-1]).endswith(("pruned.db", ".duckdb")):
            raise SystemExit(137)
        real(*arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(os, step, stop)
        assert trueup("snapshots", "prune", *QUARTERS, "--delete").status == 137
    assert Store(HERE).pruned_file.exists() == (step == "unlink")
    assert files(HERE) == files(origin) and boots_in() == boots


def test_nothing_goes_beside_another_prune_or_a_damaged_snapshot(trueup, origin):
    shutil.copytree(origin, HERE)
    with (HERE / "snapshots/prune.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "being pruned already" in trueup("snapshots", "prune", *QUARTERS, "--delete").stderr
    Store(HERE).snapshots()[-1].path.write_bytes(b"damage")
    assert trueup("snapshots", "prune", *QUARTERS, "--delete").status == 3
    assert trueup("snapshots", "prune", "--keep-all", "30", "--delete").status == 2
    assert len(days()) == 6


def survivors(history, now):
    attempts = {Store(HERE).new_snapshot(time): rows for time, rows in history}
    by_id = {
        snapshot.id: [
            row
            | {"snapshot": snapshot.id, "overtakes": None, "identity": None}
            | dict.fromkeys(("captured_at", "collected_at"), snapshot.taken_at)
            for row in rows
        ]
        for snapshot, rows in attempts.items()
    }
    doomed = expendable(list(attempts), by_id, DEFAULT, now)
    return [(each.taken_at, rows) for each, rows in attempts.items() if each not in doomed]


def test_three_years_thin_to_days_weeks_months_and_quarters():
    now = day("2025-12-31")
    daily = [(now - timedelta(days=age), [{"source": "a", "status": "ok"}]) for age in range(1096)]
    kept = sorted(f"{time:%Y-%m-%d}" for time, _ in survivors(daily, now))

    def within(prefix):
        return [each[5:] for each in kept if each.startswith(prefix)]

    assert within("2023") == ["03-31", "06-30", "09-30", "12-31"]
    assert len(within("2024")) == 12 and len(within("2025-12")) == 31
    assert within("2025-09") == ["09-07", "09-14", "09-21", "09-28", "09-30"]


@given(
    st.dictionaries(
        st.integers(0, 1500), st.dictionaries(st.sampled_from("abc"), st.sampled_from(["ok", "failed"]))
    )
)
def test_each_source_keeps_its_last_attempt_and_success_of_every_quarter(ages):
    now = day("2025-12-31")
    history = [
        (now - timedelta(days=age), [{"source": name, "status": status} for name, status in rows.items()])
        for age, rows in sorted(ages.items(), reverse=True)
    ]

    def ends(history):
        return {
            (row["source"], time.year, (time.month - 1) // 3, wanted): time
            for time, rows in history
            for row in rows
            for wanted in ("any", "ok")
            if wanted in ("any", row["status"])
        }

    assert ends(survivors(history, now)) == ends(history)


def test_a_store_named_before_the_verb_is_the_one_pruned(trueup, boots, origin):
    shutil.copytree(origin, "other")
    assert trueup("snapshots", "--store", "other", "prune", *QUARTERS, "--delete").status == 0
    assert (len(files(HERE)), len(files(Path("other")))) == (6, 3)
