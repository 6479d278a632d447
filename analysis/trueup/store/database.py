"""An in-memory view of a store at one time. A table is built when a query first names it."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

from trueup.config.model import Config
from trueup.config.section import suggestion
from trueup.errors import UsageError
from trueup.store import sql
from trueup.store.cache import Cache
from trueup.store.facts import Facts
from trueup.store.folder import Snapshot, Store
from trueup.store.memo import Input, Memo
from trueup.store.params import params_of
from trueup.store.views import views
from trueup.tables import TABLES
from trueup.tables.schema import Row
from trueup.tables.spool import fields

Builder = Callable[["Database"], Iterable[Row]]
Record = dict[str, Any]


def relation_names() -> list[str]:
    history = [f"history.{name}" for name, table in TABLES.items() if table.stored and "." not in name]
    return list(dict.fromkeys([*TABLES, *views(), *history]))


def _cache_beside(snapshots: list[Snapshot]) -> Cache | None:
    if not snapshots or os.environ.get("TRUEUP_NO_CACHE"):
        return None
    store = Store(snapshots[0].path.parent.parent)
    return Cache(store.cache_folder) if snapshots[0].path.parent == store.snapshot_folder else None


class Database:
    """`given` replaces whole relations with rows, which is how a check's controls run."""

    def __init__(
        self,
        snapshots: list[Snapshot],
        *,
        now: datetime,
        config: Config,
        builders: Mapping[str, Builder],
        only_newest_snapshot: bool = False,
        given: Mapping[str, Sequence[Record]] | None = None,
        only_sources: Sequence[str] | None = None,
    ) -> None:
        self.snapshots, self._now, self.config = snapshots, now, config
        self.connection = sql.connect()
        sql.prepare_for_reading(self.connection, now)
        cache = None if given or only_sources else _cache_beside(snapshots)
        self._facts = Facts(self.connection, snapshots, only_newest_snapshot, cache)
        self.memo = Memo(cache, self._facts.identity, config, now)
        self._builders, self._only_newest, self._only_sources = builders, only_newest_snapshot, only_sources
        self._given = given or {}
        self._known = set(relation_names())
        # What each relation that was built, or is being built, rests on.
        self._inputs: dict[str, set[Input]] = {}

    @property
    def now(self) -> datetime:
        self.memo.note("clock")
        return self._now

    def has_timed_out(self, source: Record) -> bool:
        """Whether a row of `sources` was read live, and longer ago than `max_age`."""
        return bool(source["live"] and self.now - source["captured_at"] > self.config.max_age)

    def rows(self, query: str, params: Mapping[str, Any] | None = None) -> list[Record]:
        """Run SQL that ships with trueup. Anyone else's goes to the sandbox."""
        self.build_for(query)
        answer = self.connection.execute(query, params or None)
        columns = [column[0] for column in answer.description]
        return [dict(zip(columns, row, strict=True)) for row in answer.fetchall()]

    def named_in(self, query: str) -> set[str]:
        return self._known & sql.relations_named(query)

    def build_for(self, query: str) -> None:
        if "as_of" in query.lower():
            self.memo.note("clock")
        for name in sorted(self.named_in(query)):
            self.build(name)

    def build(self, name: str) -> None:
        # Marked first, since a view may have a CTE that shares its name with a relation built from it.
        if name in self._inputs:
            self.memo.note(*self._inputs[name])
            return
        try:
            with self.memo.watching() as self._inputs[name]:
                self._create(name)
            if name in self._given:
                self._replace(name, self._given[name])
        except BaseException:
            del self._inputs[name]
            raise

    def types_of(self, name: str) -> dict[str, str]:
        self.build(name)
        return {row[0]: row[1] for row in sql.run(self.connection, f"DESCRIBE {name}")}

    def limited_to(self, sources: Sequence[str]) -> "Database":
        """The same view, as if no other source had ever been read."""
        return Database(
            self.snapshots,
            now=self.now,
            config=self.config,
            builders=self._builders,
            only_newest_snapshot=self._only_newest,
            only_sources=sources,
        )

    def close(self) -> None:
        self.connection.close()

    def _create(self, name: str) -> None:
        if name in views() or not (table := TABLES[name.removeprefix("history.")]).stored:
            if not self.memo.restore_table(self.connection, name):
                self._derive(name)
                self.memo.keep_table(self.connection, name, self._inputs[name])
            return
        if name != table.name:
            self.memo.note("history")
        sql.create_table(self.connection, name, sql.column_types(table))
        self._facts.load(table.name, name, history=name != table.name)
        if self._only_sources:
            others = f"DELETE FROM {name} WHERE NOT list_contains($kept, source)"
            sql.run(self.connection, others, {"kept": list(self._only_sources)})

    def _derive(self, name: str) -> None:
        if view := views().get(name):
            self.build_for(view.sql)
            params = params_of(view.check_id, self.config) if view.check_id else {}
            used = {key: value for key, value in params.items() if re.search(rf"\${key}\b", view.sql)}
            sql.run(self.connection, f"CREATE OR REPLACE TABLE {name} AS {view.sql}", used)
            return
        types = sql.column_types(TABLES[name])
        sql.create_table(self.connection, name, types)
        if name not in self._given:
            sql.insert(self.connection, name, types, map(fields, self._builders[name](self)))

    def _replace(self, name: str, rows: Sequence[Record]) -> None:
        types = self.types_of(name)
        for column in {column for row in rows for column in row} - set(types):
            raise UsageError(f"`{name}` has no column `{column}`", suggestion(column, list(types)))
        sql.run(self.connection, f"DELETE FROM {name}")
        sql.insert(self.connection, name, types, rows)
