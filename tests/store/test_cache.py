"""The cache changes how long an answer takes, and never the answer."""

import os
import re
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from datetime import datetime, timedelta

import duckdb
import pytest

from trueup.api import Analysis, config_for
from trueup.checks import kept_runs
from trueup.config.model import Config
from trueup.errors import StoreError
from trueup.resources import resource
from trueup.store import cache, history, memo
from trueup.store.folder import Store
from trueup.store.snapshot_file import write_snapshot
from trueup.tables.boots import Boot
from trueup.tables.sources import Source
from trueup.tables.spool import Spool

FIRST = datetime.fromisoformat("2026-01-29")
NOW = FIRST + timedelta(days=4)
OVERSIZED = "probes/startup-budget-oversized"
QUERIES = ("FROM history.boots", "FROM boots ORDER BY pod", "FROM boot_summaries", "FROM sources")
SEEN = [("a", 10), ("b", 20), ("c", 30), ("d", 40)]


def collect(store, day, boots, scratch):
    at, spool = FIRST + timedelta(days=day), Spool(scratch)
    place = {"kind": "cluster", "env": "prod", "target": "eks", "scope": None, "location": "eks"}
    spool.add(
        Source(**place, revision=None, status="ok", detail="", live=True, captured_at=at, collected_at=at)
    )
    for pod, seconds in boots:
        owner = {"env": "prod", "namespace": "shop", "workload_kind": "Deployment", "workload": "api"}
        unknown = dict.fromkeys(("excluded", "image", "template_hash", "node"))
        reading = {"started_at": FIRST, "seconds": seconds, "bound": "tick", "completed": True}
        spool.add(Boot(**owner, **unknown, **reading, pod=pod, pod_uid=pod, container="app"))
    write_snapshot(store.new_snapshot(at), {"cluster:prod:eks": spool.close()})


@pytest.fixture(scope="module")
def four_days(tmp_path_factory):
    """Three days of January and one of February. Each sees a new boot, and again the day before's."""
    folder = tmp_path_factory.mktemp("cache")
    store = Store(folder / "store")
    store.create()
    for day in range(4):
        collect(store, day, SEEN[max(day - 1, 0) : day + 1], folder / str(day))
    return store


@pytest.fixture
def store(four_days, tmp_path):
    return Store(shutil.copytree(four_days.folder, tmp_path / "it's [a] st*re=1"))


def answers(store, config=None, count=None, queries=QUERIES):
    with Analysis(store.snapshots()[:count], NOW, config or Config()) as analysis:
        return [analysis.db.rows(query) for query in queries]


def uncached(work, *arguments, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TRUEUP_NO_CACHE", "1")
        return work(*arguments, **options)


def boots(store, count=None):
    [rows] = answers(store, count=count, queries=["FROM boots ORDER BY pod"])
    return [(row["pod"], row["seconds"]) for row in rows]


def spy(monkeypatch, module, name):
    calls, real = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *arguments: calls.append(arguments) or real(*arguments))
    return calls


def test_the_demo_is_judged_alike_and_only_the_clocks_checks_run_again(demo_store, tmp_path, monkeypatch):
    store = Store(tmp_path)
    shutil.copytree(Store(demo_store).snapshot_folder, store.snapshot_folder)
    config, now = config_for(Store(demo_store), None), Store(demo_store).now()

    def judged(at):
        with Analysis(store.snapshots(), at, config) as analysis:
            return analysis.judge()

    first, ran = judged(now), spy(monkeypatch, kept_runs, "run_check")
    assert judged(now) == first
    assert {OVERSIZED, "git/unpushed"}.isdisjoint(check.id for check, *_ in ran)
    later = judged(now + timedelta(hours=1))
    again = {check.id for check, *_ in ran}
    assert "git/unpushed" in again and "events/direct-publish" not in again
    assert later == uncached(judged, now + timedelta(hours=1))


def test_shipped_sql_reads_the_clock_only_through_as_of():
    """The cache would not know that such an answer goes out of date."""
    clock = re.compile(r"(?i)\b(now\(|today\(|random\(|current_(date|time)|get_current_time)")
    assert [path.name for path in resource("queries").rglob("*.sql") if clock.search(path.read_text())] == []
    assert "as_of" not in resource("queries/macros.sql").read_text()


def test_a_filled_cache_gives_the_same_rows_and_opens_no_old_snapshot(store, monkeypatch):
    expected = uncached(answers, store)
    assert not store.cache_folder.exists()
    assert answers(store) == expected
    opened = [spy(monkeypatch, history, name) for name in ("scan", "read_contents")]
    assert answers(store) == expected
    assert (boots(store, count=2), opened) == (SEEN[:2], [[], []])
    assert [row["snapshot"] for row in expected[1]] == [snapshot.id for snapshot in store.snapshots()]


def test_it_follows_snapshots_that_come_late_go_or_are_replaced(store, tmp_path, monkeypatch):
    assert boots(store) == SEEN
    collect(store, 0.5, [("b", 15)], tmp_path / "late")
    first, late, *_ = store.snapshots()
    scanned = spy(monkeypatch, history, "scan")
    assert boots(store) == [("a", 10), ("b", 15), *SEEN[2:]]
    assert {file for files, _ in scanned for file in files} == {late}
    assert answers(store) == uncached(answers, store)
    late.path.unlink()
    assert boots(store) == SEEN
    before = first.path.stat()
    with duckdb.connect(first.path) as connection:
        connection.sql("UPDATE boots SET seconds = 5")
    os.utime(first.path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert boots(store) == [("a", 5), *SEEN[1:]]


def test_a_copied_store_keeps_its_cache(store, tmp_path, monkeypatch):
    assert boots(store) == SEEN
    opened = [spy(monkeypatch, history, name) for name in ("scan", "read_contents")]
    assert (boots(Store(shutil.copytree(store.folder, tmp_path / "copy"))), opened) == (SEEN, [[], []])


def test_a_snapshot_replaced_under_a_reader_is_not_cached_as_the_old_one(store):
    first = store.snapshots()[0].path
    original = first.read_bytes()
    with Analysis(store.snapshots(), NOW, Config()) as analysis:
        with duckdb.connect(first) as connection:
            connection.sql("UPDATE boots SET seconds = 5")
        assert analysis.db.rows("SELECT min(seconds) AS s FROM boots") == [{"s": 5}]
    first.write_bytes(original)
    assert boots(store) == SEEN


def test_a_bad_snapshot_is_named_though_its_rows_are_cached(store):
    assert boots(store) == SEEN
    old = store.snapshots()[1].path
    with duckdb.connect(old) as connection:
        connection.sql("UPDATE internal.contents SET format_version = 999")
    with pytest.raises(StoreError, match=f"{old.name} has format 999"):
        boots(store)
    old.write_bytes(bytes(old.stat().st_size))
    with pytest.raises(StoreError, match=f"{old.name} cannot be read"):
        boots(store)
    assert boots(store, count=1) == SEEN[:1]


@pytest.mark.parametrize("suffix", ["gz", "parquet"])
def test_damage_to_the_cache_loses_nothing(store, suffix):
    assert boots(store) == SEEN
    for damage in (lambda data: data[:20], lambda data: data[:40] + bytes(8) + data[48:].swapcase(), None):
        paths = list(store.cache_folder.glob(f"*.{suffix}"))
        assert paths
        for path in paths:
            path.write_bytes(damage(path.read_bytes())) if damage else path.unlink()
        assert boots(store) == SEEN


def test_a_cache_that_goes_while_it_is_read_loses_nothing(store, monkeypatch):
    assert boots(store) == SEEN
    real = cache.Cache.read_rows

    def then_gone(self, key):
        found = real(self, key)
        for path in store.cache_folder.glob(f"{key}.*"):
            path.unlink()
        return found

    monkeypatch.setattr(cache.Cache, "read_rows", then_gone)
    assert boots(store) == SEEN


def test_a_store_that_cannot_be_written_is_still_read(store):
    # Permissions do not bind root, but a file in the folder's place does.
    store.cache_folder.touch()
    store.folder.chmod(0o555)
    assert boots(store) == SEEN
    store.folder.chmod(0o755)


def test_config_code_a_check_or_a_stale_source_voids_what_was_worked_out(store, monkeypatch):
    def needed(config=None):
        return answers(store, config, queries=["FROM boot_summaries"])[0][0]["needed_s"]

    assert (needed(), needed(Config(params={OVERSIZED: {"margin_few": 5}})), needed()) == (480, 600, 480)
    ran = spy(monkeypatch, kept_runs, "run_check")

    def runs(now=NOW, **edits):
        ran.clear()
        with Analysis(store.snapshots(), now, Config()) as analysis:
            analysis.checks[OVERSIZED] = replace(analysis.checks[OVERSIZED], **edits)
            analysis.judge([OVERSIZED])
        return len(ran)

    assert [runs(), runs(NOW + timedelta(hours=1)), runs(NOW + timedelta(days=9))] == [1, 0, 1]
    edited = "SELECT 'prod' AS env, 'api' AS subject, 'pass' AS verdict"
    assert [runs(sql=edited), runs(sql=edited, built_in=False), runs(sql=edited, built_in=False)] == [1, 1, 1]
    monkeypatch.setattr(memo, "CODE_VERSION", "next")
    assert runs() == 1


def test_an_edit_to_a_shipped_query_changes_the_code_version(tmp_path, monkeypatch):
    monkeypatch.setattr(memo, "resource", lambda _: tmp_path)
    (tmp_path / "view.sql").write_text("SELECT 1")
    before = memo._code_version()
    (tmp_path / "view.sql").write_text("SELECT 12")
    assert memo._code_version() != before


def test_processes_fill_one_cache_at_once_while_a_collector_writes(store, tmp_path):
    query = "SELECT sum(seconds)::INTEGER AS total FROM boots"
    command = [
        sys.executable,
        "-c",
        "from trueup.cli.main import main; main()",
        "sql",
        query,
        "--format",
        "csv",
    ]
    readers = [subprocess.Popen([*command, "--store", store.folder], stdout=subprocess.PIPE) for _ in "ab"]
    collect(store, 4, SEEN, tmp_path / "new")
    assert [reader.communicate()[0].split() for reader in readers] == [[b"total", b"100"]] * 2
    assert boots(store) == SEEN
    assert not list(store.cache_folder.glob("*.unfinished"))


def test_idle_entries_go_first_when_it_is_full(tmp_path, monkeypatch):
    for age_days, key in ((200, "idle"), (2, "old"), (3, "used")):
        cache.Cache(tmp_path).write(key, "x")
        then = time.time() - age_days * 86_400
        os.utime(tmp_path / f"{key}.json.gz", (then, then))
    assert (cache.Cache(tmp_path).read("idle"), cache.Cache(tmp_path).read("used")) == (None, "x")
    monkeypatch.setattr(cache, "MAX_BYTES", (tmp_path / "used.json.gz").stat().st_size + 10)
    cache.Cache(tmp_path).write("new", "x")
    assert sorted(path.name for path in tmp_path.glob("*.gz")) == ["new.json.gz", "used.json.gz"]
