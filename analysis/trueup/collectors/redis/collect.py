"""Collect one Redis source."""

import json
from collections.abc import Iterable
from pathlib import Path

from trueup.collectors.runtime.harvest import Harvest
from trueup.config.sources import RedisSpec
from trueup.tables.schema import Row
from trueup.tables.sources import Coverage, Unread
from trueup.tables.streams import DeadLetters, Stream, StreamGroup
from trueup.wording import counted

_RECORDED = {kind.table.name: kind for kind in (Stream, StreamGroup, DeadLetters, Coverage, Unread)}


def collect_redis(spec: RedisSpec, out: Harvest) -> None:
    if spec.recording:
        rows = list(_replay(spec.recording))
    else:
        from trueup.collectors.redis.server import connect
        from trueup.collectors.redis.streams import read_streams

        out.progress("reading streams")
        with connect(spec.settings, spec.timeout_s) as keyspace:
            now = keyspace.named.clock() or out.captured_at
            rows = list(read_streams(keyspace, spec.env, spec.settings, now))
    out.extend(rows)
    counts = {
        noun: sum(isinstance(row, kind) for row in rows)
        for noun, kind in (("stream", Stream), ("consumer group", StreamGroup))
    }
    out.summary = ", ".join(counted(count, noun) for noun, count in counts.items())


def _replay(recording: Path) -> Iterable[Row]:
    for name, rows in json.loads(recording.read_bytes())["tables"].items():
        yield from (_RECORDED[name](**row) for row in rows)
