"""Numbers in YAML: manifests, patches, rules, Helm values and Spring config."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from trueup.collectors.cluster.rows.objects import dig
from trueup.collectors.cluster.rows.origin import Place
from trueup.collectors.cluster.rows.probes import TIMING_DEFAULTS
from trueup.collectors.cluster.rows.workloads import WORKLOAD_KINDS
from trueup.collectors.constants.properties import default_of, properties_sites
from trueup.collectors.constants.sites import Site
from trueup.collectors.repo.checkout import Unreadable, parse
from trueup.collectors.repo.placed import Placed
from trueup.measures.constants.options import PROFILE_KEYS
from trueup.tables.constants import ConstantKind

SPRING_FILE = re.compile(r"(?:application|bootstrap)(?:-([\w.-]+))?\.(?:ya?ml|properties)")
_SCALERS = ("HorizontalPodAutoscaler", "ScaledObject")
_TUNED = ("DestinationRule", "VirtualService", "HTTPRoute", "Ingress", "ServiceMonitor", "PodMonitor")
_CHARTS = {
    "HelmRelease": ("spec", "values"),
    "Application": ("spec", "source", "helm", "valuesObject"),
}
KINDS = (*WORKLOAD_KINDS, *_SCALERS, *_TUNED, *_CHARTS, "ConfigMap", "PrometheusRule", "VMRule")
_NOT_SETTINGS = frozenset({"labels", "matchLabels", "status", "dashboards", "resources", "securityContext"})
# Levels of a manifest that say nothing of the setting.
_FRAME = frozenset(
    {"spec", "template", "jobTemplate", "metadata", "annotations", "data", "containers", "initContainers"}
)
_HPA_FIELDS = frozenset(
    {"minReplicas", "maxReplicas", "minReplicaCount", "maxReplicaCount", "averageUtilization"}
    | {"targetCPUUtilizationPercentage", "stabilizationWindowSeconds"}
)
_ASSIGNMENT = re.compile(r"(?:--?D?)?([A-Za-z][\w.-]*)=[\"']?([^\s\"']+)[\"']?")
_NUMBER = re.compile(r"(?<![\w.])[-+]?\.?[0-9][0-9_.]*(?:[eE][-+]?[0-9]+)?(?!\w)")
_NOT_PROMQL = re.compile(r"\"[^\"\n]*\"|'[^'\n]*'|#.*")
_THRESHOLD = re.compile(r"[<>]=?\s*(?:bool\s+)?(-?\.?[0-9][0-9.]*+(?:e[-+]?[0-9]+)?+)(?!\w|\s*[-+*/^%])")


@dataclass(frozen=True, slots=True)
class _Scope:
    names: tuple[str, ...] = ()
    is_manifest: bool = False
    env: str | None = None
    workload: str | None = None
    container: str | None = None
    first_line: int | None = None

    def enter(self, key: str) -> "_Scope":
        names = self.names if self.is_manifest and key in _FRAME else (*self.names, key)
        return replace(self, names=names, first_line=None)


class YamlSites:
    def __init__(self, text: str) -> None:
        self._text, self._lines = text, text.split("\n")

    def of_settings(self, path: str) -> Iterator[Site]:
        """Helm values or Spring config, where every key may be a setting."""
        # Maven fills in `@project.version@`, which is not YAML until then.
        for document in parse(re.sub(r"(?<= )@([\w.-]+)@", r"_\1_", self._text), path):
            yield from self._settings(Placed(document, Place(path)), _Scope())

    def of_manifests(self, path: str) -> Iterator[Site]:
        for document in parse(self._text, path):
            yield from self._object(Placed(document, Place(path)), None)

    def _settings(self, node: Placed, scope: _Scope) -> Iterator[Site]:
        profiles = (dig(node.value, *key.split(".")) or dig(node.value, key) for key in PROFILE_KEYS)
        return self._walk(node, replace(scope, env=next((one for one in profiles if type(one) is str), None)))

    def _object(self, node: Placed, target: str | None) -> Iterator[Site]:
        kind, name = node["kind"].value, target or _text(node["metadata"]["name"])
        if isinstance(node.value, list):
            for operation in node.items():
                yield from self._operation(operation, target)
        elif node["metadata"]["uid"].value or not isinstance(kind, str | None):
            return
        elif kind in (None, "Kustomization", "Component"):
            yield from self._walk(node["groups"], _Scope(("groups",)))
            yield from self._kustomization(node)
        elif kind.endswith("List"):
            for item in node["items"].items():
                yield from self._object(item, None)
        elif kind in _CHARTS:
            yield from self._walk(node.follow(node.value, _CHARTS[kind]), _Scope(workload=name))
        elif kind in _SCALERS:
            scaled = _text(node["spec"]["scaleTargetRef"]["name"]) or name
            yield from self._walk(node, _Scope(is_manifest=True, workload=scaled))
        elif kind in KINDS:
            yield from self._walk(
                node, _Scope(is_manifest=True, workload=name if kind in WORKLOAD_KINDS else None)
            )

    def _kustomization(self, node: Placed) -> Iterator[Site]:
        for entry in (one for key in ("patches", "patchesJson6902") for one in node[key].items()):
            for patch in self._embedded(entry["patch"]):
                yield from self._object(patch, _text(entry["target"]["name"]))
        for entry in node["patchesStrategicMerge"].items():
            for patch in self._embedded(entry):
                yield from self._object(patch, None)
        for entry in node["configMapGenerator"].items():
            yield from self._walk(entry["literals"], _Scope())
        for entry in node["helmCharts"].items():
            yield from self._walk(entry["valuesInline"], _Scope())

    def _operation(self, node: Placed, target: str | None) -> Iterator[Site]:
        if node["op"].value in ("add", "replace"):
            scope = _Scope(is_manifest=True, workload=target)
            for step in str(node["path"].value).split("/")[1:]:
                if not step.isdecimal() and step != "-":
                    scope = scope.enter(step.replace("~1", "/"))
            yield from self._walk(node["value"], replace(scope, first_line=node.place.line))

    def _embedded(self, node: Placed) -> list[Placed]:
        """The documents in a literal block. In any other string, lines are not the file's."""
        with suppress(Unreadable):
            if self._is_block(node):
                return [Placed(one, node.place, node.place.line) for one in parse(node.value, "")]
        return []

    def _is_block(self, node: Placed) -> bool:
        line = self._line(node.place.line or 0)
        return isinstance(node.value, str) and bool(re.search(r"[:-]\s+\|[-+0-9]*\s*(?:#.*)?$", line))

    def _walk(self, node: Placed, scope: _Scope) -> Iterator[Site]:
        if isinstance(node.value, list):
            for item in node.items():
                if isinstance(item.value, dict):
                    yield from self._walk(item, replace(scope, first_line=None))
                elif match := _ASSIGNMENT.fullmatch(str(item.value)):
                    named = replace(scope, names=(match[1],), first_line=None)
                    yield from self._scalar(replace(item, value=match[2]), named)
        elif not isinstance(node.value, dict):
            yield from self._scalar(node, scope)
        elif "alert" in node.value and "expr" in node.value:
            yield from self._alert(node)
        elif node.value.keys() == {"name", "value"}:
            named = replace(scope, names=(str(node.value["name"]),), first_line=node["name"].place.line)
            yield from self._walk(node["value"], named)
        else:
            for key, child in node.fields().items():
                yield from self._field(key, child, scope)

    def _field(self, key: str, node: Placed, scope: _Scope) -> Iterator[Site]:
        if key in _NOT_SETTINGS:
            return
        if key in ("containers", "initContainers") and isinstance(node.value, list):
            for item in node.items():
                yield from self._walk(item, replace(scope.enter(key), container=_text(item["name"])))
        elif not self._is_block(node):
            yield from self._walk(node, scope.enter(key))
        elif key.endswith(".properties"):
            yield from properties_sites(node.value, node.place.line or 0)
        elif SPRING_FILE.fullmatch(key) or ("groups:" in node.value and "expr:" in node.value):
            for document in self._embedded(node):
                yield from self._settings(document, _Scope())

    def _scalar(self, node: Placed, scope: _Scope, kind: ConstantKind | None = None) -> Iterator[Site]:
        if type(node.value) not in (int, float, str) or not scope.names or not node.place.line:
            return
        value = default_of(node.value) if isinstance(node.value, str) else node.value
        if isinstance(value, str) and not re.match(r"[-+.]?[0-9]|[Pp][Tt0-9]", value):
            return
        names = scope.names
        if len(names) > 1 and names[-2].endswith("Probe") and names[-1] in TIMING_DEFAULTS:
            kind = "probe"
        elif names[-1] in _HPA_FIELDS:
            kind, names = "hpa", ("hpa", *names) if scope.is_manifest else names
        # An alias holds no value of its own, so nothing is found on its line.
        first = node.place.line
        for line in (first, first + 1) if self._line(first).rstrip().endswith(":") else (first,):
            if text := _written(value, self._line(line)):
                yield Site(
                    name=".".join(names),
                    line=line,
                    text=text,
                    value=None if isinstance(value, str) else value,
                    kind=kind,
                    first_line=scope.first_line or first,
                    env=scope.env,
                    workload=scope.workload,
                    container=scope.container,
                )
                return

    def _alert(self, node: Placed) -> Iterator[Site]:
        name, expr = str(node["alert"].value), node["expr"]
        yield from self._scalar(node["for"], _Scope((name, "for")), "alert_for")
        first = expr.place.line or 0
        later = [line for one in node.fields().values() if (line := one.place.line or 0) > first]
        end = min(later, default=first + len(str(expr.value).split()) + 1)
        written = (
            (line, text)
            for line in range(first, end)
            for text in re.findall(
                r"-?[\w.]+(?:(?<=e)[-+]\d+)?", "".join(re.split(r"[<>]", self._line(line), maxsplit=1)[1:])
            )
        )
        for text in _THRESHOLD.findall(_NOT_PROMQL.sub("", str(expr.value))):
            # Against zero, a comparison asks whether something happens at all.
            if text.strip("-0.") and (found := next((at for at, one in written if one == text), None)):
                yield Site(
                    name=f"{name}.threshold", line=found, text=text, kind="alert_threshold", first_line=first
                )

    def _line(self, number: int) -> str:
        return self._lines[number - 1] if 0 < number <= len(self._lines) else ""


def _text(node: Placed) -> str | None:
    return node.value if isinstance(node.value, str) else None


def _written(value: Any, line: str) -> str | None:
    line = line.partition(" #")[0]
    if isinstance(value, str):
        return value if value in line else None
    for text in _NUMBER.findall(line):
        with suppress(ValueError):
            if float(text) == value:
                return str(text)
    return None
