"""Load stored facts from snapshots: every attempt, or only each source's current one."""

import duckdb

from trueup.store.cache import Cache, key_of
from trueup.store.current import Attempt, current_attempts
from trueup.store.folder import Snapshot
from trueup.store.history import History
from trueup.store.memo import CODE_VERSION
from trueup.store.pruned import Pruned
from trueup.store.snapshot_file import damaged, known_columns, run_over
from trueup.store.sql import Connection, column_types, create_table, identifier, literal, run
from trueup.tables import TABLES

_ATTEMPTS = "internal.every_attempt"


class Facts:
    def __init__(
        self,
        connection: Connection,
        snapshots: list[Snapshot],
        only_newest_snapshot: bool,
        cache: Cache | None,
    ) -> None:
        self._connection = connection
        self._catalogues: dict[Snapshot, str] = {}
        self._history = History(connection, snapshots, cache)
        self._pruned = Pruned(snapshots)
        self._candidates = snapshots[-1:] if only_newest_snapshot else snapshots
        files = key_of(*self._history.marks.values())
        key = key_of(CODE_VERSION, files, len(self._candidates))
        self._current: list[list[str]] = (cache and cache.read(key)) or []
        if snapshots and not self._current:
            self._current = sorted([each["source"], each["snapshot"]] for each in self._current_attempts())
            if cache:
                cache.write(key, self._current)
        # Where `scan` read every source, a later `check` sees the same facts.
        self.identity = (files, self._pruned.mark, self._current)

    def load(self, name: str, into: str, *, history: bool) -> None:
        if history:
            self._pruned.load(self._connection, name, into)
        current = {snapshot for _, snapshot in self._current}
        snapshots = self._history.holding(
            name, [one for one in self._history.marks if history or one.id in current]
        )
        if not snapshots:
            return
        if not {snapshot.id for snapshot in snapshots} <= current:
            self._history.load(name, into, snapshots)
            return
        tables = [f"FROM {self._attached(snapshot)}.{name}" for snapshot in snapshots]
        rows = f"SELECT {known_columns(name)} FROM ({' UNION ALL BY NAME '.join(tables)})"
        attempts = ", ".join(
            f"({literal(source)}, {literal(snapshot)})" for source, snapshot in self._current
        )
        wanted = "" if history else f"WHERE (source, snapshot) IN ({attempts})"
        run_over(self._connection, f"INSERT INTO {into} BY NAME {rows} {wanted}", snapshots, name)
        self._history.check_unchanged(snapshots)

    def _current_attempts(self) -> list[Attempt]:
        columns = column_types(TABLES["sources"])
        create_table(self._connection, _ATTEMPTS, columns)
        if len(self._candidates) == 1:
            rows = f"SELECT {known_columns('sources')} FROM {self._attached(self._candidates[0])}.sources"
            run_over(self._connection, f"INSERT INTO {_ATTEMPTS} BY NAME {rows}", self._candidates, "sources")
        else:
            self._history.load("sources", _ATTEMPTS, self._candidates)
        attempts = run(self._connection, f"FROM {_ATTEMPTS}")
        return current_attempts([dict(zip(columns, row, strict=True)) for row in attempts])

    def _attached(self, snapshot: Snapshot) -> str:
        """Most tables come from the same few files, and opening one costs more than reading a table."""
        if snapshot not in self._catalogues:
            catalogue = identifier(snapshot.id)
            try:
                run(
                    self._connection, f"ATTACH {literal(snapshot.path.absolute())} AS {catalogue} (READ_ONLY)"
                )
            except duckdb.Error as error:
                raise damaged(snapshot, error) from None
            self._catalogues[snapshot] = catalogue
        return self._catalogues[snapshot]
