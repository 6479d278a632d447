"""Find a server's streams, and measure each with its groups."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from typing import Any

from trueup.collectors.redis.entries import describe, outline
from trueup.collectors.redis.server import CommandRefused, Keyspace, Server
from trueup.config.redis import RedisSettings
from trueup.measures.delivery.dead_letters import (
    is_dead_letter,
    is_id_field,
    is_reason_field,
    parked_from,
    snake_case,
)
from trueup.tables.schema import Row
from trueup.tables.sources import Coverage, Unread
from trueup.tables.streams import DeadLetters, Stream, StreamGroup

MAX_STREAMS = 2000
MAX_SCAN_STEPS = 10_000
KEYS_PER_STEP = 1000
PENDING_SAMPLE = 1000
DEAD_LETTER_SAMPLE = 20
MAX_FIELDS = 50
# Producers may choose ids. One below this (September 2001) is a counter, not a time.
_EARLIEST_MS = 10**12
_CLOCK_SKEW_S = 3600
_GLOB = re.compile(r"[*?\[]")
_USUAL_SUFFIXES = (":dlq", ".dlq", "-dlq", "_dlq", ":dead-letter", ":dead")
_NARROW = "Give their names in `streams`."

Id = tuple[int, int]


def read_streams(keyspace: Keyspace, env: str, settings: RedisSettings, now: datetime) -> Iterator[Row]:
    keys, gap = _find(keyspace, settings)
    now_s = now.replace(tzinfo=now.tzinfo or UTC).timestamp()
    named = {key for key in keys if _text(key) in settings.streams}
    rows: list[Row] = []
    for key in keys:
        server = keyspace.holding(key)
        reader = _Reader(server, env, settings, now_s)
        try:
            # A dead-letter stream appears with its first entry, and a scanned key may expire.
            if (key in named and not reader.is_parked(_text(key))) or server.ask("TYPE", key) != b"none":
                rows += list(reader.stream(key))
        except CommandRefused as error:
            yield Unread(env=env, path=f"{settings.name}/{_text(key)}", reason=str(error), gap=True)
    streams = [row for row in rows if isinstance(row, Stream)]
    _pair(streams, settings)
    yield from rows
    if gap:
        yield Unread(env=env, path=settings.name, reason=gap, gap=True)
    else:
        yield Coverage(env=env, kind="streams", items=len(streams))


def _find(keyspace: Keyspace, settings: RedisSettings) -> tuple[list[bytes], str | None]:
    """The keys to read, and why there may be more."""
    globs = list(filter(_GLOB.search, settings.streams))
    names = {
        name.encode() for name in (*settings.streams, *settings.dead_letters.values()) if name not in globs
    }
    found: set[bytes] = set()
    gap = keyspace.gap if globs else None
    for master in keyspace.masters if globs else ():
        try:
            if not _scan(master, globs, found):
                gap = f"it holds too many keys to scan. {_NARROW}"
        except CommandRefused as error:
            if not names:
                raise
            gap = str(error)
    if len(found) > MAX_STREAMS:
        gap = f"it holds over {MAX_STREAMS:,} streams, the limit. {_NARROW}"
    keys = names.union(sorted(found)[:MAX_STREAMS])
    if "*" not in globs:
        keys.update(list(_named_after(keyspace, keys)))
    return sorted(keys), gap


def _scan(server: Server, globs: list[str], found: set[bytes]) -> bool:
    """Add the server's matching streams to `found`, and say whether the scan reached its end."""
    cursor = b"0"
    for _ in range(MAX_SCAN_STEPS):
        cursor, keys = server.ask("SCAN", cursor, "COUNT", KEYS_PER_STEP, "TYPE", "stream")
        found.update(key for key in keys if any(fnmatchcase(_text(key), glob) for glob in globs))
        if cursor == b"0" or len(found) > MAX_STREAMS:
            break
    return cursor == b"0"


def _named_after(keyspace: Keyspace, keys: set[bytes]) -> Iterator[bytes]:
    """Dead-letter streams that a narrow `streams` leaves out."""
    for candidate in (key + suffix.encode() for key in keys for suffix in _USUAL_SUFFIXES):
        with suppress(CommandRefused):
            if keyspace.holding(candidate).ask("TYPE", candidate) == b"stream":
                yield candidate


def _pair(streams: list[Stream], settings: RedisSettings) -> None:
    parked = {row.stream for row in streams if row.is_dead_letter}
    by_origin = {parked_from(name): name for name in sorted(parked)}
    for row in streams:
        name = _lookup(settings.dead_letters, row.stream) or by_origin.get(snake_case(row.stream))
        if name in parked and not row.is_dead_letter:
            row.dead_letter = name


class _Reader:
    def __init__(self, server: Server, env: str, settings: RedisSettings, now_s: float) -> None:
        self._server, self._env, self._settings, self._now_s = server, env, settings, now_s

    def is_parked(self, name: str) -> bool:
        return name in self._settings.dead_letters.values() or is_dead_letter(name)

    def stream(self, key: bytes) -> Iterator[Row]:
        of_stream, of_groups = describe(self._server, key)
        info, groups = _fields(of_stream), list(map(_fields, of_groups))
        name = _text(key)
        yield Stream(
            env=self._env,
            server=self._settings.name,
            stream=name,
            length=info["length"],
            entries_added=info.get("entries-added"),
            is_dead_letter=self.is_parked(name),
        )
        yield from (self._group(key, info, group) for group in groups)
        if self.is_parked(name):
            yield self._dead_letters(key, info["length"], groups)

    def _group(self, key: bytes, info: dict[str, Any], group: dict[str, Any]) -> StreamGroup:
        unread = outline(self._server, key, _next(group["last-delivered-id"]), 1)
        pending = self._server.ask("XPENDING", key, group["name"], "-", "+", PENDING_SAMPLE)
        first = _first_held(info)
        return StreamGroup(
            env=self._env,
            server=self._settings.name,
            stream=_text(key),
            group_name=_text(group["name"]),
            consumers=group["consumers"],
            lag=group.get("lag"),
            has_unread=bool(unread),
            oldest_unread_s=self._age(unread),
            pending=group["pending"] if len(pending) == PENDING_SAMPLE else len(pending),
            oldest_pending_s=self._age(pending),
            pending_sampled=len(pending),
            max_deliveries=max((deliveries for *_, deliveries in pending), default=None),
            trimmed_pending=sum(_id(entry[0]) < first for entry in pending),
            trimmed_unread=trimmed_unread(info, group),
        )

    def _dead_letters(self, key: bytes, length: int, groups: list[dict[str, Any]]) -> DeadLetters:
        settings, name = self._settings, _text(key)
        # Acknowledging leaves an entry in the stream, so one that every group has finished with is resolved.
        starts = [self._first_open(key, group) for group in groups] or [(0, 0)]
        entries = outline(self._server, key, min(starts), DEAD_LETTER_SAMPLE, MAX_FIELDS)
        if len(entries) < DEAD_LETTER_SAMPLE:
            length = len(entries)
        elif groups and all(group.get("lag") is not None for group in groups):
            length = min(length, max(group["lag"] + group["pending"] for group in groups))
        names = [set(map(_text, entry[1])) for entry in entries]
        oldest_s = self._age(entries)
        return DeadLetters(
            env=self._env,
            broker="redis",
            subject=f"{settings.name}/{name}",
            depth=length,
            oldest_s=oldest_s,
            doubt="its ids are not times" if entries and oldest_s is None else None,
            owner=_lookup(settings.owners, name),
            sampled=len(entries),
            with_id=sum(any(is_id_field(one) or one in settings.id_fields for one in each) for each in names),
            with_reason=sum(
                any(is_reason_field(one) or one in settings.reason_fields for one in each) for each in names
            ),
            fields=sorted({one for each in names for one in each})[:MAX_FIELDS],
        )

    def _first_open(self, key: bytes, group: dict[str, Any]) -> Id:
        oldest_pending = self._server.ask("XPENDING", key, group["name"])[1]
        return _id(oldest_pending) if oldest_pending else _next(group["last-delivered-id"])

    def _age(self, entries: list[Any]) -> float | None:
        """Of the first entry."""
        if not entries or (milliseconds := _id(entries[0][0])[0]) < _EARLIEST_MS:
            return None
        age = self._now_s - milliseconds / 1000
        return max(round(age, 3), 0) if age > -_CLOCK_SKEW_S else None


def trimmed_unread(info: dict[str, Any], group: dict[str, Any]) -> int | None:
    """Entries removed ahead of a group. Its `lag` counts only those that are left, and so hides them."""
    position = _id(group["last-delivered-id"])
    added, read = info.get("entries-added"), group.get("entries-read")
    if position >= _id(info["last-generated-id"]) or added == info["length"]:
        return 0
    if position >= _first_held(info):
        return 0 if _id(info.get("max-deleted-entry-id", b"0-0")) <= position else None
    return None if added is None or read is None else max(int(added - read - info["length"]), 0)


def _first_held(info: dict[str, Any]) -> Id:
    return _id(info["first-entry"][0]) if info["first-entry"] else _next(info["last-generated-id"])


def _id(text: bytes) -> Id:
    milliseconds, sequence = text.split(b"-")
    return int(milliseconds), int(sequence)


def _next(text: bytes) -> Id:
    """Redis before 6.2 has no exclusive ranges."""
    milliseconds, sequence = _id(text)
    return (milliseconds, sequence + 1) if sequence < 2**64 - 1 else (milliseconds + 1, 0)


def _fields(reply: list[Any]) -> dict[str, Any]:
    return dict(zip(map(_text, reply[::2]), reply[1::2], strict=True))


def _text(name: bytes) -> str:
    return name.decode(errors="backslashreplace")


def _lookup(by_glob: dict[str, str], name: str) -> str | None:
    return by_glob.get(name) or next(
        (each for glob, each in by_glob.items() if fnmatchcase(name, glob)), None
    )
