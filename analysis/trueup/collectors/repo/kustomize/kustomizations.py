"""What each kustomization refers to, so that one that needs the network or a plugin is never built."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from trueup.collectors.cluster.rows.objects import dig, mappings, unwrap_lists
from trueup.collectors.repo.checkout import Checkout, Unreadable, parse
from trueup.collectors.repo.layout import Layout, is_shared
from trueup.collectors.repo.placed import Placed, placed_document
from trueup.redact import redacted

FILE_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
# Kustomize clones what looks like this even when a folder of that name exists.
_REMOTE = re.compile(r"://|^git::|^gh:|^github\.com[/:]|^[\w.-]+@.*[:/]", re.IGNORECASE)
_PLUGIN_FIELDS = ("generators", "transformers", "validators")
_PATCH_FIELDS = ("patches", "patchesstrategicmerge", "patchesjson6902", "replacements")


@dataclass
class Kustomization:
    folder: str
    path: str
    document: Placed
    # Folders of the kustomizations that it includes.
    children: list[str] = field(default_factory=list)
    # Manifests, patches and settings, which mean nothing without it.
    parts: list[str] = field(default_factory=list)
    # Files that generators wrap, which may mean something by themselves.
    data_files: list[str] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)


class Kustomizations:
    def __init__(self, checkout: Checkout) -> None:
        self.checkout = checkout
        self.by_folder: dict[str, Kustomization] = {}
        # Many overlays share a base.
        self.objects_in = lru_cache(1024)(self._objects_in)
        listed = [path for path in checkout.paths if posixpath.basename(path) in FILE_NAMES]
        self._listed = sorted({checkout.resolve(posixpath.dirname(path)) for path in listed})
        waiting = list(self._listed)
        while waiting:
            if (folder := waiting.pop()) not in self.by_folder and (found := self._load(folder)):
                self.by_folder[folder] = found
                waiting += found.children

    def _objects_in(self, path: str) -> list[Placed]:
        data = self.checkout.read(path)
        documents = parse(data, path) if self.checkout.names_wanted_kind(data) else []
        return [placed_document(obj, path) for obj in unwrap_lists(documents)]

    def closure(self, folder: str) -> list[Kustomization]:
        """The kustomization and all that it includes, at any depth."""
        seen, waiting = {}, [folder]
        while waiting:
            if (current := waiting.pop()) not in seen and current in self.by_folder:
                seen[current] = self.by_folder[current]
                waiting += seen[current].children
        return list(seen.values())

    def roots(self, layout: Layout) -> dict[str, str | None]:
        """The folders to build, with their environments. An overlay that another extends is still one."""
        envs = {
            folder: layout.env_of(folder)
            for folder in self._listed
            if folder in self.by_folder and self.by_folder[folder].document["kind"].value != "Component"
        }
        included = {folder: [inner.folder for inner in self.closure(folder)[1:]] for folder in envs}
        roots, absorbed = dict(envs), set()
        for folder, env in envs.items():
            if layout.is_test(folder) or layout.is_example(folder):
                absorbed |= {inner for inner in included[folder] if inner.startswith(f"{folder}/")}
                continue
            inner_envs = {envs.get(inner) for inner in included[folder]} - {None}
            if env is None and len(inner_envs) == 1:
                env = roots[folder] = inner_envs.pop()
            elif env is None and inner_envs and self._only_gathers(folder, envs):
                absorbed.add(folder)
            absorbed |= {
                inner
                for inner in included[folder]
                # Of a cycle one member stays, so that Kustomize's complaint is heard.
                if envs.get(inner) in (None, env)
                and not (inner < folder and folder in included.get(inner, ()))
            }
        kept = {folder: env for folder, env in roots.items() if folder not in absorbed}
        return kept | self._sites([folder for folder, env in kept.items() if not env])

    def _sites(self, folders: list[str]) -> dict[str, str | None]:
        """Sibling overlays that put one base into one namespace would collide, so each is an environment."""
        siblings = defaultdict(list)
        for folder in folders:
            found = self.by_folder[folder]
            names = (
                str(found.document[key].value or "") for key in ("namespace", "namePrefix", "nameSuffix")
            )
            base = next((child for child in found.children if not child.startswith(f"{folder}/")), None)
            if base and posixpath.dirname(folder) and not is_shared(posixpath.basename(folder)):
                siblings[posixpath.dirname(folder), base, *names].append(folder)
        rivals = (
            some
            for (_, _, namespace, *_), some in siblings.items()
            if len(some) > 1 and (namespace or _holds_sites(some[0]))
        )
        return {folder: posixpath.basename(folder) for some in rivals for folder in some}

    def _only_gathers(self, folder: str, envs: dict[str, str | None]) -> bool:
        found = self.by_folder[folder]
        return not found.parts and not found.refusals and all(map(envs.get, found.children))

    def _file_in(self, folder: str) -> str | None:
        paths = (posixpath.normpath(f"{folder}/{name}") for name in FILE_NAMES)
        return next((path for path in paths if (self.checkout.folder / path).is_file()), None)

    def _load(self, folder: str) -> Kustomization | None:
        if not (path := self._file_in(folder)):
            return None
        try:
            document: Any = next(iter(parse(self.checkout.read(path), path)), {})
        except Unreadable as error:
            return Kustomization(folder, path, placed_document({}, path), refusals=[str(error)])
        # Flux has a kind of the same name, often in a file of the same name.
        if "fluxcd.io" in str(dig(document, "apiVersion")):
            return None
        return self.vetted(folder, path, placed_document(document, path))

    def vetted(self, folder: str, path: str, placed: Placed) -> Kustomization:
        """Follow the references of a kustomization, which a deployer may have supplied."""
        found, document = Kustomization(folder, path, placed), placed.bare()
        for reference in _texts(document, "resources", "bases", "components"):
            self._refer(found, reference, found.parts)
        self._refer_to_files(found, document)
        if _values(document, "helmcharts", "helmchartinflationgenerator"):
            found.refusals.append(f"{path} inflates a Helm chart, which trueup does not do")
        for reference in _texts(document, *_PLUGIN_FIELDS):
            try:
                self._vet_plugin(found, reference)
            except Unreadable as error:
                found.refusals.append(str(error))
        return found

    def _refer(self, owner: Kustomization, reference: str, files: list[str]) -> str | None:
        if _REMOTE.search(reference):
            owner.refusals.append(
                f"{owner.path} refers to the remote {redacted(reference)}, and rendering uses no "
                "network. Copy it into the repository, as `kustomize localize` does"
            )
            return None
        try:
            path = self.checkout.resolve(owner.folder, reference)
            is_file, is_base = (self.checkout.folder / path).is_file(), self._file_in(path)
        except (OSError, ValueError):
            is_file, is_base = False, None
        if not (is_file or is_base):
            owner.refusals.append(
                f"{owner.path} refers to {reference[:200]}, which is no file or kustomization in the checkout"
            )
            return None
        (files if is_file else owner.children).append(path)
        return path

    def _refer_to_files(self, owner: Kustomization, settings: Any) -> None:
        """Note the files that a kustomization, or the settings of a built-in plugin, would load."""
        holders = [settings, *mappings(_values(settings, *_PATCH_FIELDS, "openapi"))]
        references = [text for holder in holders for text in _texts(holder, "path", "targetfilepath")]
        for reference in references + _texts(settings, "crds", "configurations"):
            self._refer(owner, reference, owner.parts)
        for reference in _texts(settings, *_PATCH_FIELDS, "paths"):
            if not is_inline(reference):
                self._refer(owner, reference, owner.parts)
        for generator in [settings, *mappings(_values(settings, "configmapgenerator", "secretgenerator"))]:
            for reference in _texts(generator, "files", "envs", "env"):
                self._refer(owner, reference.split("=", 1)[-1], owner.data_files)

    def _vet_plugin(self, owner: Kustomization, reference: str) -> None:
        for settings in self._plugin_settings(owner, reference):
            kind = settings.get("kind")
            if settings.get("apiVersion") != "builtin" or kind == "HelmChartInflationGenerator":
                sops = " to decrypt SOPS files" if "sops" in str(kind).lower() else ""
                raise Unreadable(f"{owner.path} needs the plugin {kind}{sops}, and trueup runs no plugin")
            self._refer_to_files(owner, settings)

    def _plugin_settings(self, owner: Kustomization, reference: str) -> Iterator[dict[str, Any]]:
        if is_inline(reference):
            yield from unwrap_lists(parse(reference, owner.path))
            return
        if not (path := self._refer(owner, reference, owner.parts)):
            return
        paths = [path]
        if inner := self._file_in(path):
            # Settings that a kustomization builds could say anything, unless it only lists files.
            document: Any = next(iter(parse(self.checkout.read(inner), inner)), {})
            paths = [self.checkout.resolve(path, entry) for entry in _texts(document, "resources")]
            if not isinstance(document, dict) or set(document) - {"apiVersion", "kind", "resources"}:
                raise Unreadable(
                    f"{owner.path} builds a plugin's settings in {path}, and trueup runs no plugin"
                )
        for file in paths:
            yield from unwrap_lists(parse(self.checkout.read(file), file))


def _holds_sites(folder: str) -> bool:
    """With no namespace, they may as well be apps that a deployer keeps apart."""
    return posixpath.basename(posixpath.dirname(folder)) in ("sites", "regions", "datacenters", "locations")


def is_inline(entry: str) -> bool:
    """Tell YAML from a file's name, where Kustomize takes either."""
    return "\n" in entry.strip() or entry.lstrip().startswith(("{", "["))


def _values(holder: Any, *keys: str) -> list[Any]:
    """The entries under any of the keys, which Kustomize matches whatever their case."""
    found = (
        [value for key, value in holder.items() if key.casefold() in keys] if isinstance(holder, dict) else []
    )
    return [entry for value in found for entry in (value if isinstance(value, list) else [value]) if entry]


def _texts(holder: Any, *keys: str) -> list[str]:
    return [entry for entry in _values(holder, *keys) if isinstance(entry, str)]
