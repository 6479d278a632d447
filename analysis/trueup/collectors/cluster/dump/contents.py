"""Read one file of a dump into the objects and the listings that it holds."""

import marshal
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, product
from pathlib import PurePath
from typing import Any

from trueup.collectors.cluster.dump.files import DAMAGE, BrokenDump, DumpFile, cut_short, damaged, text_of
from trueup.collectors.cluster.dump.shapes import kind_by_shape
from trueup.collectors.cluster.dump.syntax import json_values, yaml_values
from trueup.collectors.cluster.rows.objects import KubeObject, dig, mappings, plural_of, unwrap_lists
from trueup.collectors.cluster.rows.reader import KINDS
from trueup.collectors.cluster.rows.workloads import is_unknown_workload
from trueup.parsers.yaml_text import ListItem

# A kind and a namespace.
Scope = tuple[str, str | None]

KIND_OF_PLURAL = {plural_of(kind): kind for kind in KINDS}
_SERVING_KINDS = ("Deployment", "StatefulSet", "DaemonSet")
# `kubectl get` writes every listing as a `List`, and hardly anyone else still asks for this kind.
_CLUSTER_INFO_LIST = "ReplicationControllerList"
_HEAD = 4096
_KIND = re.compile(r"""(?:^|[\s{,])["']?kind["']?\s*:\s*["']?([A-Za-z]+)""")
_DATA_START = re.compile(
    r"""(?:\s|#.*\n|---|- )*+(?:[\[{]|["']?(?:apiVersion|kind|items|metadata)["']?\s*:)"""
)
# How client-go writes a typed object, which has no kind.
_METADATA = re.compile(r'(?:---\s*)?[\s{]*"?metadata"?\s*:')
_DESCRIBE = re.compile(r"Name: +\S+\r?\n(?:.*\n){0,8}?(?:Namespace|Labels|Roles): ")
_NOT_DATA = {
    "is `kubectl describe` text, which leaves out the timestamps and values that trueup needs": _DESCRIBE,
    "is a table from `kubectl get`, not JSON or YAML": re.compile(r"(?:NAME|NAMESPACE|LAST SEEN) {2,}[A-Z]"),
    "holds an error from kubectl, not objects": re.compile(
        r"Error from server|error: |Unable to connect to the server|The connection to the server"
        r"|No resources found"
    ),
    "is a zip archive; unpack it and give the folder": re.compile("PK\x03\x04"),
}


@dataclass(frozen=True, slots=True)
class Held:
    """An object kept packed until every file is read, since a newer copy or a break may follow."""

    kind: str | None
    api_version: Any
    namespace: str | None
    name: str | None
    version: int
    # The kind and name of the workload that controls it.
    owner: tuple[str, str] | None
    # The kind that its fields show, where it names none.
    shape: str | None
    has_ready_pods: bool
    packed: bytes

    @property
    def runs_pods(self) -> bool:
        return self.has_ready_pods and self.kind in _SERVING_KINDS

    def unpack(self) -> KubeObject:
        obj: KubeObject = marshal.loads(zlib.decompress(self.packed))
        return obj | {"kind": self.kind, "apiVersion": self.api_version}


@dataclass
class Contents:
    objects: list[Held] = field(default_factory=list)
    # What its lists cover, unless a selector narrowed them.
    listed: set[Scope] = field(default_factory=set)
    # Kinds listed in an empty list or a bare array, where only the file's path can tell of which namespace.
    listed_by_path: set[str] = field(default_factory=set)
    other_kinds: Counter[str] = field(default_factory=Counter)
    # `namespace/Kind/name` of each object that makes pods, and is of a kind that is not read.
    unknown_workloads: list[str] = field(default_factory=list)
    without_kind: int = 0
    # Whether anything shows that a server wrote it, and not a person.
    live: bool = False
    first_page_only: bool = False
    from_cluster_info: bool = False


def read_file(file: DumpFile, counted: Callable[[], None]) -> Contents | None:
    """Return what a file holds, or None for one that lies in a folder and is not cluster data."""
    hinted = kind_in_path(file.name)
    if isinstance(file.content, BrokenDump):
        raise file.content
    expected = file.named or hinted is not None
    try:
        pieces = text_of(file.content)
        first = _first_text(pieces)
        head = first.lstrip()[:_HEAD]
        expected = expected or _names_a_read_kind(head)
        if not expected and not (_DATA_START.match(head) and (_KIND.search(head) or _METADATA.match(head))):
            return None
        _refuse_other_text(head)
        values = json_values if head[0] in "[{" else yaml_values
        return _gather(values(chain([first], pieces)), hinted, counted, is_yaml=values is yaml_values)
    except DAMAGE as error:
        raise damaged(error) from None
    except BrokenDump:
        if expected:
            raise
    return None


def kind_in_path(name: str) -> str | None:
    """The kind that `pods.json` or a support bundle's `cluster-resources/pods/shop.json` stands for."""
    path = PurePath(name.removesuffix(".gz"))
    if path.suffix not in (".json", ".yaml", ".yml"):
        return None
    in_bundle = path.parent.parent.name == "cluster-resources"
    return KIND_OF_PLURAL.get(path.parent.name if in_bundle else path.stem)


def _first_text(pieces: Iterator[str]) -> str:
    lines = 0
    for piece in pieces:
        if piece.strip():
            return "\n" * lines + piece
        lines += piece.count("\n")
    return ""


def _names_a_read_kind(head: str) -> bool:
    if not _DATA_START.match(head):
        return False
    if kind := _KIND.search(head):
        return kind[1] == "List" or kind[1].removesuffix("List") in KINDS
    return "apiVersion" in head and "items" in head


def _refuse_other_text(head: str) -> None:
    if not head:
        raise BrokenDump("is empty, as when the command that wrote it failed")
    for reason, pattern in _NOT_DATA.items():
        if pattern.match(head):
            raise BrokenDump(reason)


def _gather(
    values: Iterator[Any], hinted: str | None, counted: Callable[[], None], *, is_yaml: bool
) -> Contents:
    contents = Contents()
    items: list[Held] = []
    for value in values:
        if isinstance(value, ListItem):
            items += _hold(value.value, contents, counted)
            continue
        if isinstance(value, list):
            kept = _keep(items, hinted, None, contents)
            # An array may be a filter's output; only a bundle's path can show that it is a listing.
            contents.listed_by_path.update([hinted] if hinted and len(kept) == len(items) else [])
        elif isinstance(value, dict) and "items" in value:
            # kubectl writes `kind` last, and YAML that stops early is still YAML.
            if is_yaml and "apiVersion" in value and not str(value.get("kind")).endswith("List"):
                raise cut_short("before the `kind: List` that ends it")
            _close_list(value, items, hinted, contents)
        else:
            _keep(_hold(value, contents, counted), None, None, contents)
        items = []
    return contents


def _close_list(document: KubeObject, items: list[Held], hinted: str | None, contents: Contents) -> None:
    list_kind = str(document.get("kind") or "")
    kind = list_kind.removesuffix("List")
    api_version = document.get("apiVersion") if kind else None
    kept = _keep(items, kind or hinted, api_version, contents)
    metadata = document.get("metadata")
    contents.live |= isinstance(metadata, dict) and "resourceVersion" in metadata
    if dig(metadata, "continue"):
        contents.first_page_only |= bool(kept)
    elif list_kind.endswith("List"):
        # One command asks every namespace for the same kinds, though most have no autoscaler or job.
        kinds, namespaces = {held.kind for held in kept if held.kind}, {held.namespace for held in kept}
        contents.listed.update(product(kinds, namespaces))
        contents.from_cluster_info |= list_kind == _CLUSTER_INFO_LIST
        if not items and _is_read(kind, api_version):
            contents.listed_by_path.add(kind)


def _hold(value: Any, contents: Contents, counted: Callable[[], None]) -> list[Held]:
    held = []
    for obj in unwrap_lists(value):
        kind, metadata = _text(obj.get("kind")), obj.get("metadata")
        if not isinstance(metadata, dict):
            continue
        counted()
        if kind and not _is_read(kind, obj.get("apiVersion")):
            contents.other_kinds[kind] += 1
            if is_unknown_workload(obj):
                contents.unknown_workloads.append(
                    f"{metadata.get('namespace')}/{kind}/{metadata.get('name')}"
                )
            continue
        contents.live |= bool(
            metadata.get("uid") or metadata.get("resourceVersion") or metadata.get("creationTimestamp")
        ) or _has_status(obj)
        if dig(obj, "spec", "containers"):
            # Often half of a pod's size, and only the time of its status is read.
            entries = mappings(metadata.get("managedFields"))
            metadata["managedFields"] = [
                {"time": entry.get("time"), "fieldsV1": {"f:status": {"f:containerStatuses": {}}}}
                for entry in entries
                if dig(entry, "fieldsV1", "f:status", "f:containerStatuses") is not None
            ]
        version = str(metadata.get("resourceVersion"))
        held.append(
            Held(
                kind=kind,
                api_version=obj.get("apiVersion"),
                namespace=_text(metadata.get("namespace")),
                name=_text(metadata.get("name")),
                version=int(version) if re.fullmatch("[0-9]{1,20}", version) else 0,
                owner=_owner(metadata),
                shape=None if kind else kind_by_shape(obj),
                has_ready_pods=bool(dig(obj, "status", "readyReplicas") or dig(obj, "status", "numberReady")),
                packed=zlib.compress(marshal.dumps(obj), 1),
            )
        )
    return held


def _keep(items: list[Held], kind: str | None, api_version: Any, contents: Contents) -> list[Held]:
    """Give items the kind that their list or path states, and keep those that trueup reads."""
    kept = []
    for item in items:
        if item.kind:
            kept.append(item)
        elif not kind and item.shape:
            kept.append(replace(item, kind=item.shape))
        elif not kind:
            contents.without_kind += 1
        elif _is_read(kind, item.api_version or api_version):
            kept.append(replace(item, kind=kind, api_version=item.api_version or api_version))
        else:
            contents.other_kinds[kind] += 1
    contents.objects += kept
    return kept


def _is_read(kind: str, api_version: Any) -> bool:
    """Other API groups reuse these names, as Longhorn does `Node`."""
    group = str(api_version).rpartition("/")[0]
    return kind in KINDS and (not api_version or group in KINDS[kind])


def _has_status(obj: KubeObject) -> bool:
    status = obj.get("status")
    return isinstance(status, dict) and any(status.values())


def _owner(metadata: KubeObject) -> tuple[str, str] | None:
    for owner in mappings(metadata.get("ownerReferences")):
        kind, name = _text(owner.get("kind")), _text(owner.get("name"))
        if owner.get("controller") and kind and name and _is_read(kind, owner.get("apiVersion")):
            template_hash = _text(dig(metadata, "labels", "pod-template-hash"))
            if kind == "ReplicaSet" and template_hash and name.endswith(f"-{template_hash}"):
                return "Deployment", name.removesuffix(f"-{template_hash}")
            return kind, name
    return None


def _text(value: Any) -> str | None:
    return str(value) if isinstance(value, str | int) and value != "" else None
