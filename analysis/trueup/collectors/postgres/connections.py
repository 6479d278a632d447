"""How many connections the server allows, and how many it has."""

from typing import Any

import psycopg
from psycopg import sql

from trueup.collectors.postgres.server import Server
from trueup.tables.in_force import InForce, Usage

_QUERY = sql.SQL(
    "SELECT current_setting('max_connections') AS allowed, sum(numbackends) AS connected "
    "FROM pg_stat_database"
)


def read_connections(server: Server, env: str, name: str) -> list[InForce | Usage]:
    try:
        with server.reading():
            row = server.one(_QUERY)
    except psycopg.Error:
        return []
    whose: dict[str, Any] = {"env": env, "namespace": None, "workload_kind": "PostgreSQL", "workload": name}
    limit: dict[str, Any] = {"kind": "max_connections", "name": "max_connections", "text": row["allowed"]}
    count = float(row["connected"])
    return [
        InForce(side="live", value=float(row["allowed"]), basis="template", **limit, **whose),
        Usage(reading="connections", query="connected", lowest=count, highest=count, total=count, **whose),
    ]
