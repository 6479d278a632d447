"""Read the starts that Prometheus remembers as boots, by the same rules as a pod's status."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import NamedTuple

from trueup.measures.environments.names import usual_spelling
from trueup.measures.registry import derives
from trueup.measures.startup.readings import exclude_outliers, read_starts
from trueup.measures.startup.sightings import ProbedContainer, Sighting, Timing
from trueup.store.database import Database, Record
from trueup.tables.boots import Boot, Exclusion, PastBoot, ProbedByCommand
from trueup.tables.pods import Pod, PodContainer
from trueup.tables.workloads import ProbeType

_WORKLOAD = "env, namespace, workload_kind, workload"
_TIMING = "container, type, initial_delay_s, period_s, timeout_s, failure_threshold"
_STARTS = """
    WITH clusters AS (
        -- In a shared store, only the cluster whose pods were also seen through its API is this one.
        SELECT s.env, s.source, s.snapshot, cluster, count(p.pod_uid) > 0 AS confirmed
        FROM history.pod_starts AS s
        LEFT JOIN (SELECT DISTINCT pod_uid, env AS seen_in FROM history.pods) AS p
            ON p.pod_uid = s.pod_uid AND p.seen_in = s.env
        GROUP BY ALL
    ),
    own AS (
        FROM clusters
        QUALIFY count(*) OVER (PARTITION BY source, snapshot) = 1
            OR bool_or(confirmed) OVER (PARTITION BY source, cluster)
    )
    FROM history.pod_starts AS s
    SEMI JOIN own ON (own.source, own.snapshot) = (s.source, s.snapshot)
        AND own.cluster IS NOT DISTINCT FROM s.cluster
    -- The first collection that saw a pod ready: later ones may have lost its first scrapes.
    QUALIFY rank() OVER (
        PARTITION BY env, pod_uid
        ORDER BY ready_at IS NULL, CASE WHEN ready_at IS NOT NULL THEN snapshot END, snapshot DESC, source
    ) = 1
    ORDER BY env, pod_uid, role DESC, container
"""
_KNOWN = f"""
    SELECT env, namespace, kind AS workload_kind, name AS workload FROM live_workloads
    UNION SELECT {_WORKLOAD} FROM pods
"""
# Later rows win. The newest pod adds what a mesh injects, and stands in for a template that was not read.
_PROBES = f"""
    SELECT {_WORKLOAD}, NULL AS template_hash, {_TIMING}, 1 AS rank FROM pod_probes WHERE in_newest_pod
    UNION ALL SELECT {_WORKLOAD}, NULL, {_TIMING}, 2 FROM probes WHERE side = 'live'
    UNION ALL SELECT DISTINCT {_WORKLOAD}, template_hash, {_TIMING}, 3 FROM history.pod_probes
        WHERE template_hash IS NOT NULL
    ORDER BY rank, container, type, initial_delay_s
"""

Probes = dict[str, dict[ProbeType, Timing]]
Key = tuple[str, str, str, str]


class _Timing(NamedTuple):
    initial_delay_s: int
    period_s: int
    timeout_s: int
    failure_threshold: int


@derives(PastBoot)
def past_boots(db: Database) -> Iterable[PastBoot]:
    workloads: dict[Key, dict[str, list[Record]]] = defaultdict(lambda: defaultdict(list))
    for start in db.rows(_STARTS) if db.rows("FROM history.pod_starts LIMIT 1") else ():
        workloads[_key(start)][start["pod_uid"]].append(start)
    if not workloads:
        return
    known = {_key(row): row["env"] for row in db.rows(_KNOWN)}
    probes: dict[tuple[Key, str | None], Probes] = defaultdict(lambda: defaultdict(dict))
    for row in db.rows(_PROBES):
        timing = _Timing(*(row[field] for field in _Timing._fields))
        probes[_key(row), row["template_hash"]][row["container"]][row["type"]] = timing
    for key, pods in workloads.items():
        boots: list[PastBoot] = []
        for starts in pods.values():
            own = probes.get((key, starts[0]["template_hash"]))
            read = own or (probes[key, None] if key in known else None)
            boots += _boots(starts, known.get(key) or starts[0]["env"], read)
        exclude_outliers(boots)
        yield from boots


def _key(row: Record) -> Key:
    return usual_spelling(row["env"]), row["namespace"], row["workload_kind"], row["workload"]


def _boots(starts: list[Record], env: str, probes: Probes | None) -> Iterator[PastBoot]:
    first = starts[0]
    ready_at = first["ready_at"]
    pod = Pod(
        **{name: first[name] for name in ("namespace", "workload_kind", "workload", "pod", "pod_uid")},
        **{name: first[name] for name in ("template_hash", "node", "created_at", "scheduled_at")},
        env=env,
        owners=[],
        phase=None,
        containers_ready=True,
        ready=True,
        terminating=False,
        initialized_at=None,
        containers_ready_changed_at=ready_at,
        ready_changed_at=None,
    )
    # These may not be the probes that it ran with, so its survival bounds nothing.
    containers = [
        ProbedContainer(_status(pod, start), (probes or {}).get(start["container"], {}), 0, probed_late=True)
        for start in starts
    ]
    sidecars = {start["container"] for start in starts if start["role"] == "sidecar"}
    for boot in read_starts(Sighting(pod, containers, ready_at), first["node_created_at"]):
        if not isinstance(boot, Boot) or boot.container in sidecars:
            continue
        if probes is None and boot.excluded == Exclusion.NO_PROBE:
            boot.excluded = Exclusion.UNKNOWN_PROBES
        elif ready_at is None and boot.started_at and boot.excluded == Exclusion.BAD_TIMES:
            boot.excluded = Exclusion.NEVER_READY
        yield PastBoot(**asdict(boot), source=first["source"], snapshot=first["snapshot"])


def _status(pod: Pod, start: Record) -> PodContainer:
    return PodContainer(
        **{name: start[name] for name in ("container", "role", "image", "restarts", "started_at")},
        env=pod.env,
        namespace=pod.namespace,
        pod=pod.pod,
        pod_uid=pod.pod_uid,
        image_id=None,
        state="running",
        reason=None,
        started=True,
        ready=True,
        last_started_at=None,
        last_finished_at=None,
        last_exit_code=None,
        last_reason=None,
    )


@derives(ProbedByCommand)
def probed_by_command(db: Database) -> Iterable[ProbedByCommand]:
    """Not a view, which would load the history of every probe even where nothing needs it."""
    query = """
        SELECT DISTINCT env, namespace, workload, container FROM history.pod_probes
        WHERE type <> 'readiness' AND handler LIKE 'exec%'
    """
    is_needed = db.rows("FROM history.application_starts LIMIT 1")
    return [ProbedByCommand(**row) for row in db.rows(query)] if is_needed else []
