"""Which code folder, workloads and scrape targets are one service: by config, then label, then name."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from trueup.measures.services.spelling import plain
from trueup.tables.services import MatchedBy

Record = Mapping[str, Any]
_WORKLOAD_LABELS = ("app.kubernetes.io/name", "app", "k8s-app")
_TARGET_LABELS = ("app_kubernetes_io_name", "app", "k8s_app", "service", "kubernetes_name")
# Most must be a word of their own, or Kubernetes' `apiserver` would be a service named `api`.
_DECORATION = re.compile(r"(?<=.)((?i:service|[-_.](svc|server|metrics|headless|deployment))|Server){1,3}$")


@dataclass(frozen=True)
class Configured:
    """What config says of a service."""

    path: str | None = None
    workload: Sequence[str] = ()
    job: Sequence[str] = ()
    owner: str | None = None
    exports: Sequence[str] = ()


@dataclass
class Scrape:
    """The targets of one job that carry the same naming labels."""

    job: str
    labels: dict[str, str]
    targets: int = 0
    up: int = 0

    def could_yield(self, labels: Mapping[str, str]) -> bool:
        """Whether a series with these labels, as far as they are known, may be from these targets."""
        return all(labels.get(label, value) == value for label, value in self.labels.items())


@dataclass
class Matched:
    name: str
    settings: Configured = field(default_factory=Configured)
    code: Record | None = None
    workloads: list[Record] = field(default_factory=list)
    workload_matched_by: MatchedBy | None = None
    scrapes: list[Scrape] = field(default_factory=list)
    job_matched_by: MatchedBy | None = None

    @property
    def aliases(self) -> set[str]:
        folder = [self.code["service"]] if self.code else []
        return {self.name, *folder, *(workload["name"] for workload in self.workloads)}


class Names:
    """Finds a service by a name in any usual spelling. A name that fits two services finds neither."""

    def __init__(self, services: Iterable[Matched]) -> None:
        self._exact: dict[str, set[str]] = defaultdict(set)
        self._stems: dict[str, set[str]] = defaultdict(set)
        for service in services:
            for alias in service.aliases:
                self._exact[plain(alias)].add(service.name)
                self._stems[_stem(alias)].add(service.name)

    def find(self, name: str) -> str | None:
        name = name.rpartition("/")[2]
        found = self._exact.get(plain(name)) or self._stems.get(_stem(name), set())
        return next(iter(found)) if len(found) == 1 else None

    def match(self, things: Sequence[tuple[str, list[str]]]) -> list[tuple[str, MatchedBy] | None]:
        """Match each `(name, label values)`. A label that several named services share names none of them."""
        bearers = defaultdict(set)
        for name, labels in things:
            for label in labels:
                bearers[label].add(self.find(name))
        matches: list[tuple[str, MatchedBy] | None] = []
        for name, labels in things:
            telling = (label for label in labels if len(bearers[label] - {None}) < 2)
            if service := next(filter(None, map(self.find, telling)), None):
                matches.append((service, "label"))
            else:
                matches.append((service, "name") if (service := self.find(name)) else None)
        return matches


def _stem(name: str) -> str:
    return plain(_DECORATION.sub("", name))


def match_services(
    settings: Mapping[str, Configured],
    code: Sequence[Record],
    workloads: Sequence[Record],
    targets: Iterable[Record],
) -> list[Matched]:
    services = {name: Matched(name, one) for name, one in settings.items()}
    _add_code(services, code)
    _add_workloads(services, workloads)
    _add_scrapes(services, _scrapes(targets))
    return sorted(services.values(), key=lambda service: service.name)


def _add_code(services: dict[str, Matched], code: Sequence[Record]) -> None:
    paths = {
        posixpath.normpath(service.settings.path.replace("\\", "/")): service.name
        for service in services.values()
        if service.settings.path
    }
    by_name = Names(service for service in services.values() if not service.settings.path)
    claims = defaultdict(list)
    for folder in code:
        name = paths.get(folder["path"]) or paths.get(f"{folder['repo']}/{folder['path']}".removesuffix("/."))
        if name or folder["kind"] != "library":
            name = name or by_name.find(folder["service"])
            # A namesake of a service whose `path` is elsewhere is another service.
            taken = folder["service"] in services
            claims[name or (_qualified(folder) if taken else folder["service"])].append(folder)
    for name, folders in claims.items():
        for folder in folders:
            own = name if len(folders) == 1 else _qualified(folder)
            services.setdefault(own, Matched(own)).code = folder


def _qualified(folder: Record) -> str:
    return f"{folder['repo']}:{folder['path']}"


def _add_workloads(services: dict[str, Matched], workloads: Sequence[Record]) -> None:
    configured = {name: one.name for one in services.values() for name in one.settings.workload}
    names = Names(service for service in services.values() if not service.settings.workload)
    things = [(one["name"], list(_picked(one["labels"], _WORKLOAD_LABELS).values())) for one in workloads]
    for workload, match in zip(workloads, names.match(things), strict=True):
        own, placed = workload["name"], f"{workload['namespace']}/{workload['name']}"
        if name := configured.get(placed) or configured.get(own):
            match = name, "config"
        name, how = match or (placed if own in services and services[own].settings.workload else own, "name")
        service = services.setdefault(name, Matched(name))
        service.workloads.append(workload)
        service.workload_matched_by = service.workload_matched_by or how


def _scrapes(targets: Iterable[Record]) -> list[Scrape]:
    scrapes: dict[object, Scrape] = {}
    for target in targets:
        # A blackbox probe is labelled like the service that it tries, but yields none of its metrics.
        if "://" in (target["instance"] or ""):
            continue
        job, labels = target["job"] or "", _picked(target["labels"], _TARGET_LABELS)
        scrape = scrapes.setdefault((job, *labels.items()), Scrape(job, labels))
        scrape.targets += 1
        scrape.up += target["health"] == "up"
    return list(scrapes.values())


def _add_scrapes(services: dict[str, Matched], scrapes: list[Scrape]) -> None:
    configured = {job: one.name for one in services.values() for job in one.settings.job}
    names = Names(service for service in services.values() if not service.settings.job)
    things = [(scrape.job, list(scrape.labels.values())) for scrape in scrapes]
    for scrape, (job, labels), match in zip(scrapes, things, names.match(things), strict=True):
        spellings = [*(f"{job}/{label}" for label in labels), job]
        if name := next(filter(None, map(configured.get, spellings)), None):
            match = name, "config"
        own = labels[0] if labels else job
        name, how = match or (
            f"job:{spellings[0]}" if own in services and not _is_bare(services[own]) else own,
            "name",
        )
        service = services.setdefault(name, Matched(name))
        service.scrapes.append(scrape)
        service.job_matched_by = service.job_matched_by or how


def _is_bare(service: Matched) -> bool:
    """Known only from its targets."""
    return bool(service.scrapes) and not (service.code or service.workloads or service.settings.job)


def _picked(labels: Mapping[str, str] | None, keys: Sequence[str]) -> dict[str, str]:
    return {key: labels[key] for key in keys if labels and labels.get(key)}
