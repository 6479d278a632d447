"""A remnant is what a store keeps of a pruned snapshot, in a snapshot's own form, so that it can travel."""

from collections.abc import Iterable
from pathlib import Path

import duckdb

from trueup.store.folder import Snapshot, Store
from trueup.store.pruned import carried_tables, rows_of, unreadable
from trueup.store.snapshot_file import write_rows
from trueup.store.sql import connect, literal

SUFFIX = ".pruned"


def remnant_in(folder: Path, snapshot_id: str) -> Snapshot:
    return Snapshot(snapshot_id, folder / f"{snapshot_id}{SUFFIX}")


def write_remnants(store: Store, ids: Iterable[str], folder: Path) -> list[Snapshot]:
    remnants = [remnant_in(folder, snapshot_id) for snapshot_id in sorted(ids)]
    if not remnants:
        return []
    try:
        with connect() as connection:
            tables = carried_tables(connection, store.pruned_file)
    except duckdb.Error as error:
        raise unreadable(store.pruned_file, error) from None
    for remnant in remnants:
        own = f"WHERE snapshot = {literal(remnant.id)}"
        write_rows(remnant, {name: [f"FROM {rows_of(store.pruned_file, name)} {own}"] for name in tables})
    return remnants
