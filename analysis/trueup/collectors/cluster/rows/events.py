"""Turn an event, in its core or its `events.k8s.io` form, into a row."""

import re
from datetime import datetime
from typing import Any

from trueup.collectors.cluster.rows.objects import KubeObject, dig, timestamp
from trueup.collectors.cluster.rows.status import text, whole
from trueup.tables.pods import Event

_FAILED_PROBE = re.compile(
    r"^(startup|readiness|liveness) probe (?:failed|errored)|failed (startup|liveness) probe", re.IGNORECASE
)
_TIMED_OUT = re.compile(r"context deadline exceeded|Client\.Timeout|i/o timeout|timed out|timeout: ")
_CONTAINER = re.compile(r"spec\.(?:initC|c)ontainers\{(.+)\}")


def event_row(obj: KubeObject, env: str) -> Event:
    about = obj.get("involvedObject") or obj.get("regarding")
    probe = _FAILED_PROBE.search(str(obj.get("message") or obj.get("note")))
    container = _CONTAINER.fullmatch(str(dig(about, "fieldPath")))
    first_at = _first_time(
        obj.get("firstTimestamp"),
        obj.get("deprecatedFirstTimestamp"),
        obj.get("eventTime"),
        dig(obj, "metadata", "creationTimestamp"),
    )
    last_at = _first_time(
        dig(obj, "series", "lastObservedTime"), obj.get("lastTimestamp"), obj.get("deprecatedLastTimestamp")
    )
    return Event(
        env=env,
        namespace=text(dig(obj, "metadata", "namespace")),
        object_kind=text(dig(about, "kind")),
        object_name=text(dig(about, "name")),
        object_uid=text(dig(about, "uid")),
        container=container[1] if container else None,
        type=text(obj.get("type")),
        reason=text(obj.get("reason")),
        probe=(probe[1] or probe[2]).lower() if probe else None,
        count=whole(dig(obj, "series", "count") or obj.get("count") or obj.get("deprecatedCount")) or 1,
        first_at=first_at,
        last_at=last_at or first_at,
        timed_out=bool(probe and _TIMED_OUT.search(probe.string)),
    )


def _first_time(*values: Any) -> datetime | None:
    return next(filter(None, map(timestamp, values)), None)
