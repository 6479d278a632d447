"""A release's values, merged as Helm merges them, with the place of each."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, reduce
from typing import Any

from trueup.collectors.cluster.rows.objects import dig
from trueup.collectors.cluster.rows.origin import Place
from trueup.collectors.repo.checkout import Checkout, Unreadable, parse
from trueup.collectors.repo.helm.charts import Chart
from trueup.collectors.repo.placed import Placed, placed_document
from trueup.collectors.repo.roots import Release
from trueup.decoding import as_utf8
from trueup.redact import redacted
from trueup.tables.drift import SET_AT_DEPLOY

_NOTHING = Placed({}, Place())
_SOPS = "ENC[AES256_GCM,"
_ENCRYPTED = (b"$ANSIBLE_VAULT;", b"\0GITCRYPT", b"-----BEGIN AGE ENCRYPTED")
# The way to a value, without the indexes of lists.
Keys = tuple[str, ...]
# What to use in a value's place.
Change = Callable[[Keys, Placed], Any]


class Values:
    def __init__(self, chart: Chart, release: Release) -> None:
        self._release = release
        self.defaults = _defaults(chart, own=release.has_defaults)
        self.given = given_values(chart.checkout, release)
        self.merged = merge(self.defaults, self.given)

    def flags(self, change: Change) -> list[str]:
        groups = ("--set", self._release.parameters), ("--set-string", self._release.string_parameters)
        return [
            f"{flag}={name}={_set_text(change(_keys(name), node))}"
            for flag, pairs in groups
            for name, node in pairs
        ]

    def overrides(self, change: Change) -> dict[str, Any]:
        """What to give Helm: the release's own values, and each default that `change` alters."""

        def walk(keys: Keys, node: Placed) -> Any:
            if isinstance(node.value, dict):
                return {key: walk((*keys, key), child) for key, child in node.fields().items()}
            return (
                [walk(keys, child) for child in node.items()]
                if isinstance(node.value, list)
                else change(keys, node)
            )

        def needed(changed: dict[str, Any], merged: dict[str, Any], given: Any) -> dict[str, Any]:
            return {
                key: needed(value, merged[key], dig(given, key)) if isinstance(value, dict) else value
                for key, value in changed.items()
                if value != merged[key] or key in (given or {})
            }

        return needed(walk((), self.merged), self._bare, self._bare_given)

    @cached_property
    def leaves(self) -> list[tuple[Keys, Placed]]:
        """Every value that is in force. Parameters come last."""
        found: list[tuple[Keys, Placed]] = []
        self.overrides(lambda keys, node: found.append((keys, node)))
        parameters = [
            (_keys(name), node) for name, node in self._release.parameters + self._release.string_parameters
        ]
        overridden = {keys for keys, _ in parameters}
        return [one for one in found if one[0] not in overridden] + parameters

    def is_given(self, keys: Keys) -> bool:
        named = self._release.parameters + self._release.string_parameters
        return dig(self._bare_given, *keys) is not None or any(_keys(name) == keys for name, _ in named)

    def is_enabled(self, keys: Keys, dependency: dict[str, Any]) -> bool:
        """`keys` lead to the values of the chart that has the dependency."""
        switches = {name: node.value for name, node in self.leaves}
        conditions = str(dependency.get("condition") or "").replace(" ", "").split(",")
        found = (switches.get((*keys, *condition.split("."))) for condition in conditions)
        return next((one for one in found if isinstance(one, bool)), True)

    def usual(self, keys: Keys) -> Any:
        """What it is unless the deployer sets it."""
        found = (dig(self._bare, *keys), dig(self.defaults.bare(), *keys))
        return next((one for one in found if one is not None and SET_AT_DEPLOY not in str(one)), None)

    def texts(self) -> set[str]:
        """Every value that is text, any of which may be a secret."""
        return {" ".join(node.value.split()) for _, node in self.leaves if isinstance(node.value, str)}

    @cached_property
    def _bare(self) -> dict[str, Any]:
        return dict(self.merged.bare())

    @cached_property
    def _bare_given(self) -> dict[str, Any]:
        return dict(self.given.bare())


def given_values(checkout: Checkout, release: Release) -> Placed:
    layers = [values_file(checkout, path) for path in release.value_files]
    return reduce(merge, [*layers, *map(_inline, release.values)], _NOTHING)


def _keys(name: str) -> Keys:
    return tuple(re.sub(r"\[\d+\]|\\", "", key) for key in re.split(r"(?<!\\)\.", name))


def _set_text(value: Any) -> str:
    text = str(value).lower() if isinstance(value, bool) else "" if value is None else str(value)
    return text if text.startswith("{") else text.replace("\\,", ",").replace(",", "\\,")


def _defaults(chart: Chart, *, own: bool = True) -> Placed:
    inner = Placed({key: _defaults(subchart) for key, subchart in chart.subcharts.items()}, Place())
    path = chart.path("values.yaml")
    return (
        merge(inner, values_file(chart.checkout, path))
        if own and (chart.checkout.folder / path).is_file()
        else inner
    )


def values_file(checkout: Checkout, path: str) -> Placed:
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
    merged = reduce(merge, documents, _NOTHING)
    return _without_secrets(merged) if _SOPS.encode() in as_utf8(data) else merged


def _without_secrets(node: Placed) -> Placed:
    """SOPS leaves the keys in the clear, so it is known which values the deployer will fill in."""
    if isinstance(node.value, dict):
        return replace(
            node,
            value={key: _without_secrets(child) for key, child in node.fields().items() if key != "sops"},
        )
    if isinstance(node.value, list):
        return replace(node, value=list(map(_without_secrets, node.items())))
    return replace(node, value=SET_AT_DEPLOY) if _SOPS in str(node.value) else node


def _inline(node: Placed) -> Placed:
    if not isinstance(node.value, str):
        return _NOTHING if node.value is None else _mapping(node)
    offset = node.place.line if "\n" in node.value else None
    documents = parse(node.value, f"the values in {node.place.path}")
    return reduce(merge, (_mapping(Placed(one, node.place, offset)) for one in documents), _NOTHING)


def _mapping(node: Placed) -> Placed:
    if not isinstance(node.value, dict):
        raise Unreadable(f"not rendered: the values in {node.place.path} are not a mapping")
    return node


def merge(under: Placed, over: Placed) -> Placed:
    if not (isinstance(under.value, dict) and isinstance(over.value, dict)):
        return over
    fields = under.fields()
    for key, child in over.fields().items():
        fields[key] = merge(fields[key], child) if key in fields else child
    return replace(over, value=fields)
