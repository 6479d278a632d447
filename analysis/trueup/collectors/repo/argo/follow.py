"""Follow Argo CD's Applications and ApplicationSets to what they deploy."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path, PurePosixPath

from trueup.collectors.cluster.rows.argo_apps import application_row, is_argo, sources_of, texts
from trueup.collectors.cluster.rows.objects import KubeObject, dig
from trueup.collectors.cluster.rows.origin import FieldPath, Origin, Place
from trueup.collectors.repo.argo.comments import ManualClaims
from trueup.collectors.repo.argo.repositories import Repositories, Repository
from trueup.collectors.repo.argo.sets import ApplicationSet
from trueup.collectors.repo.argo.targets import source_root
from trueup.collectors.repo.argo.templates import Parameters
from trueup.collectors.repo.checkout import Checkout, Unreadable
from trueup.collectors.repo.renderers import Renderers
from trueup.collectors.repo.roots import Declared, Root
from trueup.collectors.repo.targets import Follower
from trueup.config.sources import RepoSpec
from trueup.decoding import text_of
from trueup.measures.environments.names import is_stage, words
from trueup.tables.environments import Unrendered
from trueup.tables.schema import Row
from trueup.tables.sources import Unread

_IN_CLUSTER = re.compile(r"in-cluster|https://kubernetes\.default\.svc.*")
_ENVIRONMENT_PARAMETERS = ("env", "environment", "stage")


def argo_followers(renderers: Renderers, spec: RepoSpec) -> dict[str, Follower]:
    argo = _Argo(Repositories(Repository(spec.name, spec.folder, renderers), spec.others))
    return {"Application": argo.application, "ApplicationSet": argo.application_set}


class _Argo:
    def __init__(self, repositories: Repositories) -> None:
        self._repositories = repositories
        self._layout = repositories.own.renderers.layout
        self._claims = cache(_read_claims)

    def application(self, app: Declared, holder: Root, hint: str | None = None) -> Iterator[Root | Row]:
        if not is_argo(app.obj) or not dig(app.obj, "metadata", "name") or not sources_of(app.obj):
            return
        # Compared with the cluster it came from, a saved one would hide all drift.
        if dig(app.obj, "status") and dig(app.obj, "metadata", "uid"):
            return
        if self._is_part(holder):
            return
        env, repository = self._env(app.obj, holder, hint), self._repositories.named(holder.repo)
        row = application_row(
            app.obj, Origin(side="declared", env=env, repo=repository.name, locate=app.locate)
        )
        if row.path and row.line:
            claims = self._claims(repository.folder / row.path)
            row.manual_claim_line = claims.line_for(row.line, env, row.name)
        yield row
        for index in range(len(row.repo_urls)):
            try:
                if root := source_root(app, index, env, self._repositories):
                    self._refuse_blank_values(root, holder)
                    yield root
            except Unreadable as error:
                yield from self._unrendered(f"Application {row.name}", app, holder, env, error)

    def application_set(self, declared: Declared, holder: Root) -> Iterator[Root | Row]:
        if not is_argo(declared.obj, "ApplicationSet"):
            return
        appset = ApplicationSet(declared.obj, self._checkout)
        locate = partial(_in_template, declared)
        for generator in appset.generators:
            try:
                made = appset.applications(generator)
            except Unreadable as error:
                name = f"ApplicationSet {dig(declared.obj, 'metadata', 'name')}"
                yield from self._unrendered(name, declared, holder, holder.env, error)
                continue
            for app, parameters in made:
                yield from self.application(
                    Declared(app, locate, declared.guess), holder, _named_env(parameters)
                )

    def _is_part(self, holder: Root) -> bool:
        """A folder of Applications that an overlay above it gathers, and may rename, is not applied alone."""
        if holder.target or holder.renderer != "kustomize":
            return False
        tree = self._repositories.own.renderers.tree
        above = (str(parent) for parent in PurePosixPath(holder.path).parents)
        return any(
            holder.path in {found.folder for found in closure}
            and not any(found.refusals for found in closure)
            for closure in map(tree.closure, filter(self._layout.env_of, above))
        )

    def _refuse_blank_values(self, root: Root, holder: Root) -> None:
        """A bootstrap chart that is given its environment at install names `values-.yaml` without one."""
        if holder.renderer == "helm" and not (holder.target or holder.inputs):
            folder = self._repositories.named(root.repo).folder
            if missing := sorted(path for path in root.inputs if not (folder / path).exists()):
                reason = f"not rendered: with the defaults of {holder.path} it needs the missing {missing[0]}"
                raise Unreadable(reason, gap=False)

    def _checkout(self, url: str, pattern: str) -> Checkout:
        return self._repositories.find(url, pattern).renderers.checkout

    def _unrendered(
        self, what: str, declared: Declared, holder: Root, env: str | None, error: Unreadable
    ) -> Iterator[Row]:
        path, reason = declared.locate(()).path or holder.path, f"{what} {error}"
        yield Unrendered(env=env, repo=self._repositories.named(holder.repo).name, path=path, reason=reason)
        yield Unread(env=env, path=path, reason=reason, gap=error.gap)

    def _env(self, app: KubeObject, holder: Root, hint: str | None) -> str | None:
        """What it points to decides, unless that only repeats where the Application itself is declared."""
        layout, destination = self._layout, dig(app, "spec", "destination")
        cluster = str(dig(destination, "name") or dig(destination, "server") or "in-cluster")
        is_local = bool(_IN_CLUSTER.fullmatch(cluster))
        pointed = hint or next(filter(None, self._source_envs(app)), None)
        if not is_local and "/" not in cluster:
            named = layout.values_env(cluster, below=cluster)
            # The cluster `prod-eu` says more than the overlay `prod`.
            if named and set(words(pointed or named)) <= set(words(named)):
                pointed = named
        inherited = holder.env
        if inherited and is_local and _stages(pointed) <= _stages(inherited):
            pointed = inherited
        names = (dig(app, "metadata", "labels", key) for key in _ENVIRONMENT_PARAMETERS)
        env = pointed or next(filter(None, names), None) or inherited
        if not env:
            namespace = str(dig(destination, "namespace") or "")
            suffixes = (_stages(name.rpartition("-")[2]) for name in (cluster, namespace))
            env = next((stages.pop() for stages in suffixes if stages), None)
        return layout.named(str(env)) if env else None

    def _source_envs(self, app: KubeObject) -> Iterator[str | None]:
        for source in sources_of(app):
            yield from map(self._layout.env_of_values, reversed(texts(dig(source, "helm", "valueFiles"))))
            yield self._layout.env_of(posixpath.normpath(str(source.get("path") or ".")))


def _stages(env: str | None) -> set[str]:
    return set(filter(is_stage, words(env or "")))


def _named_env(parameters: Parameters) -> str | None:
    values = (parameters.get(key) for key in _ENVIRONMENT_PARAMETERS)
    return next((value for value in values if value and isinstance(value, str)), None)


def _in_template(appset: Declared, field: FieldPath) -> Place:
    return appset.locate(("spec", "template", *field))


def _read_claims(file: Path) -> ManualClaims:
    return ManualClaims(text_of(file.read_bytes()) if file.is_file() else "")
