"""Outbox tables as a running database holds them."""

from typing import Annotated, Literal

from trueup.tables.schema import Row, table

Style = Literal["marked", "deleted", "log", "unmarked"]


@table("outbox_tables", fed_by=("postgres",))
class OutboxTable(Row):
    """One outbox in PostgreSQL. Ages are seconds by the server's clock; NULL where there is no such row."""

    env: Annotated[str, "Environment"]
    name: Annotated[str, "`database.schema.table`"]
    service: Annotated[str, "The service that writes to it"]
    dsn_env: Annotated[str | None, "The variable that holds the connection string"] = None
    style: Annotated[Style | None, "Sent rows are marked, deleted or read from the log; else `unmarked`"] = (
        None
    )
    problem: Annotated[str | None, "Why it was not measured, and the remedy"] = None
    doubt: Annotated[str | None, "Why the backlog cannot be trusted"] = None
    sample: Annotated[str | None, "Set when only a sample was read; counts are then the sample's"] = None
    size_bytes: Annotated[int | None, "On disk, with indexes and partitions"] = None
    total_rows: Annotated[int | None, "Rows"] = None
    backlog: Annotated[int | None, "Unsent rows that the relay should still send"] = None
    oldest_pending_s: Annotated[float | None, "Age of the oldest of them"] = None
    stuck: Annotated[int | None, "Those older than five minutes"] = None
    exhausted: Annotated[int | None, "Unsent rows that are out of retries; NULL where nothing marks them"] = (
        None
    )
    oldest_exhausted_s: Annotated[float | None, "Age of the oldest of them"] = None
    newest_exhausted_s: Annotated[float | None, "Age of the newest of them"] = None
    deleted_rows: Annotated[int | None, "Rows deleted since the server's statistics were reset"] = None
    published: Annotated[int | None, "Sent rows"] = None
    oldest_published_s: Annotated[float | None, "Time since the oldest was sent, or else created"] = None
    newest_published_s: Annotated[float | None, "Time since the newest was sent, or else created"] = None
    retention_s: Annotated[float | None, "The declared retention"] = None
    wait_samples: Annotated[int | None, "Rows sent in the last day or still waiting; NULL if untimed"] = None
    wait_unsent: Annotated[int | None, "Those not sent yet, which count with their wait so far"] = None
    wait_p50_s: Annotated[float | None, "Median wait from creation to publication"] = None
    wait_p95_s: Annotated[float | None, "95th percentile of that wait"] = None
    wait_p99_s: Annotated[float | None, "99th percentile of that wait"] = None
    slots: Annotated[int | None, "If it may be read from the log: the database's logical slots"] = None
    active_slots: Annotated[int | None, "Those with a reader"] = None
    slot_lag_bytes: Annotated[int | None, "Log that the slowest has not confirmed"] = None
    slot_idle_s: Annotated[float | None, "Time since one last had a reader; PostgreSQL 17 and later"] = None
    query: Annotated[str | None, "SQL that counts and dates its rows by state"] = None
