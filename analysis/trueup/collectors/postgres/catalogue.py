"""Find a database's outboxes, and what the server knows of them without a scan."""

import re
from dataclasses import dataclass

from psycopg import sql

from trueup.collectors.postgres.server import Record, Server
from trueup.config.postgres import OutboxMapping
from trueup.measures.services.spelling import plain

# Tables that relays keep beside an outbox.
_COMPANION = re.compile(
    r"outbox.*(state|lock|lease|offset|cursor|checkpoint|position|sequence|version|migration|config|setting"
    r"|archived?|history|backup|bak|old|dlq|deadletter|dead|failure|error|attempt|consumer|instance"
    r"|partition|subscription)s?$|(archived|deadletter|dead|failed|processed)outbox|^watermilloffsets"
)
_TABLES = sql.SQL("""
    SELECT
        c.oid, n.nspname AS schema, c.relname AS name, c.relkind IN ('r', 'p', 'm') AS stored,
        c.relkind IN ('r', 'p') AND NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = c.oid) AS whole,
        row_security_active(c.oid) AS row_security,
        EXISTS (SELECT FROM pg_publication_rel WHERE prrelid = c.oid) AS in_publication,
        EXISTS (
            SELECT FROM pg_publication WHERE oid NOT IN (SELECT prpubid FROM pg_publication_rel)
        ) AS may_be_published
    FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p', 'v', 'm') AND n.nspname !~ '^(pg_|information_schema$)' AND (
        c.relname ~* 'out_?box|^event_publication$|^watermill_'
        OR (n.nspname, c.relname) = ('cap', 'published')
        OR c.relname = ANY({names}::text[]) OR n.nspname || '.' || c.relname = ANY({names}::text[])
    )
    ORDER BY 2, 3
""")
_COLUMNS = sql.SQL("""
    SELECT a.attname AS name, coalesce(base.typname, t.typname) AS type, t.typcategory AS category
    FROM pg_attribute AS a
    JOIN pg_type AS t ON t.oid = a.atttypid
    LEFT JOIN pg_type AS base ON base.oid = t.typbasetype
    WHERE a.attrelid = {} AND a.attnum > 0 AND NOT a.attisdropped
    ORDER BY a.attnum
""")
# A table of offsets with a `topic` column serves several tables, and is left alone.
_OFFSETS = sql.SQL("""
    SELECT c.relname AS name, bool_or(a.attname = 'last_processed_transaction_id') AS by_transaction
    FROM pg_class AS c
    JOIN pg_namespace AS n ON n.oid = c.relnamespace
    JOIN pg_attribute AS a ON a.attrelid = c.oid AND NOT a.attisdropped
    WHERE n.nspname = {schema} AND c.relname = ANY({names}::text[])
    GROUP BY 1
    HAVING bool_or(a.attname = 'offset_acked') AND NOT bool_or(a.attname = 'topic')
    ORDER BY 1
""")
_STORAGE = sql.SQL("""
    WITH RECURSIVE parts(id) AS (
        SELECT {}::oid UNION SELECT inhrelid FROM pg_inherits JOIN parts ON inhparent = id
    )
    SELECT
        sum(pg_total_relation_size(id))::bigint AS size_bytes,
        sum(pg_stat_get_tuples_deleted(id))::bigint AS deleted_rows,
        sum(pg_relation_size(id))::bigint AS heap_bytes
    FROM parts
""")
# Through JSON, since `inactive_since` exists only from version 17.
SLOTS = sql.SQL("""
    SELECT
        count(*) AS slots,
        count(*) FILTER (WHERE active) AS active_slots,
        max(CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_lsn() END
            - confirmed_flush_lsn)::bigint AS slot_lag_bytes,
        date_part('epoch', now() - max((to_jsonb(s) ->> 'inactive_since')::timestamptz)) AS slot_idle_s
    FROM pg_replication_slots AS s
    WHERE slot_type = 'logical' AND database = current_database()
""")


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    # PostgreSQL's `typcategory`.
    category: str


@dataclass(frozen=True)
class Table:
    oid: int
    schema: str
    name: str
    # False for a view.
    stored: bool
    # A table in its own right, and no partition.
    whole: bool
    row_security: bool
    # A publication names it.
    in_publication: bool
    # A publication names no table, as one for all tables or a schema. Listing its tables would lock them.
    may_be_published: bool

    @property
    def identifier(self) -> sql.Identifier:
        return sql.Identifier(self.schema, self.name)


@dataclass(frozen=True)
class Offsets:
    """Watermill's table of how far each consumer group has read."""

    table: sql.Identifier
    by_transaction: bool

    @property
    def message_key(self) -> list[str]:
        return ["transaction_id"] * self.by_transaction + ["offset"]

    @property
    def acknowledged_key(self) -> list[str]:
        return ["last_processed_transaction_id"] * self.by_transaction + ["offset_acked"]


def find_outboxes(
    server: Server, mappings: list[OutboxMapping]
) -> tuple[list[tuple[Table, OutboxMapping]], list[OutboxMapping]]:
    """Return each outbox with its mapping, and the mappings that name no table."""
    by_name = {mapping.table: mapping for mapping in mappings}
    found, seen = [], set()
    for table in (Table(**row) for row in server.rows(_TABLES.format(names=list(by_name)))):
        names = [name for name in (f"{table.schema}.{table.name}", table.name) if name in by_name]
        seen.update(names)
        if names:
            found.append((table, by_name[names[0]]))
        elif table.whole and not _COMPANION.search(plain(table.name)):
            found.append((table, OutboxMapping(table=table.name)))
    return found, [mapping for name, mapping in by_name.items() if name not in seen]


def columns_of(server: Server, table: Table) -> list[Column]:
    return [Column(**row) for row in server.rows(_COLUMNS.format(table.oid))]


def offsets_of(server: Server, table: Table) -> Offsets | None:
    names = [f"watermill_offsets_{table.name.removeprefix('watermill_')}", f"{table.name}_offsets"]
    for row in server.rows(_OFFSETS.format(schema=table.schema, names=names)):
        return Offsets(sql.Identifier(table.schema, row["name"]), row["by_transaction"])
    return None


def storage_of(server: Server, table: Table) -> Record:
    return server.one(_STORAGE.format(table.oid)) if table.stored else {}
