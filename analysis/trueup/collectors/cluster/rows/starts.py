"""Put each look at a pod beside its events, and read its starts and exits."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime

from trueup.collectors.cluster.rows.pods import PodRecord
from trueup.measures.startup.readings import exclude_outliers, read_starts
from trueup.measures.startup.sightings import Sighting
from trueup.tables.boots import Boot, ContainerExit
from trueup.tables.pods import Event


class StartReader:
    def __init__(
        self, events: Iterable[Event], node_births: Mapping[str, datetime | None], now: datetime
    ) -> None:
        self._node_births, self._now = node_births, now
        self._events: dict[tuple[str | None, str | None], list[Event]] = defaultdict(list)
        self._reports_failures = False
        for event in events:
            self._events[event.namespace, event.object_name].append(event)
            self._reports_failures |= event.reason == "Unhealthy"

    def of_workload(self, records: Iterable[PodRecord]) -> list[Boot | ContainerExit]:
        rows = [row for record in records for row in self._of_pod(record)]
        exclude_outliers(row for row in rows if isinstance(row, Boot))
        return rows

    def _of_pod(self, record: PodRecord) -> Iterator[Boot | ContainerExit]:
        pod = record.row
        # A StatefulSet reuses pod names, so an event about an earlier pod is told apart by its uid.
        events = [
            event
            for event in self._events.get((pod.namespace, pod.pod), ())
            if event.object_uid in (None, record.uid)
        ]
        now = (record.watched and record.written_at) or self._now
        seen = Sighting(
            pod, record.containers, now, events, self._reports_failures, record.written_at, record.previous
        )
        return read_starts(seen, self._node_births.get(pod.node or ""))
