"""Retire sources by adding a snapshot that says so. History stays as it is, and the news travels."""

from collections.abc import Sequence

from trueup.config.section import suggestion
from trueup.errors import UsageError
from trueup.fleet.attempts import every_attempt
from trueup.fleet.files import staging
from trueup.store.current import last_words
from trueup.store.database import Record
from trueup.store.folder import Snapshot, Store
from trueup.store.snapshot_file import write_snapshot
from trueup.tables.sources import Source
from trueup.tables.spool import Spool


def forget(
    store: Store, sources: Sequence[str], envs: Sequence[str], reason: str | None
) -> tuple[list[str], Snapshot | None]:
    """Return the sources that were retired, and the snapshot that records it; none if all were already."""
    if not sources and not envs:
        raise UsageError("nothing was named", "Give a source from `trueup snapshots`, or --env.")
    known = {row["source"]: row for row in last_words(every_attempt(store))}
    chosen = _chosen([known[name] for name in sorted(known)], sources, envs)
    retiring = [row for row in chosen if row["status"] != "forgotten"]
    if not retiring:
        return [], None
    now = store.now()
    snapshot = store.new_snapshot(now)
    detail = f"retired on {now:%Y-%m-%d}" + (f": {reason}" if reason else "")
    marked: Record = {"status": "forgotten", "detail": detail, "captured_at": now, "collected_at": now}
    marked["overtakes"] = [each.id for each in store.dated_after(now)]
    with staging(store.snapshot_folder) as scratch:
        spooled = {}
        for number, row in enumerate(retiring):
            spool = Spool(scratch / str(number))
            spool.add(Source(**{column.name: row[column.name] for column in Source.table.columns} | marked))
            spooled[row["source"]] = spool.close()
        write_snapshot(snapshot, spooled)
    return list(spooled), snapshot


def _chosen(known: list[Record], sources: Sequence[str], envs: Sequence[str]) -> list[Record]:
    names = [row["source"] for row in known]
    for source in sources:
        if source not in names:
            remedy = f"{suggestion(source, names)} `trueup snapshots` lists them.".strip()
            raise UsageError(f"the store has no source `{source}`", remedy)
    environments = sorted({row["env"] for row in known if row["env"]})
    for env in envs:
        if env not in environments:
            raise UsageError(f"no source describes an environment `{env}`", suggestion(env, environments))
    # A repository's manifests and its code are two sources, read together.
    wanted = {
        *sources,
        *(f"code:{name.removeprefix('repo:')}" for name in sources if name.startswith("repo:")),
    }
    return [row for row in known if row["source"] in wanted or row["env"] in envs]
