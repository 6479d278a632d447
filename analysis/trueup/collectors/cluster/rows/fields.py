"""Flatten a workload into fields that compare equal wherever the API server treats them as equal."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import astuple, dataclass
from typing import Any, NamedTuple, TypeVar

from trueup.collectors.cluster.rows.admission import as_submitted
from trueup.collectors.cluster.rows.defaults import default_of, pull_policy
from trueup.collectors.cluster.rows.objects import KubeObject, MalformedObject, dig, mappings
from trueup.collectors.cluster.rows.origin import FieldPath, Origin
from trueup.collectors.cluster.rows.probes import HANDLER_FIELDS, PROBE_TYPES, TIMING_DEFAULTS, read_probes
from trueup.collectors.cluster.rows.values import command_line, guarded, quantity, spelled
from trueup.measures.drift.fields import ABSENT, INIT_ORDER
from trueup.redact import digest, redacted
from trueup.tables.drift import SET_AT_DEPLOY, WorkloadField

F = TypeVar("F", bound=WorkloadField)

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
_NOT_SPEC = ("templateGeneration", "restartAt", "ephemeralContainers", "lastTriggeredImage")
_PLACEHOLDER = re.compile(r"\$\{\w|\{\{|^<[\w -]+>$|^\$[A-Z_]+$|ENC\[AES256_GCM,")
_MAX_DEPTH = 40


class Field(NamedTuple):
    at: "At"
    value: str
    default: str | None = None
    written: Any = None


@dataclass(slots=True)
class At:
    """A place in the object: its path there, and its name as a field."""

    path: FieldPath
    name: str = ""
    container: str | None = None
    part_of: str | None = None

    def key(self, key: str) -> "At":
        name = f"{self.name}.{key}" if self.name else key
        return At((*self.path, key), name, self.container, self.part_of)

    def item(self, step: str | int, key: object) -> "At":
        return At((*self.path, step), f"{self.name}[{key}]", self.container, self.part_of)

    def inside(self) -> "At":
        return At(self.path, self.name, self.container, self.name)


def field_rows(obj: KubeObject, origin: Origin) -> Iterator[WorkloadField]:
    """Every field of a workload, for either side. Raises `MalformedObject`."""
    return rows_of(WorkloadField, obj, _workload, origin)


def rows_of(
    row: type[F], obj: KubeObject, flatten: Callable[[KubeObject], Iterable[Field]], origin: Origin
) -> Iterator[F]:
    fields, guess = list(flatten(obj)), origin.guess
    doubted = set()
    if guess and guess.other:
        ours, theirs = (
            {(one.at.container, one.at.name): one for one in some} for some in (fields, flatten(guess.other))
        )
        fields += [one._replace(value=ABSENT) for key, one in theirs.items() if key not in ours]
        doubted = {
            key
            for key in ours | theirs
            if key not in ours or key not in theirs or ours[key].value != theirs[key].value
        }
    metadata = obj["metadata"]
    for at, value, default, written in fields:
        # The default pull policy depends on the image, which may differ between the sides.
        if origin.side == "live" and value == default and at.name != "imagePullPolicy":
            continue
        place, text = origin.locate(at.path), spelled(written) if origin.side == "declared" else ""
        yield row(
            side=origin.side,
            env=origin.env,
            namespace=str(metadata["namespace"]) if metadata.get("namespace") else None,
            workload_kind=obj["kind"],
            workload=str(metadata.get("name") or metadata.get("generateName")),
            container=at.container,
            field=at.name,
            value=value,
            default_value=default,
            part_of=at.part_of,
            placeholder=bool(_PLACEHOLDER.search(text)),
            generated=SET_AT_DEPLOY in value or SET_AT_DEPLOY in text,
            doubt=guess.reason if guess and (not guess.other or (at.container, at.name) in doubted) else None,
            root=origin.root,
            repo=origin.repo,
            path=place.path,
            line=place.line or None,
        )


def _workload(obj: KubeObject) -> Iterator[Field]:
    spec = as_submitted(obj)["spec"]
    yield from _metadata(obj.get("metadata"), At(("metadata",)))
    yield from _pod(spec, ("spec",)) if obj["kind"] == "Pod" else _mapping(spec, At(("spec",)))


def _metadata(metadata: Any, at: At) -> Iterator[Field]:
    for key in ("labels", "annotations"):
        yield from _value(key, dig(metadata, key), at.key(key))


def _mapping(mapping: KubeObject, at: At, skip: tuple[str, ...] = ()) -> Iterator[Field]:
    if len(at.path) > _MAX_DEPTH:
        raise MalformedObject(f"it is nested more than {_MAX_DEPTH} levels deep")
    for key, value in mapping.items():
        if key in skip or key in _NOT_SPEC or value is None:
            continue
        if key == "metadata":
            yield from _metadata(value, At((*at.path, key), at.name, at.container, at.part_of))
        elif key == "triggers" and isinstance(value, list):
            # Leaving them out of a DeploymentConfig means this one.
            yield from _value(key, [one for one in value if one != {"type": "ConfigChange"}], at.key(key))
        elif key == "template" and mappings(dig(value, "spec", "containers")):
            yield from _metadata(value.get("metadata"), At((*at.path, key, "metadata"), "template"))
            yield from _pod(value["spec"], (*at.path, key, "spec"))
        elif key == "podReplacementPolicy" and mapping.get("podFailurePolicy"):
            continue  # Only one value is allowed then, and the server fills it in.
        elif not (key == "backoffLimit" and value == 2**31 - 1):
            yield from _value(str(key), value, at.key(str(key)))


def _value(key: str, value: Any, at: At) -> Iterator[Field]:
    if isinstance(value, dict):
        if key in (*_OPEN_MAPS, *_GUARDED_MAPS, *_QUANTITY_MAPS):
            yield from _entries(key, value, at)
        else:
            yield from _mapping(value, at)
    elif isinstance(value, list):
        yield from _list(key, value, at) if value else ()
    elif key in ("sizeLimit", "divisor"):
        yield Field(at, quantity(value), "0", value)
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
        yield Field(at, text, default, value)


def _entries(key: str, entries: KubeObject, at: At) -> Iterator[Field]:
    for name, value in entries.items():
        if key in _QUANTITY_MAPS:
            yield Field(at.key(str(name)), quantity(value), None, value)
        elif name not in _WRITTEN_BY_CONTROLLERS:
            text = guarded(str(name), value) if key in _GUARDED_MAPS else spelled(value) or '""'
            yield Field(at.item(name, name), text, None, value)


def _list(key: str, items: list[Any], at: At) -> Iterator[Field]:
    if not all(isinstance(item, dict) for item in items):
        words = [spelled(item) for item in items]
        text = " ".join(sorted(words) if key in _SETS else words) or '""'
        yield Field(at, command_line(items) if key in ("command", "args") else text, None, " ".join(words))
    elif key in ("env", "httpHeaders", "sysctls", "options", "args"):
        yield from _variables(items, at)
    else:
        seen: Counter[str] = Counter()
        for index, item in enumerate(items):
            name = _item_name(key, item) or str(index)
            seen[name] += 1
            here = at.item(index, name if seen[name] == 1 else f"{name}~{seen[name]}")
            yield Field(here, "present")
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


def _variables(items: list[KubeObject], at: At) -> Iterator[Field]:
    """One field for each name. The last of a name wins, and `$(NAME)` sees only those before it."""
    last = {spelled(item.get("name")): index for index, item in enumerate(items)}
    for name, index in last.items():
        written, source = items[index].get("value"), items[index].get("valueFrom")
        if isinstance(source, dict) and source:
            parts = [one for one in _mapping(source, At(at.path)) if one.value != one.default]
            value = written = " ".join(sorted(f"{one.at.name}={one.value}" for one in parts))
        else:
            value = guarded(name, written)
            if any(last.get(used, -1) > index for used in re.findall(r"\$\(([\w.-]+)\)", spelled(written))):
                value += " (before a variable that it uses)"
        here = at.item(index, name)
        here.path += ("value",) if items[index].get("value") else ()
        yield Field(here, value, None, written)


def _pod(spec: KubeObject, path: FieldPath) -> Iterator[Field]:
    at = At(path)
    yield from _mapping(spec, at, ("containers", "initContainers", "serviceAccount"))
    if not spec.get("serviceAccountName"):
        alias = At((*path, "serviceAccount"), "serviceAccountName")
        yield from _value("serviceAccount", spec.get("serviceAccount"), alias)
    for key in ("initContainers", "containers"):
        for index, container in enumerate(spec[key] if isinstance(spec.get(key), list) else []):
            if isinstance(container, dict):
                here = At((*path, key, index), "", spelled(container.get("name")), "container")
                marker = At(here.path, "container", here.container)
                yield Field(marker, "present" if key == "containers" else "an init container")
                yield from _container(container, here, host_network=spec.get("hostNetwork") is True)
    if len(first := mappings(spec.get("initContainers"))) > 1:
        order = " ".join(spelled(container.get("name")) for container in first)
        yield Field(At((*path, "initContainers"), INIT_ORDER), order)


def _container(container: KubeObject, at: At, *, host_network: bool) -> Iterator[Field]:
    if policy := container.get("imagePullPolicy"):
        default = pull_policy(spelled(container.get("image")))
        yield Field(at.key("imagePullPolicy"), spelled(policy), default, policy)
    skip = ("name", "imagePullPolicy", *(f"{kind}Probe" for kind in PROBE_TYPES))
    for one in _mapping(container, at, skip):
        # On the host's network the host port can only be the container's.
        if not (host_network and one.at.name.endswith(".hostPort")):
            yield one
    for kind, values in read_probes(container).items():
        probe, here = container[f"{kind}Probe"], at.key(f"{kind}Probe")
        handler, *timings = astuple(values)
        asks = tuple(key for key in HANDLER_FIELDS if probe.get(key))[:1]
        marker = At(here.path + asks, here.name, here.container, here.part_of)
        yield Field(marker, handler or "no handler", None, handler)
        for key, seconds in zip(TIMING_DEFAULTS, timings, strict=True):
            timed = here.inside().key(key)
            timed.path = timed.path if key in probe else here.path
            yield Field(timed, str(seconds), str(TIMING_DEFAULTS[key]))
        if grace := probe.get("terminationGracePeriodSeconds"):
            yield Field(here.inside().key("terminationGracePeriodSeconds"), spelled(grace))
