"""Past container starts, from the history of kube-state-metrics. docs/startup.md gives the method."""

import re
import time
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from trueup.collectors.cluster.rows.owners import Owner, workload_of
from trueup.collectors.prometheus.api import Api, Series
from trueup.collectors.prometheus.batches import Result, ask_in_batches
from trueup.collectors.prometheus.failures import Unanswered
from trueup.collectors.prometheus.pod_labels import CLUSTER_LABELS, cluster_of, label
from trueup.collectors.prometheus.window import Window
from trueup.collectors.runtime.harvest import Harvest
from trueup.tables.boots import ApplicationStart, PodStart
from trueup.tables.sources import Coverage, Unread
from trueup.wording import some_of

SLICE = timedelta(days=3)
SLICES = 15
# So that a pod which starts at the end of one slice is seen whole in the next.
OVERLAP = timedelta(hours=2)
BUDGET_S = 20
_STARTED = "kube_pod_container_state_started"
_NEEDED = (
    _STARTED,
    "kube_pod_status_container_ready_time",
    "kube_pod_container_status_restarts_total",
    "kube_pod_info",
)
_RANGE = f"{(SLICE + OVERLAP) // timedelta(hours=1)}h"
_REVISION = re.compile(r"(.+)-([bcdf-hj-np-tv-xz0-9]{5,10})")
# Earlier times are zero values or scrubbed.
_EARLIEST = datetime(2014, 1, 1, tzinfo=UTC).timestamp()
# Labels that the exporter's own pod may take.
_CLASHING = ("namespace", "pod", "container", "node")
_SPRING_STARTED = "application_started_time_seconds"


def _over(pick: str, selector: str, *labels: str) -> str:
    kept = [*labels, *(f"exported_{name}" for name in labels if name in _CLASHING)]
    return f"{pick} by({','.join(kept)})({pick}_over_time({selector}[{_RANGE}]))"


_QUERIES = {
    "pod": _over(
        "max",
        "kube_pod_info",
        *("uid", "namespace", "pod", "node", "created_by_kind", "created_by_name", *CLUSTER_LABELS),
    ),
    "created": _over("min", "kube_pod_created", "uid"),
    "scheduled": _over("min", "kube_pod_status_scheduled_time", "uid"),
    "started": _over("min", _STARTED, "uid", "container"),
    # The earliest value is the boot. A later flap only raises it.
    "ready": _over("min", "kube_pod_status_container_ready_time", "uid"),
    "image": _over("max", "kube_pod_container_info", "uid", "container", "image", "image_spec"),
    "restarts": _over("max", "kube_pod_container_status_restarts_total", "uid", "container") + ">0",
    "sidecar": _over("max", 'kube_pod_init_container_info{restart_policy="Always"}', "uid", "container"),
    "init restarts": _over("max", "kube_pod_init_container_status_restarts_total", "uid", "container") + ">0",
    "node": _over("min", "kube_node_created", "node", *CLUSTER_LABELS),
    # A Deployment's ReplicaSets are many, and their names already say whose they are.
    "owner": _over(
        "max",
        'kube_replicaset_owner{owner_kind!="Deployment"}',
        *("namespace", "replicaset", "owner_kind", "owner_name", *CLUSTER_LABELS),
    ),
}
_OLDER_PODS_AND_JOBS = (
    f'kube_pod_info{{uid!=""}} offset {_RANGE}'
    f' or last_over_time(kube_pod_info{{uid!="",created_by_kind="Job"}}[{_RANGE}])'
)


def read_pod_starts(
    api: Api, window: Window, names: set[str], oldest_sample_at: datetime | None, out: Harvest
) -> int:
    """Read one slice at a time, newest first, and return the number of starts. Nothing here is a gap."""
    if names.isdisjoint(_NEEDED):
        return 0
    if missing := [name for name in _NEEDED if name not in names]:
        reason = f"kube-state-metrics does not give {', '.join(missing)}. Upgrade it, or stop dropping them."
        out.add(Unread(env=window.env, path="past boots", reason=reason))
        return 0
    # The oldest sample is only searched for within the window, so one at its edge sets no limit.
    limit = oldest_sample_at if oldest_sample_at and oldest_sample_at > window.start + OVERLAP else None
    starts: dict[tuple[str, str], PodStart] = {}
    stop_at = time.monotonic() + BUDGET_S
    for end in (window.end - index * SLICE for index in range(SLICES)):
        if limit and end < limit:
            break
        out.progress(f"reading past boots up to {end:%Y-%m-%d}")
        try:
            if time.monotonic() > stop_at:
                raise Unanswered(f"their budget of {BUDGET_S} s is spent", "Collect often: boots accumulate.")
            found = _Slice(api, window.env, end)
        except Unanswered as error:
            out.add(Unread(env=window.env, path=f"boots before {end:%Y-%m-%d}", reason=str(error)))
            break
        for start in found.starts():
            # The newer slice saw more of a pod that is in both.
            starts.setdefault((start.pod_uid, start.container), start)
    else:
        out.add(Coverage(env=window.env, kind="pod starts", items=len(starts)))
    if len(clusters := sorted({start.cluster or "none" for start in starts.values()})) > 1:
        reason = (
            f"the server holds several clusters ({some_of(clusters)}), so only one whose pods were also "
            "collected counts. Name this one with --prometheus-scope."
        )
        out.add(Unread(env=window.env, path="past boots of other clusters", reason=reason))
    out.extend(starts.values())
    return len(starts)


def read_application_starts(api: Api, window: Window, names: set[str], out: Harvest) -> None:
    """The least of all series with one pod's name, which is a lower bound whichever cluster they are from."""
    if _SPRING_STARTED not in names:
        return
    try:
        answer = api.instant(_over("min", _SPRING_STARTED, "namespace", "pod", "container"), window.end)
    except Unanswered as error:
        out.add(Unread(env=window.env, path=_SPRING_STARTED, reason=str(error)))
        return
    for series in answer.value:
        namespace, pod, container = (label(series, name) for name in ("namespace", "pod", "container"))
        if namespace and pod and 0 < series.value < SLICE.total_seconds():
            place = {"env": window.env, "namespace": namespace, "pod": pod}
            out.add(ApplicationStart(**place, container=container or None, seconds=series.value))


class _Slice:
    """The pods that began in one stretch of time. Raises `Unanswered` unless every part was answered."""

    def __init__(self, api: Api, env: str, end: datetime) -> None:
        self._env, self._end = env, end
        self._series: dict[tuple[str, str], list[Series]] = defaultdict(list)

        def ask(query: str) -> Result:
            return api.instant(f"({query}) unless on(uid)({_OLDER_PODS_AND_JOBS})", end)

        for part, answer in ask_in_batches(ask, _QUERIES, len(_QUERIES)):
            if answer.doubt:
                raise answer.doubt
            for series in answer.value:
                self._series[part, label(series, "uid")].append(series)
        self._nodes = {
            (cluster_of(one), label(one, "node")): self._time(one) for one in self._series["node", ""]
        }
        self._owners = {
            (cluster_of(one), label(one, "namespace"), label(one, "replicaset")): _owner(one, "owner")
            for one in self._series["owner", ""]
        }

    def starts(self) -> Iterator[PodStart]:
        for uid in [uid for part, uid in self._series if part == "pod" and uid]:
            yield from self._starts_of(uid)

    def _starts_of(self, uid: str) -> Iterator[PodStart]:
        # Before it is scheduled, a pod has a series with no node.
        info = max(self._series["pod", uid], key=lambda series: label(series, "node"))
        namespace, pod, node = (label(info, name) for name in ("namespace", "pod", "node"))
        owners, template_hash = self._owner_chain(info)
        workload = workload_of(pod, owners)
        started, images, restarts, sidecars, init_restarts = (
            {label(series, "container"): series for series in self._series[part, uid]}
            for part in ("started", "image", "restarts", "sidecar", "init restarts")
        )
        restarts |= init_restarts
        created_at, scheduled_at, ready_at = (
            self._time(next(iter(self._series[part, uid]), None))
            for part in ("created", "scheduled", "ready")
        )
        began = [created_at, *map(self._time, started.values())]
        if not (namespace and pod and started) or any(
            at and at < self._end - SLICE - OVERLAP for at in began
        ):
            # Its first readiness may have been overwritten before the first scrape.
            return
        for container in {**sidecars, **images, **started}:
            image = images.get(container)
            yield PodStart(
                env=self._env,
                cluster=cluster_of(info),
                namespace=namespace,
                workload_kind=workload.kind,
                workload=workload.name,
                pod=pod,
                pod_uid=uid,
                template_hash=template_hash,
                container=container,
                role="sidecar" if container in sidecars else "main",
                image=(label(image, "image_spec") or label(image, "image") or None) if image else None,
                restarts=int(min(restarts[container].value, 2**31)) if container in restarts else 0,
                node=node or None,
                node_created_at=self._nodes.get((cluster_of(info), node)),
                created_at=created_at,
                scheduled_at=scheduled_at,
                started_at=self._time(started.get(container)),
                ready_at=ready_at,
            )

    def _owner_chain(self, info: Series) -> tuple[list[Owner], str | None]:
        if (owner := _owner(info, "created_by")) is None:
            return [], None
        named = _REVISION.fullmatch(owner.name)
        if owner.kind != "ReplicaSet":
            return [owner], None
        key = (cluster_of(info), label(info, "namespace"), owner.name)
        above = self._owners.get(key, Owner("Deployment", named[1]) if named else None)
        return ([owner, above], named[2] if named else None) if above else ([owner], None)

    def _time(self, series: Series | None) -> datetime | None:
        if series is None or not _EARLIEST < series.value < (self._end + OVERLAP).timestamp():
            return None
        return datetime.fromtimestamp(series.value, UTC)


def _owner(series: Series, prefix: str) -> Owner | None:
    owner = Owner(label(series, f"{prefix}_kind"), label(series, f"{prefix}_name"))
    return None if owner.kind in ("", "<none>") else owner
