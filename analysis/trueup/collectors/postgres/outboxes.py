"""Measure each outbox of a database. One that cannot be measured gets a row that says why."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import psycopg
from psycopg import errors, sql

from trueup.collectors.postgres.catalogue import (
    SLOTS,
    Table,
    columns_of,
    find_outboxes,
    offsets_of,
    storage_of,
)
from trueup.collectors.postgres.layout import Layout, recognise
from trueup.collectors.postgres.server import Record, Server, error_name
from trueup.collectors.postgres.statements import STUCK_S, Statements
from trueup.config.postgres import OutboxMapping, PostgresSettings
from trueup.errors import SourceError
from trueup.tables.outbox_tables import OutboxTable

SAMPLE_BYTES = 8 * 2**20
_CLOCK_SKEW_S = 60
_STANDBY_LAG_S = 60
_SESSION = sql.SQL("""
    SELECT
        current_database() AS database, date_part('timezone', now()) AS offset_s,
        pg_is_in_recovery() AS standby,
        date_part('epoch', now() - pg_last_xact_replay_timestamp()) AS replayed_s
""")
_A_DAY_AGO = sql.SQL("SELECT (now() - interval '24 hours')::text AS time")
_STORED = {column.name for column in OutboxTable.table.columns}


def read_outboxes(server: Server, env: str, settings: PostgresSettings) -> Iterator[OutboxTable]:
    with server.reading():
        session, slots = server.one(_SESSION), server.one(SLOTS)
        found, missing = find_outboxes(server, settings.outbox)
    try:
        with server.reading(settings.timezone):
            pass
    except errors.InvalidParameterValue:
        remedy = "Set `timezone` to a name such as Europe/Paris."
        raise SourceError(f"${settings.dsn_env} knows no time zone `{settings.timezone}`", remedy) from None
    database = session["database"]
    reader = _Reader(server, settings, slots, session["offset_s"], session["standby"], session["replayed_s"])

    def row(name: str, service: str | None, schema: str, facts: Record) -> OutboxTable:
        service = service or settings.service or (database if schema == "public" else schema)
        return OutboxTable(env=env, name=name, service=service, dsn_env=settings.dsn_env, **facts)

    for table, mapping in found:
        name = f"{database}.{table.schema}.{table.name}"
        yield row(name, mapping.service, table.schema, reader.read(table, mapping))
    for mapping in missing:
        problem = f"there is no table `{mapping.table}`. Spell it as the catalogue does, case included."
        schema = mapping.table.rpartition(".")[0] or "public"
        yield row(f"{database}.{mapping.table}", mapping.service, schema, {"problem": problem})
    if not found and not missing:
        problem = f"no table is named like an outbox. Name it in [[env.{env}.postgres.outbox]]."
        yield row(database, None, "public", {"problem": problem})


@dataclass
class _Reader:
    server: Server
    settings: PostgresSettings
    slots: Record
    # Of the server's own time zone from UTC.
    offset_s: float
    standby: bool
    # Since the last transaction that a standby replayed was committed.
    replayed_s: float | None

    def read(self, table: Table, mapping: OutboxMapping) -> Record:
        try:
            try:
                return self._measure(table, mapping, sampled=False)
            except errors.QueryCanceled:
                if not table.stored:
                    raise
                return self._measure(table, mapping, sampled=True)
        except SourceError as error:
            return {"problem": str(error)}
        except psycopg.Error as error:
            if self.server.lost:
                raise
            return {"problem": self._explain(error, table, mapping)}

    def _measure(self, table: Table, mapping: OutboxMapping, sampled: bool) -> Record:
        server, settings = self.server, self.settings
        with server.reading(settings.timezone):
            statements = self._statements(table, mapping)
            layout, facts = statements.layout, storage_of(server, table)
            source: sql.Composable = table.identifier
            if sampled:
                percent = 100 * SAMPLE_BYTES / max(facts["heap_bytes"], SAMPLE_BYTES)
                source = sql.SQL("{} TABLESAMPLE SYSTEM ({}) REPEATABLE (0)").format(source, percent)
                facts["sample"] = (
                    f"a {percent:.2g}% sample, since a scan passed the {server.timeout_s:g}s timeout"
                )
            facts |= server.one(statements.sent_rows(source))
            facts |= server.one(statements.open_rows(source, server.one(_A_DAY_AGO)["time"]))
        facts |= dict(zip(("wait_p50_s", "wait_p95_s", "wait_p99_s"), facts["waits"] or (), strict=False))
        retention = mapping.retention or settings.retention
        facts |= {
            "style": layout.style,
            "total_rows": facts["published"] + facts["unsent"],
            "doubt": self._standby_doubt(layout) or self._doubt(statements, facts),
            "retention_s": retention.total_seconds() if retention else None,
            "query": server.text(Statements(layout).confirmation(table.identifier)),
        }
        if not statements.marks_exhaustion:
            facts["exhausted"] = None
        if not (layout.published and layout.created):
            facts |= {"wait_samples": None, "wait_unsent": None}
        if layout.style == "log":
            facts |= self.slots | {"backlog": None, "stuck": None}
        elif layout.style == "unmarked" and table.may_be_published:
            facts |= self.slots
        return {name: _tidy(value) for name, value in facts.items() if name in _STORED}

    def _layout(self, table: Table, mapping: OutboxMapping) -> Layout:
        limit = mapping.max_attempts or self.settings.max_attempts
        return recognise(
            columns_of(self.server, table),
            mapping.model_copy(update={"max_attempts": limit}),
            in_publication=table.in_publication,
            slots=self.slots["slots"],
            offsets=offsets_of(self.server, table),
        )

    def _statements(self, table: Table, mapping: OutboxMapping) -> Statements:
        layout = self._layout(table, mapping)
        peek = Statements(layout).usual_state(table.identifier)
        return Statements(layout, self.server.one(peek)["state"] if peek else None)

    def _standby_doubt(self, layout: Layout) -> str | None:
        if not self.standby:
            return None
        remedy = f"Point ${self.settings.dsn_env} at the primary."
        if layout.style != "marked":
            return f"this is a standby, which shows neither the primary's slots nor its deletions. {remedy}"
        if self.replayed_s is None or self.replayed_s > _STANDBY_LAG_S:
            return f"this standby has replayed nothing from the last minute, and may be behind. {remedy}"
        return None

    def _doubt(self, statements: Statements, facts: Record) -> str | None:
        layout, stuck = statements.layout, facts["stuck"]
        if facts["strange"] and not stuck:
            return "some rows have a state that is not recognised. Set `sent_values`."
        if layout.style == "unmarked" and (stuck or (facts["backlog"] and not layout.created)):
            return "no column marks a row as sent. Set `published`, `status` or `deletes_on_send`."
        if facts["backlog"] and _tidy(facts["oldest_pending_s"]) is None:
            return "rows wait that have no usable time of creation. Set `created`."
        if zone := self._zone_doubt(layout, facts):
            return zone
        last_sent_s = facts["newest_published_s"]
        overtaken = stuck and last_sent_s is not None and last_sent_s < facts["newest_stuck_s"]
        limit_known = statements.limits_attempts and not layout.limit_assumed
        if overtaken and not (facts["stuck_untried"] or limit_known or layout.dead_values):
            return "old rows were tried and passed over, and may be out of retries. Set `max_attempts`."
        return None

    def _zone_doubt(self, layout: Layout, facts: Record) -> str | None:
        remedy = "Set `timezone` to the zone that the application writes."
        oldest_s = facts["oldest_pending_s"]
        if oldest_s is None:
            return None
        if facts["newest_pending_s"] < -_CLOCK_SKEW_S and not facts["stuck"]:
            return f"some rows were created in the future. {remedy}"
        assumed = "timezone" not in self.settings.model_fields_set
        zoneless = layout.created and layout.created.type == "timestamp"
        if assumed and zoneless and 0 < -self.offset_s <= oldest_s <= STUCK_S - self.offset_s:
            return f"its times have no zone, and in the server's own no row is late. {remedy}"
        return None

    def _grants(self, table: Table, mapping: OutboxMapping) -> str:
        """By column, so that the role never gets a payload."""
        with self.server.reading():
            layout = self._layout(table, mapping)
        needed = [(table.identifier, layout.column_names)]
        if layout.offsets:
            needed.append((layout.offsets.table, layout.offsets.acknowledged_key))
        grants = []
        for name, columns in needed:
            listed = sql.SQL(", ").join(map(sql.Identifier, columns))
            scope = sql.SQL(" ({})").format(listed) if columns else listed
            grants.append(sql.SQL("GRANT SELECT{} ON {} TO <role>").format(scope, name))
        return self.server.text(sql.SQL("; ").join(grants))

    def _explain(self, error: psycopg.Error, table: Table, mapping: OutboxMapping) -> str:
        match error:
            case errors.InsufficientPrivilege() if table.row_security:
                return "row-level security may hide rows from this role. Use one with SELECT and BYPASSRLS."
            case errors.InsufficientPrivilege():
                remedy = f"It needs USAGE on its schema, and: {self._grants(table, mapping)}"
                return f"SELECT was denied: {error.diag.message_primary}. {remedy}"
            case errors.LockNotAvailable():
                return "another session holds a lock on it. Try again once that has finished."
            case errors.QueryCanceled():
                return f"it could not be read or sampled in {self.server.timeout_s:g}s. Raise --timeout."
            case errors.UndefinedTable():
                return "it was dropped while being read. Collect again."
        return f"reading it failed with {error_name(error)}. See the server's log."


def _tidy(value: object) -> object:
    if isinstance(value, float):
        return round(value, 3) if math.isfinite(value) else None
    return value
