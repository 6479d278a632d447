"""One healthy source of each kind, and how each fault is brought upon it."""

import ctypes
import json
import os
import random
import shutil
import ssl
from collections.abc import Callable
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from http.server import BaseHTTPRequestHandler
from unittest import mock

from tests.lab import postgres as postgres_lab
from tests.lab.alertmanager import Alertmanager
from tests.lab.aws import ACCOUNT, serve_aws
from tests.lab.cluster import kubeconfig_of
from tests.lab.objects import booted_pod, deployment, probe
from tests.lab.prometheus import History, Prometheus
from tests.lab.redis import Redis
from tests.lab.relay import Relay, http
from tests.lab.stand_in import listening
from tests.support import write
from trueup.times import clock

GARBAGE = random.Random(10).randbytes(2000)
_BOOT_CHECKS = ["probes/startup-budget-oversized", "probes/startup-budget-tight"]


@dataclass
class Source:
    # Checks whose every pass rests on this source.
    checks: list[str]
    # By name, a context in which the fault holds.
    faults: dict[str, Callable]
    flags: list = field(default_factory=list)
    config: str = ""


def _network_faults(relay, marker, frame=bytes):
    return {
        "refused": relay.refusing,
        "hanging": relay.hanging,
        "cut off": partial(relay.cutting_at, marker),
        "empty": partial(relay.answering, frame(b"")),
        "garbage": partial(relay.answering, frame(GARBAGE)),
    }


def _http_faults(relay, marker, denial=b""):
    denied = partial(relay.answering, http(403, denial))
    return _network_faults(relay, marker, partial(http, 200)) | {"denied": denied}


def _variable(name, value):
    return mock.patch.dict(os.environ, {name: value})


@contextmanager
def _holding(path, content):
    original = path.read_bytes()
    path.write_bytes(content)
    try:
        yield
    finally:
        path.write_bytes(original)


@contextmanager
def _gone(path, aside):
    path.rename(aside)
    try:
        yield
    finally:
        aside.rename(path)


@contextmanager
def unreadable(path):
    mode = path.stat().st_mode
    path.chmod(0)
    try:
        with _bound_by_file_modes():
            yield
    finally:
        path.chmod(mode)


@contextmanager
def _bound_by_file_modes():
    """Root reads any file, unless this thread, and so those it starts, lays down that capability."""
    if os.geteuid():
        yield
        return
    libc, header, sets = ctypes.CDLL(None), (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
    assert libc.capget(header, sets) == 0
    effective, dac_override_and_read_search = sets[0], 0b110
    sets[0] &= ~dac_override_and_read_search
    assert libc.capset(header, sets) == 0
    try:
        yield
    finally:
        sets[0] = effective
        libc.capset(header, sets)


@contextmanager
def _silent_pipe(path):
    with _gone(path, path.with_suffix(".aside")):
        os.mkfifo(path)
        try:
            yield
        finally:
            with suppress(OSError):
                os.close(os.open(path, os.O_WRONLY | os.O_NONBLOCK))
            path.unlink()


def _hanging_git(folder):
    script = f'#!/bin/sh\ncase "$*" in *ls-files*) exec sleep 20;; esac\nexec {shutil.which("git")} "$@"\n'
    (write(folder, {"bin/git": script}) / "bin/git").chmod(0o755)
    return _variable("PATH", f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}")


def _file_faults(path, marker):
    content = path.read_bytes()
    return {
        "denied": partial(unreadable, path),
        "cut off": partial(_holding, path, content[: content.rindex(marker)]),
        "empty": partial(_holding, path, b""),
        "garbage": partial(_holding, path, GARBAGE),
    }


def _checkout(check, folder, name, content, marker):
    repo = write(folder / "repo", {name: content})
    faults = {"refused": partial(_gone, repo, folder / "aside"), "hanging": partial(_hanging_git, folder)}
    return Source([check], faults | _file_faults(repo / name, marker), [repo])


def _booted(namespace):
    api, at = deployment("api", namespace, startup=probe(threshold=9)), datetime(2026, 6, 1, tzinfo=UTC)
    return [api, *(booted_pod(api, suffix, at, seconds=30) for suffix in ("a", "b", "c", "d", "last"))]


def live_cluster(folder, request):
    cluster = request.getfixturevalue("cluster")
    namespace = cluster.new_namespace()
    cluster.apply(*_booted(namespace))
    admin = json.loads(cluster.kubeconfig.read_text())
    tls = ssl.create_default_context(cafile=admin["clusters"][0]["cluster"]["certificate-authority"])
    with Relay(int(cluster.url.rpartition(":")[2]), tls) as relay:

        def through_relay(kubeconfig):
            user = json.loads(kubeconfig.read_text())["users"][0]["user"]
            return json.dumps(kubeconfig_of({"server": f"http://127.0.0.1:{relay.port}"}, user)).encode()

        path = write(folder, {"kubeconfig": through_relay(cluster.kubeconfig)}) / "kubeconfig"
        denied = partial(_holding, path, through_relay(cluster.restricted(["configmaps"])))
        faults = _http_faults(relay, b"-last") | {"denied": denied}
        flags = ["--cluster", "--kubeconfig", path, "-n", namespace]
        yield Source(_BOOT_CHECKS, faults, flags)


def dump(folder, _request):
    path = write(folder, {"dump.json": json.dumps({"kind": "List", "items": _booted("shop")})}) / "dump.json"
    faults = {"refused": partial(_gone, path, folder / "aside"), "hanging": partial(_silent_pipe, path)}
    yield Source(
        _BOOT_CHECKS,
        faults | _file_faults(path, b"-last"),
        ["--dump", path, "--captured-at", clock().isoformat()],
    )


def repository(folder, _request):
    api = deployment("api", liveness={"exec": {"command": ["pg_isready"]}})
    yield _checkout("readiness/liveness-dependency", folder, "api.json", json.dumps(api), b"Probe")


def code(folder, _request):
    handler = "export function pay() {\n  try { send(); } catch (error) { console.error(error); }\n}\n"
    yield _checkout("code/silent-catch", folder, "src/pay.ts", handler, b"error);")


def prometheus(folder, _request):
    rules = {"rules.yaml": "groups: [{name: shop, rules: [{alert: TillStuck, expr: till_open == 0}]}]"}
    with (
        Prometheus(folder, History().add("till_open", since=7200), rules=rules) as server,
        Relay(int(server.url.rpartition(":")[2])) as relay,
    ):
        server.wait_for_rules()
        flags = ["--prometheus", f"http://127.0.0.1:{relay.port}"]
        yield Source(["alerts/cannot-fire", "alerts/unhealthy"], _http_faults(relay, b"till_open"), flags)


def alertmanager(folder, _request):
    rules = {"rules.yaml": "groups: [{name: shop, rules: [{alert: TillStuck, expr: till_open == 0}]}]"}
    receiver = {"name": "pager", "webhook_configs": [{"url": "http://127.0.0.1:1/"}]}
    routing = {"route": {"receiver": "pager"}, "receivers": [receiver]}
    with (
        Alertmanager(folder / "alertmanager", routing) as server,
        Relay(int(server.url.rpartition(":")[2])) as relay,
    ):
        flags = [write(folder / "repo", rules), "--alertmanager", f"http://127.0.0.1:{relay.port}"]
        yield Source(["alerts/unrouted"], _http_faults(relay, b"pager"), flags)


def aws(_folder, _request):
    denial = b"<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>"
    with (
        serve_aws() as server,
        Relay(int(os.environ["AWS_ENDPOINT_URL"].rpartition(":")[2])) as relay,
        mock.patch("botocore.retries.standard.ExponentialBackoff.delay_amount", lambda *_: 0),
    ):
        server.reset()
        server.add_clusters("prod-eks")
        os.environ["AWS_ENDPOINT_URL"] = f"http://127.0.0.1:{relay.port}"
        config = f'[env.prod]\naws = {{ account = "{ACCOUNT}", regions = ["eu-west-1"] }}'
        faults = _http_faults(relay, b"prod-eks", denial)
        yield Source(["environments/no-cluster"], faults, config=config)


def health(folder, _request):
    class Endpoint(BaseHTTPRequestHandler):
        def handle(self):
            self.rfile.read1()
            self.wfile.write(http(200, b'{"status": "UP", "components": {"redis": "DOWN", "db": "UP"}}'))

    repo = write(folder / "repo", {"api.json": json.dumps(deployment("api", readiness=probe()))})
    with listening(Endpoint) as port, Relay(port) as relay:
        config = f'[service.api]\nhealth = "http://127.0.0.1:{relay.port}/"\nreadiness.never = "cache"'
        yield Source(["readiness/policy"], _http_faults(relay, b', "db"'), [repo], config)


def postgres(_folder, _request):
    with postgres_lab.Postgres() as server, Relay(server.port) as relay:
        name = server.database()
        server.run(name, "CREATE TABLE outbox (created_at timestamptz, published_at timestamptz)")
        server.run(name, "INSERT INTO outbox VALUES (now() - interval '2s', now())")
        dsn = server.dsn(name).replace(str(server.port), str(relay.port))

        @contextmanager
        def denied():
            server.run(name, f"REVOKE SELECT ON outbox FROM {postgres_lab.READER}")
            yield
            server.run(name, f"GRANT SELECT ON outbox TO {postgres_lab.READER}")

        faults = _network_faults(relay, b"published_at") | {"denied": denied}
        with _variable("SHOP_DSN", dsn):
            config = '[[env.prod.postgres]]\ndsn_env = "SHOP_DSN"'
            yield Source(["delivery/relay-stalled"], faults, config=config)


def redis(folder, _request):
    with Redis(folder) as server, Relay(server.port) as relay:
        server.add("orders", 3)
        server.group("orders", "billing", read=3)
        server.admin.execute_command("ACL", "SETUSER", "outsider", "on", ">password", "+select")

        def url(address):
            return _variable("EVENTS_URL", address.replace(str(server.port), str(relay.port)))

        denied = partial(url, server.url_of("outsider", "password"))
        faults = _network_faults(relay, b"billing") | {"denied": denied}
        with url(server.url):
            config = '[env.prod]\nredis = { url_env = "EVENTS_URL" }'
            yield Source(["delivery/consumer-stalled"], faults, config=config)


SOURCES = {
    live_cluster: "cluster",
    dump: "cluster",
    repository: "repo",
    code: "code",
    prometheus: "prometheus",
    alertmanager: "alertmanager",
    aws: "aws",
    health: "health",
    postgres: "postgres",
    redis: "redis",
}
