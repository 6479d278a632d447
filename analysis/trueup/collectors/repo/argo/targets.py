"""Turn an Application's sources into roots to render."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

from trueup.collectors.cluster.rows.argo_apps import sources_of, texts
from trueup.collectors.cluster.rows.objects import KubeObject, dig, mappings
from trueup.collectors.cluster.rows.origin import FieldPath, Place
from trueup.collectors.repo.argo.overrides import overridden, substituted
from trueup.collectors.repo.argo.repositories import Repositories, Repository
from trueup.collectors.repo.checkout import Unreadable
from trueup.collectors.repo.helm.charts import Chart
from trueup.collectors.repo.placed import Placed
from trueup.collectors.repo.roots import Declared, Release, Root, refuse
from trueup.collectors.runtime.deployed import Capabilities
from trueup.redact import redacted

_IMAGE = re.compile(r"(?:(?P<name>[^=]+)=)?(?P<newName>.+?)(?::(?P<newTag>[^:/@]+))?(?:@(?P<digest>.+))?")


def source_root(app: Declared, index: int, env: str | None, repositories: Repositories) -> Root | None:
    """Return the root of one source, None for one that only lends values, or raise `Unreadable`."""
    source, name = sources_of(app.obj)[index], app.obj["metadata"]["name"]
    url, path = str(source.get("repoURL")), str(source.get("path") or ".")
    at: FieldPath = ("spec", "sources", index) if dig(app.obj, "spec", "sources") else ("spec", "source")
    settings = app.placed(*at)
    if dig(source, "helm", "values"):
        settings = settings.put(("helm", "values"), app.placed_yaml(*at, "helm", "values"))
    # No namespace: one that manages itself gains one on the way, and must still count once.
    target = f"Application {name}"
    if chart := source.get("chart"):
        own, version = repositories.own, source.get("targetRevision")
        if copy := own.renderers.copies.find(str(chart), version, url):
            release = _release(app.obj, settings, own, copy.path, repositories)
            if root := own.renderers.copy_of_chart(str(chart), version, url, release, env=env, target=target):
                return replace(root, position=index)
        raise Unreadable(f"not rendered: the chart {chart} is in {redacted(url)}", gap=False)
    if source.get("ref") and not source.get("path"):
        return None
    repository = repositories.find(url, path)
    renderers, folder = repository.renderers, _inside(repository, ".", path)
    settings = overridden(settings, app.obj, folder, renderers.checkout)
    if "plugin" in settings.value:
        raise Unreadable("not rendered: it needs an Argo CD plugin, and trueup runs none", gap=False)
    kustomization = renderers.tree.by_folder.get(folder)
    is_other = kustomization or settings["kustomize"].value or settings["directory"].value
    if renderers.is_chart(folder) and (settings["helm"].value or not is_other):
        release = _release(app.obj, settings, repository, folder, repositories)
        root = renderers.chart(folder, release, env=env, target=target)
    else:
        wanted = partial(is_wanted, folder, settings["directory"].bare())
        if not kustomization and any(
            one.endswith(".jsonnet") and wanted(one) for one in renderers.checkout.paths
        ):
            raise Unreadable("not rendered: Jsonnet. Save its output and scan that", gap=False)
        images = [substituted(one, app.obj, source) for one in settings["kustomize"]["images"].items()]
        overrides = settings["kustomize"].put(
            ("images",), replace(settings["kustomize"]["images"], value=images)
        )
        overlay = _overlay(overrides, kustomization.document.value) if kustomization else None
        root = renderers.folder(
            folder, env=env, target=target, namespace=_destination(app.obj), overlay=overlay, wanted=wanted
        )
    if reason := next(filter(None, _pin_doubts(app.obj, source, root, repository, repositories)), None):
        root = replace(
            root, render=partial(refuse, Unreadable(f"not rendered: {target} {reason}", gap=False))
        )
    return replace(root, position=index, repo=None if repository is repositories.own else repository.name)


def _destination(app: KubeObject) -> str | None:
    return str(dig(app, "spec", "destination", "namespace") or "") or None


def _release(
    app: KubeObject, settings: Placed, repository: Repository, folder: str, repositories: Repositories
) -> Release:
    helm, source = settings["helm"], settings.bare()
    if helm["fileParameters"].value:
        raise Unreadable("not rendered: trueup does not read Helm fileParameters", gap=False)
    pairs = [
        (bool(one["forceString"].value), (str(one["name"].value), substituted(one["value"], app, source)))
        for one in helm["parameters"].items()
        if one["name"].value
    ]
    version = helm["kubeVersion"].value
    return Release(
        name=str(helm["releaseName"].value or app["metadata"]["name"]),
        namespace=helm["namespace"].value or _destination(app),
        value_files=tuple(_value_files(app, source, repository, folder, repositories)),
        # Argo CD does not merge the two.
        values=(helm["valuesObject" if helm["valuesObject"].value else "values"],),
        parameters=tuple(pair for is_text, pair in pairs if not is_text),
        string_parameters=tuple(pair for is_text, pair in pairs if is_text),
        capabilities=Capabilities(
            str(version) if version else None, tuple(texts(helm["apiVersions"].bare())) or None
        ),
        is_known=True,
        is_installed=False,
    )


def _pin_doubts(
    app: KubeObject, source: KubeObject, root: Root, repository: Repository, repositories: Repositories
) -> Iterator[str | None]:
    """Lent value files are at their lender's revision, and all else at the source's."""
    lenders = {f"${one['ref']}": one for one in sources_of(app) if one.get("ref")}
    renderers, inputs = repository.renderers, set(root.inputs)
    for entry in texts(dig(source, "helm", "valueFiles")) if root.renderer == "helm" else ():
        first, _, rest = entry.partition("/")
        if lender := lenders.get(first):
            holder = repositories.find(str(lender.get("repoURL")), posixpath.dirname(rest))
            path = _inside(holder, ".", rest)
            inputs.discard(renderers.checkout.resolve(str(holder.folder / path)))
            yield holder.revisions.why_not_at(str(lender.get("targetRevision") or ""), [path])

    def paths() -> Iterator[str]:
        yield from (root.path, *inputs)
        for found in renderers.tree.closure(root.path):
            yield from (found.path, *found.parts, *found.data_files)
        # Rendering tells why a chart is broken.
        with suppress(Unreadable):
            charts = [Chart(renderers.checkout, root.path)] if root.renderer == "helm" else []
            for chart in charts:
                charts.extend(chart.subcharts.values())
                yield chart.folder

    yield repository.revisions.why_not_at(str(source.get("targetRevision") or ""), paths())


def _inside(repository: Repository, folder: str, reference: str) -> str:
    """A leading slash stands for the top of the repository."""
    try:
        path = repository.renderers.checkout.resolve(
            "." if reference[:1] == "/" else folder, reference.lstrip("/")
        )
        (repository.folder / path).exists()
    except (OSError, ValueError):
        raise Unreadable(f"not rendered: {reference[:80]!r} is not a path") from None
    if path.partition("/")[0] == "..":
        raise Unreadable(f"not rendered: {reference} is outside the repository, which Argo CD refuses too")
    return path


def _value_files(
    app: KubeObject, source: KubeObject, repository: Repository, folder: str, repositories: Repositories
) -> list[str]:
    lenders = {f"${one['ref']}": str(one.get("repoURL")) for one in sources_of(app) if one.get("ref")}
    paths = []
    for entry in texts(dig(source, "helm", "valueFiles")):
        if "://" in entry:
            # The renderer says why it cannot be had.
            paths.append(entry)
            continue
        first, _, rest = entry.partition("/")
        entry, rest = (str(substituted(Placed(one, Place()), app, source).value) for one in (entry, rest))
        holder = (
            repositories.find(lenders[first], posixpath.dirname(rest)) if first in lenders else repository
        )
        file = holder.folder / (
            _inside(holder, ".", rest) if first in lenders else _inside(holder, folder, entry)
        )
        files = [file] if file.is_file() else []
        if re.search(r"[*?\[]", entry) and not files:
            with suppress(ValueError):
                files = sorted(
                    one for one in holder.folder.glob(str(file.relative_to(holder.folder))) if one.is_file()
                )
        if not dig(source, "helm", "ignoreMissingValueFiles"):
            files = files or [file]
        paths += (repository.renderers.checkout.resolve(str(one)) for one in files)
    return paths


def is_wanted(folder: str, settings: Any, path: str) -> bool:
    inner = posixpath.relpath(path, folder)
    if inner.startswith("../") or ("/" in inner and not dig(settings, "recurse")):
        return False
    include, exclude = dig(settings, "include") or "*", dig(settings, "exclude") or ""
    return _fits(inner, str(include)) and not _fits(inner, str(exclude))


def _fits(path: str, pattern: str) -> bool:
    """A glob with one group of alternatives, as in `{a.yaml,b/*}`."""
    group = re.fullmatch(r"([^{]*)\{([^}]*)\}(.*)", pattern)
    patterns = [group[1] + one + group[3] for one in group[2].split(",")] if group else [pattern]
    return any(fnmatchcase(path, one) for one in patterns)


def _overlay(overrides: Placed, own: Any) -> dict[str, Placed]:
    """Argo CD edits the kustomization. These fields have the same effect when laid on top of it."""
    overlay = overrides.fields()
    for key in ("namePrefix", "nameSuffix"):
        if overrides[key].value and dig(own, key) and overlay.pop(key).value != dig(own, key):
            raise Unreadable(f"not rendered: it replaces the {key} of its kustomization", gap=False)
    renamed = {str(one.get("name")): one.get("newName") for one in mappings(dig(own, "images"))}
    images = []
    for node in overrides["images"].items():
        if found := _IMAGE.fullmatch(str(node.value)):
            name = found["name"] or found["newName"]
            entry = found.groupdict() | {"name": renamed.get(name) or name}
            images.append(replace(node, value={key: value for key, value in entry.items() if value}))
    counts = [
        one.put(("count",), replace(one["count"], value=int(count))) if count.isdecimal() else one
        for one in overrides["replicas"].items()
        if (count := str(one["count"].value))
    ]
    overlay["images"] = replace(overrides["images"], value=images)
    overlay["replicas"] = replace(overrides["replicas"], value=counts)
    if overrides["labelWithoutSelector"].value and (labels := overlay.pop("commonLabels", None)):
        entry = {"pairs": labels, "includeTemplates": bool(overrides["labelIncludeTemplates"].value)}
        overlay["labels"] = replace(labels, value=[entry])
    return overlay
