"""Push, pull and import. Each adds whole, validated snapshots, and replaces nothing."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Literal, TypeVar

from trueup.disk import sha256
from trueup.errors import StoreError, UsageError
from trueup.fleet.files import RefusedError, publish, staging
from trueup.fleet.prune import absorb
from trueup.fleet.remnants import SUFFIX, remnant_in, write_remnants
from trueup.fleet.remote import Folder, Remote
from trueup.fleet.validate import snapshot_id_of
from trueup.store.folder import Snapshot, Store, is_snapshot_id
from trueup.store.pruned import pruned_ids
from trueup.times import clock

_AT_ONCE = 4
Fate = Literal["copied", "already there", "pruned here", "remnants", "refused"]
T = TypeVar("T")


@dataclass(frozen=True)
class Outcome:
    # The snapshot's id, or why it was refused.
    subject: str
    fate: Fate


def push(store: Store, remote: Remote) -> Iterator[Outcome]:
    _refuse_demo(store)
    _refuse_itself(store, remote)
    snapshots, now = store.as_of(None)
    there = remote.ids()

    def send(snapshot: Snapshot) -> Outcome:
        if snapshot.id not in there:
            _check(snapshot.path, snapshot.id, str(snapshot.path), now)
            if remote.add(snapshot):
                return Outcome(snapshot.id, "copied")
        return _compared(remote, snapshot)

    # Remnants go first, so that nobody pulls a snapshot without the history that its verdicts rest on.
    return chain(
        _push_remnants(store, remote, there | {each.id for each in snapshots}), _each(send, snapshots)
    )


def pull(
    store: Store,
    remote: Remote,
    since: datetime | None = None,
    until: datetime | None = None,
    *,
    restore_pruned: bool = False,
) -> Iterator[Outcome]:
    _refuse_demo(store)
    _refuse_itself(store, remote)
    offered = sorted(map(store.snapshot, remote.ids()))
    if not offered:
        raise StoreError(f"there is no snapshot in {remote.name}", "Check the address, or push to it first.")
    wanted = [each for each in offered if _within(each, since, until)]
    if not wanted:
        remedy = f"Its snapshots run from {offered[0].taken_at:%Y-%m-%d} to {offered[-1].taken_at:%Y-%m-%d}."
        raise StoreError(f"{remote.name} has no snapshot from that time", remedy)
    store.create()
    pruned = set() if restore_pruned else pruned_ids(store)

    def take(snapshot: Snapshot) -> Outcome:
        if snapshot.path.exists():
            return _compared(remote, snapshot)
        if snapshot.id in pruned:
            return Outcome(snapshot.id, "pruned here")
        shown = f"{remote.name}/{snapshot.path.name}"
        with staging(store.snapshot_folder) as scratch:
            copy = scratch / "snapshot"
            _fetch(remote, snapshot, copy, shown)
            _check(copy, snapshot.id, shown, clock())
            return _landed(copy, snapshot, shown)

    whole = {each.id for each in (*offered, *store.snapshots())}
    missed = {each for each in _remnant_ids(remote) - whole if _within(store.snapshot(each), since, until)}
    return chain(_pull_remnants(store, remote, missed and missed - pruned_ids(store)), _each(take, wanted))


def import_files(store: Store, files: Iterable[Path]) -> Iterator[Outcome]:
    _refuse_demo(store)
    store.create()

    def take(path: Path) -> Outcome:
        if not path.is_file():
            remedy = "Give a snapshot's file; `trueup snapshots pull` takes a folder."
            raise RefusedError(f"{path} is not a file", remedy)
        with staging(store.snapshot_folder) as scratch:
            # The copy is what is checked, so that neither a later write nor a journal beside the file counts.
            copy = scratch / "snapshot"
            try:
                shutil.copyfile(path, copy)
            except PermissionError:
                raise RefusedError(f"{path} may not be read", "Check its permissions.") from None
            return _landed(copy, store.snapshot(snapshot_id_of(copy, str(path), clock())), str(path))

    return _each(take, files)


def _push_remnants(store: Store, remote: Remote, whole: set[str]) -> Iterator[Outcome]:
    """Send what is left of the snapshots that were pruned before the remote had them."""
    if not (ids := pruned_ids(store) - whole):
        return
    other = _as_store(remote)
    with staging(store.snapshot_folder) as scratch:
        remnants = write_remnants(store, ids - _remnant_ids(remote), scratch)
        if other:
            absorb(other, remnants)

        def send(remnant: Snapshot) -> Outcome:
            return Outcome(remnant.id, "remnants" if other or remote.add(remnant) else "already there")

        yield from _each(send, remnants)


def _pull_remnants(store: Store, remote: Remote, ids: set[str]) -> Iterator[Outcome]:
    with staging(store.snapshot_folder) as scratch:
        if other := _as_store(remote):
            write_remnants(other, ids, scratch)

        def take(remnant: Snapshot) -> Outcome:
            shown = f"{remote.name}/{remnant.path.name}"
            if not other:
                _fetch(remote, remnant, remnant.path, shown)
            _check(remnant.path, remnant.id, shown, clock())
            return Outcome(remnant.id, "remnants")

        outcomes = list(_each(take, [remnant_in(scratch, each) for each in sorted(ids)]))
        absorb(store, [remnant_in(scratch, each.subject) for each in outcomes if each.fate == "remnants"])
    yield from outcomes


def _remnant_ids(remote: Remote) -> set[str]:
    other = _as_store(remote)
    return set(filter(is_snapshot_id, pruned_ids(other))) if other else remote.ids(SUFFIX)


def _as_store(remote: Remote) -> Store | None:
    return remote.as_store() if isinstance(remote, Folder) else None


def _fetch(remote: Remote, snapshot: Snapshot, into: Path, shown: str) -> None:
    if remote.fetch(snapshot, into) not in (None, sha256(into)):
        remedy = "Pull again. If it stays so, remove it there and push the original."
        raise RefusedError(f"{shown} does not match the digest that it was pushed with", remedy)


def _within(snapshot: Snapshot, since: datetime | None, until: datetime | None) -> bool:
    return (since or snapshot.taken_at) <= snapshot.taken_at <= (until or snapshot.taken_at)


def _refuse_itself(store: Store, remote: Remote) -> None:
    if isinstance(remote, Folder) and remote.is_of(store):
        remedy = "Give another folder or s3://BUCKET/PREFIX; --store names this side."
        raise UsageError(f"{remote.name} is the store itself", remedy)


def _refuse_demo(store: Store) -> None:
    if store.clock_file.exists():
        raise UsageError(f"{store.folder} is the demo's store, which is synthetic", "Give another --store.")


def _check(path: Path, snapshot_id: str, shown: str, now: datetime) -> None:
    if (held := snapshot_id_of(path, shown, now)) != snapshot_id:
        raise RefusedError(f"{shown} holds another snapshot, {held}", "Give it back that name.")


def _landed(copy: Path, snapshot: Snapshot, shown: str) -> Outcome:
    if publish(copy, snapshot.path):
        return Outcome(snapshot.id, "copied")
    if sha256(copy) != sha256(snapshot.path):
        raise _conflict(snapshot, shown)
    return Outcome(snapshot.id, "already there")


def _compared(remote: Remote, snapshot: Snapshot) -> Outcome:
    if not remote.holds(snapshot):
        raise _conflict(snapshot, f"its namesake in {remote.name}")
    return Outcome(snapshot.id, "already there")


def _conflict(snapshot: Snapshot, other: str) -> RefusedError:
    remedy = "Neither was changed. Move away the one that is damaged or edited, and run this again."
    return RefusedError(f"{snapshot.path} and {other} have one id and different content", remedy)


def _each(move: Callable[[T], Outcome], items: Iterable[T]) -> Iterator[Outcome]:
    def attempt(item: T) -> Outcome:
        try:
            return move(item)
        except RefusedError as error:
            return Outcome(str(error), "refused")
        except OSError as error:
            remedy = "Check the path and its permissions, and run this again."
            raise StoreError(f"cannot use {error.filename}: {error.strerror}", remedy) from None

    pool = ThreadPoolExecutor(_AT_ONCE)
    try:
        yield from pool.map(attempt, items)
    finally:
        pool.shutdown(cancel_futures=True)
