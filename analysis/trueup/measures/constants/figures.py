"""Bind the stored figures of a reading to one constant. Series of another workload never count."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache

from trueup.config.kinds import Reading
from trueup.measures.constants.holders import Holder, Value
from trueup.measures.constants.questions import BUCKETS, DAYS, Question, questions
from trueup.measures.constants.spellings import plain
from trueup.measures.environments.names import usual_spelling
from trueup.parsers.relations import worked_out
from trueup.store.database import Database, Record
from trueup.tables.in_force import LAST_BUCKET
from trueup.wording import some_of

# Kinds whose pods are named as another kind's are.
_NAMED_LIKE = {
    "Rollout": "Deployment",
    "Job": "DaemonSet",
    "Cluster": "StatefulSet",
    "postgresql": "StatefulSet",
}
_SERVERS = """
    SELECT env, source, status, live, captured_at FROM sources WHERE kind = 'prometheus'
    ORDER BY captured_at DESC, source
"""
_OWN_CLUSTERS = """
    SELECT DISTINCT u.source, u.cluster
    FROM (SELECT source, env, cluster, namespace, unnest(pods) AS pod, workload_kind FROM usage) AS u
    SEMI JOIN pods USING (env, namespace, pod)
    WHERE workload_kind = 'Deployment'
"""
_OLDEST = """
    SELECT * FROM history.usage
    WHERE snapshot IN (SELECT min(snapshot) FROM history.usage GROUP BY source)
    QUALIFY snapshot = min(snapshot) OVER (PARTITION BY source)
"""


@dataclass
class Figures:
    """What a reading gave, or why it gave nothing."""

    known: dict[str, float] = field(default_factory=dict)
    missing: str | None = None
    source: str | None = None
    # The lowest and highest of what the process itself reports.
    exported: tuple[float, float] | None = None
    # Whether the metric exists, so that it is this workload alone that lacks it.
    is_served: bool = False


class Gauges:
    def __init__(self, db: Database, *, oldest: bool = False) -> None:
        """`oldest` takes the first snapshot that has any reading, and not the current one."""
        self._rows: dict[tuple[str, str, str, str | None], list[Record]] = defaultdict(list)
        self._clusters: dict[str, set[str | None]] = defaultdict(set)
        for row in db.rows(_OLDEST if oldest else "FROM usage"):
            # A claim that a StatefulSet makes ends in its pod's number.
            name = row["workload"] or re.sub(r"-\d+$", "", row["item"] or "")
            self._rows[row["source"], row["reading"], row["query"], name].append(row)
            if row["reading"].startswith(("container_", "kube")):
                self._clusters[row["source"]].add(row["cluster"])
        self._asked = {
            (row["source"], row["reading"], row["query"]): row["problem"]
            for row in db.rows("FROM internal.usage_questions")
        }
        self._own = (
            {(row["source"], row["cluster"]) for row in db.rows(_OWN_CLUSTERS)} if self._asked else set()
        )
        self._servers: dict[str, list[Record]] = defaultdict(list)
        for server in db.rows(_SERVERS):
            server["is_usable"] = server["status"] != "failed" and not db.has_timed_out(server)
            self._servers[usual_spelling(server["env"])].append(server)
        self._of_cluster: dict[tuple[object, ...], Figures] = defaultdict(Figures)
        for row in db.rows("FROM internal.cluster_figures"):
            own = self._of_cluster[
                tuple(
                    row[key]
                    for key in ("env", "namespace", "workload_kind", "workload", "container", "reading")
                )
            ]
            own.known[row["figure"]], own.source = row["value"], row["source"]
        self._questions: dict[int, dict[str, Question]] = {}
        self.has_server = cache(lambda env: bool(env) and usual_spelling(env) in self._servers)

    @property
    def envs(self) -> list[str]:
        return [servers[0]["env"] for servers in self._servers.values()]

    def read(self, holder: Holder, value: Value, reading: Reading) -> Figures:
        if reading.cluster:
            key = holder.env, holder.namespace, holder.kind, holder.name, value.container, reading.cluster
            return self._of_cluster.get(key) or Figures()
        if not self.has_server(holder.env):
            return Figures(missing=f"{reading.metric} would settle it; add --prometheus")
        found = [
            self._ask(server, holder, value, reading)
            for server in self._servers[usual_spelling(holder.env or "")]
        ]
        return max(found, key=lambda one: (bool(one.known), one.is_served))

    def _ask(self, server: Record, holder: Holder, value: Value, reading: Reading) -> Figures:
        source = server["source"]
        asked = self._questions.get(id(reading)) or self._questions.setdefault(
            id(reading), questions(reading)
        )
        if not server["is_usable"]:
            return Figures(
                missing="its Prometheus could not be read, or was read too long ago", source=source
            )
        keys = [(source, one.metric, one.digest) for one in asked.values()]
        if not all(key in self._asked for key in keys):
            return Figures(
                missing=f"{reading.metric} would settle it, and this Prometheus does not have it",
                source=source,
            )
        if problem := next(filter(None, map(self._asked.get, keys)), None):
            return Figures(missing=f"the query for {reading.metric} failed: {problem}", source=source)
        figures = Figures(source=source, is_served=True)
        rows = {name: self._bound(source, question, holder, value) for name, question in asked.items()}
        places = {(row["cluster"], row["namespace"]) for some in rows.values() for row in some}
        if len(places) > 1:
            names = some_of(sorted("/".join(filter(None, place)) for place in places))
            figures.missing = (
                f"{reading.metric} has it in {names}; scan its cluster too, or give --prometheus-scope"
            )
        elif not next(iter(rows.values())):
            figures.missing = (
                f"{reading.metric} would settle it, and has no series that is shown to be its own"
            )
        else:
            figures.known = _reduced(reading, rows)
            if own := rows.get(reading.exported or ""):
                figures.exported = min(row["lowest"] for row in own), max(row["highest"] for row in own)
        return figures

    def _bound(self, source: str, question: Question, holder: Holder, value: Value) -> list[Record]:
        is_of_item = question.item and not question.by_pod
        name = re.sub(r"-\d+$", "", value.item or "") if is_of_item else holder.name
        is_shared = len(self._clusters[source]) > 1 and any(own == source for own, _ in self._own)
        rows = [
            row
            for row in self._rows.get((source, question.metric, question.digest, name), ())
            if holder.namespace in (None, row["namespace"])
            and row["workload_kind"] in (None, _NAMED_LIKE.get(holder.kind, holder.kind))
            and (not is_shared or (source, row["cluster"]) in self._own)
        ]
        if is_of_item:
            ordinal = r"(?:-\d+)?" if holder.kind == "StatefulSet" else ""
            return [
                row for row in rows if re.fullmatch(re.escape(value.item or "") + ordinal, row["item"] or "")
            ]
        if question.item:
            rows = [row for row in rows if plain(row["item"] or "") == plain(value.item or "")]
        # An exporter beside a program has a container of its own, but the kubelet names the true one.
        if question.metric.startswith(("container_", "prober_")):
            names = (
                {value.container} if value.container else {one.container for one in holder.values} - {None}
            )
            return [row for row in rows if row["container"] in names and len(names) == 1]
        return [row for row in rows if row["container"] == value.container] or (
            rows if len({one.container for one in holder.values if one.kind == value.kind}) <= 1 else []
        )


def _reduced(reading: Reading, rows: dict[str, list[Record]]) -> dict[str, float]:
    known = _of_buckets(rows[BUCKETS], reading.scale) if reading.histogram else {}
    for name, some in rows.items():
        if some and name != BUCKETS:
            total = sum(row["total"] for row in some)
            mean = total / sum(row["series"] for row in some)
            known[name] = (
                total
                if name in reading.sums
                else mean
                if name in reading.means
                else max(row["highest"] for row in some)
            )
    for name, instead in (reading.otherwise | {DAYS: "0"}).items():
        if name not in known and (number := worked_out(instead, known)) is not None:
            known[name] = number
    return known


def _of_buckets(rows: list[Record], scale: float) -> dict[str, float]:
    counts: dict[float, float] = defaultdict(float)
    for row in rows:
        counts[row["le"] or 0] += row["total"]
    requests, edges = counts.pop(LAST_BUCKET, 0), sorted(counts)
    if not edges or not requests:
        return {"requests": 0}

    def between(share: float) -> tuple[float, float]:
        """The bounds of the bucket that holds it. Past the last one, both are that one's."""
        index = next(
            (at for at, edge in enumerate(edges) if counts[edge] >= share * requests - 0.5), len(edges)
        )
        return scale * (edges[index - 1] if index else 0), scale * edges[min(index, len(edges) - 1)]

    (at_least, slowest), (usual, ordinary) = between(1), between(0.99)
    beyond = round(requests - counts[edges[-1]])
    return {
        "slowest": slowest,
        "at_least": at_least,
        "usual": usual,
        "ordinary": ordinary,
        "requests": requests,
        "beyond": beyond,
    }
