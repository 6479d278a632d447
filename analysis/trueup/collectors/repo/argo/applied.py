"""Git at the revisions that Argo CD reports."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import chain, groupby
from operator import attrgetter
from typing import Any

from trueup.collectors.cluster.rows.argo_apps import sources_of
from trueup.collectors.cluster.rows.claims import applied
from trueup.collectors.cluster.rows.objects import KubeObject, dig
from trueup.collectors.cluster.rows.origin import Origin, Place
from trueup.collectors.cluster.rows.workloads import is_workload
from trueup.collectors.git.commands import git
from trueup.collectors.git.identity import address
from trueup.collectors.repo.argo.branches import collect_branches
from trueup.collectors.repo.argo.inputs import input_files
from trueup.collectors.repo.argo.past import Past, has_commit
from trueup.collectors.repo.argo.remotes import read_remotes
from trueup.collectors.repo.argo.repositories import Repositories, Repository
from trueup.collectors.repo.argo.targets import source_root
from trueup.collectors.repo.checkout import Unreadable
from trueup.collectors.repo.readers import read_object
from trueup.collectors.repo.renderers import Renderers
from trueup.collectors.repo.roots import Declared
from trueup.collectors.runtime.deployed import RevisionRequest
from trueup.collectors.runtime.harvest import Harvest
from trueup.config.sources import RepoSpec
from trueup.errors import SourceError
from trueup.tables.drift import WorkloadField
from trueup.tables.revisions import ArgoRevision, RevisionField
from trueup.tables.spool import fields

_WORKLOAD = attrgetter("env", "app_namespace", "app", "namespace", "workload_kind", "workload")
_HOOKS = ("argocd.argoproj.io/hook", "helm.sh/hook")


@dataclass(frozen=True)
class _Source:
    # The Application, with its sources as they were when it was applied.
    app: KubeObject
    index: int
    row: ArgoRevision
    # Whether it borrows values from another repository or commit.
    borrows: bool
    fields: list[RevisionField] = field(default_factory=list)


def collect_revisions(
    spec: RepoSpec, renderers: Renderers, followed: set[tuple[str, str]], out: Harvest
) -> None:
    own, revisions = Repository(spec.name, spec.folder, renderers), renderers.deployed.applications
    followed = followed | {
        (str(source.get("repoURL")), str(source.get("targetRevision") or "HEAD"))
        for request in revisions
        for source in sources_of(request.application)
    }
    collect_branches(spec, lambda url: {name for at, name in followed if address(at) == address(url)}, out)

    repositories, by_commit = Repositories(own, spec.others), defaultdict(list)
    # With several -n, each source of a cluster asks for the same Application.
    for request in {_identity(request): request for request in revisions}.values():
        for source in _own_sources(request, repositories):
            by_commit[source.row.commit].append(source)
    for commit, sources in by_commit.items():
        out.progress(f"reading git at {commit[:8]}")
        _read_commit(commit, sources, own, spec)
        out.extend(source.row for source in sources)
    # Of several sources that declare one workload, the last wins.
    declared: dict[object, list[RevisionField]] = {}
    for source in sorted(chain(*by_commit.values()), key=lambda one: one.index):
        for workload, rows in groupby(source.fields, _WORKLOAD):
            declared[workload] = list(rows)
    out.extend(chain(*declared.values()))


def _identity(request: RevisionRequest) -> tuple[str, str | None, str]:
    namespace, name = (dig(request.application, "metadata", key) for key in ("namespace", "name"))
    return request.env, str(namespace) if namespace else None, str(name)


def _own_sources(request: RevisionRequest, repositories: Repositories) -> Iterator[_Source]:
    done, (env, namespace, name) = applied(request.application), _identity(request)
    if not done.revision or len(done.sources) != len(done.revisions):
        return
    spec = {key: dig(request.application, "spec", key) for key in ("destination", "project")} | {
        "sources": done.sources
    }
    app = request.application | {"spec": spec}
    lenders = {commit for one, commit in zip(done.sources, done.revisions, strict=True) if one.get("ref")}
    for index, (source, commit) in enumerate(zip(done.sources, done.revisions, strict=True)):
        if not source.get("chart") and _is_own(source, commit, repositories):
            row = ArgoRevision(
                env=env,
                app_namespace=namespace,
                app=name,
                applied=done.revision,
                repo=repositories.own.name,
                path=str(source.get("path") or "."),
                commit=commit,
                outcome="unrendered",
                follows=str(source.get("targetRevision") or "HEAD"),
            )
            yield _Source(app, index, row, borrows=bool(source.get("helm") and lenders - {commit}))


def _is_own(source: KubeObject, commit: str, repositories: Repositories) -> bool:
    """Holding the commit is proof too, as for a mirror."""
    own = repositories.own
    try:
        return repositories.find(str(source.get("repoURL")), str(source.get("path") or ".")) is own
    except Unreadable:
        return not own.prefix and has_commit(own.folder, commit)


def _read_commit(commit: str, sources: list[_Source], own: Repository, spec: RepoSpec) -> None:
    if not has_commit(own.folder, commit):
        for source in sources:
            source.row.outcome = "missing"
            source.row.reason = f"{own.name} lacks commit {commit[:8]}. Run `git fetch` in a full clone of it"
        return
    with ExitStack() as stack:
        past = None
        for source in sources:
            try:
                past = past or Past(own.renderers, commit, spec.recording, stack)
                paths = past.paths.union(own.renderers.checkout.paths)
                renderers = own.renderers
                files = input_files(source.app, source.index, renderers, paths)
                _note_later_commits(source.row, past, files, spec)
                if not past.is_unchanged(files):
                    renderers = past.renderers
                    if gone := input_files(source.app, source.index, renderers, paths) - files:
                        _note_later_commits(source.row, past, files | gone, spec)
                source.fields.extend(list(_field_rows(source, renderers, own)))
                source.row.outcome = "rendered"
            except (Unreadable, SourceError, OSError, ValueError) as error:
                source.row.reason = f"{source.row.path} at {commit[:8]}: {error}"


def _note_later_commits(row: ArgoRevision, past: Past, files: set[str], spec: RepoSpec) -> None:
    if past.changed_since is None:
        return
    row.changed_files, row.commits_since = sorted(past.changed_since & files), 0
    if not row.changed_files:
        return
    later, remotes = past.commits_until(["HEAD"], row.changed_files), read_remotes(spec.folder, ask=False)
    branch = row.follows.removeprefix("refs/heads/")
    names = ((remote, remote.default if branch == "HEAD" else branch) for remote in remotes)
    tips = [remote.tips[name] for remote, name in names if name in remote.tips]
    row.commits_since = len(later)
    row.commits_merged = len(later & past.commits_until(tips, row.changed_files)) if tips else None
    row.pinned = row.commit.startswith(branch) or bool(git(spec.folder, "show-ref", "--tags", "--", branch))


def _field_rows(source: _Source, renderers: Renderers, own: Repository) -> Iterator[RevisionField]:
    if source.borrows:
        raise Unreadable("not rendered: its values come from another repository or commit")
    repository = Repository(own.name, renderers.checkout.folder, renderers)
    # The source is known to be in this repository, whose exported copy has no remotes to show it.
    repository.prefix = ""
    repository.remotes = [address(str(one.get("repoURL"))) for one in sources_of(source.app)]
    row = source.row
    root = source_root(
        Declared(source.app, lambda _: Place()), source.index, row.env, Repositories(repository)
    )
    for declared in root.render() if root else ():
        if not _is_kept(declared.obj):
            continue
        origin = Origin(
            side="declared",
            env=row.env,
            repo=own.name,
            root=row.path,
            guess=declared.guess,
            locate=declared.locate,
        )
        for one in read_object(declared.obj, origin):
            if isinstance(one, WorkloadField):
                values: dict[str, Any] = fields(one)
                yield RevisionField(**values, app_namespace=row.app_namespace, app=row.app)


def _is_kept(obj: KubeObject) -> bool:
    """Hooks are no part of the sync status, and a Job or Pod may finish and go."""
    is_hook = any(dig(obj, "metadata", "annotations", key) for key in _HOOKS)
    return is_workload(obj) and not is_hook and obj["kind"] not in ("Job", "Pod")
