"""What outlives pruned snapshots: their ids, and the rows that accumulate, in one file."""

import contextlib
from pathlib import Path

import duckdb

from trueup.errors import StoreError
from trueup.store.cache import fingerprint
from trueup.store.folder import Snapshot, Store
from trueup.store.snapshot_file import known_columns
from trueup.store.sql import Connection, connect, first_line, literal, run

_FIRST = "snapshot = min(snapshot) OVER (PARTITION BY {same})"
_FIRST_AND_LAST = _FIRST + " OR snapshot = max(snapshot) OVER (PARTITION BY {same})"
# Each table that is carried over, and which of its rows a view could still choose at any `--at`.
# `{same}` is every column but the snapshot.
CARRIED = {
    "sources": "true",
    "boots": """
        completed IS NOT TRUE
        OR snapshot = min(snapshot) OVER (PARTITION BY {same})
        OR captured_at = min(captured_at) OVER (PARTITION BY {same})
    """,
    "pod_starts": """
        ready_at IS NULL
        OR snapshot = min(snapshot) FILTER (ready_at IS NOT NULL) OVER (PARTITION BY env, pod_uid)
    """,
    "container_exits": _FIRST,
    "application_starts": _FIRST,
    "argo_syncs": _FIRST,
    "pod_probes": _FIRST,
    "probes": f"side = 'live' AND ({_FIRST})",
    "pods": _FIRST,
    "pod_containers": _FIRST,
    "revisions": _FIRST,
    # Only the first is read, to tell whether a reading has fallen.
    "usage": "snapshot = min(snapshot) OVER (PARTITION BY source)",
    "publish_history": _FIRST_AND_LAST,
    # A change is dated by the sightings on either side of it, and those that stay may fall anywhere.
    "config_maps": "true",
    "stream_groups": "true",
}


def rows_of(path: Path, name: str) -> str:
    return f"read_duckdb({literal(path.absolute())}, schema_name = 'main', table_name = {literal(name)})"


def carried_tables(connection: Connection, path: Path) -> list[str]:
    """A file from an earlier release carries fewer."""
    run(connection, f"ATTACH {literal(path.absolute())} AS carried (TYPE duckdb, READ_ONLY)")
    held = run(connection, "SELECT table_name FROM duckdb_tables() WHERE database_name = 'carried'")
    run(connection, "DETACH carried")
    return [name for name in CARRIED if (name,) in held]


def unreadable(path: Path, error: Exception) -> StoreError:
    remedy = (
        "Restore it from a copy; or remove it and pull again, since it holds the pruned snapshots' boots."
    )
    return StoreError(f"{path} cannot be read ({first_line(error)})", remedy)


def pruned_ids(store: Store) -> set[str]:
    if not store.pruned_file.exists():
        return set()
    try:
        with connect() as connection:
            return {row[0] for row in run(connection, f"FROM {rows_of(store.pruned_file, 'pruned')}")}
    except duckdb.Error as error:
        raise unreadable(store.pruned_file, error) from None


class Pruned:
    """The carried rows that belong with these snapshots."""

    def __init__(self, snapshots: list[Snapshot]) -> None:
        self._snapshots = snapshots
        # None where nothing was pruned.
        self.mark: str | None = None
        self._tables: list[str] | None = None
        if snapshots:
            self._path = Store(snapshots[0].path.parent.parent).pruned_file
            with contextlib.suppress(FileNotFoundError):
                self.mark = fingerprint(self._path)

    def load(self, connection: Connection, name: str, into: str) -> None:
        if self.mark is None or name not in CARRIED:
            return
        # A snapshot that is still there, or is back, speaks for itself.
        present = ", ".join(literal(snapshot.id) for snapshot in self._snapshots)
        wanted = f"snapshot < {literal(self._snapshots[-1].id)} AND snapshot NOT IN ({present})"
        rows = f"SELECT {known_columns(name)} FROM {rows_of(self._path, name)} WHERE {wanted}"
        try:
            if self._tables is None:
                self._tables = carried_tables(connection, self._path)
            if name in self._tables:
                run(connection, f"INSERT INTO {into} BY NAME {rows}")
        except duckdb.Error as error:
            raise unreadable(self._path, error) from None
