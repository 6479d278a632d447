"""Try each source, and whatever else a scan will need."""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial

from trueup.api import open_store
from trueup.checks.catalogue import Check
from trueup.collect import collect
from trueup.collectors.git.commands import git
from trueup.collectors.repo.checkout import Checkout
from trueup.collectors.runtime.own_cluster import own_cluster_name
from trueup.config.model import Config
from trueup.config.prometheus_address import safe_to_show
from trueup.config.sources import ClusterSpec, PrometheusSpec, RepoSpec, SourceSpec
from trueup.config.waivers import COVERAGE, Waiver
from trueup.errors import SourceError, StoreError, unexpected
from trueup.onboarding.cluster import try_cluster
from trueup.onboarding.grants import IAM_ACTION, grant_for
from trueup.onboarding.prometheus import try_prometheus
from trueup.onboarding.trial import Trial
from trueup.redact import redacted
from trueup.scratch import scratch_folder
from trueup.store.folder import Store
from trueup.times import clock

_QUEUE_CHECKS = ("delivery/no-dead-letter", "delivery/dead-letters-ageing")
# The files that call for a renderer, and the programs that will do.
_RENDERERS = {
    ("kustomization.yaml", "kustomization.yml", "Kustomization"): ("kustomize", "kubectl"),
    ("Chart.yaml",): ("helm",),
}


def examine(
    specs: Sequence[SourceSpec], config: Config, checks: Mapping[str, Check], store: Store
) -> list[Trial]:
    trials = [Trial(source="local", what="config", detail=str(config.file or "none")), _try_store(store)]
    waivers = [waiver for waiver in config.waiver if waiver.expires >= clock().date()]
    with ThreadPoolExecutor(8) as pool:
        trials += [
            trial for found in pool.map(partial(_try_source, waivers=waivers), specs) for trial in found
        ]
    return [replace(trial, costs=_check_ids(trial.costs, checks)) for trial in trials]


def _check_ids(costs: tuple[str, ...], checks: Mapping[str, Check]) -> tuple[str, ...]:
    return tuple(
        name
        for name, check in sorted(checks.items())
        if any(fnmatchcase(name, cost) or cost in "|".join(check.header.needs).split("|") for cost in costs)
    )


def _try_store(store: Store) -> Trial:
    try:
        held = len(store.snapshots())
        folder = store.snapshot_folder.absolute()
        nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
        if store.clock_file.exists() or not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
            raise StoreError(f"a scan cannot write to {store.folder}", "Give another --store.")
    except (StoreError, OSError) as error:
        return Trial(source="local", what="store", status="failed", detail=str(error))
    return Trial(source="local", what="store", detail=f"{store.folder}, snapshots: {held}")


def _try_source(spec: SourceSpec, waivers: Sequence[Waiver]) -> list[Trial]:
    match spec:
        case RepoSpec():
            name = ["repo", spec.name]
            attempt = _try_repo(spec, ":".join(name), waivers)
        case ClusterSpec():
            name = ["cluster", spec.env, spec.context or own_cluster_name(), *filter(None, [spec.namespace])]
            attempt = try_cluster(spec, ":".join(name))
        case PrometheusSpec():
            name = ["prometheus", spec.env, spec.url if spec.cluster else safe_to_show(spec.url)]
            attempt = try_prometheus(spec, ":".join(name))
        case _:
            name, attempt = ["source"], _try_whole(spec, waivers)
    source, trials = ":".join(name), list[Trial]()
    try:
        trials.extend(attempt)
    except Exception as error:
        detail = redacted(str(error)) if isinstance(error, SourceError) else unexpected(error, source)
        trials.append(Trial(source=source, what="read", status="failed", detail=detail, costs=(name[0],)))
    return trials


def _try_repo(spec: RepoSpec, source: str, waivers: Sequence[Waiver]) -> Iterator[Trial]:
    paths = Checkout(spec.folder, ()).paths
    yield Trial(source=source, what="read", detail=f"files: {len(paths):,}")
    shallow = git(spec.folder, "rev-parse", "--is-shallow-repository")
    history = Trial(source=source, what="git", required=False)
    if shallow is None or shallow.strip() == "true":
        detail = "the clone is shallow. Run `git fetch --unshallow`"
        if shallow is None:
            detail = "git does not take it for a checkout" if shutil.which("git") else "git is not on PATH"
        costs = ("git/*", "gitops/revision-behind", "gitops/synced-*", "events/direct-publish-grew")
        history = replace(history, status="missing", detail=detail, costs=costs)
    yield history
    for files, programs in _RENDERERS.items():
        if needs := next((path for path in paths if path.rpartition("/")[2] in files), None):
            if found := next(filter(None, map(shutil.which, programs)), None):
                yield Trial(source=source, what=programs[0], detail=found)
            else:
                detail = f"{needs} needs it. Put {' or '.join(programs)} on PATH"
                costs = ("drift/workload", "gitops/synced-*", "probes/startup-budget-*", "rollout/*")
                yield Trial(source=source, what=programs[0], status="missing", detail=detail, costs=costs)
    # Only reading the files shows which of them a scan cannot read.
    for trial in _try_whole(spec, waivers):
        if trial.status != "ok":
            yield replace(trial, source=source)


def _try_whole(spec: SourceSpec, waivers: Sequence[Waiver]) -> Iterator[Trial]:
    """Run the source's collectors, where there is no quicker test."""
    with scratch_folder() as scratch:
        collect([spec], Store(scratch), clock())
        with open_store(scratch) as analysis:
            sources = analysis.db.rows("SELECT source, kind, status, detail FROM sources")
            unread = analysis.db.rows("SELECT source, env, path, reason, gap FROM unread ORDER BY ALL")
    for row in sources:
        trial = Trial(source=row["source"], what="read", detail=row["detail"].partition("; not read:")[0])
        kind = row["kind"]
        yield _refused(trial, kind, row["detail"], None, (kind,)) if row["status"] == "failed" else trial
        for note in unread:
            if note["source"] == row["source"] and (note["gap"] or IAM_ACTION.search(note["reason"])):
                waived = any(waiver.matches(COVERAGE, note["env"], note["path"]) for waiver in waivers)
                part = replace(trial, what=note["path"], required=note["gap"] and not waived)
                costs: tuple[str, ...] = (kind,) if note["gap"] else ("environments/no-cluster",)
                if kind == "aws" and any(name in note["reason"] for name in ("sqs:", "cloudwatch:")):
                    costs = _QUEUE_CHECKS
                yield _refused(part, kind, note["reason"], note["path"], costs)


def _refused(trial: Trial, kind: str, reason: str, part: str | None, costs: tuple[str, ...]) -> Trial:
    grant = grant_for(kind, reason, part)
    return replace(trial, status="missing" if grant else "failed", detail=reason, grant=grant, costs=costs)
