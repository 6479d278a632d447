"""Follow Flux's Kustomizations and HelmReleases to the folders and charts of this checkout."""

import hashlib
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial

from trueup.collectors.cluster.rows.argo_apps import texts
from trueup.collectors.cluster.rows.objects import KubeObject, dig, mappings, unwrap_lists
from trueup.collectors.cluster.rows.origin import FieldPath, Place
from trueup.collectors.git.commands import remote_urls
from trueup.collectors.repo.checkout import Unreadable, parse
from trueup.collectors.repo.flux.variables import Variables
from trueup.collectors.repo.placed import Placed, placed_document
from trueup.collectors.repo.renderers import Renderers
from trueup.collectors.repo.roots import Declared, Release, Root, is_inside
from trueup.tables.drift import SET_AT_DEPLOY

_OVERLAY = ("patches", "patchesStrategicMerge", "images", "components", "namePrefix", "nameSuffix")
_SETTINGS = re.compile(rb"kind:\s*[\"']?(?:ConfigMap|GitRepository|HelmRepository|ArtifactGenerator)\b")
# The name that `flux bootstrap` gives the repository it is run on.
_OWN_SOURCE = "flux-system"


class Flux:
    def __init__(self, renderers: Renderers) -> None:
        self._renderers, self._checkout = renderers, renderers.checkout

    def kustomization(self, declared: Declared, holder: Root) -> Iterator[Root]:
        obj = declared.obj
        if "fluxcd.io" not in str(obj.get("apiVersion")):
            return
        folder = self._local(dig(obj, "spec", "path") or ".", dig(obj, "spec", "sourceRef"))
        if folder is None:
            raise Unreadable(
                "not rendered: a Flux Kustomization of a folder outside this checkout", gap=False
            )
        env = holder.env or self._renderers.layout.env_of(folder)
        overlay = {key: declared.placed("spec", key) for key in _OVERLAY if dig(obj, "spec", key)}
        if dig(obj, "spec", "targetNamespace"):
            overlay["namespace"] = declared.placed("spec", "targetNamespace")
        variables = self._variables(obj, holder) if dig(obj, "spec", "postBuild") else None
        for root in self._roots(folder, env, _title(obj), overlay):
            if variables:
                render, sketch = (partial(variables.substituted, one) for one in (root.render, root.sketch))
                root = replace(root, render=render, sketch=sketch)
            yield _with_common_metadata(root, declared)

    def helm_release(self, declared: Declared, holder: Root) -> Iterator[Root]:
        obj, refused = declared.obj, "not rendered: a Flux HelmRelease"
        settings = dig(obj, "spec", "chart", "spec")
        chart, source = dig(settings, "chart"), dig(settings, "sourceRef")
        remote = Unreadable(f"{refused}, whose workloads come from a remote chart", gap=False)
        if not chart:
            raise remote
        if dig(source, "kind") == "HelmRepository":
            urls = (
                str(one["spec"]["url"].value) for one in self._named("HelmRepository", dig(source, "name"))
            )
            copy = self._renderers.copies.find(str(chart), settings.get("version"), next(urls, ""))
            folder, doubt = (copy.path, copy.doubt) if copy else (None, None)
        else:
            folder, doubt = self._local(chart, source), None
        if folder is None or not self._renderers.is_chart(folder):
            raise remote
        spec, home = obj["spec"], folder if dig(source, "kind") == "HelmRepository" else "."
        if spec.get("postRenderers"):
            raise Unreadable(f"{refused} with post-renderers, which trueup does not run", gap=False)
        paths = [posixpath.normpath(f"{home}/{one}") for one in texts(settings.get("valuesFiles"))]
        if settings.get("ignoreMissingValuesFiles"):
            paths = [path for path in paths if (self._checkout.folder / path).is_file()]
        values = [self._values_from(one, holder) for one in mappings(spec.get("valuesFrom"))]
        name, namespace = str(dig(obj, "metadata", "name")), spec.get("targetNamespace")
        release = Release(
            name=str(spec.get("releaseName") or _shortened(f"{namespace}-{name}" if namespace else name)),
            namespace=str(namespace or dig(obj, "metadata", "namespace") or "") or None,
            value_files=tuple(paths),
            values=(*(node for at, node in values if not at), declared.placed("spec", "values")),
            parameters=tuple((at, node) for at, node in values if at and node.value is not None),
            is_known=True,
            doubt=doubt,
            has_version_suffix=bool(paths) or settings.get("reconcileStrategy") == "Revision",
            has_defaults=not paths,
        )
        yield _with_common_metadata(
            self._renderers.chart(folder, release, env=holder.env, target=_title(obj)), declared
        )

    def _roots(self, folder: str, env: str | None, target: str, overlay: dict[str, Placed]) -> Iterator[Root]:
        """Where a folder has no kustomization, Flux takes its manifests and the kustomizations below it."""
        renderers = self._renderers
        build = partial(renderers.built, env=env, target=target, overlay=overlay)
        if folder in renderers.tree.by_folder:
            yield build(folder, [folder])
            return
        below = sorted(one for one in renderers.tree.by_folder if is_inside(one, folder))
        tops = [one for one in below if not any(is_inside(one, other) for other in below)]
        files = [
            root.path
            for root in renderers.plain.roots
            if is_inside(root.path, folder)
            and root.path.endswith((".yaml", ".yml"))
            and not any(is_inside(root.path, top) for top in tops)
        ]
        patches = overlay["patches"].items() if "patches" in overlay else []
        if overlay.keys() & {"components", "patchesStrategicMerge"} or not all(
            patch["target"].value for patch in patches
        ):
            yield build(folder, [*tops, *files])
            return
        # Built one by one, a part that cannot be rendered does not hide the others.
        yield from (build(top, [top]) for top in tops)
        if files and overlay:
            yield build(folder, files)
        elif files:
            yield renderers.folder(folder, env=env, target=target, wanted=set(files).__contains__)

    def _local(self, path: object, source: object) -> str | None:
        """The folder that a path in a Flux source stands for, if that source is this repository."""
        if dig(source, "kind") == "ExternalArtifact":
            return self._in_artifact(posixpath.normpath(str(path)).lstrip("/"), dig(source, "name"))
        try:
            folder = self._checkout.resolve(".", str(path).lstrip("/"))
            if folder.startswith("..") or not (self._checkout.folder / folder).is_dir():
                return None
        except (OSError, ValueError):
            return None
        name = dig(source, "name")
        urls = {_repository_name(str(one["spec"]["url"].value)) for one in self._named("GitRepository", name)}
        if name == _OWN_SOURCE or urls & {*self._remotes, self._checkout.folder.name.lower()}:
            return folder
        return None if folder == "." or (urls and self._remotes) else folder

    def _in_artifact(self, path: str, name: object) -> str | None:
        """An ArtifactGenerator copies folders of its sources into an artifact."""
        generators = (
            one.bare()
            for (kind, _), some in self._settings.items()
            if kind == "ArtifactGenerator"
            for one in some
        )
        for spec in (dig(generator, "spec") for generator in generators):
            sources = {f"@{one.get('alias')}": one for one in mappings(dig(spec, "sources"))}
            artifacts = (one for one in mappings(dig(spec, "artifacts")) if one.get("name") == name)
            for rule in (rule for artifact in artifacts for rule in mappings(artifact.get("copy"))):
                alias, _, origin = str(rule.get("from")).removesuffix("**").partition("/")
                inner = posixpath.relpath(
                    path or ".", str(rule.get("to")).partition("/")[2].strip("/") or "."
                )
                fits = not inner.startswith("..") and dig(sources, alias, "kind") == "GitRepository"
                if fits and (folder := self._local(posixpath.join(origin, inner), sources[alias])):
                    return folder
        return None

    def _variables(self, obj: KubeObject, holder: Root) -> Variables:
        known: dict[str, object] = {}
        is_complete = True
        for reference in mappings(dig(obj, "spec", "postBuild", "substituteFrom")):
            data = self._config_map(reference, holder)
            is_complete &= data is not None
            known |= data.bare() if data else {}
        inline = dig(obj, "spec", "postBuild", "substitute")
        return Variables(known | (inline if isinstance(inline, dict) else {}), is_complete)

    def _values_from(self, reference: KubeObject, holder: Root) -> tuple[str, Placed]:
        data = self._config_map(reference, holder)
        if data is None and reference.get("targetPath"):
            return str(reference["targetPath"]), Placed(SET_AT_DEPLOY, Place(holder.path))
        if data is None and not (reference.get("optional") and reference.get("kind") == "ConfigMap"):
            raise Unreadable(
                f"not rendered: a Flux HelmRelease with values from the {reference.get('kind')} "
                f"{reference.get('name')}, which is secret, encrypted or not in this checkout",
                gap=False,
            )
        node = (data or placed_document({}, holder.path))[str(reference.get("valuesKey") or "values.yaml")]
        return str(reference.get("targetPath") or ""), node

    def _config_map(self, reference: KubeObject, holder: Root) -> Placed | None:
        """The data of the one rendered beside the pointer, else of the only one in its environment."""
        if reference.get("kind") != "ConfigMap":
            return None
        name, layout = reference.get("name"), self._renderers.layout
        found = [
            one.placed("data")
            for one in holder.render()
            if one.obj.get("kind") == "ConfigMap" and dig(one.obj, "metadata", "name") == name
        ]
        for env in (holder.env, None):
            found = found or [
                one["data"]
                for one in self._named("ConfigMap", name)
                if layout.env_of(one.place.path or "", is_file=True) == env
            ]
        if len(found) != 1 or not isinstance(found[0].value, dict) or "ENC[AES" in str(found[0].bare()):
            return None
        return found[0]

    def _named(self, kind: str, name: object) -> list[Placed]:
        return self._settings.get((kind, str(name)), [])

    @cached_property
    def _settings(self) -> dict[tuple[str, str], list[Placed]]:
        found: dict[tuple[str, str], list[Placed]] = {}
        for path in self._checkout.paths:
            with suppress(Unreadable):
                if path.endswith((".yaml", ".yml")) and _SETTINGS.search(data := self._checkout.read(path)):
                    for obj in unwrap_lists(parse(data, path)):
                        key = str(obj.get("kind")), str(dig(obj, "metadata", "name"))
                        found.setdefault(key, []).append(placed_document(obj, path))
        return found

    @cached_property
    def _remotes(self) -> set[str]:
        return {_repository_name(url) for _, url in remote_urls(self._checkout.folder)}


def _with_common_metadata(root: Root, pointer: Declared) -> Root:
    """It goes on each object, and not on its pods."""
    common = {
        key: given
        for key in ("labels", "annotations")
        if isinstance(given := dig(pointer.obj, "spec", "commonMetadata", key), dict)
    }

    def labelled(obj: KubeObject) -> KubeObject:
        metadata = obj["metadata"] if isinstance(obj.get("metadata"), dict) else {}
        return obj | {
            "metadata": metadata
            | {key: dict(metadata.get(key) or {}) | given for key, given in common.items()}
        }

    def locate(declared: Declared, path: FieldPath) -> Place:
        is_common = len(path) == 3 and path[0] == "metadata" and dig(common, *path[1:]) is not None
        return pointer.locate(("spec", "commonMetadata", *path[1:])) if is_common else declared.locate(path)

    def render() -> Iterator[Declared]:
        for one in root.render():
            guess = one.guess and replace(one.guess, other=one.guess.other and labelled(one.guess.other))
            yield replace(one, obj=labelled(one.obj), locate=partial(locate, one), guess=guess)

    return replace(root, render=render) if common else root


def _shortened(name: str) -> str:
    """As the helm-controller fits a name into Helm's 53 characters."""
    return name if len(name) <= 53 else f"{name[:40]}-{hashlib.sha256(name.encode()).hexdigest()[:12]}"


def _repository_name(url: str) -> str:
    return re.split(r"[/:+]", url.rstrip("/"))[-1].removesuffix(".git").lower()


def _title(obj: KubeObject) -> str:
    name = "/".join(str(one) for key in ("namespace", "name") if (one := dig(obj, "metadata", key)))
    return f"{obj['kind']} {name}"
