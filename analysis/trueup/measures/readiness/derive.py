"""Join each probe to the code that answers it, and hold the result against the policy."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from trueup.config.readiness import ReadinessPolicy
from trueup.measures.environments.names import usual_spelling
from trueup.measures.readiness.dependency_names import fits
from trueup.measures.readiness.probe_answers import probe_answer
from trueup.measures.readiness.spring_health import Record
from trueup.measures.registry import derives
from trueup.store.database import Database
from trueup.tables.readiness import GateState, ProbeDependencies, ReadinessRule

_PROBES = """
    SELECT t.*, p.handler, concat_ws('/', t.namespace, t.workload_kind, t.workload) AS subject
    FROM internal.probe_targets AS t
    JOIN probes AS p USING (source, workload_kind, workload, container, type)
    WHERE (p.env, p.root, p.namespace) IS NOT DISTINCT FROM (t.env, t.root, t.namespace)
"""
_CONTAINERS = """
    SELECT *, concat_ws('/', namespace, workload_kind, workload) AS subject
    FROM containers WHERE role = 'main' AND workload_kind NOT IN ('Job', 'CronJob')
    ORDER BY side DESC, source, root, container
"""
_HEALTH_REPORTS = """
    SELECT h.*, s.live, s.captured_at FROM health_reports AS h LEFT JOIN sources AS s USING (source)
    ORDER BY component
"""
_SIDECAR = re.compile(r"proxy|sidecar|exporter|envoy|agent|collector|fluent|daprd|nginx|pgbouncer")
_PLACE = ("repo", "path", "line")


def _grouped(rows: Iterable[Record], *columns: str) -> dict[tuple[Any, ...], list[Record]]:
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row[column] for column in columns)].append(row)
    return groups


def _workloads(db: Database) -> Iterator[tuple[Record, Record]]:
    """Each workload's own container, with its service. A live workload hides its declaration."""
    services: dict[tuple[str | None, str], Record] = {}
    for service in db.rows("SELECT * FROM services ORDER BY env, service"):
        for subject in service["workloads"]:
            services[service["env"], subject] = service
            services.setdefault((None, "/".join(subject.split("/")[-2:])), service)
    live, seen = set(), set()
    for containers in _grouped(db.rows(_CONTAINERS), "source", "root", "env", "subject").values():
        app = min(
            containers,
            key=lambda one: (one["container"] != one["workload"], bool(_SIDECAR.search(one["container"]))),
        )
        name, env = f"{app['workload_kind']}/{app['workload']}", usual_spelling(app["env"] or "")
        if app["side"] == "live":
            live |= {(env, name), ("", name)}
        elif (env, name) in live:
            continue
        if (app["env"], app["subject"]) not in seen:
            seen.add((app["env"], app["subject"]))
            unmatched = {"service": app["workload"], "repo": None, "code_service": None}
            yield app, services.get((app["env"], app["subject"])) or services.get((None, name), unmatched)


def _policy(db: Database, service: str) -> ReadinessPolicy:
    """Each list of the service replaces the default's, and takes its entries out of the opposite one."""
    default = db.config.readiness
    if service not in db.config.service:
        return default
    own = db.config.service[service].readiness
    kept = {
        "must": [one for one in default.must if not any(fits(word, one) for word in own.never)],
        "never": [one for one in default.never if not any(fits(word, one) for word in own.must)],
    }
    return default.model_copy(update=kept | own.model_dump(exclude_unset=True))


@derives(ProbeDependencies)
def probe_dependencies(db: Database) -> Iterator[ProbeDependencies]:
    probes = _grouped(db.rows(_PROBES), "source", "root", "env", "subject")
    spring = _grouped(db.rows("SELECT * FROM internal.spring_health ORDER BY path, line"), "repo", "service")
    routes = _grouped(db.rows("SELECT * FROM health_routes ORDER BY path, line"), "repo", "service")
    for used in db.rows("SELECT DISTINCT repo, service, library FROM library_uses"):
        routes[used["repo"], used["service"]] += routes[used["repo"], used["library"]]
    for app, service in _workloads(db):
        own = probes[app["source"], app["root"], app["env"], app["subject"]]
        allowed = _policy(db, service["service"]).liveness_allows
        for probe in own:
            is_app = probe["container"] == app["container"]
            code = (service["repo"], service["code_service"]) if is_app else (None, None)
            answer = probe_answer(probe, spring[code], routes[code])
            gates = sorted(set(answer.gates))
            twins = (one for one in own if one["container"] == probe["container"] and one is not probe)
            yield ProbeDependencies(
                env=app["env"],
                subject=app["subject"],
                container=probe["container"],
                is_app=is_app,
                service=service["service"],
                type=probe["type"],
                handler=probe["handler"],
                shared=bool(probe["http_path"]) and any(one["handler"] == probe["handler"] for one in twins),
                gates=gates,
                not_allowed=[one for one in gates if not any(fits(word, one) for word in allowed)],
                reports=sorted(set(answer.reports) - set(gates)),
                basis=answer.basis,
                doubt=answer.doubt,
                probe_place=f"{probe['path']}:{probe['line']}"
                if probe["line"] and answer.place and "path" in answer.place
                else None,
                source=probe["source"],
                **_place(answer.place if answer.place and "path" in answer.place else probe),
            )


def _place(row: Record) -> dict[str, Any]:
    return {column: row[column] for column in _PLACE}


@derives(ReadinessRule)
def readiness_rules(db: Database) -> Iterator[ReadinessRule]:
    named = {name for name, one in db.config.service.items() if one.readiness.must or one.readiness.never}
    if not (named or db.config.readiness.must or db.config.readiness.never):
        return
    probes = _grouped(db.rows("SELECT * FROM probe_dependencies WHERE type = 'readiness'"), "env", "subject")
    listed = _grouped(_fresh_health_reports(db), "env", "service")
    nowhere = dict.fromkeys(("env", "source", *_PLACE))
    found = list(_workloads(db))
    for name in sorted(named - {service["service"] for _, service in found}):
        found.append((nowhere | {"subject": name}, {"service": name, "code_service": None}))
    for app, service in found:
        name = service["service"]
        policy, own = _policy(db, name), probes[app["env"], app["subject"]]
        # The default's `must` is for your own services, not for the database that runs beside them.
        must = policy.must if service["code_service"] or name in db.config.service else []
        for word in [*must, *policy.never]:
            state, detail, place = _state(word, app, own)
            if state == "unknown":
                state, detail = _as_listed(word, listed[app["env"], name] or listed[None, name], detail)
            yield ReadinessRule(
                env=app["env"],
                subject=app["subject"],
                service=name,
                named=name in named,
                rule="must" if word in must else "never",
                dependency=word,
                state=state,
                detail=detail,
                source=app["source"],
                **_place(place),
            )


def _fresh_health_reports(db: Database) -> list[Record]:
    """An endpoint is not among the check's needs, so nothing else sets a stale answer aside."""
    return [report for report in db.rows(_HEALTH_REPORTS) if not db.has_timed_out(report)]


def _state(word: str, app: Record, probes: list[Record]) -> tuple[GateState, str, Record]:
    if not app["source"]:
        return "unknown", "no workload matches the service; set its `workload`", app
    for probe in probes:
        if any(fits(word, one) for one in probe["gates"]):
            return "gates", probe["basis"], probe
    own = next((probe for probe in probes if probe["is_app"]), None)
    if not own:
        return "absent", "no readiness probe", app
    if own["doubt"]:
        return "unknown", own["doubt"], own
    return "report-only" if any(fits(word, one) for one in own["reports"]) else "absent", own["basis"], own


def _as_listed(word: str, components: list[Record], doubt: str) -> tuple[GateState, str]:
    """A listing proves one thing: what is down while the endpoint is up does not gate it."""
    listed = [one for one in components if fits(word, one["component"])]
    if listed and all(one["status"] == "down" and one["overall"] == "up" for one in listed):
        return "report-only", "its health JSON, which is up while that is down"
    if listed:
        return "unknown", f"its health JSON lists {listed[0]['component']}, which may be report-only"
    return "unknown", f"its health JSON does not list {word}; {doubt}" if components else doubt
