"""Readings whose series come from real programs under load."""

import sys
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from tests.constants.objects import deployment, text
from tests.lab.postgres import OWNER, Postgres
from tests.lab.programs import program
from tests.lab.prometheus import Prometheus
from tests.lab.servers import Server, free_ports
from tests.support import write

TIMEOUTS = {"SERVER_REQUEST_TIMEOUT": "250ms", "HTTP_CLIENT_TIMEOUT": "250ms"}


def web_service(stack, folder, seconds):
    port, metrics = free_ports(2)
    command = [
        sys.executable,
        Path(__file__).parents[1] / "lab/slow_service.py",
        port,
        metrics,
        seconds,
    ]
    server = Server(
        list(map(str, command)), ready_url=f"http://127.0.0.1:{port}/", log=folder / f"{port}.log"
    )
    stack.enter_context(server)
    return f"http://127.0.0.1:{port}/", f"127.0.0.1:{metrics}"


def database(stack, folder, connections):
    postgres, address = stack.enter_context(Postgres()), f"127.0.0.1:{free_ports(1)[0]}"
    for _ in range(connections):
        stack.enter_context(postgres.connect())
    env = {"DATA_SOURCE_NAME": f"{postgres.dsn(user=OWNER)}?sslmode=disable"}
    command = [program("prometheus-postgres-exporter"), f"--web.listen-address={address}"]
    stack.enter_context(
        Server(command, ready_url=f"http://{address}/", log=folder / f"{postgres.port}.log", env=env)
    )
    return postgres, address


def test_timeouts_and_connections_under_load(trueup, tmp_path, monkeypatch):
    with ExitStack() as stack:
        urls, targets, labels = [], {}, {}
        for namespace, seconds, connections in (("stale", 0.3, 92), ("healthy", 0, 5)):
            url, targets[f"api-{namespace}"] = web_service(stack, tmp_path, seconds)
            postgres, targets[f"db-{namespace}"] = database(stack, tmp_path, connections)
            urls.append(url)
            monkeypatch.setenv(namespace.upper(), postgres.dsn())
            labels |= {
                f"{name}-{namespace}": {"namespace": namespace, "pod": f"{name}-7c9d8b6f5d-x4k2p"}
                for name in ("api", "db")
            }
            objects = (
                deployment("api", namespace, env=TIMEOUTS),
                deployment("db", namespace, args=["postgres", "-c", "max_connections=100"]),
            )
            write(tmp_path, {f"repo/{namespace}.yaml": text(*objects)})
        server = stack.enter_context(Prometheus(tmp_path / "prometheus", targets=targets, labels=labels))
        server.wait_for("count(up == 1) == 4")
        with ThreadPoolExecutor(64) as pool:
            list(pool.map(lambda url: urllib.request.urlopen(url).read(), urls * 1100))
        time.sleep(2)
        write(
            tmp_path,
            {"trueup.toml": '[env.prod]\npostgres = [{ dsn_env = "STALE" }, { dsn_env = "HEALTHY" }]\n'},
        )
        trueup("collect")
        trueup("scan", "repo", "--env", "prod", "--prometheus", server.url)
    rows = trueup.sql(
        "FROM constants_in_force WHERE kind IN ('server_timeout', 'client_timeout', 'max_connections')"
    )
    found = {(row["namespace"] or row["workload"], row["kind"]): row for row in rows}
    for kind in ("server_timeout", "client_timeout", "max_connections"):
        assert found["stale", kind]["state"] == "outgrown", found["stale", kind]["observed"]
        # Seconds of readings can show that a value is too small, but not that it fits.
        assert found["healthy", kind]["state"] == "unknown"
        assert found["healthy", kind]["observed"].endswith("which is too little to go by")
    assert [found[name, "max_connections"]["state"] for name in ("STALE", "HEALTHY")] == ["outgrown", "fits"]
