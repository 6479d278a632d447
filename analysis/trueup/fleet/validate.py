"""Decide whether a file from elsewhere is a snapshot, before any query reads it."""

from datetime import datetime
from pathlib import Path
from typing import get_args

import duckdb

from trueup.fleet.files import RefusedError
from trueup.store.folder import CLOCK_SKEW, Snapshot, is_snapshot_id
from trueup.store.snapshot_file import FORMAT_VERSION
from trueup.store.sql import Connection, column_types, connect, first_line, identifier, literal, run
from trueup.tables import TABLES
from trueup.tables.sources import Status
from trueup.times import to_the_minute

_ASK = "Use a file from the `snapshots` folder of a store; an export is not one."
# All of these hold SQL, which would run when the file is read.
_NOT_DATA = """
    SELECT 'a view', view_name FROM duckdb_views() WHERE database_name = 'given'
    UNION ALL SELECT 'a macro', function_name FROM duckdb_functions() WHERE database_name = 'given'
    UNION ALL SELECT 'an index', index_name FROM duckdb_indexes() WHERE database_name = 'given'
    UNION ALL SELECT 'a computed column', table_name || '.' || column_name FROM duckdb_columns()
        WHERE database_name = 'given' AND column_default IS NOT NULL
    LIMIT 1
"""
_COLUMNS = """
    SELECT if(schema_name = 'main', '', schema_name || '.') || table_name,
        map(list(column_name), list(data_type))
    FROM duckdb_columns() WHERE database_name = 'given' GROUP BY ALL
"""


def snapshot_id_of(path: Path, shown: str, now: datetime) -> str:
    """Return the id that a sound snapshot holds, whatever its name. `shown` names it in an error."""
    try:
        with connect() as connection:
            run(connection, f"ATTACH {literal(path.absolute())} AS given (TYPE duckdb, READ_ONLY)")
            run(connection, "SET enable_external_access = false")
            snapshot_id = _inspect(connection)
    except duckdb.Error as error:
        reason = first_line(error).replace(str(path.absolute()), shown)
        remedy = "Unpack it if it is an archive, or copy it again."
        raise RefusedError(f"{shown} is not a snapshot, or is damaged ({reason})", remedy) from None
    except RefusedError as error:
        raise RefusedError(f"{shown} {error.message}", error.remedy) from None
    if (taken_at := Snapshot(snapshot_id, path).taken_at) > now + CLOCK_SKEW:
        remedy = "Set the clock right, here or where it was collected."
        raise RefusedError(f"{shown} is dated {to_the_minute(taken_at)}, in the future", remedy)
    return snapshot_id


def _inspect(connection: Connection) -> str:
    for what, name in run(connection, _NOT_DATA):
        raise RefusedError(f"holds {what} (`{name}`), and a snapshot has only plain tables", _ASK)
    columns: dict[str, dict[str, str]] = dict(run(connection, _COLUMNS))
    if not {"sources", "internal.contents"} <= columns.keys():
        raise RefusedError("is a DuckDB file, but not a snapshot", _ASK)
    listed = "SELECT format_version::INTEGER, table_name, row_count FROM given.internal.contents"
    contents = run(connection, listed)
    if (version := max((row[0] or 0 for row in contents), default=0)) > FORMAT_VERSION:
        message = f"has format {version}, and this trueup reads up to {FORMAT_VERSION}"
        raise RefusedError(message, "Upgrade trueup.")
    counts = {name: count for _, name, count in contents}
    if not all(row[0] for row in contents) or counts.keys() != columns.keys() - {"internal.contents"}:
        raise _altered("its tables are not those that it lists")
    # A later release may have added tables and columns, which are not read here.
    known = {name: count for name, count in counts.items() if name in TABLES and TABLES[name].stored}
    for name in known:
        for column, sql_type in column_types(TABLES[name]).items():
            if columns[name].get(column, sql_type) != sql_type:
                raise _altered(f"{name}.{column} is not {sql_type}")
    snapshot_id = _own_id(connection)
    _check_rows(connection, known, snapshot_id)
    return snapshot_id


def _own_id(connection: Connection) -> str:
    whole = "status IN $statuses AND (source || kind || target || detail || live || captured_at) IS NOT NULL"
    query = f"SELECT snapshot, bool_and(({whole}) IS TRUE), count(*) = count(DISTINCT source)"
    found = run(connection, f"{query} FROM given.sources GROUP BY 1", {"statuses": list(get_args(Status))})
    if len(found) != 1 or not is_snapshot_id(found[0][0] or "") or not all(found[0]):
        raise _altered("its `sources` are not those of one collection")
    return str(found[0][0])


def _check_rows(connection: Connection, counts: dict[str, int], snapshot_id: str) -> None:
    stamped = f"snapshot = {literal(snapshot_id)} AND source IN (SELECT source FROM given.sources)"
    queries = []
    for name, count in counts.items():
        table = ".".join(map(identifier, ["given", *name.split(".")]))
        # Hashing reads every block, and DuckDB checks each one's checksum.
        read = f"count(*) FILTER ({stamped}), max(hash(*COLUMNS(*)))" if count else "0, 0"
        queries.append(f"SELECT {literal(name)}, count(*), {read} FROM {table}")
    for name, rows, own_rows, _ in run(connection, " UNION ALL ".join(queries)):
        if not rows == own_rows == counts[name]:
            raise _altered(f"the rows of `{name}` are not those that it lists")


def _altered(how: str) -> RefusedError:
    return RefusedError(f"was changed after it was written: {how}", "Use the original.")
