"""Write and describe one snapshot: a DuckDB file that never changes once it has its name."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb

from trueup.disk import sync
from trueup.errors import StoreError
from trueup.scratch import scratch_folder
from trueup.store.folder import Snapshot
from trueup.store.sql import (
    WRITE_ERRORS,
    Connection,
    column_types,
    connect,
    create_table,
    first_line,
    identifier,
    insert,
    literal,
    run,
)
from trueup.tables import TABLES

FORMAT_VERSION = 1
_CONTENTS = {"format_version": "INTEGER", "table_name": "VARCHAR", "row_count": "BIGINT"}
_TRIED = "snapshot_on_trial"


def write_snapshot(snapshot: Snapshot, spooled: Mapping[str, Mapping[str, Path]]) -> None:
    """Load each source's spooled tables."""
    queries = defaultdict(list)
    for source, files in spooled.items():
        for name, file in files.items():
            types = ", ".join(
                f"{literal(each.name)}: {literal(each.sql_type)}" for each in TABLES[name].columns
            )
            rows = f"read_json({literal(file)}, format = 'nd', columns = {{{types}}})"
            stamps = f"{literal(source)} AS source, {literal(snapshot.id)} AS snapshot"
            queries[name].append(f"SELECT *, {stamps} FROM {rows}")
    write_rows(snapshot, queries)


def write_rows(snapshot: Snapshot, queries: Mapping[str, Sequence[str]]) -> None:
    """Fill each table from its queries. The file gets its name only when it is whole and on disk."""
    try:
        with scratch_folder(within=snapshot.path.parent) as scratch:
            unfinished = scratch / "snapshot.unfinished"
            with connect() as connection:
                options = "STORAGE_VERSION 'v1.2.0', BLOCK_SIZE 16384"
                run(connection, f"ATTACH {literal(unfinished)} AS snapshot ({options}); USE snapshot")
                _fill(connection, queries)
                run(connection, "CHECKPOINT; USE memory; DETACH snapshot")
            sync(unfinished)
            unfinished.rename(snapshot.path)
        sync(snapshot.path.parent)
    except WRITE_ERRORS as error:
        remedy = "Free some space, or give another --store. Earlier snapshots are untouched."
        raise StoreError(f"cannot write {snapshot.path}: {first_line(error)}", remedy) from None


def _fill(connection: Connection, queries: Mapping[str, Sequence[str]]) -> None:
    run(connection, "BEGIN; CREATE SCHEMA internal")
    contents = []
    # Only tables with rows are written: each one makes the file slower to open.
    for name, table in TABLES.items():
        if not (table.stored and queries.get(name)):
            continue
        create_table(connection, name, column_types(table))
        inserts = (f"INSERT INTO {name} BY NAME {query}" for query in queries[name])
        row_count = sum(run(connection, statement)[0][0] for statement in inserts)
        if row_count:
            contents.append({"format_version": FORMAT_VERSION, "table_name": name, "row_count": row_count})
        else:
            run(connection, f"DROP TABLE {name}")
    create_table(connection, "internal.contents", _CONTENTS)
    insert(connection, "internal.contents", _CONTENTS, contents)
    run(connection, "COMMIT")


@dataclass(frozen=True)
class Contents:
    snapshot: Snapshot
    row_counts: dict[str, int]


def read_contents(connection: Connection, snapshot: Snapshot) -> Contents:
    """Read the whole file, since DuckDB tests a block's checksum only when it reads that block."""
    try:
        run(connection, f"ATTACH {literal(snapshot.path.absolute())} AS {_TRIED} (TYPE duckdb, READ_ONLY)")
        try:
            return Contents(snapshot, _verified_counts(connection, snapshot))
        finally:
            run(connection, f"DETACH {_TRIED}")
    except duckdb.Error as error:
        raise damaged(snapshot, error) from None


def listed_counts(connection: Connection, snapshots: list[Snapshot]) -> dict[Snapshot, dict[str, int]]:
    """What each file says that it holds, without reading its tables. Any surprise has it read whole."""
    counts: dict[Snapshot, dict[str, int]] = {snapshot: {} for snapshot in snapshots}
    query = f"""
        SELECT file_index::BIGINT, map(list(table_name), list(row_count))
        FROM {scan(snapshots, "internal.contents")}
        GROUP BY ALL HAVING max(format_version) <= {FORMAT_VERSION}
    """
    with suppress(duckdb.Error):
        counts |= {snapshots[index]: listed for index, listed in run(connection, query)}
    return {one: listed or read_contents(connection, one).row_counts for one, listed in counts.items()}


def _verified_counts(connection: Connection, snapshot: Snapshot) -> dict[str, int]:
    listing = f"SELECT schema_name, table_name FROM duckdb_tables() WHERE database_name = '{_TRIED}'"
    tables = {
        f"{schema}.{name}".removeprefix("main."): f"{_TRIED}.{identifier(schema)}.{identifier(name)}"
        for schema, name in run(connection, listing)
    }
    if not (contents := tables.get("internal.contents")):
        raise damaged(snapshot, "it has no list of contents")
    # Alone, since a newer format may have other columns.
    [(version,)] = run(connection, f"SELECT max(format_version)::INTEGER FROM {contents}")
    if version and version > FORMAT_VERSION:
        message = f"{snapshot.path} has format {version}, and this trueup reads up to {FORMAT_VERSION}"
        raise StoreError(message, "Upgrade trueup.")
    counts: dict[str, int] = dict(run(connection, f"SELECT table_name, row_count FROM {contents}"))
    if not counts:
        raise damaged(snapshot, "its list of contents is empty")
    reads = [
        f"SELECT {literal(name)}, count(*), max(hash(*COLUMNS(*))) FROM {tables[name]}"
        for name, count in counts.items()
        if count and name in tables
    ]
    found = {name: count for name, count, _ in run(connection, " UNION ALL ".join(reads))} if reads else {}
    for name, count in counts.items():
        if found.get(name, 0) != count:
            raise damaged(snapshot, f"`{name}` has {found.get(name, 0):,} of its {count:,} rows")
    return counts


def damaged(snapshot: Snapshot, cause: Exception | str) -> StoreError:
    reason = cause if isinstance(cause, str) else first_line(cause)
    remedy = "Restore it from a copy, or move it out of the store."
    return StoreError(f"the snapshot {snapshot.path} cannot be read ({reason})", remedy)


def run_over(connection: Connection, sql: str, snapshots: list[Snapshot], name: str) -> list[tuple[Any, ...]]:
    """Run SQL that reads one table of these snapshots. If it fails, name the file that is to blame."""
    try:
        return run(connection, sql)
    except duckdb.Error:
        for snapshot in snapshots:
            try:
                run(connection, f"SELECT max(hash(COLUMNS(*))) FROM {scan([snapshot], name)}")
            except duckdb.Error as error:
                raise damaged(snapshot, error) from None
        raise


def known_columns(name: str) -> str:
    """A later release may have added columns to the same format."""
    return f"COLUMNS(lambda name: name IN [{', '.join(map(literal, column_types(TABLES[name])))}])"


def scan(snapshots: list[Snapshot], name: str) -> str:
    """Return SQL for one table of several snapshots, whose columns may differ."""
    schema, _, table = name.rpartition(".")
    files = ", ".join(literal(snapshot.path.absolute()) for snapshot in snapshots)
    where = f"schema_name = {literal(schema or 'main')}, table_name = {literal(table)}"
    return f"read_duckdb([{files}], {where}, union_by_name = true)"
