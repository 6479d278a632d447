"""Bind each constant in the objects of one environment to the workload that it tunes."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from trueup.collectors.cluster.rows.objects import KubeObject, dig, mappings
from trueup.collectors.cluster.rows.origin import Origin, Place
from trueup.collectors.cluster.rows.owners import controller_of
from trueup.collectors.cluster.rows.settings.found import Found, Setting, in_fields, in_settings, setting_of
from trueup.collectors.cluster.rows.settings.misplaced import misplaced
from trueup.collectors.cluster.rows.settings.process import Image, Process, Text, text_at
from trueup.collectors.cluster.rows.values import spelled
from trueup.collectors.cluster.rows.workloads import containers_of, is_workload, template_path
from trueup.config.kinds import Catalogue
from trueup.measures.constants.options import options_in
from trueup.measures.constants.spellings import amount
from trueup.measures.constants.tuning import is_tuning
from trueup.tables.deploys import Selection
from trueup.tables.in_force import DeadSetting, InForce, Why

AROUND = (
    "HorizontalPodAutoscaler", "ScaledObject", "PodDisruptionBudget", "Service", "Ingress", "Route",
    "VirtualService", "PersistentVolumeClaim", "ConfigMap",
)  # fmt: skip
_LARGEST_SETTINGS = 2**16
_OF_ONE_POD = re.compile(r"pod-template-hash$|/pod-name$|revision-hash$|^deployment$")
_PINS = {"cluster-autoscaler.kubernetes.io/safe-to-evict": "false", "karpenter.sh/do-not-disrupt": "true"}
_MOST_HOST_TEXT = 2000
_DATABASE_SUFFIXES = ("", "-rw", "-r", "-app", "-superuser", "-primary", "-pooler")
Held = tuple[KubeObject, Origin]


@dataclass
class Owner:
    """A workload, or a part of a values file or custom resource that stands for one."""

    namespace: str | None
    kind: str
    name: str
    origin: Origin
    labels: Mapping[str, object] = field(default_factory=dict)
    # By container, or under None for the whole.
    found: dict[str | None, list[Found]] = field(default_factory=lambda: defaultdict(list))
    # The words in each container's variables, some of which name hosts.
    hosts: dict[str | None, set[str]] = field(default_factory=dict)
    services: set[str] = field(default_factory=set)
    may_be_reached: bool = False

    @property
    def subject(self) -> str:
        return "/".join(filter(None, (self.namespace, self.kind, self.name)))

    def is_beside(self, obj: KubeObject, origin: Origin) -> bool:
        """What names no namespace goes with what is declared in the same place."""
        namespace = dig(obj, "metadata", "namespace")
        if namespace and self.namespace:
            return bool(namespace == self.namespace)
        return _home(origin) == _home(self.origin)


class Platform:
    """Call `add` for each object, in any order, and then `rows`."""

    def __init__(
        self, catalogue: Catalogue, images: Callable[[str, str, str], Image] = lambda *_: Image()
    ) -> None:
        self._catalogue, self._images = catalogue, images
        self._workloads: list[Held] = []
        self._around: dict[str, list[Held]] = defaultdict(list)
        self._by_name: dict[tuple[str, str], list[Held]] = defaultdict(list)
        self.owners: list[Owner] = []
        self.dead: list[DeadSetting] = []

    def add(self, obj: KubeObject, origin: Origin) -> None:
        kind, name = str(obj.get("kind")), dig(obj, "metadata", "name")
        if not name or not (kind in AROUND or is_workload(obj)):
            return
        # Only what is read is kept, since a cluster has thousands.
        metadata = {
            key: obj["metadata"].get(key) for key in ("name", "namespace", "annotations", "ownerReferences")
        }
        kept = {
            "kind": kind,
            "metadata": metadata,
            "spec": obj.get("spec"),
            "data": _settings_only(obj.get("data")),
        }
        (self._around[kind] if kind in AROUND else self._workloads).append((kept, origin))
        self._by_name[kind, str(name)].append((kept, origin))

    def forget(self, kind: str) -> None:
        self._around.pop(kind, None)
        self._workloads = [held for held in self._workloads if held[0]["kind"] != kind]
        self._by_name = defaultdict(
            list, {key: some for key, some in self._by_name.items() if key[0] != kind}
        )

    def rows(self) -> Iterator[InForce | Selection]:
        self.owners += [self._workload(obj, origin) for obj, origin in self._workloads]
        index = _Index(self.owners)
        self._scale(index)
        for kind in ("Service", "PodDisruptionBudget"):
            for obj, origin in self._around[kind]:
                self._select(obj, origin, index)
        for kind in ("Ingress", "Route", "VirtualService"):
            for obj, origin in self._around[kind]:
                self._route(obj, origin, index)
        databases = [
            one
            for one in self.owners
            if any(found.kind == "max_connections" for some in one.found.values() for found in some)
        ]
        for owner in self.owners:
            yield from self._rows_of(owner, databases)
            if owner.kind in ("Deployment", "StatefulSet", "Rollout", "DeploymentConfig"):
                yield Selection(
                    side=owner.origin.side,
                    env=owner.origin.env,
                    kind=owner.kind,
                    name=owner.name,
                    namespace=owner.namespace,
                    root=owner.origin.root,
                    is_selected=bool(owner.services) or (None if owner.may_be_reached else False),
                    services=len(self._around["Service"]),
                )

    def _workload(self, obj: KubeObject, origin: Origin) -> Owner:
        catalogue, pod, metadata = self._catalogue, template_path(obj), obj["metadata"]
        labels = dig(obj, *pod[:-1], "metadata", "labels")
        namespace = str(metadata["namespace"]) if metadata["namespace"] else None
        owner = Owner(
            namespace, obj["kind"], str(metadata["name"]), origin, labels if isinstance(labels, dict) else {}
        )
        owner.found[None] += in_fields(catalogue, obj["kind"], obj, (), origin, "template")
        owner.found[None] += in_fields(catalogue, "pod", obj, pod, origin, "template")
        self._claims(owner, obj)
        marks = dig(obj, *pod[:-1], "metadata", "annotations")
        if any(spelled(dig(marks, key)) == value for key, value in _PINS.items()):
            owner.found[None] += in_settings(catalogue, [Setting("do not evict", "1", Place, "default")])
        ports = (
            port for one in mappings(dig(obj, *pod, "containers")) for port in mappings(one.get("ports"))
        )
        owner.may_be_reached = (
            bool(dig(obj, *pod, "hostNetwork")) or not labels or any("hostPort" in one for one in ports)
        )
        for path, role, container in containers_of(dig(obj, *pod)):
            if role == "init" and origin.side == "live":
                continue
            name, at = str(container.get("name")), (*pod, *path)
            image = self._images(str(container.get("image")), owner.name, name)
            process = Process(obj, at, origin, partial(self._config_map, owner), image)
            settings = list(in_settings(catalogue, process.settings()))
            owner.found[name] += [*settings, *in_fields(catalogue, "container", obj, at, origin, "template")]
            if any(one.kind == "pool" for one in settings):
                texts = (text.value[:_MOST_HOST_TEXT] for text in process.variables.values())
                owner.hosts[name] = set(re.findall(r"[a-z0-9][a-z0-9.-]*", " ".join(texts)))
            if origin.side == "declared":
                self.dead += self._dead_in(process, settings)
        for path, home in misplaced(obj) if origin.side == "declared" else ():
            self.dead += _dead(
                origin.locate(path), str(path[-1]), _first_figure(dig(obj, *path)), "misplaced", home
            )
        return owner

    def _dead_in(self, process: Process, settings: list[Found]) -> Iterator[DeadSetting]:
        for name, earlier, later in process.shadowed:
            # A chart's default that the release's own variables replace is how that is done.
            if is_tuning(name, earlier.value) and (place := earlier.locate(0)).path == later.locate(0).path:
                yield from _dead(
                    place, name, earlier.value, "overridden", f"line {later.locate(0).line} sets it again"
                )
        for name, text in process.unused:
            for found in in_settings(
                self._catalogue, [setting_of(one, text.locate, text.basis) for one in options_in(text.value)]
            ):
                yield from _dead(
                    found.place,
                    f"{name} {found.name}",
                    found.text,
                    "unused",
                    "its command runs java without it",
                )
        heaps = [one for one in settings if one.name == "-Xmx"]
        for one in heaps[:-1]:
            if one.value != (heap := heaps[-1]).value and one.basis != "image":
                yield from _dead(one.place, one.name, one.text, "overridden", f"a later -Xmx{heap.text} wins")

    def _claims(self, owner: Owner, obj: KubeObject) -> None:
        for index, claim in enumerate(mappings(dig(obj, "spec", "volumeClaimTemplates"))):
            found = in_fields(
                self._catalogue,
                "claim",
                obj,
                ("spec", "volumeClaimTemplates", index),
                owner.origin,
                "template",
            )
            owner.found[None] += (
                replace(one, item=f"{dig(claim, 'metadata', 'name')}-{owner.name}") for one in found
            )
        for volume in mappings(dig(obj, *template_path(obj), "volumes")):
            name = str(dig(volume, "persistentVolumeClaim", "claimName"))
            for claim, origin in self._beside(owner, "PersistentVolumeClaim", name):
                owner.found[None] += (
                    replace(one, item=name)
                    for one in in_fields(self._catalogue, "claim", claim, (), origin, "object")
                )

    def _beside(self, owner: Owner, kind: str, name: str) -> list[Held]:
        """Of several of one name, only the one from the same root can be relied on."""
        found = [held for held in self._by_name.get((kind, name), ()) if owner.is_beside(*held)]
        own = [held for held in found if held[1].root == owner.origin.root] or found
        return own if len(own) == 1 else []

    def _config_map(self, owner: Owner, name: str) -> dict[str, Text]:
        found = self._beside(owner, "ConfigMap", name)
        return {
            key: text_at(obj, ("data", key), origin, "config") for obj, origin in found for key in obj["data"]
        }

    def _scale(self, index: "_Index") -> None:
        for kind in ("HorizontalPodAutoscaler", "ScaledObject"):
            for obj, origin in self._around[kind]:
                target, name = dig(obj, "spec", "scaleTargetRef"), str(obj["metadata"]["name"])
                # KEDA's own object has the bounds, and names the autoscaler that it makes.
                if (
                    (maker := controller_of(obj))
                    and maker.kind == "ScaledObject"
                    and self._around["ScaledObject"]
                ):
                    continue
                item = name if kind != "ScaledObject" else f"keda-hpa-{name}"
                found = [
                    replace(one, item=item)
                    for one in in_fields(self._catalogue, kind, obj, (), origin, "object")
                ]
                for owner in index.named(str(dig(target, "name")), obj, origin):
                    if owner.kind == (dig(target, "kind") or "Deployment"):
                        owner.found[None] += found

    def _select(self, obj: KubeObject, origin: Origin, index: "_Index") -> None:
        selector = dig(obj, "spec", "selector")
        is_service, name = obj["kind"] == "Service", str(obj["metadata"]["name"])
        labels = selector if is_service else dig(selector, "matchLabels")
        if not (isinstance(labels, dict) and labels) or dig(selector, "matchExpressions"):
            return
        # Controllers give each pod these, so no template has them.
        labels = {key: value for key, value in labels.items() if not (is_service and _OF_ONE_POD.search(key))}
        fitting = index.labelled(labels) if labels else []
        owners = _nearest(fitting, obj, origin)
        for owner in fitting if is_service and origin.side == "declared" else ():
            owner.may_be_reached |= not (owner.namespace and obj["metadata"]["namespace"]) or owner.is_beside(
                obj, origin
            )
        for owner in owners if is_service else ():
            index.serve(name, owner)
        # A budget over several workloads counts all their pods.
        for owner in owners if is_service or len({one.subject for one in owners}) == 1 else ():
            owner.found[None] += (replace(one, item=name) for one in self._of_object(obj, origin))

    def _route(self, obj: KubeObject, origin: Origin, index: "_Index") -> None:
        name, spec = str(obj["metadata"]["name"]), obj["spec"]
        routes: list[tuple[Iterable[object], Iterable[Found]]] = []
        if obj["kind"] == "VirtualService":
            for number, route in enumerate(mappings(dig(spec, "http"))):
                hosts = [
                    str(dig(one, "destination", "host")).partition(".")[0]
                    for one in mappings(route.get("route"))
                ]
                found = in_fields(self._catalogue, "route", obj, ("spec", "http", number), origin, "object")
                routes.append((hosts, [replace(one, item=f"{name}-{number}") for one in found]))
        else:
            paths = (
                path for rule in mappings(dig(spec, "rules")) for path in mappings(dig(rule, "http", "paths"))
            )
            backends = [dig(spec, "defaultBackend"), *(path.get("backend") for path in paths)]
            services = [
                dig(spec, "to", "name"),
                *(dig(one, "service", "name") or dig(one, "serviceName") for one in backends),
            ]
            routes.append((services, [replace(one, item=name) for one in self._of_object(obj, origin)]))
        for hosts_, some in routes:
            owners = {id(one): one for host in hosts_ for one in index.serving(str(host), obj, origin)}
            for owner in owners.values():
                owner.found[None] += some

    def _of_object(self, obj: KubeObject, origin: Origin) -> list[Found]:
        annotations = (
            obj["metadata"]["annotations"] if isinstance(obj["metadata"]["annotations"], dict) else {}
        )
        settings = []
        for key in annotations:
            text = text_at(obj, ("metadata", "annotations", key), origin, "object")
            settings.append(Setting(key, text.value, partial(text.locate, 0), "object"))
            if key.endswith("attributes"):
                settings += (setting_of(one, text.locate, "object") for one in options_in(text.value))
        found = [
            *in_settings(self._catalogue, settings),
            *in_fields(self._catalogue, obj["kind"], obj, (), origin, "object"),
        ]
        named = dig(obj, "spec", "ingressClassName") or annotations.get("kubernetes.io/ingress.class")
        hints = " ".join((str(named), *annotations))
        for name, kind in self._catalogue.kind.items() if obj["kind"] == "Ingress" else ():
            is_of_class = kind.default_for and re.search(rf"\b{re.escape(kind.default_for)}\b", hints)
            if (
                is_of_class
                and all(one.kind != name for one in found)
                and (value := amount(kind, kind.default or "", next(iter(kind.keys.values()), "")))
            ):
                place = origin.locate(("metadata", "annotations") if annotations else ("metadata",))
                found.append(Found(name, kind.title, kind.default or "", value, place, "class default"))
        return found

    def _rows_of(self, owner: Owner, databases: list[Owner]) -> Iterator[InForce]:
        origin = owner.origin
        is_literal = origin.side == "declared" and not origin.renderer
        is_scaled = any(one.kind == "hpa_max" for one in owner.found[None])
        for container, found in owner.found.items():
            used = [one for one in databases if _is_named(one, owner, owner.hosts.get(container, set()))]
            winners = {
                (one.kind, (one.item or one.name) if self._catalogue.kind[one.kind].several else None): one
                for one in found
            }
            for one in winners.values():
                if one.kind == "replicas" and is_scaled and origin.side == "live":
                    continue
                yield InForce(
                    side=origin.side,
                    env=origin.env,
                    namespace=owner.namespace,
                    workload_kind=owner.kind,
                    workload=owner.name,
                    container=container,
                    kind=one.kind,
                    item=one.item,
                    name=one.name,
                    text=one.text,
                    value=one.value,
                    basis="literal" if is_literal and one.basis == "template" else one.basis,
                    database=used[0].subject
                    if one.kind == "pool" and len({one.subject for one in used}) == 1
                    else None,
                    root=origin.root,
                    repo=origin.repo,
                    path=one.place.path,
                    line=one.place.line or None,
                )


class _Index:
    def __init__(self, owners: list[Owner]) -> None:
        self._by_name: dict[str, list[Owner]] = defaultdict(list)
        self._by_label: dict[tuple[str, str], list[Owner]] = defaultdict(list)
        self._by_service: dict[str, list[Owner]] = defaultdict(list)
        for owner in owners:
            self._by_name[owner.name].append(owner)
            for key, value in owner.labels.items() if owner.kind not in ("Job", "CronJob") else ():
                self._by_label[key, spelled(value)].append(owner)

    def named(self, name: str, obj: KubeObject, origin: Origin) -> list[Owner]:
        return _nearest(self._by_name.get(name, []), obj, origin)

    def labelled(self, labels: Mapping[str, object]) -> list[Owner]:
        fewest = min(
            (self._by_label.get((key, spelled(value)), []) for key, value in labels.items()), key=len
        )
        return [
            one
            for one in fewest
            if all(spelled(one.labels.get(key)) == spelled(value) for key, value in labels.items())
        ]

    def serve(self, service: str, owner: Owner) -> None:
        owner.services.add(service)
        self._by_service[service].append(owner)

    def serving(self, service: str, obj: KubeObject, origin: Origin) -> list[Owner]:
        return _nearest(self._by_service.get(service, []), obj, origin)


def _nearest(owners: list[Owner], obj: KubeObject, origin: Origin) -> list[Owner]:
    """Two overlays or charts that each declare a workload are two ways to deploy it, and do not mix."""
    beside = [owner for owner in owners if owner.is_beside(obj, origin)]
    return [one for one in beside if _home(one.origin) == _home(origin)] or [
        one for one in beside if len({(other.subject, _home(other.origin)) for other in beside}) == 1
    ]


def _home(origin: Origin) -> str | None:
    return origin.root and re.sub(r"[^/]*\.(?:ya?ml|json|j2|tpl|tmpl)$", "", origin.root)


def _is_named(database: Owner, client: Owner, hosts: set[str]) -> bool:
    names = {
        *database.services,
        *(database.name + suffix for suffix in _DATABASE_SUFFIXES[database.kind != "postgresql" :]),
    }
    is_near = client.namespace == database.namespace and (
        client.namespace or _home(client.origin) == _home(database.origin)
    )
    qualified = tuple(f"{name}.{database.namespace}." for name in names)
    return database is not client and any(
        (is_near and host in names) or f"{host}.".startswith(qualified) for host in hosts
    )


def _settings_only(data: object) -> dict[str, object]:
    return (
        {key: value for key, value in data.items() if len(str(value)) <= _LARGEST_SETTINGS}
        if isinstance(data, dict)
        else {}
    )


def _first_figure(value: object) -> str:
    return found[0] if (found := re.search(r"(?<![\w/])\d[\w.]{0,12}", spelled(value))) else "..."


def _dead(place: Place, name: str, text: str, why: Why, detail: str) -> list[DeadSetting]:
    lines = [place.line] if place.line else []
    return (
        [
            DeadSetting(
                path=place.path, line=place.line, lines=lines, name=name, text=text, why=why, detail=detail
            )
        ]
        if place.path
        else []
    )
