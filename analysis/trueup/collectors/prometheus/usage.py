"""Ask for the catalogue's readings: one request for each figure, however many workloads there are."""

import math
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime, timedelta
from string import Template

from trueup.collectors.prometheus.api import Answer, Api, Series
from trueup.collectors.prometheus.failures import Unanswered
from trueup.collectors.prometheus.measurements import finite_vector
from trueup.collectors.prometheus.pod_labels import CLUSTER_LABELS, cluster_of, label, makers_of
from trueup.collectors.prometheus.window import Window
from trueup.collectors.runtime.harvest import Harvest
from trueup.config.kinds import Catalogue
from trueup.measures.constants.questions import Question, questions
from trueup.parsers.promql import Unparseable
from trueup.tables.in_force import LAST_BUCKET, Usage, UsageQuestion

WINDOW = timedelta(days=7)
BUDGET_S = 60
# As the operator, the community chart and OpenTelemetry spell them.
_NAMESPACE = ("namespace", "kubernetes_namespace", "k8s_namespace_name")
_POD = ("pod", "kubernetes_pod_name", "k8s_pod_name")
_SAMPLED_PODS = 3
_COARSE_STEPS, _STEPS, _FINE_STEPS = 56, 336, 672
_LEAST_STEP_S = 120


def read_usage(
    api: Api, window: Window, catalogue: Catalogue, names: set[str], oldest_at: datetime | None, out: Harvest
) -> None:
    """Nothing here is a gap: a constant whose question failed is `unknown`."""
    readings = (
        reading for kind in catalogue.kind.values() for reading in kind.reading if reading.metric in names
    )
    wanted = {(one.metric, one.digest): one for reading in readings for one in questions(reading).values()}
    held = min(WINDOW, window.end - oldest_at + timedelta(minutes=1)) if oldest_at else WINDOW
    stop_at = time.monotonic() + BUDGET_S

    def ask(question: Question) -> Answer[list[Series]]:
        try:
            if time.monotonic() > stop_at:
                raise Unanswered(
                    f"the budget of {BUDGET_S} s for readings is spent",
                    "Give it a scope, such as cluster=prod.",
                )
            return api.instant(finite_vector(_fitted(question, int(held.total_seconds()))), window.end)
        except Unanswered as error:
            return Answer([], error)
        except Unparseable as error:
            return Answer(
                [], Unanswered(f"its PromQL does not parse ({error})", "Mend its [kind] in trueup.toml.")
            )

    with ThreadPoolExecutor(api.concurrency) as pool:
        for question, answer in zip(wanted.values(), pool.map(ask, wanted.values()), strict=True):
            out.progress("measuring constants")
            problem = str(answer.doubt) if answer.doubt else None
            out.add(
                UsageQuestion(env=window.env, reading=question.metric, query=question.digest, problem=problem)
            )
            out.extend([] if problem else _rows(question, answer.value, window.env))


def _fitted(question: Question, held_s: int) -> str:
    """A young server gets shorter steps, or a subquery would have no point."""
    labels = [*(question.workload or ("exported_namespace", *_NAMESPACE)), *CLUSTER_LABELS]
    labels += [*_POD, "exported_pod", "container", "exported_container"] * question.by_pod
    return Template(question.template).substitute(
        by=",".join(dict.fromkeys(filter(None, (*labels, question.item)))),
        window=f"{max(held_s, 1)}s",
        step=f"{max(held_s // _STEPS, min(_LEAST_STEP_S, held_s // 8), 1)}s",
        coarse=f"{max(held_s // _COARSE_STEPS, 1)}s",
        fine=f"{max(held_s // _FINE_STEPS, 1)}s",
    )


def _rows(question: Question, answer: list[Series], env: str) -> Iterator[Usage]:
    rows: dict[object, Usage] = {}
    for series in answer:
        labels, value, bound = series.labels, series.value, None
        with suppress(KeyError, ValueError):
            bound = LAST_BUCKET if math.isinf(edge := float(labels["le"])) else edge
        # A program may have a `namespace` label of its own, which says nothing of its pod.
        is_exported = not question.by_pod or "exported_pod" in labels
        read = (lambda name, one=series: label(one, name)) if is_exported else labels.get
        namespace, pod = (next(filter(None, map(read, names)), None) for names in (_NAMESPACE, _POD))
        makers: list[tuple[str | None, str | None]] = (
            [*makers_of(pod or "")] if question.by_pod else [(None, None)]
        )
        if question.workload:
            namespace, makers = labels.get(question.workload[0]), [(None, labels.get(question.workload[1]))]
        container, item = read("container") or None, labels.get(question.item or "")
        for kind, workload in makers if namespace else ():
            key = (cluster := cluster_of(series)), namespace, kind, workload, container, item, bound
            if row := rows.get(key):
                row.lowest, row.highest = min(row.lowest, value), max(row.highest, value)
                row.total, row.series = row.total + value, row.series + 1
                row.pods = [*(row.pods or ()), pod][-_SAMPLED_PODS:] if pod else None
                continue
            rows[key] = Usage(
                env=env,
                reading=question.metric,
                query=question.digest,
                cluster=cluster,
                namespace=namespace,
                workload_kind=kind,
                workload=workload,
                container=container,
                item=item,
                le=bound,
                lowest=value,
                highest=value,
                total=value,
                pods=[pod] if pod else None,
            )
    return iter(rows.values())
