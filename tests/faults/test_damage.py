"""A snapshot that cannot be trusted is named, wherever it lies and whatever the cache holds."""

import shutil

import duckdb
import pytest

from tests.checks.tiny import platform
from tests.support import Trueup
from trueup.errors import StoreError
from trueup.store.folder import Snapshot, Store
from trueup.store.snapshot_file import read_contents
from trueup.store.sql import connect

HEADERS, BLOCK = 3 * 4096, 16384
CHECK = ("check", "--check", "team/replicas")


def rewritten(change):
    return lambda path: path.write_bytes(change(path.read_bytes()))


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 0xFF]) + data[at + 1 :]


def edited(statements):
    def edit(path):
        with duckdb.connect(path) as connection:
            connection.execute(statements)

    return edit


UNREADABLE = "cannot be read"
DAMAGE = {
    "empty": (rewritten(lambda _: b""), UNREADABLE),
    "zeroed": (rewritten(lambda data: bytes(len(data))), UNREADABLE),
    "cut in half": (rewritten(lambda data: data[: len(data) // 2]), UNREADABLE),
    "a byte short": (rewritten(lambda data: data[:-1]), UNREADABLE),
    "flipped mid-file": (rewritten(lambda data: flipped(data, len(data) // 2)), UNREADABLE),
    "rows gone": (edited("DELETE FROM workloads"), "`workloads` has 0 of its 1 rows"),
    "contents gone": (edited("DELETE FROM internal.contents"), "contents is empty"),
    "newer": (
        edited("CREATE OR REPLACE TABLE internal.contents AS SELECT 999 AS format_version"),
        "has format 999, and this trueup reads up to 1 Upgrade trueup",
    ),
}


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    """Two snapshots that pass, and a cache that says so."""
    folder = tmp_path_factory.mktemp("damage")
    platform(folder, api=3)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert [Trueup()(*command).status for command in [("collect", "repo")] * 2 + [CHECK]] == [0, 0, 0]
    return folder


@pytest.mark.parametrize("cached", [True, False], ids=["cached", "uncached"])
@pytest.mark.parametrize("place", [0, 1], ids=["old", "newest"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_bad_snapshot_is_named(trueup, judged, tmp_path, damage, place, cached):
    store = Store(shutil.copytree(judged, tmp_path, dirs_exist_ok=True) / ".trueup")
    if not cached:
        shutil.rmtree(store.cache_folder)
    path, (harm, words) = store.snapshots()[place].path, DAMAGE[damage]
    harm(path)
    run = trueup(*CHECK)
    assert (run.status, run.stdout) == (3, "")
    assert path.name in run.stderr
    assert words in " ".join(run.stderr.split())


def test_a_flipped_byte_is_found_in_any_block(judged, tmp_path):
    whole = Store(judged / ".trueup").snapshots()[0]
    data, copy = whole.path.read_bytes(), Snapshot(whole.id, tmp_path / whole.path.name)
    with connect() as connection:
        for at in [*range(100, HEADERS, 4096), *range(HEADERS + 5000, len(data), BLOCK)]:
            copy.path.write_bytes(flipped(data, at))
            with pytest.raises(StoreError, match=whole.id):
                read_contents(connection, copy)
        assert read_contents(connection, whole).row_counts["workloads"] == 1


def test_collecting_goes_on_beside_a_bad_snapshot_and_says_so(trueup, judged, tmp_path):
    store = Store(shutil.copytree(judged, tmp_path, dirs_exist_ok=True) / ".trueup")
    bad = store.snapshots()[0].path
    bad.write_bytes(b"")
    run = trueup("collect", "repo")
    assert (run.status, bad.name in run.stderr, len(store.snapshots())) == (3, True, 3)
    bad.unlink()
    assert trueup(*CHECK).status == 0
