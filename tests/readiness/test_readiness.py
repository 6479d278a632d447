import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.lab.stand_in import serving
from tests.support import write
from trueup.collectors.cluster.rows.probe_targets import probe_target
from trueup.measures.readiness.dependency_names import fits

POLICY, LIVENESS = "readiness/policy", "readiness/liveness-dependency"


def get(path):
    return {"httpGet": {"path": path, "port": 8080}}


def deployment(name, ready, live, **env):
    container = {"name": "app", "image": name, "readinessProbe": ready, "livenessProbe": live}
    container["env"] = [{"name": key, "value": value} for key, value in env.items()]
    spec = {"template": {"spec": {"containers": [container]}}}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec}


@pytest.fixture
def scan(trueup, tmp_path):
    def run(workloads, files, config=""):
        manifests = "\n---\n".join(map(json.dumps, workloads))
        repo = write(tmp_path / "repo", {"k8s/all.yaml": manifests, "trueup.toml": config} | files)
        return trueup.json("scan", repo, "--config", repo / "trueup.toml")

    return run


def by_name(report, check):
    return {
        subject.split("/")[1]: verdict
        for subject, verdict in report.verdicts(check).items()
        if "/" in subject
    }


@pytest.mark.parametrize(
    ("script", "hosts", "doubted"),
    [
        ("pg_isready -h ledger-db", ["ledger-db"], False),
        ("exec pg_isready -U $USER -h 127.0.0.1", [], False),
        ("pg_isready -h ledger-0.ledger", [], False),
        ("redis-cli -h $(hostname) ping", [], False),
        ("redis-cli -a hunter2 -h $CACHE ping | grep PONG", ["shared"], False),
        ("curl -f https://me:hunter2@auth/x?k=hunter2 || exit 1", ["auth"], False),
        ("curl -f http://auth/x || true", [], True),
        ("pg_isready -h $ELSEWHERE", [], True),
        ("/health.sh hunter2", [], True),
    ],
)
def test_exec_probes(script, hosts, doubted):
    container = {"env": [{"name": "CACHE", "value": "shared"}]}
    found = probe_target(container, {"exec": {"command": ["sh", "-c", script]}}, "ledger")
    assert (list(found["hosts"]), bool(found["doubt"])) == (hosts, doubted)
    assert "hunter2" not in str(found)


@settings(max_examples=100, derandomize=True)
@given(st.lists(st.sampled_from(["curl", "psql", "-h", "'", "$(", "&&", "http://[", "nc", "1", "sh", "A=b"])))
def test_any_script_gives_plain_hosts(words):
    found = probe_target({}, {"exec": {"command": ["sh", "-c", " ".join(words)]}}, "app")
    assert all(host.replace("-", "").isalnum() for host in found["hosts"])


def test_spellings():
    assert all(fits(word, "database (ledger-db)") for word in ("db", "Postgres", "prisma", "ledger-db"))
    assert fits("cache", "redis")
    assert fits("database", "mongo")
    assert not fits("postgres", "mongo")


def test_a_dump_shows_another_host_and_only_hints_at_a_shared_endpoint(trueup, tmp_path):
    items = [
        deployment("ledger", get("/a"), {"exec": {"command": ["pg_isready", "-h", "ledger-db"]}}),
        deployment("ledger-db", get("/a"), {"exec": {"command": ["pg_isready", "-h", "ledger-db"]}}),
        deployment("status", get("/status"), get("/status")),
        deployment("shallow", get("/ping"), get("/ping")),
    ]
    for item in items:
        item["metadata"] |= {"namespace": "shop", "creationTimestamp": "2026-01-01T00:00:00Z"}
        item["status"] = {"readyReplicas": 1}
    write(tmp_path, {"dump.json": json.dumps({"kind": "List", "items": items})})
    results = trueup.json("scan", "--dump", tmp_path / "dump.json").of(LIVENESS)
    found = {one["subject"].split("/")[2]: one for one in results if one["subject"].startswith("shop/")}
    verdicts = {name: one["verdict"] for name, one in found.items()}
    assert verdicts == {"ledger": "fail", "ledger-db": "pass", "status": "unknown", "shallow": "unknown"}
    assert "share one endpoint" in found["shallow"]["message"]


def test_spring_groups_profiles_and_overrides(scan):
    ready, live = get("/actuator/health/readiness"), get("/actuator/health/liveness")
    include = "management.endpoint.health.group.readiness.include"
    workloads = [
        deployment("grouped", ready, live),
        deployment("profiled", ready, live, SPRING_PROFILES_ACTIVE="prod"),
        deployment("overridden", ready, live, **{include.upper().replace(".", "_"): "readinessState"}),
        deployment("whole", get("/actuator/health"), get("/actuator/health")),
        deployment("allowed", ready, get("/actuator/health")),
    ]
    own = {
        "build.gradle": "implementation 'x:spring-boot-starter-data-jpa'\n"
        "testImplementation 'x:spring-boot-starter-data-redis'",
        "src/main/java/Application.java": "class Application {}",
        "src/main/resources/application.yml": f"\ufeff{include}: [readinessState, db]\r\n",
        "src/main/resources/application-prod.properties": f"{include}=db,\\\n  redis\n",
    }
    files = {f"{one['metadata']['name']}/{path}": text for one in workloads for path, text in own.items()}
    config = (
        '[readiness]\nmust = "postgres"\nnever = "cache"\n[service.allowed.readiness]\nliveness_allows = "db"'
    )
    report = scan(workloads, files, config)
    passing = dict.fromkeys((one["metadata"]["name"] for one in workloads), "pass")
    assert by_name(report, POLICY) == passing | {"profiled": "fail", "overridden": "fail"}
    assert by_name(report, LIVENESS) == passing | {"whole": "fail"}


def test_terminus_indicators(scan):
    indicators = {
        "gating": "() => this.cache.direct('redis')",
        "caught": "() => this.cache.direct('redis').catch(() => ({}))",
        "inner": "() => this.cache.soft('redis')",
        "rethrown": "() => this.cache.hard('redis')",
        "spread": "...this.more",
    }
    files = {}
    for name, indicator in indicators.items():
        files[f"apps/{name}/package.json"] = "{}"
        files[f"apps/{name}/src/main.ts"] = "app.setGlobalPrefix('api');"
        files[f"apps/{name}/src/cache.ts"] = """
            export class Cache {
              async direct(key) { await this.client.ping(); return {}; }
              async soft(key) { try { await this.client.ping(); } catch { return { degraded: true }; } }
              async hard(key) { try { await this.client.ping(); } catch { throw new Error(key); } }
            }"""
        files[f"apps/{name}/src/health.ts"] = """
            import { Controller, Get } from '@nestjs/common';
            import { Cache } from './cache';
            @Controller({ path: 'health' })
            export class Health {
              constructor(private health: HealthCheckService, private cache: Cache) {}
              @Get() live() { return { at: Date.now() }; }
              @Get('ready')
              @HealthCheck()
              ready() { return this.health.check([INDICATOR]); }
            }""".replace("INDICATOR", indicator)
    workloads = [deployment(name, get("/api/health/ready"), get("/api/health")) for name in indicators]
    report = scan(workloads, files, '[readiness]\nnever = "cache"')
    assert by_name(report, POLICY) == {
        "gating": "fail",
        "caught": "pass",
        "inner": "pass",
        "rethrown": "fail",
    }
    assert report.verdicts(POLICY)["unread-handlers"] == "unknown"
    assert by_name(report, LIVENESS) == dict.fromkeys(indicators, "pass")


def test_health_json_proves_only_what_does_not_gate(scan, trueup):
    def answer(status):
        return json.dumps({"status": "UP", "components": {"redis": {"status": status, "host": "hunter2"}}})

    def respond(request):
        return 302 if request.path == "/moved" else 200, {"Location": "/ready"}, answer("DOWN").encode()

    with serving(respond) as address:
        url = f"http://{address}"
        health = {
            "listed": "up.json",
            "down": f"{url}/ready?key=hunter2",
            "moved": f"{url}/moved",
            "html": "a.html",
        }
        config = "".join(
            f'[service.{name}]\nhealth = "{at}"\nreadiness.never = "cache"\n' for name, at in health.items()
        )
        workloads = [deployment(name, get("/ready"), get("/live")) for name in health]
        report = scan(workloads, {"up.json": "\ufeff" + answer("UP"), "a.html": "<html>"}, config)
    assert by_name(report, POLICY) == dict.fromkeys(health, "unknown") | {"down": "pass"}
    assert "hunter2" not in json.dumps(report.document)
    assert sum(source["status"] == "failed" for source in report.sources) == 2


def test_the_demo_passes_and_fails_both_policies(trueup, demo_store):
    query = f"SELECT service, verdict FROM results WHERE check_id = '{POLICY}' AND env = 'prod'"
    found = {row["service"]: row["verdict"] for row in trueup.sql(query, "--store", demo_store)}
    assert found == {"orders": "pass", "payments": "fail", "catalogue": "pass", "search": "fail"}
