"""Turn a cluster's objects into rows, in whatever order they arrive."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from itertools import chain
from typing import Any

from trueup.collectors.cluster.rows.events import event_row
from trueup.collectors.cluster.rows.jobs import job_usage
from trueup.collectors.cluster.rows.live_applications import read_application
from trueup.collectors.cluster.rows.nodes import node_row
from trueup.collectors.cluster.rows.object_fields import OBJECT_KINDS, is_compared_object, object_rows
from trueup.collectors.cluster.rows.objects import KubeObject, MalformedObject, dig, mappings, timestamp
from trueup.collectors.cluster.rows.origin import Origin
from trueup.collectors.cluster.rows.owners import Owner, confirmed_owners, controller_of, workload_of
from trueup.collectors.cluster.rows.pods import PodRecord, pod_probe_rows, read_pod
from trueup.collectors.cluster.rows.releases import live_release
from trueup.collectors.cluster.rows.revisions import RevisionRecord, read_revision, revision_rows
from trueup.collectors.cluster.rows.rollouts import (
    ROLLING_KINDS,
    autoscaler_row,
    config_map_row,
    rollout_rows,
)
from trueup.collectors.cluster.rows.settings.platform import Platform
from trueup.collectors.cluster.rows.starts import StartReader
from trueup.collectors.cluster.rows.status import text
from trueup.collectors.cluster.rows.workloads import WORKLOAD_KINDS, is_workload, workload_rows
from trueup.collectors.runtime.harvest import Harvest
from trueup.config.kinds import Catalogue, shipped
from trueup.tables.boots import Boot
from trueup.tables.pods import Event
from trueup.tables.sources import Unread

# Kind to the API groups that serve it.
KINDS: dict[str, tuple[str, ...]] = {
    **WORKLOAD_KINDS,
    "ControllerRevision": ("apps",),
    "Node": ("",),
    "Event": ("", "events.k8s.io"),
    **OBJECT_KINDS,
    "PersistentVolumeClaim": ("",),
    "Application": ("argoproj.io",),
}
_CONDITION_TIMES = ("lastTransitionTime", "lastUpdateTime", "lastHeartbeatTime")

# Kind, namespace and name.
Key = tuple[str, str | None, str]


class ClusterReader:
    """Call `add` for each object, then `finish` once `out.captured_at` is final. Callers write `coverage`."""

    def __init__(self, env: str, out: Harvest, catalogue: Catalogue | None = None) -> None:
        self.newest: datetime | None = None
        self.seen: Counter[tuple[str, str | None]] = Counter()
        self._env = env
        self._out = out
        self._origin = Origin(side="live", env=env)
        self._platform = Platform(catalogue or shipped())
        self._keys: set[Key] = set()
        self._workloads: set[Key] = set()
        self._controllers: dict[Key, Owner | None] = {}
        self._pods: dict[Key, PodRecord] = {}
        self._pod_events: dict[Key, Event] = {}
        self._revisions: dict[Key, RevisionRecord] = {}
        # What a watch saw before the listings.
        self._sightings: dict[tuple[str | None, str, str | None], list[PodRecord]] = defaultdict(list)
        self._earlier_events: dict[Key, Event] = {}
        self._node_births: dict[Key, datetime | None] = {}

    def add(self, obj: KubeObject) -> None:
        """Read one object. Other kinds are ignored, and so is a second copy of the same object."""
        kind, api_version = obj.get("kind"), obj.get("apiVersion")
        if not isinstance(kind, str) or kind not in KINDS:
            return
        if api_version and str(api_version).rpartition("/")[0] not in KINDS[kind]:
            return
        namespace, name = text(dig(obj, "metadata", "namespace")), text(dig(obj, "metadata", "name"))
        try:
            if name is None:
                raise MalformedObject("it has no name")
            if (key := (kind, namespace, name)) not in self._keys:
                self._keys.add(key)
                self.seen[kind, namespace] += 1
                self._read(key, obj)
        except MalformedObject as error:
            path = "/".join(filter(None, (namespace, kind, name)))
            reason = f"this {kind} cannot be read: {error}. Save it again with `kubectl get -o json`"
            self._out.add(Unread(env=self._env, path=path, reason=reason, gap=kind in WORKLOAD_KINDS))

    def add_sighting(self, obj: KubeObject, *, follows: bool) -> None:
        """Keep a status that a pod passed through. `follows` says that none since the last was missed."""
        with suppress(MalformedObject):
            record = read_pod(obj, self._env)
            seen = self._sightings[record.row.namespace, record.row.pod, record.uid]
            while seen and record.takes_back(seen[-1]):
                seen.pop()
                follows = False
            if not seen or seen[-1].containers != record.containers:
                record.watched, record.previous = True, seen[-1].containers if seen and follows else ()
                seen.append(record)

    def keep_events(self, events: Iterable[KubeObject]) -> None:
        """They may have expired by the time of the listing."""
        for obj in events:
            if (event := event_row(obj, self._env)).object_kind == "Pod":
                self._earlier_events["Event", event.namespace, str(dig(obj, "metadata", "name"))] = event

    @contextmanager
    def whole_listing(self, kind: str) -> Iterator[None]:
        """If the block raises, take back its rows and forget every object of `kind`."""
        try:
            with self._out.all_or_nothing():
                yield
        except BaseException:
            self._keys = {key for key in self._keys if key[0] != kind}
            self._workloads &= self._keys
            self._platform.forget(kind)
            held: list[dict[Any, Any]] = [self._controllers, self._pods, self._pod_events, self._node_births]
            for records in [*held, self._revisions, self.seen]:
                for key in [key for key in records if key[0] == kind]:
                    del records[key]
            raise

    def finish(self) -> None:
        """Write the rows that needed other objects: pods under their workloads, and their boots."""
        now = self._out.captured_at
        starts = StartReader(
            (self._earlier_events | self._pod_events).values(),
            {name: born for (_, _, name), born in self._node_births.items()},
            now if now.tzinfo else now.replace(tzinfo=UTC),
        )
        usable, workloads = 0, set(self._workloads)
        for records in self._pods_by_workload():
            if present := [record for record in records if not record.watched]:
                self._out.extend(record.row for record in present)
                self._out.extend(one.status for record in present for one in record.containers)
                self._out.extend(pod_probe_rows(present))
                workloads.add(
                    (present[0].row.workload_kind, present[0].row.namespace, present[0].row.workload)
                )
            rows = starts.of_workload(records)
            self._out.extend(rows)
            usable += len(
                {(b.pod, b.container, b.started_at) for b in rows if isinstance(b, Boot) and not b.excluded}
            )
        self._out.extend(self._platform.rows())
        self._out.extend(revision_rows(self._revisions.values()))
        counts = {"workload": len(workloads), "pod": len(self._pods), "usable boot": usable}
        if applications := sum(key[0] == "Application" for key in self._keys):
            counts["Argo CD application"] = applications
        self._out.summary = ", ".join(f"{n:,} {noun}{'' if n == 1 else 's'}" for noun, n in counts.items())

    def _read(self, key: Key, obj: KubeObject) -> None:
        kind = key[0]
        if kind == "Application":
            self._note_times(read_application(obj, self._env, self._out))
            return
        self._note_times(_own_times(obj))
        if kind == "Pod":
            self._pods[key] = read_pod(obj, self._env)
            self._note_times(self._pods[key].times())
        elif kind == "Node":
            node = node_row(obj, self._env)
            self._node_births[key] = node.created_at
            self._out.add(node)
        elif kind == "Event":
            event = event_row(obj, self._env)
            self._note_times([event.last_at])
            if event.object_kind in ("Pod", None):
                self._pod_events[key] = event
            self._out.add(event)
        elif kind in ("ReplicaSet", "Job", "ControllerRevision"):
            self._controllers[key] = owner = controller_of(obj)
            if owner and kind != "Job":
                self._revisions[key] = read_revision(obj, owner, self._env)
        elif kind == "HorizontalPodAutoscaler":
            self._out.add(autoscaler_row(obj, self._env))
        elif kind == "ConfigMap":
            config_map = config_map_row(obj, self._env)
            self._note_times([config_map.written_at])
            self._out.add(config_map)
        elif kind in WORKLOAD_KINDS and not is_workload(obj):
            raise MalformedObject("its pod template has no containers")
        if kind != "Pod":
            self._platform.add(obj, self._origin)
        if kind == "Job":
            self._out.extend(job_usage(obj, self._env))
        if is_compared_object(obj):
            self._out.extend(object_rows(obj, self._origin))
        elif is_workload(obj):
            if release := live_release(obj, self._env):
                self._out.deployed.releases.add(release)
            self._out.extend(workload_rows(obj, self._origin))
            self._workloads.add(key)
            if kind in ROLLING_KINDS:
                self._out.extend(rollout_rows(obj, self._env))

    def _note_times(self, times: Iterable[datetime | None]) -> None:
        self.newest = max(filter(None, (self.newest, *times)), default=None)

    def _pods_by_workload(self) -> Iterable[list[PodRecord]]:
        groups: dict[tuple[str | None, Owner], list[PodRecord]] = defaultdict(list)
        uids = Counter(record.row.pod_uid for record in self._pods.values())
        for record in chain(*self._sightings.values(), self._pods.values()):
            pod = record.row
            owners = confirmed_owners(record.owners, pod.namespace, self._controllers)
            workload = workload_of(pod.pod, owners)
            if not record.watched and uids[pod.pod_uid] > 1:
                # Scrubbed, to the same text in every pod.
                pod.pod_uid = f"{pod.namespace}/{pod.pod}"
                for container in record.containers:
                    container.status.pod_uid = pod.pod_uid
            pod.owners = [f"{owner.kind}/{owner.name}" for owner in owners]
            pod.workload_kind, pod.workload = workload
            groups[pod.namespace, workload].append(record)
        return groups.values()


def _own_times(obj: KubeObject) -> Iterator[datetime | None]:
    """Times at which the object was seen to change. A deletion time lies ahead, so it is not one."""
    yield timestamp(dig(obj, "metadata", "creationTimestamp"))
    for condition in mappings(dig(obj, "status", "conditions")):
        yield from (timestamp(condition[field]) for field in _CONDITION_TIMES if condition.get(field))
