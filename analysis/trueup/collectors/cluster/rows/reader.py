"""Turn a cluster's objects into rows, in whatever order they arrive."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

from trueup.collectors.cluster.rows.events import event_row
from trueup.collectors.cluster.rows.live_applications import read_application
from trueup.collectors.cluster.rows.nodes import node_row
from trueup.collectors.cluster.rows.objects import KubeObject, MalformedObject, dig, mappings, timestamp
from trueup.collectors.cluster.rows.origin import Origin
from trueup.collectors.cluster.rows.owners import Owner, confirmed_owners, controller_of, workload_of
from trueup.collectors.cluster.rows.pods import PodRecord, pod_probe_rows, read_pod
from trueup.collectors.cluster.rows.rollouts import (
    ROLLING_KINDS,
    autoscaler_row,
    config_map_row,
    revision_row,
    rollout_rows,
)
from trueup.collectors.cluster.rows.status import text
from trueup.collectors.cluster.rows.workloads import WORKLOAD_KINDS, is_workload, template_path, workload_rows
from trueup.collectors.runtime.harvest import Harvest
from trueup.measures.startup.readings import exclude_outliers, read_boots
from trueup.tables.boots import Boot
from trueup.tables.pods import Event
from trueup.tables.sources import Unread

# Kind to the API groups that serve it.
KINDS: dict[str, tuple[str, ...]] = {
    **WORKLOAD_KINDS,
    "Node": ("",),
    "Event": ("", "events.k8s.io"),
    "HorizontalPodAutoscaler": ("autoscaling",),
    "ConfigMap": ("",),
    "Application": ("argoproj.io",),
}
_CONDITION_TIMES = ("lastTransitionTime", "lastUpdateTime", "lastHeartbeatTime")

# Kind, namespace and name.
Key = tuple[str, str | None, str]


class ClusterReader:
    """Call `add` for each object, then `finish` once `out.captured_at` is final. Callers write `coverage`."""

    def __init__(self, env: str, out: Harvest) -> None:
        self.newest: datetime | None = None
        self.seen: Counter[tuple[str, str | None]] = Counter()
        self._env = env
        self._out = out
        self._origin = Origin(side="live", env=env)
        self._keys: set[Key] = set()
        self._workloads: set[Key] = set()
        self._controllers: dict[Key, Owner | None] = {}
        self._pods: dict[Key, PodRecord] = {}
        self._kill_events: dict[Key, Event] = {}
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

    @contextmanager
    def whole_listing(self, kind: str) -> Iterator[None]:
        """If the block raises, take back its rows and forget every object of `kind`."""
        try:
            with self._out.all_or_nothing():
                yield
        except BaseException:
            self._keys = {key for key in self._keys if key[0] != kind}
            self._workloads &= self._keys
            held: list[dict[Any, Any]] = [self._controllers, self._pods, self._kill_events, self._node_births]
            for records in [*held, self.seen]:
                for key in [key for key in records if key[0] == kind]:
                    del records[key]
            raise

    def finish(self) -> None:
        """Write the rows that needed other objects: pods under their workloads, and their boots."""
        kill_events: dict[tuple[str | None, str | None], list[Event]] = defaultdict(list)
        for event in self._kill_events.values():
            kill_events[event.namespace, event.object_name].append(event)
        usable = 0
        for records in self._pods_by_workload():
            boots: list[Boot] = []
            for record in records:
                self._out.add(record.row)
                self._out.extend(container.status for container in record.containers)
                boots += self._boots(record, kill_events.get((record.row.namespace, record.row.pod), []))
            exclude_outliers(boots)
            self._out.extend(boots)
            self._out.extend(pod_probe_rows(records))
            usable += sum(boot.excluded is None for boot in boots)
        counts = {"workload": len(self._workloads), "pod": len(self._pods), "usable boot": usable}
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
            if event.reason == "Killing" and event.probe:
                self._kill_events[key] = event
            self._out.add(event)
        elif kind in ("ReplicaSet", "Job"):
            self._controllers[key] = owner = controller_of(obj)
            if owner and kind == "ReplicaSet":
                self._out.add(revision_row(obj, owner, self._env))
        elif kind == "HorizontalPodAutoscaler":
            self._out.add(autoscaler_row(obj, self._env))
        elif kind == "ConfigMap":
            config_map = config_map_row(obj, self._env)
            self._note_times([config_map.written_at])
            self._out.add(config_map)
        elif kind != "Rollout" and not mappings(dig(obj, *template_path(obj), "containers")):
            # A Rollout may borrow the template of a Deployment.
            raise MalformedObject("its pod template has no containers")
        if is_workload(obj):
            self._out.extend(workload_rows(obj, self._origin))
            self._workloads.add(key)
            if kind in ROLLING_KINDS:
                self._out.extend(rollout_rows(obj, self._env))

    def _note_times(self, times: Iterable[datetime | None]) -> None:
        self.newest = max(filter(None, (self.newest, *times)), default=None)

    def _pods_by_workload(self) -> Iterable[list[PodRecord]]:
        groups: dict[tuple[str | None, Owner], list[PodRecord]] = defaultdict(list)
        for record in self._pods.values():
            pod = record.row
            owners = confirmed_owners(record.owners, pod.namespace, self._controllers)
            workload = workload_of(pod.pod, owners)
            pod.owners = [f"{owner.kind}/{owner.name}" for owner in owners]
            pod.workload_kind, pod.workload = workload
            groups[pod.namespace, workload].append(record)
        return groups.values()

    def _boots(self, record: PodRecord, events: list[Event]) -> Iterator[Boot]:
        pod, now = record.row, self._out.captured_at
        # A StatefulSet reuses pod names, so an event about an earlier pod is told apart by its uid.
        kills = sorted(
            (event.last_at, event.container or "", event.probe)
            for event in events
            if event.last_at and event.object_uid in (None, pod.pod_uid)
        )
        return read_boots(
            pod,
            record.containers,
            kill_events={(container, probe): at for at, container, probe in kills},
            node_created_at=self._node_births.get(("Node", None, pod.node or "")),
            now=now if now.tzinfo else now.replace(tzinfo=UTC),
        )


def _own_times(obj: KubeObject) -> Iterator[datetime | None]:
    """Times at which the object was seen to change. A deletion time lies ahead, so it is not one."""
    yield timestamp(dig(obj, "metadata", "creationTimestamp"))
    for condition in mappings(dig(obj, "status", "conditions")):
        yield from (timestamp(condition[field]) for field in _CONDITION_TIMES if condition.get(field))
