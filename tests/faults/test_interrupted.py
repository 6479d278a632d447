"""Collections that are killed, run out of room or run side by side."""

import json
import random
import signal
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from tests.faults.warm import Warm
from tests.lab.objects import booted_pod, deployment, probe
from trueup.collectors.runtime.worker import FORKS
from trueup.scratch import scratch_folder
from trueup.store.folder import Store
from trueup.store.snapshot_file import read_contents
from trueup.store.sql import connect

PODS = 60
HALF_WRITTEN = "snapshots/*/files/snapshot.unfinished"


@pytest.fixture(scope="module")
def warm(tmp_path_factory):
    folder, api = tmp_path_factory.mktemp("interrupted"), deployment("api", startup=probe())
    pods = [booted_pod(api, str(n), datetime(2026, 6, 1, tzinfo=UTC), seconds=9) for n in range(PODS)]
    (folder / "dump.json").write_text(json.dumps({"kind": "List", "items": [api, *pods]}))
    (folder / "tmp").mkdir()
    interpreter = Warm(folder, folder / "tmp", "collect", "--dump", "dump.json")
    interpreter.folder = folder
    yield interpreter
    interpreter.close()


class Watched:
    """A store with one good snapshot, which every later one must equal in its counts."""

    def __init__(self, warm, name):
        self.store, self.scratch = Store(warm.folder / name), warm.folder / "tmp"
        self.collect = ["collect", "--dump", "dump.json", "--store", name]
        [self.first] = warm.run(self.collect)
        assert self.first["status"] == 0, self.first["said"]
        [snapshot] = self.store.snapshots()
        self._bytes, self._counts = {snapshot: snapshot.path.read_bytes()}, counts_of(snapshot)
        assert self._counts["boots"] == PODS

    def whole_snapshots(self):
        for snapshot, content in self._bytes.items():
            assert snapshot.path.read_bytes() == content
        for snapshot in set(self.store.snapshots()) - set(self._bytes):
            assert counts_of(snapshot) == self._counts
            self._bytes[snapshot] = snapshot.path.read_bytes()
        return len(self._bytes)

    def leftovers(self):
        kept = {snapshot.path.name for snapshot in self.store.snapshots()} | {".gitignore"}
        in_store = [path for path in self.store.snapshot_folder.iterdir() if path.name not in kept]
        return [*in_store, *self.scratch.glob("trueup-*")]


def counts_of(snapshot):
    with connect() as connection:
        return read_contents(connection, snapshot).row_counts


@pytest.fixture
def watched(warm, tmp_path):
    return Watched(warm, tmp_path.name)


def test_fifty_kills_leave_only_whole_snapshots_and_no_heap(warm, watched, trueup):
    chance, span = random.Random(10), watched.first["seconds"]
    killed, half_written = 0, set()
    for number in range(50):
        # Every other kill is aimed at the write, which a busy machine would otherwise let them all miss.
        aimed = {"once_there_is": f"{watched.store.folder.name}/{HALF_WRITTEN}"} if number % 2 else {}
        wait = chance.random() ** 2 * span / 2 if aimed else chance.random() * span
        [run] = warm.run(watched.collect, kill_after_s=wait, **aimed)
        assert run["status"] in (0, -signal.SIGKILL), run["said"]
        killed += run["status"] != 0
        half_written |= set(watched.store.folder.glob(HALF_WRITTEN))
        watched.whole_snapshots()
        assert len(watched.leftovers()) <= 2
    assert killed >= len(half_written) >= 5

    assert warm.run(watched.collect)[0]["status"] == 0
    assert watched.leftovers() == []
    boots = trueup.sql("SELECT count(*) AS n FROM history.boots", "--store", watched.store.folder)
    assert boots == [{"n": PODS * watched.whole_snapshots()}]


@pytest.mark.parametrize(
    ("max_file_bytes", "remedy"), [(9_000, "TMPDIR"), (70_000, "--store"), (-1, "--store")]
)
def test_a_full_disk_adds_no_snapshot_and_says_where_room_is_needed(warm, watched, max_file_bytes, remedy):
    if max_file_bytes == -1:
        # Room for all but the last blocks.
        max_file_bytes = watched.store.snapshots()[0].path.stat().st_size - 40_000
    [run] = warm.run(watched.collect, max_file_bytes=max_file_bytes)
    assert (run["status"], "Free some space" in run["said"], remedy in run["said"]) == (3, True, True), run
    assert (watched.whole_snapshots(), watched.leftovers()) == (1, [])


def test_collectors_at_once_each_add_a_whole_snapshot_under_a_reader(warm, watched):
    per_snapshot = "SELECT DISTINCT count(*) AS n FROM history.boots GROUP BY snapshot"
    read = ["sql", per_snapshot, "--format", "csv", "--store", watched.store.folder]
    for _ in range(2):
        *collectors, reader = warm.run(watched.collect, watched.collect, read)
        assert [run["status"] for run in collectors] == [0, 0], collectors
        assert reader["said"].split()[:3] == ["n", str(PODS), "note:"]
    assert (watched.whole_snapshots(), watched.leftovers()) == (5, [])


def test_only_an_abandoned_scratch_folder_is_removed(tmp_path):
    for name in ("trueup-scratch-killed", "trueup-notes"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "rows").touch()
    (tmp_path / "trueup-scratch-link").symlink_to("trueup-notes")
    with scratch_folder(tmp_path) as running, scratch_folder(tmp_path):
        assert running.is_dir()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["trueup-notes", "trueup-scratch-link"]
    assert [path.name for path in (tmp_path / "trueup-notes").iterdir()] == ["rows"]


KILLED_WHILE_ENDING_A_WORKER = """
import os, signal
from trueup.collectors.runtime import worker
child = worker.Worker(str)
child.call("upper", within_s=60)
child.receive()
worker._kill_descendants = lambda _: os.kill(os.getpid(), signal.SIGKILL)
child.end()
"""


@pytest.mark.skipif(not FORKS, reason="only Linux signals a child when its parent dies")
def test_a_kill_while_a_worker_is_being_ended_leaves_none_holding_the_output():
    command = [sys.executable, "-c", KILLED_WHILE_ENDING_A_WORKER]
    assert subprocess.run(command, capture_output=True, timeout=20).returncode == -signal.SIGKILL
