"""Tell from its columns how an outbox records creation, sending and giving up."""

from dataclasses import dataclass, replace

from trueup.collectors.postgres.catalogue import Column, Offsets
from trueup.config.postgres import OutboxMapping
from trueup.config.section import suggestion
from trueup.errors import SourceError
from trueup.measures.services.spelling import plain
from trueup.tables.outbox_tables import Style

_TIME = ("timestamptz", "timestamp", "int8", "int4", "numeric", "float8")
_COUNT = ("int2", "int4", "int8", "numeric")
_FLAG = ("bool",)
_STATE = ("text", "varchar", "bpchar", "citext", "enum", *_COUNT)


def _times(*verbs: str) -> list[str]:
    endings = ("at", "on", "date", "time", "datetime", "timestamp", "ts", "")
    stems = [name for verb in verbs for name in (*(verb + end for end in endings), f"date{verb}")]
    return [stem + zone for stem in stems for zone in ("", "utc", "ms")]


_SENT_VERBS = ("published", "sent", "dispatched", "relayed", "delivered", "processed", "completed")
_CREATED = [
    *_times("created", "creation", "create", "inserted", "enqueued", "added", "occurred", "occured"),
    *("publicationdate", "timestamp", "eventtime", "eventtimestamp"),
]
_PUBLISHED = _times(*_SENT_VERBS, "completion")
_SENT_FLAGS = [prefix + verb for verb in (*_SENT_VERBS, "acked") for prefix in ("", "is")]
_DUE = [*_times("available", "scheduled"), "scheduledfor", "deliverat", "notbefore", "processafter"]
_DEAD = [*_times("deadlettered", "dead", "abandoned", "parked", "poisoned"), "blocked", "isdead"]
_STATUS = ["publishstatus", "deliverystatus", "outboxstatus", "status", "statusname", "state"]
_ATTEMPTS = [
    *("attempts", "attemptcount", "attempt", "retrycount", "retries", "tries", "numattempts"),
    *("deliveryattempts", "publishattempts", "completionattempts", "failurecount"),
]
_LIMIT = ["maxattempts", "maxretries"]
_CAP_RETRIES = 50

SENT_STATES = (*_SENT_VERBS, "done", "complete", "success", "succeeded", "acked", "acknowledged", "archived")
DEAD_STATES = (
    *("dead", "dead_letter", "deadletter", "dead_lettered", "dlq", "exhausted", "abandoned", "parked"),
    *("poison", "poisoned", "failed_permanently", "permanently_failed"),
)
# Final, unless a limit on attempts says that the row will be tried again.
FAILED_STATES = ("failed", "error", "errored")
# Not meant to be sent.
WITHHELD_STATES = ("cancelled", "canceled", "skipped", "discarded", "ignored", "superseded")
# Waiting only where a column says that the row is due.
DELAYED_STATES = ("delayed",)
WAITING_STATES = (
    *("pending", "new", "created", "ready", "queued", "scheduled", "waiting", "unpublished", "unsent"),
    *("unprocessed", "processing", "in_progress", "in_flight", "sending", "publishing", "dispatching"),
    *("claimed", "locked", "retry", "retrying", "started", "resubmitted", *DELAYED_STATES, *FAILED_STATES),
)


@dataclass(frozen=True, kw_only=True)
class Layout:
    style: Style
    created: Column | None = None
    # When a row that was written for later may first be sent.
    due: Column | None = None
    published: Column | None = None
    sent_flag: Column | None = None
    status: Column | None = None
    dead: Column | None = None
    attempts: Column | None = None
    max_attempts: Column | int | None = None
    # The limit is a framework's default, which the application may have lowered.
    limit_assumed: bool = False
    sent_values: list[str] | None = None
    dead_values: list[str] | None = None
    offsets: Offsets | None = None

    @property
    def column_names(self) -> list[str]:
        """All that a role must be able to select."""
        names = [value.name for value in vars(self).values() if isinstance(value, Column)]
        return list(dict.fromkeys(names + (self.offsets.message_key if self.offsets else [])))


def recognise(
    columns: list[Column],
    mapping: OutboxMapping,
    *,
    in_publication: bool,
    slots: int,
    offsets: Offsets | None,
) -> Layout:
    """Raise `SourceError` for a mapping that does not fit the table."""
    names = {plain(column.name): column for column in columns}

    def usual(candidates: list[str], types: tuple[str, ...]) -> Column | None:
        present = (names[name] for name in candidates if name in names)
        return next((column for column in present if _fits(column, types)), None)

    def mapped(key: str, types: tuple[str, ...]) -> Column | None:
        return _mapped(columns, key, getattr(mapping, key), types)

    created = mapped("created", _TIME)
    marker, status = mapped("published", _TIME + _FLAG), mapped("status", _STATE)
    published = usual(_PUBLISHED, _TIME)
    # A small integer called `processed` is a flag, not a time.
    flag = usual(_SENT_FLAGS, _FLAG + _COUNT)
    if marker:
        published, flag = (published, marker) if marker.type == "bool" else (marker, None)
    if not marker or mapping.sent_values or mapping.dead_values:
        status = status or usual(_STATUS, _STATE)
    if (mapping.sent_values or mapping.dead_values) and not status:
        raise SourceError("states are mapped, but no column holds a state", "Set `status`.")
    layout = Layout(
        style="marked",
        created=created or usual(_CREATED, _TIME),
        due=usual(_DUE, _TIME),
        published=None if published in (flag, created) else published,
        sent_flag=flag,
        status=status,
        dead=usual(_DEAD, _TIME + _FLAG),
        attempts=mapped("attempts", _COUNT) or usual(_ATTEMPTS, _COUNT),
        max_attempts=mapping.max_attempts or usual(_LIMIT, _COUNT),
        sent_values=mapping.sent_values,
        dead_values=mapping.dead_values,
    )
    if {"sequencenumber", "outboxid", "senttime"} <= names.keys() and not marker:
        # MassTransit: `SentTime` is when the application handed the message over.
        written = created or usual(["senttime"], _TIME)
        return Layout(style="deleted", created=written, due=usual(["enqueuetime"], _TIME))
    if mapping.deletes_on_send:
        return replace(layout, style="deleted", published=None, sent_flag=None)
    if {"publicationdate", "completiondate"} <= names.keys() and status:
        # Spring Modulith: PUBLISHED is a row's first state, and a FAILED one awaits resubmission.
        sent, dead = mapping.sent_values or ["completed"], mapping.dead_values or ["abandoned"]
        return replace(layout, sent_values=sent, dead_values=dead)
    if {"added", "statusname", "retries", "expiresat"} <= names.keys():
        # CAP retries a Failed row. Until a row's first attempt, `ExpiresAt` is when a delayed one is due.
        limit, due = layout.max_attempts, usual(["expiresat"], _TIME)
        return replace(layout, due=due, max_attempts=limit or _CAP_RETRIES, limit_assumed=not limit)
    if layout.published or flag or status:
        return layout
    if offsets and set(offsets.message_key) <= {column.name for column in columns}:
        return replace(layout, offsets=offsets)
    if in_publication or (slots and {"aggregatetype", "aggregateid"} <= names.keys()):
        return Layout(style="log", created=layout.created)
    return replace(layout, style="unmarked")


def _fits(column: Column, types: tuple[str, ...]) -> bool:
    return ("enum" if column.category == "E" else column.type) in types


def _mapped(columns: list[Column], key: str, name: str | None, types: tuple[str, ...]) -> Column | None:
    if name is None:
        return None
    column = next((column for column in columns if column.name == name), None)
    if column is None:
        known = [column.name for column in columns]
        raise SourceError(f"it has no column `{name}`, which `{key}` names", suggestion(name, known))
    if not _fits(column, types):
        raise SourceError(
            f"`{key}` names `{name}`, of type {column.type}", f"Use one of: {', '.join(types)}."
        )
    return column
