"""Values that remember the file and line that set them, through patches."""

from dataclasses import dataclass, replace
from typing import Any

from trueup.collectors.cluster.rows.objects import dig
from trueup.collectors.cluster.rows.origin import FieldPath, Place
from trueup.parsers.yaml_text import LinedDict, LinedList

# The first of these that an item has tells it from the others in its list.
_LIST_KEYS = ("mountPath", "containerPort", "port", "name", "ip", "topologyKey")
# Lists that a strategic merge replaces whole, though their items have such a key.
_REPLACED_LISTS = frozenset({"httpHeaders", "groups"})


@dataclass(frozen=True, slots=True)
class Placed:
    """A value whose children are wrapped on demand. Patching copies it, so bases can be shared."""

    value: Any
    place: Place
    # For YAML inside a string: the lines before it, or None where its lines are not the file's.
    offset: int | None = 0

    def fields(self) -> dict[str, "Placed"]:
        return {key: self[key] for key in self.value} if isinstance(self.value, dict) else {}

    def items(self) -> list["Placed"]:
        return [self[index] for index in range(len(self.value))] if isinstance(self.value, list) else []

    def __getitem__(self, step: Any) -> "Placed":
        """A child; one that is missing has the value None and its parent's place."""
        child = self.value.get(step) if isinstance(self.value, dict) else dig(self.value, step)
        if isinstance(child, Placed):
            return child
        line = None
        if isinstance(self.value, LinedDict):
            line = self.value.key_lines.get(step)
        elif isinstance(self.value, LinedList) and child is not None:
            line = self.value.item_lines[step]
        if line is None or self.offset is None:
            return Placed(child, self.place, self.offset)
        return Placed(child, Place(self.place.path, line + self.offset), self.offset)

    def bare(self) -> Any:
        """The value without its places."""
        if isinstance(self.value, dict):
            return {key: child.bare() for key, child in self.fields().items()}
        return [child.bare() for child in self.items()] if isinstance(self.value, list) else self.value

    def follow(self, rendered: Any, path: FieldPath) -> "Placed":
        """Go where `path` leads in `rendered`, whose lists may be in another order."""
        node = self
        for step in path:
            rendered = dig(rendered, step)
            node = node[_index_of(node, Placed(rendered, Place()), step) if type(step) is int else step]
        return node

    def put(self, path: FieldPath, child: "Placed") -> "Placed":
        if not path:
            return child
        children: Any = self.items() if isinstance(path[0], int) else self.fields()
        children[path[0]] = self[path[0]].put(path[1:], child)
        return replace(self, value=children)


def placed_document(document: Any, path: str) -> Placed:
    return Placed(document, Place(path, getattr(document, "line", None)))


def _identity(item: Placed) -> tuple[str, str] | None:
    keys = (key for key in _LIST_KEYS if key in item.value) if isinstance(item.value, dict) else ()
    return next(((key, str(item[key].value)) for key in keys if item[key].value is not None), None)


def _index_of(holder: Placed, item: Placed, default: int) -> int:
    identity = _identity(item)
    if identity is None or _identity(holder[default]) == identity:
        return default
    items = holder.items()
    return next((index for index, other in enumerate(items) if _identity(other) == identity), len(items))


def strategic_merge(target: Placed, patch: Placed) -> Placed:
    if isinstance(patch.value, list):
        return _merge_lists(target, patch)
    if not (isinstance(patch.value, dict) and isinstance(target.value, dict)):
        return patch
    if patch["$patch"].value == "replace":
        return patch
    fields = target.fields()
    for key, child in patch.fields().items():
        if child.value is None or child["$patch"].value == "delete":
            fields.pop(key, None)
        elif key in fields and key not in _REPLACED_LISTS:
            fields[key] = strategic_merge(fields[key], child)
        else:
            fields[key] = child
    return replace(target, value=fields)


def _merge_lists(target: Placed, patch: Placed) -> Placed:
    if not all(map(_identity, patch.items())):
        return replace(patch, value=[item for item in patch.items() if not item["$patch"].value])
    # Kustomize puts the patch's items first, which decides what a later JSON patch's index means.
    rest = {_identity(item): item for item in target.items()}
    merged = []
    for item in patch.items():
        old = rest.pop(_identity(item), None)
        if item["$patch"].value != "delete":
            merged.append(strategic_merge(old, item) if old else item)
    return replace(target, value=[*merged, *rest.values()])


def json_patch(target: Placed, operations: Placed) -> Placed:
    for operation in operations.items():
        verb, value = operation["op"].value, operation["value"]
        if verb in ("copy", "move"):
            value = target
            for token in _tokens(operation["from"]):
                value = value[int(token) if isinstance(value.value, list) and token.isdecimal() else token]
        if verb == "move":
            target = _edit(target, _tokens(operation["from"]), "remove", value)
        if verb != "test":
            target = _edit(target, _tokens(operation["path"]), verb, value)
    return target


def _tokens(pointer: Placed) -> list[str]:
    return [token.replace("~1", "/").replace("~0", "~") for token in str(pointer.value).split("/")[1:]]


def _edit(node: Placed, tokens: list[str], verb: str, value: Placed) -> Placed:
    if not tokens:
        return value
    token, *deeper = tokens
    if not isinstance(node.value, list):
        if verb == "remove" and not deeper:
            return replace(node, value={key: child for key, child in node.fields().items() if key != token})
        return node.put((token,), _edit(node[token], deeper, verb, value))
    items = node.items()
    index = int(token) if token.isdecimal() else len(items)
    if deeper or verb == "replace":
        items[index : index + 1] = [_edit(node[index], deeper, verb, value)]
    elif verb == "remove":
        del items[index : index + 1]
    else:
        items.insert(index, value)
    return replace(node, value=items)
