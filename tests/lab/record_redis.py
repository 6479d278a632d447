"""Record the demo's streams from a real Redis: `python -m tests.lab.record_redis`."""

import json
import os
import tempfile
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from unittest import mock

from tests.lab.redis import Redis
from trueup.collectors.redis.server import connect
from trueup.collectors.redis.streams import read_streams
from trueup.config.model import load_config
from trueup.resources import resource

RECORDING = resource("data/demo/recordings") / "redis-prod.json"
LABEL = "Synthetic streams, read from a real Redis. Made by `python -m tests.lab.record_redis`."
HOUR, DAY = 3600, 86400


def seed(redis):
    redis.add("orders", 400, ago_s=3 * HOUR)
    redis.group("orders", "billing", read=400)
    redis.group("orders", "notifications", read=160)
    redis.add("orders:dlq", 7, ago_s=23 * DAY, fields={"event_id": "1", "payload": "{}"})

    redis.add("payments", 90, ago_s=300)
    redis.group("payments", "ledger", read=90)
    redis.add("payments:dlq", ago_s=HOUR, fields={"event_id": "1", "reason": "timeout", "payload": "{}"})

    redis.add("inventory", 1500, ago_s=120)
    redis.group("inventory", "search", read=180)
    redis.admin.xtrim("inventory", maxlen=1000, approximate=False)

    redis.add("shipping", ago_s=600)
    poison = redis.group("shipping", "customers", read=1, ack=False)
    redis.admin.xclaim("shipping", "customers", "one", 0, poison, retrycount=118)


def record(redis):
    (settings,) = load_config(resource("data/demo/trueup.toml")).env["prod"].redis
    seed(redis)
    tables = {}
    with mock.patch.dict(os.environ, {settings.url_env: redis.url}), connect(settings, 30) as keyspace:
        for row in read_streams(keyspace, "prod", settings, datetime.now(UTC)):
            tables.setdefault(row.table.name, []).append(asdict(row))
    return {"label": LABEL, "tables": tables}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Redis(Path(folder)) as redis:
        RECORDING.write_text(json.dumps(record(redis), indent=1) + "\n")
