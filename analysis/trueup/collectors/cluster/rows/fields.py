"""Flatten a workload into fields that compare equal wherever the API server treats them as equal."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from typing import Any, NamedTuple

from trueup.collectors.cluster.rows.defaults import default_of, pull_policy
from trueup.collectors.cluster.rows.objects import GENERATED, KubeObject, MalformedObject, dig, mappings
from trueup.collectors.cluster.rows.origin import FieldPath, Origin
from trueup.collectors.cluster.rows.probes import HANDLER_FIELDS, PROBE_TYPES, TIMING_DEFAULTS, read_probes
from trueup.collectors.cluster.rows.values import command_line, guarded, quantity, spelled
from trueup.measures.drift.fields import INIT_ORDER
from trueup.redact import digest, redacted
from trueup.tables.drift import WorkloadField
from trueup.tables.workloads import Workload

# Lists whose order means nothing, and what names an item in each.
_LIST_KEYS = {
    "ports": ("containerPort", "protocol"),
    "volumes": ("name",),
    "volumeMounts": ("mountPath",),
    "volumeDevices": ("devicePath",),
    "imagePullSecrets": ("name",),
    "tolerations": ("key", "effect"),
    "hostAliases": ("ip",),
    "topologySpreadConstraints": ("topologyKey", "whenUnsatisfiable"),
    "matchExpressions": ("key",),
    "items": ("path",),
    "resizePolicy": ("resourceName",),
    "readinessGates": ("conditionType",),
    "resourceClaims": ("name",),
    "claims": ("name",),
}
_SETS = ("add", "drop", "values", "accessModes", "supplementalGroups", "hostnames")
_OPEN_MAPS = ("labels", "matchLabels", "nodeSelector")
_GUARDED_MAPS = ("annotations", "options", "volumeAttributes", "plugins")
_QUANTITY_MAPS = ("limits", "requests", "overhead")
_WRITTEN_BY_CONTROLLERS = (
    "kubectl.kubernetes.io/last-applied-configuration",
    "deployment.kubernetes.io/revision",
    "deprecated.daemonset.template.generation",
)
_NOT_SPEC = ("templateGeneration", "restartAt", "ephemeralContainers")
_PLACEHOLDER = re.compile(r"\$\{\w|\{\{|^<[\w -]+>$|^\$[A-Z_]+$|ENC\[AES256_GCM,")
_MAX_DEPTH = 40


class _Field(NamedTuple):
    at: "_At"
    value: str
    default: str | None = None
    written: Any = None


@dataclass(slots=True)
class _At:
    """A place in the object: its path there, and its name as a field."""

    path: FieldPath
    name: str = ""
    container: str | None = None
    part_of: str | None = None

    def key(self, key: str) -> "_At":
        name = f"{self.name}.{key}" if self.name else key
        return _At((*self.path, key), name, self.container, self.part_of)

    def item(self, step: str | int, key: object) -> "_At":
        return _At((*self.path, step), f"{self.name}[{key}]", self.container, self.part_of)

    def inside(self) -> "_At":
        return _At(self.path, self.name, self.container, self.name)


def field_rows(obj: KubeObject, workload: Workload, origin: Origin) -> Iterator[WorkloadField]:
    """Every field of a workload, for either side. Raises `MalformedObject`."""
    spec = obj["spec"]
    own = _pod(spec, ("spec",)) if workload.kind == "Pod" else _mapping(spec, _At(("spec",)))
    for at, value, default, written in (*_metadata(obj.get("metadata"), _At(("metadata",))), *own):
        # The default pull policy depends on the image, which may differ between the sides.
        if origin.side == "live" and value == default and at.name != "imagePullPolicy":
            continue
        place = origin.locate(at.path)
        yield WorkloadField(
            side=origin.side,
            env=workload.env,
            namespace=workload.namespace,
            workload_kind=workload.kind,
            workload=workload.name,
            container=at.container,
            field=at.name,
            value=value,
            default_value=default,
            part_of=at.part_of,
            placeholder=origin.side == "declared" and bool(_PLACEHOLDER.search(spelled(written))),
            generated=GENERATED in value or GENERATED in spelled(written),
            root=origin.root,
            repo=origin.repo,
            path=place.path,
            line=place.line,
        )


def _metadata(metadata: Any, at: _At) -> Iterator[_Field]:
    for key in ("labels", "annotations"):
        yield from _value(key, dig(metadata, key), at.key(key))


def _mapping(mapping: KubeObject, at: _At, skip: tuple[str, ...] = ()) -> Iterator[_Field]:
    if len(at.path) > _MAX_DEPTH:
        raise MalformedObject(f"it is nested more than {_MAX_DEPTH} levels deep")
    for key, value in mapping.items():
        if key in skip or key in _NOT_SPEC or value is None:
            continue
        if key == "metadata":
            yield from _metadata(value, _At((*at.path, key), at.name, at.container, at.part_of))
        elif key == "template" and mappings(dig(value, "spec", "containers")):
            yield from _metadata(value.get("metadata"), _At((*at.path, key, "metadata"), "template"))
            yield from _pod(value["spec"], (*at.path, key, "spec"))
        elif key == "podReplacementPolicy" and mapping.get("podFailurePolicy"):
            continue  # Only one value is allowed then, and the server fills it in.
        elif not (key == "backoffLimit" and value == 2**31 - 1):
            yield from _value(str(key), value, at.key(str(key)))


def _value(key: str, value: Any, at: _At) -> Iterator[_Field]:
    if isinstance(value, dict):
        if key in (*_OPEN_MAPS, *_GUARDED_MAPS, *_QUANTITY_MAPS):
            yield from _entries(key, value, at)
        else:
            yield from _mapping(value, at)
    elif isinstance(value, list):
        yield from _list(key, value, at) if value else ()
    elif key in ("sizeLimit", "divisor"):
        yield _Field(at, quantity(value), "0", value)
    elif value is not None and value != "":
        text = spelled(value)
        if key in ("command", "args") or (key == "value" and not at.name.startswith("tolerations")):
            text = guarded("", text)
        elif at.name.endswith("httpGet.path") and "?" in text:
            text = f"{text.partition('?')[0]} #{digest('path', text)}"
        elif (shown := redacted(text)) != text:
            text = f"{shown} #{digest(key, text)}"
        kind: type = type(value)
        default = "Always" if at.name == "restartPolicy" and not at.container else default_of(at.name, kind)
        yield _Field(at, text, default, value)


def _entries(key: str, entries: KubeObject, at: _At) -> Iterator[_Field]:
    for name, value in entries.items():
        if key in _QUANTITY_MAPS:
            yield _Field(at.key(str(name)), quantity(value), None, value)
        elif name not in _WRITTEN_BY_CONTROLLERS:
            text = guarded(str(name), value) if key in _GUARDED_MAPS else spelled(value) or '""'
            yield _Field(at.item(name, name), text, None, value)


def _list(key: str, items: list[Any], at: _At) -> Iterator[_Field]:
    if not all(isinstance(item, dict) for item in items):
        words = [spelled(item) for item in items]
        text = " ".join(sorted(words) if key in _SETS else words) or '""'
        yield _Field(at, command_line(items) if key in ("command", "args") else text, None, " ".join(words))
    elif key in ("env", "httpHeaders", "sysctls", "options", "args"):
        yield from _variables(items, at)
    else:
        seen: Counter[str] = Counter()
        for index, item in enumerate(items):
            name = _item_name(key, item) or str(index)
            seen[name] += 1
            here = at.item(index, name if seen[name] == 1 else f"{name}~{seen[name]}")
            yield _Field(here, "present")
            skip = (*_LIST_KEYS.get(key, ()), "apiVersion", "kind")
            yield from _mapping(
                item, here.inside(), (*skip, "status") if key == "volumeClaimTemplates" else skip
            )


def _item_name(key: str, item: KubeObject) -> str:
    if key == "volumeClaimTemplates":
        return spelled(dig(item, "metadata", "name"))
    if key not in _LIST_KEYS:
        return ""
    parts = (spelled(item.get(part)) for part in _LIST_KEYS[key])
    return "/".join(part for part in parts if part and not (key == "ports" and part == "TCP")) or "*"


def _variables(items: list[KubeObject], at: _At) -> Iterator[_Field]:
    """One field for each name. The last of a name wins, and `$(NAME)` sees only those before it."""
    last = {spelled(item.get("name")): index for index, item in enumerate(items)}
    for name, index in last.items():
        written, source = items[index].get("value"), items[index].get("valueFrom")
        if isinstance(source, dict) and source:
            parts = [one for one in _mapping(source, _At(at.path)) if one.value != one.default]
            value = written = " ".join(sorted(f"{one.at.name}={one.value}" for one in parts))
        else:
            value = guarded(name, written)
            if any(last.get(used, -1) > index for used in re.findall(r"\$\(([\w.-]+)\)", spelled(written))):
                value += " (before a variable that it uses)"
        here = at.item(index, name)
        here.path += ("value",) if items[index].get("value") else ()
        yield _Field(here, value, None, written)


def _pod(spec: KubeObject, path: FieldPath) -> Iterator[_Field]:
    at = _At(path)
    yield from _mapping(spec, at, ("containers", "initContainers", "serviceAccount"))
    if not spec.get("serviceAccountName"):
        alias = _At((*path, "serviceAccount"), "serviceAccountName")
        yield from _value("serviceAccount", spec.get("serviceAccount"), alias)
    for key in ("initContainers", "containers"):
        for index, container in enumerate(spec[key] if isinstance(spec.get(key), list) else []):
            if isinstance(container, dict):
                here = _At((*path, key, index), "", spelled(container.get("name")), "container")
                marker = _At(here.path, "container", here.container)
                yield _Field(marker, "present" if key == "containers" else "an init container")
                yield from _container(container, here, host_network=spec.get("hostNetwork") is True)
    if len(first := mappings(spec.get("initContainers"))) > 1:
        order = " ".join(spelled(container.get("name")) for container in first)
        yield _Field(_At((*path, "initContainers"), INIT_ORDER), order)


def _container(container: KubeObject, at: _At, *, host_network: bool) -> Iterator[_Field]:
    if policy := container.get("imagePullPolicy"):
        default = pull_policy(spelled(container.get("image")))
        yield _Field(at.key("imagePullPolicy"), spelled(policy), default, policy)
    skip = ("name", "imagePullPolicy", *(f"{kind}Probe" for kind in PROBE_TYPES))
    for one in _mapping(container, at, skip):
        # On the host's network the host port can only be the container's.
        if not (host_network and one.at.name.endswith(".hostPort")):
            yield one
    for kind, values in read_probes(container).items():
        probe, here = container[f"{kind}Probe"], at.key(f"{kind}Probe")
        handler, *timings = astuple(values)
        asks = tuple(key for key in HANDLER_FIELDS if probe.get(key))[:1]
        marker = _At(here.path + asks, here.name, here.container, here.part_of)
        yield _Field(marker, handler or "no handler", None, handler)
        for key, seconds in zip(TIMING_DEFAULTS, timings, strict=True):
            timed = here.inside().key(key)
            timed.path = timed.path if key in probe else here.path
            yield _Field(timed, str(seconds), str(TIMING_DEFAULTS[key]))
        if grace := probe.get("terminationGracePeriodSeconds"):
            yield _Field(here.inside().key("terminationGracePeriodSeconds"), spelled(grace))
