"""What answers a probe, and so which dependencies can fail it."""

import re

from trueup.measures.readiness.dependency_names import known_kind, labelled
from trueup.measures.readiness.spring_health import Answer, Record, spring_answer


def probe_answer(probe: Record, spring: list[Record], routes: list[Record]) -> Answer:
    answer = Answer(basis=None if probe["doubt"] else "the probe itself")
    if path := probe["http_path"]:
        found = spring_answer(path, spring, probe["overrides"], probe["variables"]) if spring else None
        answer = found or _route_answer(path, routes)
    for host, program in probe["hosts"].items():
        answer.gates.append(labelled(known_kind(program) or known_kind(host.partition(".")[0]), host))
        answer.basis = f"the probe's {program} to another host"
    answer.doubt = answer.doubt or probe["doubt"]
    return answer


def _route_answer(path: str, routes: list[Record]) -> Answer:
    def under_prefix(route: Record) -> bool:
        prefix = route["prefix"] and route["prefix"].strip("/")
        start = r"(?:/[\w-]+){0,2}" if prefix == "*" else f"/{re.escape(prefix)}" if prefix else ""
        return bool(re.fullmatch(rf"{start}(?:/v\d+)?{re.escape(route['route'].rstrip('/'))}/?", path))

    matching = [one for one in routes if one["route"] == (path.rstrip("/") or "/")]
    matching = matching or list(filter(under_prefix, routes))
    if not matching:
        return Answer(doubt=f"no handler of {path} was read, and a path alone proves nothing")
    route = max(matching, key=lambda one: len(one["route"]))
    basis = f"the NestJS route {route['route']}"
    if any(one["route"] == route["route"] and one["gates"] != route["gates"] for one in matching):
        return Answer(basis=basis, doubt=f"several controllers serve {route['route']}", place=route)
    return Answer(list(route["gates"]), list(route["reports"]), basis, route["doubt"], route)
