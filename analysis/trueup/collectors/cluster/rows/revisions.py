"""A workload's revisions, and what each changed in the one before."""

import marshal
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from trueup.collectors.cluster.rows.objects import KubeObject, dig, mappings, timestamp
from trueup.collectors.cluster.rows.owners import Owner
from trueup.collectors.cluster.rows.rollouts import revision_number, written_at
from trueup.collectors.cluster.rows.status import text, whole
from trueup.redact import redacted
from trueup.tables.drift import Revision

_HASH_LABELS = ("pod-template-hash", "rollouts-pod-template-hash", "controller-revision-hash")
_RESTARTED = "kubectl.kubernetes.io/restartedAt"
_DEEPEST = 6


@dataclass(slots=True)
class RevisionRecord:
    row: Revision
    # Packed, since a cluster keeps ten for each Deployment.
    template: bytes
    # The number that it first had. A rollback gives an old template the next one.
    first_number: int | None


def read_revision(obj: KubeObject, owner: Owner, env: str) -> RevisionRecord:
    """Of a ReplicaSet or a ControllerRevision."""
    metadata, is_set = obj["metadata"], obj["kind"] == "ReplicaSet"
    template = dig(obj, "spec", "template") if is_set else dig(obj, "data", "spec", "template")
    hashes = (text(dig(metadata, "labels", label)) for label in _HASH_LABELS)
    row = Revision(
        env=env,
        namespace=text(metadata.get("namespace")),
        workload_kind=owner.kind,
        workload=owner.name,
        revision=revision_number(obj) if is_set else whole(obj.get("revision")),
        template_hash=str(metadata["name"])
        if owner.kind == "StatefulSet"
        else next(filter(None, hashes), None),
        created_at=timestamp(metadata.get("creationTimestamp")),
        written_at=written_at(obj, "f:spec" if is_set else "f:revision"),
    )
    former = str(dig(metadata, "annotations", "deployment.kubernetes.io/revision-history")).partition(",")[0]
    first_number = int(former) if former.isdecimal() and len(former) < 10 else row.revision
    return RevisionRecord(row, zlib.compress(marshal.dumps(template), 1), first_number)


def revision_rows(records: Iterable[RevisionRecord]) -> Iterator[Revision]:
    workloads: dict[object, list[RevisionRecord]] = defaultdict(list)
    for record in records:
        workloads[record.row.namespace, record.row.workload_kind, record.row.workload].append(record)
    for revisions in workloads.values():
        numbered = sorted((r for r in revisions if r.row.revision), key=lambda r: r.row.revision or 0)
        for before, after in pairwise(numbered):
            old, new = (marshal.loads(zlib.decompress(each.template)) for each in (before, after))
            after.row.changes = _changes(old, new) if old and new else None
        for record in numbered:
            number, created_at = record.row.revision or 0, record.row.created_at
            earlier = (one.row.created_at for one in numbered if (one.first_number or 0) < number)
            latest = max(filter(None, earlier), default=None)
            if latest and created_at and (created_at < latest or record.first_number != number):
                record.row.reused_after = latest
        yield from (record.row for record in revisions)


def _changes(old: Any, new: Any) -> list[str]:
    """Images and figures are shown. Any other value may be a secret, so only its field is named."""
    changes = []
    for path, before, after in _differences(old, new, ()):
        if path[-1] in _HASH_LABELS or path[-1] == "creationTimestamp":
            continue
        in_container = path[:2] in (("spec", "containers"), ("spec", "initContainers")) and len(path) > 3
        field = path[3:] if in_container else path[1:]
        name = f"{'.'.join(field)} of {path[2]}" if in_container else ".".join(field)
        figure = type(before) is int or type(after) is int
        shown = in_container and (field[0] in ("image", "resources") or (figure and field[0] != "env"))
        if path[-1] == _RESTARTED:
            changes.append("restarted by hand")
        elif shown and not isinstance(before, dict | list) and not isinstance(after, dict | list):
            changes.append(f"{name}: {_spelled(before)} to {_spelled(after)}")
        else:
            changes.append(
                f"{name} {'added' if before is None else 'removed' if after is None else 'changed'}"
            )
    return [redacted(change) for change in sorted(changes, key=lambda one: not one.startswith("image"))]


def _differences(old: Any, new: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any, Any]]:
    if old == new:
        return
    before, after = _by_name(old), _by_name(new)
    whole_item = len(path) > 1 and path[-2] in ("env", "volumes", "volumeMounts", "ports")
    grouping = not path or path[-1] in ("annotations", "labels", "env", "resources", "limits", "requests")
    if grouping:
        before, after = before or {}, after or {}
    if before is None or after is None or whole_item or len(path) >= _DEEPEST:
        yield path, old, new
        return
    for key in {**before, **after}:
        yield from _differences(before.get(key), after.get(key), (*path, str(key)))


def _by_name(value: Any) -> dict[Any, Any] | None:
    items = mappings(value)
    if items and all(isinstance(item.get("name"), str) for item in items):
        return {item["name"]: item for item in items}
    return value if isinstance(value, dict) else None


def _spelled(value: Any) -> str:
    return "none" if value is None else str(value)
