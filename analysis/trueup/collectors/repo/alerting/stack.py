"""The monitoring objects of one environment, whether they are manifests or a chart's values."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from trueup.collectors.cluster.rows.objects import dig
from trueup.collectors.cluster.rows.origin import Origin
from trueup.collectors.repo.alerting.selection import all_of, same, selects
from trueup.collectors.repo.in_force.collect import ChartValues
from trueup.collectors.repo.in_force.parts import is_switched_off
from trueup.collectors.repo.placed import Placed
from trueup.collectors.repo.roots import Declared

# Kinds that no manifest has: a configuration that stands in a file or in values.
ALERTMANAGER_FILE, PROMETHEUS_FILE = "alertmanager.yml", "prometheus.yml"
_MAX_VALUES_DEPTH = 4
_RELEASE = "trueup/release"
_OWN_NAME = "kubernetes.io/metadata.name"


@dataclass(frozen=True)
class Member:
    kind: str
    declared: Declared
    origin: Origin
    # For values: the chart's own defaults lie under them.
    is_values: bool = False
    # Why the deployed object may differ in any field.
    doubt: str | None = None

    @property
    def name(self) -> str:
        return str(dig(self.declared.obj, "metadata", "name") or "")

    @property
    def namespace(self) -> str | None:
        return str(dig(self.declared.obj, "metadata", "namespace") or "") or None

    @property
    def labels(self) -> Any:
        return dig(self.declared.obj, "metadata", "labels")

    @property
    def release(self) -> str | None:
        """Its release's name, where it is known to come from kube-prometheus-stack."""
        return self.spec(_RELEASE) and str(self.spec(_RELEASE))

    def spec(self, *path: str | int) -> Any:
        return dig(self.declared.obj, "spec", *path)

    def where(self, *path: str | int) -> dict[str, Any]:
        place = self.declared.locate(path)
        return {"repo": self.origin.repo, "path": place.path, "line": place.line}


@dataclass
class Stack:
    env: str | None
    members: list[Member] = field(default_factory=list)

    def of(self, *kinds: str) -> list[Member]:
        return [one for kind in kinds for one in self._by_kind[kind]]

    @cached_property
    def _by_kind(self) -> dict[str, list[Member]]:
        found = defaultdict(list)
        for member in self.members:
            found[member.kind].append(member)
        return found

    def takes_in(self, server: Member, key: str, member: Member) -> bool | None:
        """Whether a server selects an object, by its `<key>Selector` and `<key>NamespaceSelector`."""
        selector, namespaces = server.spec(f"{key}Selector"), server.spec(f"{key}NamespaceSelector")
        if server.is_values:
            selector, namespaces = selector or {}, {} if namespaces is None else namespaces
        if selector is None:
            return False
        if namespaces is None:
            near = same(server.namespace, member.namespace) if server.namespace and member.namespace else None
        else:
            near = self._selects_namespace(namespaces, member.namespace)
        return all_of([near, selects(selector, member.labels)])

    def _selects_namespace(self, selector: Any, name: str | None) -> bool | None:
        if not selector:
            return True
        own = {_OWN_NAME: name}
        declared = next((one.labels for one in self.of("Namespace") if one.name == name), None)
        if name and selects(selector, own | (declared if isinstance(declared, dict) else {})):
            return True
        # Any other label may have been put on it elsewhere.
        return False if name and dig(selector, "matchLabels", _OWN_NAME) not in (None, name) else None


def members_in_chart(given: ChartValues) -> Iterator[Member]:
    values, origin = given.values, replace(given.origin, root=given.values.place.path)
    doubt = None if given.is_whole else "its deployer may give the chart more values than were read"
    if given.chart == "kube-prometheus-stack":
        # It runs both servers, whether or not the values speak of them.
        for server in ("prometheus", "alertmanager"):
            values = values.put((server, f"{server}Spec", _RELEASE), replace(values, value=given.release))
    return members_in_values(values, origin, doubt)


def members_in_values(values: Placed, origin: Origin, doubt: str | None = None) -> Iterator[Member]:
    """What a mapping with no kind holds: it may be a configuration file, or a chart's values."""

    def member(kind: str, node: Placed, *, is_values: bool, **others: Placed) -> Member:
        holder = Placed({"spec": node, **others}, node.place)
        obj = holder.bare()
        declared = Declared(obj, lambda path: holder.follow(obj, path).place)
        return Member(kind, declared, origin, is_values, doubt)

    def search(node: Placed, keys: tuple[str, ...]) -> Iterator[Member]:
        if is_switched_off(node) or len(keys) > _MAX_VALUES_DEPTH:
            return
        is_named = "alertmanager" in "".join((origin.root or "", *keys)).lower()
        if node["alertmanagerSpec"].value or (keys and is_named and node["config"]["route"].value):
            yield member("Alertmanager", node["alertmanagerSpec"], is_values=True, config=node["config"])
        elif node["route"].value and (
            "receivers" in node.fields() if is_named else not keys and node["receivers"].items()
        ):
            yield member(ALERTMANAGER_FILE, node, is_values=bool(keys))
        elif keys[-1:] == ("prometheusSpec",):
            yield member("Prometheus", node, is_values=True)
        elif not keys and node["rule_files"].items() and not node["tests"].value:
            yield member(PROMETHEUS_FILE, node, is_values=False)
        else:
            for key, child in node.fields().items():
                yield from search(child, (*keys, str(key))) if isinstance(child.value, dict) else ()

    return search(values, ())
