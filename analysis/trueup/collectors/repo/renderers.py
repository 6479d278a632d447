"""Make roots of the folders and charts that a deployer points to."""

import posixpath
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from trueup.collectors.cluster.rows.objects import dig
from trueup.collectors.repo.checkout import Checkout, Unreadable
from trueup.collectors.repo.helm.charts import Chart
from trueup.collectors.repo.helm.copies import Copies
from trueup.collectors.repo.helm.render import render_chart
from trueup.collectors.repo.kustomize.kustomizations import Kustomizations
from trueup.collectors.repo.kustomize.render import Kustomize
from trueup.collectors.repo.layout import Layout
from trueup.collectors.repo.placed import Placed
from trueup.collectors.repo.plain import PlainFiles
from trueup.collectors.repo.roots import Declared, Release, Root, is_inside, refuse
from trueup.collectors.runtime.deployed import Capabilities, Deployed
from trueup.redact import redacted


class Renderers:
    """Nothing is rendered until a root's `render` is called. Paths are from the top of the checkout."""

    def __init__(
        self,
        checkout: Checkout,
        layout: Layout,
        recording: Path | None = None,
        deployed: Deployed | None = None,
        others: Iterable[tuple[str, Path]] = (),
    ) -> None:
        self.checkout, self.layout, self.deployed = checkout, layout, deployed or Deployed()
        self.copies = Copies(checkout, others)
        self.chart_in = cache(partial(Chart, checkout, copies=self.copies))
        self.tree = Kustomizations(checkout)
        self.kustomize = Kustomize(self.tree, recording)
        self.plain = PlainFiles(self.tree, layout)

    def is_chart(self, folder: str) -> bool:
        return (self.checkout.folder / folder / "Chart.yaml").is_file()

    def chart(self, folder: str, release: Release, *, env: str | None, target: str | None) -> Root:
        folder = self.checkout.resolve(folder)

        def render() -> Iterable[Declared]:
            chart = self.chart_in(folder)
            return render_chart(chart, self._as_seen(release, chart, self.layout.named(env)))

        inputs = frozenset(map(self.checkout.resolve, release.value_files))
        return Root(
            path=folder,
            env=env,
            renderer="helm",
            render=render,
            target=target,
            inputs=inputs,
            release=release,
        )

    def remote_chart(
        self,
        chart: str,
        version: str | None,
        url: str,
        release: Release,
        *,
        env: str | None,
        target: str,
        path: str | None = None,
    ) -> Root:
        """`path` is the file to name if no scanned repository has a copy. By default its last values file."""
        if root := self.copy_of_chart(chart, version, url, release, env=env, target=target):
            return root
        command = f"helm pull {redacted(chart)} --untar" + (f" --version {version}" if version else "")
        remedy = f"Scan a checkout of it too, or run `{command}`"
        reason = f"not rendered: {target} deploys the remote chart {redacted(chart)}. {remedy}"
        render = partial(refuse, Unreadable(reason, gap=False))
        return Root(
            path=path or release.value_files[-1],
            env=env,
            renderer="helm",
            render=render,
            target=target,
            release=release,
        )

    def copy_of_chart(
        self, chart: str, version: object, url: str, release: Release, *, env: str | None, target: str
    ) -> Root | None:
        copy = self.copies.find(posixpath.basename(chart), version, url)
        if not copy or copy.path.endswith(".tgz"):
            return None
        return self.chart(
            copy.path, replace(release, doubt=release.doubt or copy.doubt), env=env, target=target
        )

    def _as_seen(self, release: Release, chart: Chart, env: str | None) -> Release:
        """With what the environment's cluster shows, where git does not say it."""
        seen, told = self.deployed.capabilities(env), release.capabilities
        told = Capabilities(told.kube_version or seen.kube_version, told.api_versions or seen.api_versions)
        name, namespace = self.deployed.release_of(env, chart.name, release.name) or (None, None)
        if release.namespace not in (None, namespace):
            name = None
        return replace(
            release, name=release.name or name, namespace=release.namespace or namespace, capabilities=told
        )

    def folder(
        self,
        folder: str,
        *,
        env: str | None,
        target: str,
        namespace: str | None = None,
        overlay: dict[str, Placed] | None = None,
        wanted: Callable[[str], bool] | None = None,
    ) -> Root:
        """A kustomization, else the folder's plain files: those `wanted`, by default its own.

        `namespace` is for objects that name none. `overlay` holds fields of a kustomization to lay on top.
        """
        folder = self.checkout.resolve(folder)
        if folder in self.tree.by_folder:
            return self.built(folder, [folder], env=env, target=target, namespace=namespace, overlay=overlay)
        files = [
            root
            for root in self.plain.roots
            if is_inside(root.path, folder)
            and (wanted(root.path) if wanted else (posixpath.dirname(root.path) or ".") == folder)
        ]

        def render() -> Iterator[Declared]:
            if not (self.checkout.folder / folder).is_dir():
                raise Unreadable(f"not rendered: {target} points to {folder}, which is not in the checkout")
            return _in_namespace(_all_that_renders(files), namespace)

        paths = frozenset(root.path for root in files)
        return Root(path=folder, env=env, renderer="plain", render=render, target=target, inputs=paths)

    def built(
        self,
        folder: str,
        resources: list[str],
        *,
        env: str | None,
        target: str,
        namespace: str | None = None,
        overlay: dict[str, Placed] | None = None,
    ) -> Root:
        """Kustomizations and files, built together as if a kustomization in `folder` listed them."""
        own = self.layout.env_of(folder)
        included = {found.folder for path in resources for found in self.tree.closure(path)}
        return Root(
            path=folder,
            env=env,
            renderer="kustomize",
            render=lambda: _in_namespace(
                self.kustomize.overlaid(folder, resources, overlay or {}), namespace
            ),
            sketch=lambda: _in_namespace(self.kustomize.sketch(folder), namespace),
            target=target,
            # An overlay of another environment that this one extends is still deployed by itself.
            inputs=frozenset(
                {*resources, *(one for one in included if self.layout.env_of(one) in (None, own))}
            ),
        )


def _all_that_renders(roots: list[Root]) -> Iterator[Declared]:
    """One broken file must not hide those after it."""
    problems = []
    for root in roots:
        try:
            yield from root.render()
        except Unreadable as error:
            problems.append(error)
    if problems:
        raise max(problems, key=lambda problem: problem.gap)


def _in_namespace(objects: Iterable[Declared], namespace: str | None) -> Iterator[Declared]:
    for one in objects:
        metadata = one.obj.get("metadata")
        if namespace and isinstance(metadata, dict) and not dig(metadata, "namespace"):
            yield replace(one, obj=one.obj | {"metadata": metadata | {"namespace": namespace}})
        else:
            yield one
