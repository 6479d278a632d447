"""What each ServiceMonitor and PodMonitor selects, among the objects that git declares."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from trueup.collectors.cluster.rows.objects import dig, mappings
from trueup.collectors.cluster.rows.values import spelled
from trueup.collectors.cluster.rows.workloads import WORKLOAD_KINDS, template_path
from trueup.collectors.repo.alerting.selection import (
    all_of,
    any_of,
    is_placeholder,
    same,
    selector_text,
    selects,
)
from trueup.collectors.repo.alerting.stack import Member, Stack
from trueup.tables.alert_delivery import Monitor

OF_SERVICES, OF_PODS = ("ServiceMonitor", "VMServiceScrape"), ("PodMonitor", "VMPodScrape")
# A mesh adds these to a pod as it is admitted.
_INJECTED_PORT = re.compile(r"envoy|istio|linkerd|dapr|vault|proxy")
_NAME_SUFFIX = re.compile(r"(?:-(?:service-?monitor|pod-?monitor|monitor|monitoring|metrics|sm))+$")


@dataclass(frozen=True)
class _Candidate:
    """A Service, or a workload's pods."""

    member: Member
    labels: Any
    ports: list[str]


def monitor_rows(stack: Stack, has_other_scrapers: Callable[[], bool]) -> Iterator[Monitor]:
    for kinds, candidates in ((OF_SERVICES, _services), (OF_PODS, _pods)):
        found = list(candidates(stack)) if stack.of(*kinds) else []
        for monitor in stack.of(*kinds):
            if monitor.origin.env == stack.env and monitor.name and not is_placeholder(monitor.name):
                yield _row(monitor, found, stack, has_other_scrapers)


def _services(stack: Stack) -> Iterator[_Candidate]:
    for one in stack.of("Service"):
        yield _Candidate(one, one.labels, _port_names(one.spec("ports")))


def _pods(stack: Stack) -> Iterator[_Candidate]:
    for one in stack.of(*WORKLOAD_KINDS):
        template = dig(one.declared.obj, *template_path(one.declared.obj)[:-1])
        groups = (mappings(dig(template, "spec", key)) for key in ("containers", "initContainers"))
        ports = [name for group in groups for each in group for name in _port_names(each.get("ports"))]
        yield _Candidate(one, dig(template, "metadata", "labels"), ports)


def _port_names(ports: Any) -> list[str]:
    return [spelled(port["name"]) for port in mappings(ports) if port.get("name")]


def _row(
    monitor: Member, candidates: list[_Candidate], stack: Stack, has_others: Callable[[], bool]
) -> Monitor:
    selector = monitor.spec("selector")
    answers = [(one, all_of([_in_reach(monitor, one), selects(selector, one.labels)])) for one in candidates]
    selected = [one for one, answer in answers if answer]
    key = "endpoints" if monitor.kind in OF_SERVICES else "podMetricsEndpoints"
    wanted = {
        spelled(one["port"]): at for at, one in enumerate(mappings(monitor.spec(key))) if one.get("port")
    }
    offered = sorted({port for one, answer in answers if answer is not False for port in one.ports})
    missing = [port for port in wanted if selected and any_of(same(port, one) for one in offered) is False]
    near, near_miss = (
        (None, None) if any(answer is not False for _, answer in answers) else _near(monitor, candidates)
    )
    involved = [monitor, *(one.member for one in (*selected, near) if one)]
    doubt = next((one.doubt for one in involved if one.doubt), None)
    if monitor.kind in OF_PODS and any(map(_INJECTED_PORT.search, missing)):
        doubt = "its port may belong to a sidecar that is injected"
    elif missing and not (
        selector_text(selector) and any(_is_beside(monitor, one.member) for one in selected)
    ):
        doubt = "it may also select objects that are not in git"
    servers = stack.of("Prometheus", "PrometheusAgent") if not monitor.kind.startswith("VM") else []
    passed_over = _passed_over(monitor, servers, stack)
    where = monitor.where()

    def line_of(*path: str | int) -> int | None:
        there = monitor.where("spec", *path)
        return there["line"] if there["path"] == where["path"] else None

    return Monitor(
        env=stack.env,
        namespace=None if is_placeholder(monitor.namespace) else monitor.namespace,
        kind=monitor.kind,
        name=monitor.name,
        selector=selector_text(selector),
        selected=sorted({f"{one.member.kind} {one.member.name}" for one in selected}),
        near_miss=near_miss,
        ports=list(wanted),
        missing_ports=missing,
        offered_ports=offered,
        jobs=sorted({_job(monitor, one) for one in (*selected, near) if one} or {monitor.name}),
        servers=len(servers),
        passed_over=passed_over if passed_over and not has_others() else None,
        doubt=doubt,
        selector_line=line_of("selector"),
        port_line=line_of(key, wanted[missing[0]], "port") if missing else None,
        **where,
    )


def _is_beside(monitor: Member, other: Member) -> bool:
    return monitor.origin.root == other.origin.root or monitor.namespace == other.namespace


def _in_reach(monitor: Member, candidate: _Candidate) -> bool | None:
    if monitor.spec("namespaceSelector", "any") is True:
        return True
    named, there = monitor.spec("namespaceSelector", "matchNames"), candidate.member.namespace
    names = named if isinstance(named, list) and named else [monitor.namespace]
    if names == [there] or (None in (*names, there) and monitor.origin.root == candidate.member.origin.root):
        # One deployer puts both wherever it puts them.
        return True
    return any_of(same(name, there) if name and there else None for name in names)


def _near(monitor: Member, candidates: list[_Candidate]) -> tuple[_Candidate | None, str | None]:
    """Without one, what it selects may be made by an operator, or be declared elsewhere."""
    selector, own_name = monitor.spec("selector"), _NAME_SUFFIX.sub("", monitor.name)
    for one in candidates:
        member = one.member
        named = f"{member.kind} {member.name}"
        is_namesake = _NAME_SUFFIX.sub("", member.name) == own_name
        if not _in_reach(monitor, one):
            if is_namesake and selects(selector, one.labels):
                return one, f"{named} has the labels, but is in {member.namespace}, where it does not look"
        elif member.kind == "Service" and selects(selector, member.spec("selector")):
            return one, f"those are labels of the pods behind {named}, and not of the Service itself"
        elif is_namesake:
            own = selector_text({"matchLabels": one.labels}) or "no labels"
            return one, f"{named} has {own}"
    return None, None


def _job(monitor: Member, candidate: _Candidate) -> str:
    if named := dig(candidate.labels, spelled(monitor.spec("jobLabel"))):
        return spelled(named)
    return candidate.member.name if monitor.kind in OF_SERVICES else f"{monitor.namespace}/{monitor.name}"


def _passed_over(monitor: Member, servers: list[Member], stack: Stack) -> str | None:
    key = "serviceMonitor" if monitor.kind in OF_SERVICES else "podMonitor"
    reasons = []
    for server in servers:
        selector = server.spec(f"{key}Selector")
        if server.doubt or monitor.doubt:
            return None
        if server.is_values and not selector and server.spec(f"{key}SelectorNilUsesHelmValues") is not False:
            own = spelled(dig(monitor.labels, "release"))
            # Flux may put a namespace before the release's name.
            if own and (own.endswith(server.release or "") or is_placeholder(own)):
                return None
            reasons.append(
                f"kube-prometheus-stack takes only those labelled release={server.release or 'NAME'}"
            )
        elif stack.takes_in(server, key, monitor) is not False:
            return None
        elif selector is None and not server.is_values:
            reasons.append(f"{server.kind} {server.name} has no {key}Selector, and so takes none")
        elif selects(selector, monitor.labels) is False:
            reasons.append(f"{key}Selector asks for {selector_text(selector)}")
        else:
            reasons.append(f"{key}NamespaceSelector leaves out {monitor.namespace}")
    return "; ".join(dict.fromkeys(reasons)) or None
