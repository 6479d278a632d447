"""What many snapshots hold, copied into the cache a month at a time so that each file is read once."""

import contextlib
from collections.abc import Iterable
from itertools import groupby
from typing import TypedDict

import duckdb

from trueup.disk import sha256
from trueup.store.cache import Cache, fingerprint, key_of
from trueup.store.folder import Snapshot
from trueup.store.snapshot_file import (
    FORMAT_VERSION,
    damaged,
    known_columns,
    listed_counts,
    read_contents,
    run_over,
    scan,
)
from trueup.store.sql import Connection, column_types, literal, run
from trueup.tables import TABLES

_CONTENTS = key_of("files and whether they were verified", FORMAT_VERSION)
# Each opening reads this many files whole, newest first, so that damage to an old one comes to light. Until
# then, DuckDB still tests the checksum of each block that a query reads.
VERIFIED_AT_ONCE = 10


class _File(TypedDict):
    fingerprint: str
    # The name and a digest of the bytes, which outlast a copy of the store.
    mark: str
    row_counts: dict[str, int]
    is_verified: bool


class History:
    """Rows are filed under their file's mark, so a changed or removed file lends none."""

    def __init__(self, connection: Connection, snapshots: list[Snapshot], cache: Cache | None) -> None:
        self._connection, self._cache = connection, cache
        known: dict[str, _File] = (cache and cache.read(_CONTENTS)) or {}
        seen = {snapshot.id: self._recognise(snapshot, known.get(snapshot.id)) for snapshot in snapshots}
        unverified = [snapshot for snapshot in snapshots if not seen[snapshot.id]["is_verified"]]
        for snapshot in unverified[-VERIFIED_AT_ONCE:]:
            counts = read_contents(connection, snapshot).row_counts
            seen[snapshot.id].update({"row_counts": _filled(counts), "is_verified": True})
        # A look at an earlier time must not throw away what is cached of later snapshots.
        present = {path.stem for path in snapshots[0].path.parent.glob("*.duckdb")} if snapshots else set()
        self._files = {name: file for name, file in known.items() if name in present} | seen
        if cache and self._files != known:
            cache.write(_CONTENTS, self._files)
        self.marks = {snapshot: seen[snapshot.id]["mark"] for snapshot in snapshots}

    def holding(self, name: str, snapshots: list[Snapshot]) -> list[Snapshot]:
        """Those that have rows in this table."""
        unlisted = [snapshot for snapshot in snapshots if not self._files[snapshot.id]["row_counts"]]
        for files in _by_month(unlisted).values():
            for snapshot, counts in listed_counts(self._connection, files).items():
                self._files[snapshot.id]["row_counts"] = _filled(counts)
        if unlisted and self._cache:
            self.check_unchanged(unlisted)
            self._cache.write(_CONTENTS, self._files)
        return [snapshot for snapshot in snapshots if name in self._files[snapshot.id]["row_counts"]]

    def check_unchanged(self, snapshots: list[Snapshot]) -> None:
        """What was read from a file replaced since this opened must not be kept under its old mark."""
        with contextlib.suppress(OSError):
            if all(fingerprint(each.path) == self._files[each.id]["fingerprint"] for each in snapshots):
                return
        if self._cache:
            self._cache.frozen = True

    def load(self, name: str, into: str, snapshots: list[Snapshot]) -> None:
        for month, files in _by_month(snapshots).items():
            if not (self._cache and self._load_month(self._cache, name, into, month, files)):
                rows = f"SELECT {known_columns(name)} FROM {scan(files, name)}"
                run_over(self._connection, f"INSERT INTO {into} BY NAME {rows}", files, name)

    def _recognise(self, snapshot: Snapshot, known: _File | None) -> _File:
        try:
            mark = current = fingerprint(snapshot.path)
            if known and known["fingerprint"] == current:
                return known.copy()
            if self._cache:
                mark = f"{snapshot.id}:{sha256(snapshot.path)[:16]}"
        except OSError as error:
            raise damaged(snapshot, error) from None
        if known and known["mark"] == mark:
            return known | {"fingerprint": current}
        return _File(fingerprint=current, mark=mark, row_counts={}, is_verified=False)

    def _load_month(self, cache: Cache, name: str, into: str, month: str, snapshots: list[Snapshot]) -> bool:
        """Whether the cache gave the rows, once it was given those that it lacked."""
        key = key_of("history", FORMAT_VERSION, name, column_types(TABLES[name]), month)
        marks = {self.marks[snapshot]: snapshot for snapshot in snapshots}
        rows, held = cache.read_rows(key) or ("", [])
        if new := {mark: snapshot for mark, snapshot in marks.items() if mark not in held}:
            held = sorted({file["mark"] for file in self._files.values()}.intersection(held))
            files = list(new.values())
            mark_of_file = f"[{', '.join(map(literal, new))}][file_index::BIGINT + 1]"
            query = f"SELECT {known_columns(name)}, {mark_of_file} AS _file FROM {scan(files, name)}"
            if held:
                query = f"FROM {rows} {_among(held)} UNION ALL BY NAME {query}"
            if [*held, *new] != sorted([*held, *new]):
                query = f"FROM ({query}) ORDER BY _file, row_number() OVER ()"
            cache.write_rows(
                key, self._connection, query, sorted([*held, *new]), lambda: self.check_unchanged(files)
            )
            rows, held = cache.read_rows(key) or ("", [])
        if marks.keys() <= set(held):
            wanted = _among(marks) if len(held) > len(marks) else ""
            with contextlib.suppress(duckdb.Error):
                run(
                    self._connection,
                    f"INSERT INTO {into} BY NAME SELECT * EXCLUDE (_file) FROM {rows} {wanted}",
                )
                return True
        return False


def _by_month(snapshots: list[Snapshot]) -> dict[str, list[Snapshot]]:
    return {month: list(files) for month, files in groupby(snapshots, key=lambda snapshot: snapshot.id[:6])}


def _filled(counts: dict[str, int]) -> dict[str, int]:
    return {name: count for name, count in counts.items() if count}


def _among(marks: Iterable[str]) -> str:
    return f"WHERE _file IN ({', '.join(map(literal, marks))})"
