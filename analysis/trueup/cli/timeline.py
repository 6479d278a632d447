"""`timeline`."""

import sys
from typing import Annotated

import typer

from trueup.cli import options as o
from trueup.errors import UsageError

_NAMES = """
    SELECT service AS name, service, env FROM services
    UNION SELECT workload, service, env FROM service_workloads
    UNION SELECT concat_ws('/', namespace, workload), service, env FROM service_workloads
    UNION SELECT subject_of(namespace, workload_kind, workload, NULL), service, env FROM service_workloads
"""
_EVENTS = """
    SELECT happened_at, env, kind, subject, detail, ended_at
    FROM service_timeline
    WHERE service = $service AND (env IS NULL OR list_contains($envs, env))
    ORDER BY happened_at, list_position($kinds, kind), env, subject
"""


def timeline(
    service: Annotated[str, typer.Argument(metavar="SERVICE", help="A service, or one of its workloads.")],
    envs: Annotated[
        list[str] | None, typer.Option("--env", metavar="NAME", help="Only this environment. Repeatable.")
    ] = None,
    table_format: o.TableFormat = "table",
    at: o.At = None,
    config: o.ConfigFile = None,
    store: o.StoreFolder = o.DEFAULT_STORE,
) -> None:
    """List a service's commits, syncs, rollouts, rollbacks, kills and alerts, oldest first. Times are UTC."""
    from trueup.api import Analysis, config_for
    from trueup.config.section import suggestion
    from trueup.reports.screen import Screen
    from trueup.reports.tabular import FORMATS
    from trueup.reports.watched import SOURCES, watched
    from trueup.store.folder import Store
    from trueup.store.sandbox import Answer

    snapshots, now, until = Store(store).reaching(at)
    with Analysis(snapshots, now, config_for(Store(store), config)) as analysis:
        known = analysis.db.rows(_NAMES)
        named = [row for row in known if row["name"] == service]
        services = {service} & {row["service"] for row in named} or {row["service"] for row in named}
        if len(services) != 1:
            names = sorted(services or {row["service"] for row in known})
            problem = (
                f"{service} is part of several services" if services else f"there is no service {service}"
            )
            raise UsageError(problem, suggestion(service, names))
        name = services.pop()
        places = sorted({row["env"] for row in known if row["service"] == name and row["env"]})
        if stray := [env for env in envs or () if env not in places]:
            raise UsageError(f"{name} was not seen in {stray[0]}", suggestion(stray[0], places))
        rows = analysis.db.rows(_EVENTS, {"service": name, "envs": envs or places, "kinds": list(SOURCES)})
        rows = [row for row in rows if at is None or row["happened_at"] <= until]
        seen = {kind for env in envs or places for kind in watched(analysis.db, env, name)}
    columns = ["happened_at", "env", "kind", "subject", "detail", *(["ended_at"] * (table_format != "table"))]
    sys.stdout.write(FORMATS[table_format](Answer(columns, [tuple(row[c] for c in columns) for row in rows])))
    seen |= {row["kind"] for row in rows}
    if unseen := [f"{kind}s ({source})" for kind, source in SOURCES.items() if kind not in seen]:
        Screen(sys.stderr).line(f"May be incomplete, as no source showed them all: {', '.join(unseen)}.")
