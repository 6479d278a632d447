"""Follow pods for a while, and hand over each status that they pass through."""

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import urlencode

from trueup.collectors.cluster.api import ClusterApi, RequestRefused
from trueup.collectors.cluster.rows.objects import KubeObject, dig
from trueup.collectors.cluster.rows.reader import ClusterReader
from trueup.collectors.runtime.harvest import Harvest
from trueup.collectors.runtime.worker import INTERRUPTED
from trueup.errors import SourceError

# The server ends each request, so that none hangs unnoticed and Ctrl-C is soon obeyed.
REQUEST_S = 3
# Well within the hour after which events expire.
EVENTS_EVERY_S = 1200


class PodWatch:
    """`scope` is the API's path up to the resource, such as `/api/v1/namespaces/shop`."""

    def __init__(self, api: ClusterApi, scope: str, reader: ClusterReader, out: Harvest) -> None:
        self._api, self._scope, self._reader, self._out = api, scope, reader, out
        self._version = ""
        self._changes = 0
        # Why the watch was last broken off, if it has not been taken up again.
        self.broken: str | None = None

    def run(self, duration_s: float) -> None:
        """Raises where it cannot begin. Once it has, it tries again until the time is up."""
        ends = time.monotonic() + duration_s
        events_due = time.monotonic() + EVENTS_EVERY_S
        self._list()
        self._follow()
        while (left_s := ends - time.monotonic()) > 0 and not INTERRUPTED.is_set():
            self._out.progress(
                f"watching pods: {self._changes:,} changes, {left_s:.0f} s left (Ctrl-C ends it)"
            )
            try:
                if not self._version:
                    self._list()
                self._follow()
                self.broken = None
                if time.monotonic() > events_due:
                    events_due += EVENTS_EVERY_S
                    self._keep_events()
            except (SourceError, RequestRefused) as error:
                self.broken = str(error)
                INTERRUPTED.wait(1)

    def _list(self) -> None:
        for page in self._api.pages(f"{self._scope}/pods", "Pod"):
            for pod in page:
                self._reader.add_sighting(pod, follows=False)
        self._version = self._api.listed_version

    def _follow(self) -> None:
        began = time.monotonic()
        for kind, pod in self._next_changes():
            if kind == "ERROR":
                # The server no longer holds the changes since our version.
                self._version = ""
                break
            self._version = str(dig(pod, "metadata", "resourceVersion") or self._version)
            if kind != "BOOKMARK":
                self._changes += 1
                self._reader.add_sighting(pod, follows=True)
        # A proxy may end each watch at once.
        INTERRUPTED.wait(max(began + 1 - time.monotonic(), 0))

    def _next_changes(self) -> Iterator[tuple[object, KubeObject]]:
        query = {"watch": 1, "allowWatchBookmarks": 1, "timeoutSeconds": REQUEST_S}
        target = f"{self._scope}/pods?{urlencode(query | {'resourceVersion': self._version})}"
        response = self._api.raw(target, {})
        if response.status == 410:
            yield "ERROR", {}
        elif response.status != 200:
            raise RequestRefused(response.status)
        else:
            # What follows a line that was cut off is asked for again.
            with suppress(ValueError):
                for change in map(json.loads, response.data.splitlines()):
                    yield dig(change, "type"), dig(change, "object")

    def _keep_events(self) -> None:
        with suppress(RequestRefused):
            for page in self._api.pages(f"{self._scope}/events", "Event"):
                self._reader.keep_events(page)
