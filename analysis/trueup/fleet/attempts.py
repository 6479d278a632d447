"""Read what a store says of its sources, with no config and no checks."""

from collections import defaultdict
from contextlib import suppress
from datetime import datetime

from trueup.config.model import Config
from trueup.errors import StoreError
from trueup.store.database import Database, Record
from trueup.store.folder import Snapshot, Store
from trueup.store.sql import literal

# Namespaces of one cluster share a target, and a dump is usually of the same cluster.
_SHARED = """
    SELECT env, list(DISTINCT target ORDER BY target) AS clusters
    FROM sources WHERE kind = 'cluster' AND live
    GROUP BY env HAVING len(clusters) > 1 ORDER BY env
"""


def rows_about(store: Store, query: str) -> list[Record]:
    snapshots, now = store.as_of(None)
    db = Database(snapshots, now=now, config=Config(), builders={})
    try:
        return db.rows(query)
    finally:
        db.close()


def every_attempt(store: Store) -> list[Record]:
    return rows_about(store, "FROM history.sources ORDER BY source, snapshot")


def known_repositories(store: Store) -> list[Record]:
    """A damaged snapshot must not stop a collection. It is reported when the store is judged."""
    with suppress(StoreError):
        if store.snapshots():
            return rows_about(store, "FROM sources WHERE kind = 'repo' ORDER BY source")
    return []


def outdated_by(store: Store, taken: Snapshot) -> dict[str, datetime]:
    """The sources of a snapshot for which the store has a later capture, with its time."""
    if len(store.snapshots()) < 2:
        return {}
    query = f"""
        SELECT source, now.captured_at FROM sources AS now JOIN history.sources AS own USING (source)
        WHERE own.snapshot = {literal(taken.id)} AND now.captured_at > own.captured_at
    """
    return {row["source"]: row["captured_at"] for row in rows_about(store, query)}


def attempts_by_snapshot(store: Store) -> dict[str, list[Record]]:
    attempts = defaultdict(list)
    for row in every_attempt(store):
        attempts[row["snapshot"]].append(row)
    return attempts


def shared_environments(store: Store) -> dict[str, list[str]]:
    """Return the environments that several clusters claim. Their workloads of one name count as one."""
    return {row["env"]: row["clusters"] for row in rows_about(store, _SHARED)}
