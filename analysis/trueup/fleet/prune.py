"""Delete snapshots, after saving what must outlive them."""

import fcntl
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from trueup.disk import sync
from trueup.errors import StoreError
from trueup.fleet.files import staging
from trueup.store.folder import Snapshot, Store
from trueup.store.pruned import CARRIED, carried_tables, pruned_ids, rows_of, unreadable
from trueup.store.snapshot_file import known_columns, read_contents, run_over, scan
from trueup.store.sql import (
    Connection,
    column_types,
    connect,
    create_table,
    first_line,
    identifier,
    literal,
    run,
)
from trueup.tables import TABLES


def prune(store: Store, doomed: list[Snapshot]) -> None:
    """The saved rows are on disk before anything goes, and count only once their snapshot has gone."""
    with staging(store.snapshot_folder) as scratch, _alone(store):
        if doomed := [snapshot for snapshot in doomed if snapshot.path.exists()]:
            _save(store, doomed, scratch / "pruned")
        for snapshot in doomed:
            snapshot.path.unlink()
            snapshot.path.with_suffix(".sha256").unlink(missing_ok=True)
        # It holds rows of what was deleted, perhaps by a run that was killed before this step.
        shutil.rmtree(store.cache_folder, ignore_errors=True)


def absorb(store: Store, remnants: list[Snapshot]) -> None:
    """Keep the rows of snapshots that another store pruned."""
    if remnants:
        with staging(store.snapshot_folder) as scratch, _alone(store):
            _save(store, remnants, scratch / "pruned")


@contextmanager
def _alone(store: Store) -> Iterator[None]:
    """Two at once would each replace the file of saved rows, and one's boots would be lost."""
    with (store.snapshot_folder / "prune.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise StoreError(f"{store.folder} is being pruned already", "Wait for that to end.") from None
        yield


def _save(store: Store, doomed: list[Snapshot], path: Path) -> None:
    ids = sorted(pruned_ids(store) | {snapshot.id for snapshot in doomed})
    try:
        with connect(temp_directory=str(path.with_name("spill"))) as connection:
            counts = {snapshot: read_contents(connection, snapshot).row_counts for snapshot in doomed}
            run(connection, f"ATTACH {literal(path)} AS saved (STORAGE_VERSION 'v1.2.0', BLOCK_SIZE 16384)")
            run(connection, "CREATE TABLE saved.pruned AS SELECT unnest($ids) AS snapshot", {"ids": ids})
            earlier = _carried_so_far(connection, store)
            for name in CARRIED:
                snapshots = [each for each in doomed if counts[each].get(name)]
                _gather(connection, store, name, snapshots, was_carried=name in earlier)
                _keep(connection, name)
            run(connection, "CHECKPOINT saved; DETACH saved")
    except duckdb.Error as error:
        remedy = "Free some space. Nothing was deleted."
        raise StoreError(f"cannot write {store.pruned_file}: {first_line(error)}", remedy) from None
    sync(path)
    path.replace(store.pruned_file)
    sync(store.snapshot_folder)


def _carried_so_far(connection: Connection, store: Store) -> list[str]:
    return carried_tables(connection, store.pruned_file) if store.pruned_file.exists() else []


def _gather(
    connection: Connection, store: Store, name: str, snapshots: list[Snapshot], *, was_carried: bool
) -> None:
    create_table(connection, "gathered", column_types(TABLES[name]))
    insert = f"INSERT INTO gathered BY NAME SELECT {known_columns(name)} FROM"
    if was_carried:
        # A snapshot may be pruned twice: after a kill, or after it was brought back.
        others = "snapshot NOT IN (SELECT unnest($ids::VARCHAR[]))"
        query = f"{insert} {rows_of(store.pruned_file, name)} WHERE {others}"
        try:
            run(connection, query, {"ids": [snapshot.id for snapshot in snapshots]})
        except duckdb.Error as error:
            raise unreadable(store.pruned_file, error) from None
    if snapshots:
        run_over(connection, f"{insert} {scan(snapshots, name)}", snapshots, name)


def _keep(connection: Connection, name: str) -> None:
    same = ", ".join(identifier(column) for column in column_types(TABLES[name]) if column != "snapshot")
    rows = "FROM gathered"
    if CARRIED[name] != "true":
        dates = "SELECT source, snapshot, captured_at FROM saved.sources"
        wanted = CARRIED[name].format(same=same)
        rows = f"SELECT gathered.* {rows} LEFT JOIN ({dates}) USING (source, snapshot) QUALIFY {wanted}"
    run(connection, f"CREATE TABLE saved.{name} AS {rows}")
