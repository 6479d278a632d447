"""A release's values, merged as Helm merges them, with the place of each."""

import posixpath
from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from typing import Any

from trueup.collectors.cluster.rows.origin import Place
from trueup.collectors.repo.checkout import Checkout, Unreadable, parse
from trueup.collectors.repo.helm.charts import Chart
from trueup.collectors.repo.placed import Placed, placed_document
from trueup.collectors.repo.roots import Release
from trueup.decoding import as_utf8
from trueup.redact import redacted

_NOTHING = Placed({}, Place())
_ENCRYPTED = (b"ENC[AES256_GCM,", b"$ANSIBLE_VAULT;", b"\0GITCRYPT", b"-----BEGIN AGE ENCRYPTED")
# Given a value's dotted name and the value, what to use in its place.
Change = Callable[[str, Placed], Any]


class Values:
    def __init__(self, chart: Chart, release: Release) -> None:
        self._release = release
        layers = [_file(chart.checkout, path) for path in release.value_files]
        given = reduce(_merge, [*layers, *map(_inline, release.values)], _NOTHING)
        self.given: dict[str, Any] = given.bare()
        self.merged = _merge(_defaults(chart), given)

    def flags(self, change: Change = lambda _name, node: node.value) -> list[str]:
        groups = ("--set", self._release.parameters), ("--set-string", self._release.string_parameters)
        return [
            f"{flag}={name}={_set_text(change(name, node))}" for flag, pairs in groups for name, node in pairs
        ]

    def texts(self) -> set[str]:
        """Every value that is text, any of which may be a secret."""
        found: list[Any] = []
        self.changed(lambda _name, node: found.append(node.value))
        self.flags(lambda _name, node: found.append(node.value))
        return {" ".join(value.split()) for value in found if isinstance(value, str)}

    def changed(self, change: Change) -> dict[str, Any]:
        def walk(name: str, node: Placed) -> Any:
            if isinstance(node.value, dict):
                return {key: walk(f"{name}.{key}", child) for key, child in node.fields().items()}
            if isinstance(node.value, list):
                return [walk(name, child) for child in node.items()]
            return change(name, node)

        return dict(walk("", self.merged))


def _set_text(value: Any) -> str:
    text = str(value).lower() if isinstance(value, bool) else "" if value is None else str(value)
    return text if text.startswith("{") else text.replace("\\,", ",").replace(",", "\\,")


def _defaults(chart: Chart) -> Placed:
    inner = Placed({key: _defaults(subchart) for key, subchart in chart.subcharts.items()}, Place())
    path = chart.path("values.yaml")
    return _merge(inner, _file(chart.checkout, path)) if (chart.checkout.folder / path).is_file() else inner


def _file(checkout: Checkout, path: str) -> Placed:
    if "://" in path:
        raise Unreadable(
            f"not rendered: the values {redacted(path)} need the network or a plugin. "
            "Keep them in the repository"
        )
    path = posixpath.normpath(path)
    data = checkout.read(path)
    if any(mark in as_utf8(data) for mark in _ENCRYPTED):
        raise Unreadable(f"not rendered: the values in {path} are encrypted, and are never decrypted")
    documents = [_mapping(placed_document(document, path)) for document in parse(data, path)]
    return reduce(_merge, documents, _NOTHING)


def _inline(node: Placed) -> Placed:
    if not isinstance(node.value, str):
        return _NOTHING if node.value is None else _mapping(node)
    offset = node.place.line if "\n" in node.value else None
    documents = parse(node.value, f"the values in {node.place.path}")
    return reduce(_merge, (_mapping(Placed(one, node.place, offset)) for one in documents), _NOTHING)


def _mapping(node: Placed) -> Placed:
    if not isinstance(node.value, dict):
        raise Unreadable(f"not rendered: the values in {node.place.path} are not a mapping")
    return node


def _merge(under: Placed, over: Placed) -> Placed:
    if not (isinstance(under.value, dict) and isinstance(over.value, dict)):
        return over
    fields = under.fields()
    for key, child in over.fields().items():
        fields[key] = _merge(fields[key], child) if key in fields else child
    return replace(over, value=fields)
