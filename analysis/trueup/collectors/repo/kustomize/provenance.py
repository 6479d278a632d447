"""Find the file and line that set a field of an object that Kustomize rendered.

Kustomize reports no lines, so its steps are retraced over values that keep theirs. The retracing only ever
supplies places: where it ends on another value than Kustomize did, its line is not given.
"""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from trueup.collectors.cluster.rows.objects import KubeObject, dig
from trueup.collectors.cluster.rows.origin import FieldPath, Place
from trueup.collectors.cluster.rows.workloads import template_path
from trueup.collectors.repo.checkout import Unreadable, parse
from trueup.collectors.repo.kustomize.kustomizations import Kustomization, Kustomizations, is_inline
from trueup.collectors.repo.placed import Placed, json_patch, placed_document, strategic_merge

_LITERAL_BLOCK = re.compile(rb"\|[-+0-9]*\s*(#.*)?$")
_MAX_BUILDS = 300
_IMAGE = re.compile(r"(?P<name>.*?)(?P<version>(?::[^:/@]*)?(?:@.*)?)", re.DOTALL)
_REQUIREMENT = re.compile(r"(?:(!)\s*)?([\w./-]+)\s*(?:(==?|!=|\bin\b|\bnotin\b)\s*(\([^)]*\)|[\w.-]*))?")


@dataclass(frozen=True)
class _Traced:
    node: Placed
    # Names and namespaces that it had earlier, to which a patch may still refer.
    former: tuple[tuple[str, str], ...] = ()
    # The last step that may have changed it in a way that is not retraced.
    opaque: Place | None = None

    @property
    def identity(self) -> tuple[str, str]:
        metadata = self.node["metadata"]
        return str(metadata["name"].value), str(metadata["namespace"].value or "default")

    def becomes(self, node: Placed) -> "_Traced":
        return _Traced(node, (*self.former, self.identity), self.opaque)


class Provenance:
    """The places of one root's objects, worked out when the first is asked for."""

    def __init__(self, tree: Kustomizations, root: Kustomization) -> None:
        self._tree, self._checkout, self._root = tree, tree.checkout, root
        self._by_name: dict[tuple[str, str], list[_Traced]] | None = None
        self._builds_left = 0

    def locate(self, obj: KubeObject, path: FieldPath) -> Place:
        if self._by_name is None:
            self._by_name = {}
            with suppress(Unreadable):
                for traced in self._build(self._root, []):
                    key = str(traced.node["kind"].value), traced.identity[0]
                    self._by_name.setdefault(key, []).append(traced)
        found = self._by_name.get((str(obj.get("kind")), str(dig(obj, "metadata", "name"))), [])
        if not found and obj.get("kind") == "ConfigMap":
            # A generator adds a hash to the name.
            found = self._by_name.get(("ConfigMap", str(dig(obj, "metadata", "name")).rpartition("-")[0]), [])
        if len(found) > 1:
            found = [
                one for one in found if one.identity[1] == (dig(obj, "metadata", "namespace") or "default")
            ]
        if not found:
            return Place(self._root.path)
        node, rendered = found[0].node.follow(obj, path), dig(obj, *path)
        agrees = node.value is not None if isinstance(rendered, dict | list) else node.value == rendered
        return node.place if agrees else found[0].opaque or Place(self._root.path)

    def nodes(self) -> list[Placed]:
        """Kustomize has not vetted these, so they may include each other for ever."""
        self._builds_left = _MAX_BUILDS
        return [traced.node for traced in self._build(self._root, []) if not traced.opaque]

    def _build(self, owner: Kustomization, objects: list[_Traced]) -> list[_Traced]:
        """Follow Kustomize's order. A component starts from its parent's objects."""
        document, self._builds_left = owner.document, self._builds_left - 1
        if self._builds_left == 0:
            raise Unreadable(f"it includes over {_MAX_BUILDS} kustomizations")
        for entry in document["resources"].items() + document["bases"].items():
            path = self._checkout.resolve(owner.folder, str(entry.value))
            if path in self._tree.by_folder:
                objects = objects + self._build(self._tree.by_folder[path], [])
            elif path in self._checkout.listed or (self._checkout.folder / path).is_file():
                objects = objects + [_Traced(node) for node in self._tree.objects_in(path)]
        for entry in document["configMapGenerator"].items():
            objects = self._generate(owner, entry, objects)
        for entry in document["components"].items():
            if component := self._tree.by_folder.get(self._checkout.resolve(owner.folder, str(entry.value))):
                objects = self._build(component, objects)
        for entry in document["patchesStrategicMerge"].items() + document["patches"].items():
            objects = self._patch(owner, entry, objects)
        objects = [_relabel(traced, document) for traced in objects]
        for entry in document["patchesJson6902"].items():
            objects = self._patch(owner, entry, objects)
        for entry in document["replicas"].items():
            objects = [_set_replicas(traced, entry) for traced in objects]
        for entry in document["images"].items():
            objects = [_set_image(traced, entry) for traced in objects]
        for key in ("vars", "transformers", "replacements"):
            if document[key].value:
                objects = [replace(traced, opaque=document[key].place) for traced in objects]
        for entry in document["transformers"].items():
            for settings in self._documents(owner, entry):
                objects = self._transform(owner, settings, objects)
        return objects

    def _generate(self, owner: Kustomization, entry: Placed, objects: list[_Traced]) -> list[_Traced]:
        data, pairs = {}, entry["literals"].items()
        for file in entry["envs"].items():
            path = self._checkout.resolve(owner.folder, str(file.value))
            pairs += (
                Placed(line, Place(path, number)) for number, line in enumerate(self._checkout.lines(path), 1)
            )
        for pair in pairs:
            key, _, value = str(pair.value).partition("=")
            data[key] = replace(pair, value=re.sub(r"""^(["'])(.*)\1$""", r"\2", value))
        for file in entry["files"].items():
            key, _, reference = str(file.value).rpartition("=")
            path = self._checkout.resolve(owner.folder, reference)
            # Line 0, since the text starts on the line below its place.
            data[key or posixpath.basename(path)] = Placed(
                "\n".join(self._checkout.lines(path)), Place(path, 0)
            )
        target = {"kind": "ConfigMap", "name": re.escape(str(entry["name"].value))}
        if (behavior := entry["behavior"].value) not in ("merge", "replace"):
            metadata = {"name": entry["name"], "namespace": entry["namespace"]}
            return [
                *objects,
                _Traced(replace(entry, value={"kind": "ConfigMap", "metadata": metadata, "data": data})),
            ]

        def merged(node: Placed) -> Placed:
            kept = node["data"].fields() if behavior == "merge" else {}
            return node.put(("data",), replace(entry, value=kept | data))

        return [replace(one, node=merged(one.node)) if _selects(target, one) else one for one in objects]

    def _transform(self, owner: Kustomization, settings: Placed, objects: list[_Traced]) -> list[_Traced]:
        kind = settings["kind"].value
        if kind == "ImageTagTransformer":
            return [_set_image(traced, settings["imageTag"]) for traced in objects]
        if kind in ("PatchTransformer", "PatchJson6902Transformer"):
            return self._patch(owner, settings, objects)
        for entry in settings["paths"].items():
            objects = self._patch(owner, entry, objects)
        return objects

    def _patch(self, owner: Kustomization, entry: Placed, objects: list[_Traced]) -> list[_Traced]:
        text = next((entry[key] for key in ("path", "patch", "jsonOp") if entry[key].value), entry)
        for patch in self._documents(owner, text):
            target = entry["target"].bare() or {
                "kind": patch["kind"].value,
                "name": re.escape(str(patch["metadata"]["name"].value)),
                "namespace": patch["metadata"]["namespace"].value,
            }
            objects = [
                _patched(traced, patch, entry) if _selects(target, traced) else traced
                for traced in objects
                if not (patch["$patch"].value == "delete" and _selects(target, traced))
            ]
        return objects

    def _documents(self, owner: Kustomization, entry: Placed) -> Iterator[Placed]:
        """The documents of the file that an entry names, or of the YAML that it holds."""
        text, path, line = str(entry.value), entry.place.path or owner.path, entry.place.line
        if is_inline(text) or ": " in text:
            opening = self._checkout.read(path).splitlines()[line - 1 : line] if line else []
            offset = line if opening and _LITERAL_BLOCK.search(opening[0]) else None
            yield from (Placed(document, entry.place, offset) for document in parse(text, path))
        elif (path := self._checkout.resolve(owner.folder, text)) not in self._tree.by_folder:
            yield from (
                placed_document(document, path) for document in parse(self._checkout.read(path), path)
            )


def _patched(traced: _Traced, patch: Placed, entry: Placed) -> _Traced:
    if isinstance(patch.value, list):
        return traced.becomes(json_patch(traced.node, patch))
    node = strategic_merge(traced.node, patch).put(("kind",), traced.node["kind"])
    for key in ("namespace",) if entry["options"]["allowNameChange"].value else ("namespace", "name"):
        node = node.put(("metadata", key), traced.node["metadata"][key])
    return traced.becomes(node)


def _selects(target: KubeObject, traced: _Traced) -> bool:
    def fits(key: str, value: object) -> bool:
        try:
            return not target.get(key) or bool(re.fullmatch(str(target[key]), str(value)))
        except re.error:
            return False

    group, _, version = str(traced.node["apiVersion"].value).rpartition("/")
    identities = (*traced.former, traced.identity)
    metadata = traced.node["metadata"]
    return (
        fits("kind", traced.node["kind"].value)
        and fits("group", group)
        and fits("version", version)
        and any(fits("name", name) for name, _ in identities)
        and any(fits("namespace", namespace) for _, namespace in identities)
        and _meets(str(target.get("labelSelector") or ""), metadata["labels"])
        and _meets(str(target.get("annotationSelector") or ""), metadata["annotations"])
    )


def _meets(selector: str, labels: Placed) -> bool:
    for negated, key, operator, values in _REQUIREMENT.findall(selector):
        value = labels[key].value
        found = value is not None and (not operator or str(value) in re.split(r"[\s,()]+", values))
        if found == bool(negated or operator in ("!=", "notin")):
            return False
    return True


def _relabel(traced: _Traced, document: Placed) -> _Traced:
    node, name = traced.node, traced.node["metadata"]["name"]
    if document["namespace"].value:
        node = node.put(("metadata", "namespace"), document["namespace"])
    renamed = f"{document['namePrefix'].value or ''}{name.value}{document['nameSuffix'].value or ''}"
    node = node.put(("metadata", "name"), replace(name, value=renamed))
    labels = [document["commonLabels"], *(entry["pairs"] for entry in document["labels"].items())]
    for section, sources in (("labels", labels), ("annotations", [document["commonAnnotations"]])):
        for source in sources:
            for key, value in source.fields().items():
                node = node.put(("metadata", section, key), value)
    return traced.becomes(node)


def _set_replicas(traced: _Traced, entry: Placed) -> _Traced:
    if not _selects({"name": re.escape(str(entry["name"].value))}, traced):
        return traced
    return replace(traced, node=traced.node.put(("spec", "replicas"), entry["count"]))


def _set_image(traced: _Traced, entry: Placed) -> _Traced:
    node = pod_spec = traced.node
    spec_path = template_path({"kind": node["kind"].value})
    for step in spec_path:
        pod_spec = pod_spec[step]
    setter = next(
        (entry[key] for key in ("digest", "newTag", "tagSuffix", "newName") if entry[key].value), None
    )
    tag, digest, suffix = entry["newTag"].value, entry["digest"].value, entry["tagSuffix"].value
    version = (f":{tag}" if tag else "") + (f"@{digest}" if digest else "")
    for key in ("initContainers", "containers"):
        for index, container in enumerate(pod_spec[key].items()):
            old = _IMAGE.fullmatch(str(container["image"].value))
            if setter and old and old["name"] == entry["name"].value:
                image = f"{entry['newName'].value or old['name']}{version or old['version']}{suffix or ''}"
                node = node.put((*spec_path, key, index, "image"), replace(setter, value=image))
    return replace(traced, node=node)
