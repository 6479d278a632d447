"""Each measured kind on a real Prometheus: stale in one namespace, and its namesake healthy in another."""

import subprocess
from dataclasses import dataclass
from functools import partial

import pytest

from tests.constants.objects import autoscaler, beside, deployment, ingress, limited, route, text
from tests.lab.prometheus import DAY, History, Prometheus
from tests.support import Trueup, git, write
from trueup.config.kinds import Pair, require_sound, shipped, with_own

GI = 2**30
EDGES = (0.1, 0.5, 1, 5, 10, 60, "+Inf")


def rising(per_second):
    return lambda seconds: per_second * seconds


def buckets(metric, slow_share, slow_s, scale=1, **labels):
    """One request a second. Most take 50 ms."""
    return [
        (
            metric,
            rising(1 if edge == "+Inf" or edge >= slow_s else 1 - slow_share),
            {"le": str(edge if edge == "+Inf" else edge * scale), **labels},
        )
        for edge in EDGES
    ]


def gauges(labels=None, **values):
    return [(metric, value, labels or {}) for metric, value in values.items()]


def memory(used):
    return gauges(container_memory_working_set_bytes=used, container_memory_rss=used)


def cpu(cores, throttled=0):
    return gauges(
        container_cpu_usage_seconds_total=rising(cores),
        container_cpu_cfs_periods_total=rising(10),
        container_cpu_cfs_throttled_periods_total=rising(10 * throttled),
    )


def scaled(name, running, most, load=50):
    target = {
        "horizontalpodautoscaler": name,
        "pod": "exporter",
        "metric_name": "cpu",
        "metric_target_type": "utilization",
    }
    own = {key: target[key] for key in ("horizontalpodautoscaler", "pod")}
    return gauges(
        own,
        kube_horizontalpodautoscaler_status_current_replicas=running,
        kube_horizontalpodautoscaler_spec_max_replicas=most,
    ) + gauges(
        target,
        kube_horizontalpodautoscaler_status_target_metric=load,
        kube_horizontalpodautoscaler_spec_target_metric=80,
    )


def hikari(active, pending, size=10):
    return gauges(
        hikaricp_connections_active=active,
        hikaricp_connections_pending=pending,
        hikaricp_connections_max=size,
    )


def claimed(name, namespace):
    volumes = [{"name": "data", "persistentVolumeClaim": {"claimName": name}}]
    claim = beside(
        "PersistentVolumeClaim", "v1", name, namespace, resources={"requests": {"storage": "10Gi"}}
    )
    return [deployment(name, namespace, pod={"volumes": volumes}), claim]


def volume(used):
    return gauges(
        {"persistentvolumeclaim": "volume", "pod": ""},
        kubelet_volume_stats_used_bytes=used,
        kubelet_volume_stats_capacity_bytes=10 * GI,
    )


def proxied(share):
    own = {"ingress": "proxy", "pod": "controller"}
    failed = (
        "nginx_ingress_controller_request_duration_seconds_count",
        rising(share),
        own | {"status": "504"},
    )
    return [*buckets("nginx_ingress_controller_request_duration_seconds_bucket", share, 30, **own), failed]


def meshed(share):
    own = {"destination_workload": "route", "destination_workload_namespace": "$namespace"}
    failed = ("istio_requests_total", rising(share), own | {"response_code": "504", "response_flags": "UT"})
    return [*buckets("istio_request_duration_milliseconds_bucket", share, 10, 1000, **own), failed]


def with_env(**env):
    return partial(deployment, env=env)


def with_others(others, **container):
    return lambda name, namespace: [deployment(name, namespace, **container), *others(name, namespace)]


@dataclass
class Case:
    kind: str
    objects: object
    stale: list
    healthy: list
    state: str = "outgrown"


POOL = with_env(DB_POOL_SIZE=10)
PROBE = {"timeoutSeconds": 1, "httpGet": {"path": "/", "port": 80}}
BREAKER = "RESILIENCE4J_CIRCUITBREAKER_INSTANCES_BANK_"
CASES = {
    "limit": Case(
        "memory_limit", partial(deployment, resources=limited("1Gi")), memory(0.97 * GI), memory(0.5 * GI)
    ),
    "roomy": Case(
        "memory_limit",
        partial(deployment, resources=limited("8Gi")),
        memory(0.3 * GI),
        memory(4 * GI),
        "oversized",
    ),
    "request": Case(
        "memory_request",
        partial(deployment, resources={"requests": {"memory": "256Mi"}}),
        memory(GI),
        memory(0.2 * GI),
    ),
    "cpu": Case(
        "cpu_request", partial(deployment, resources={"requests": {"cpu": "100m"}}), cpu(0.8), cpu(0.1)
    ),
    "throttled": Case(
        "cpu_limit", partial(deployment, resources={"limits": {"cpu": "1"}}), cpu(0.7, 0.4), cpu(0.01, 0.4)
    ),
    "replicas": Case(
        "replicas",
        partial(deployment, spec={"replicas": 2}, resources={"limits": {"cpu": "1"}}),
        cpu(0.9),
        cpu(0.3),
    ),
    "heap": Case(
        "heap",
        with_env(JAVA_TOOL_OPTIONS="-Xmx1g"),
        *(
            gauges(jvm_gc_live_data_size_bytes=live * GI) + gauges({"area": "heap"}, jvm_memory_max_bytes=GI)
            for live in (0.9, 0.4)
        ),
    ),
    "most": Case(
        "hpa_max",
        with_others(lambda *own: [autoscaler(2, 6, *own)]),
        scaled("most", 6, 6),
        scaled("most", 3, 6),
    ),
    "least": Case(
        "hpa_min",
        with_others(lambda *own: [autoscaler(8, 20, *own)]),
        scaled("least", 8, 20, 4),
        scaled("least", 8, 20),
        "oversized",
    ),
    "volume": Case("volume", claimed, volume(lambda seconds: (6 + 0.4 * seconds / DAY) * GI), volume(7 * GI)),
    "hikari": Case("pool", POOL, hikari(10, 3), hikari(6, 0)),
    "ignored": Case("pool", with_env(DB_POOL_SIZE=40), hikari(6, 0), hikari(20, 0, 40), "no-effect"),
    "unset": Case("pool", deployment, hikari(10, 3), hikari(6, 0)),
    "go": Case(
        "pool",
        POOL,
        *(
            gauges(
                go_sql_in_use_connections=used,
                go_sql_wait_count_total=rising(waits),
                go_sql_max_open_connections=10,
            )
            for used, waits in ((10, 1), (4, 0))
        ),
    ),
    "prisma": Case(
        "pool",
        POOL,
        *(gauges(prisma_pool_connections_busy=used, prisma_client_queries_wait=used - 4) for used in (10, 4)),
    ),
    "otel": Case(
        "pool",
        POOL,
        *(
            gauges({"db_client_connection_state": "used"}, db_client_connection_count=used)
            + gauges(db_client_connection_pending_requests=used - 4, db_client_connection_max=10)
            for used in (10, 4)
        ),
    ),
    "tomcat": Case(
        "threads",
        with_env(SERVER_TOMCAT_THREADS_MAX=50),
        *(
            gauges(tomcat_threads_busy_threads=busy, tomcat_threads_config_max_threads=50)
            for busy in (50, 20)
        ),
    ),
    "postgres": Case(
        "max_connections",
        partial(deployment, args=["postgres", "-c", "max_connections=100"]),
        *(gauges(pg_stat_activity_count=used, pg_settings_max_connections=100) for used in (95, 40)),
    ),
    "cnpg": Case(
        "max_connections",
        with_env(POSTGRES_MAX_CONNECTIONS=100),
        *(
            gauges(cnpg_backends_total=used)
            + gauges({"name": "max_connections"}, cnpg_pg_settings_setting=100)
            for used in (95, 40)
        ),
    ),
    "proxy": Case(
        "proxy_timeout",
        with_others(partial(ingress, {"nginx.ingress.kubernetes.io/proxy-read-timeout": "10"})),
        proxied(0.02),
        proxied(0),
    ),
    "route": Case("route_timeout", with_others(partial(route, timeout="10s")), meshed(0.02), meshed(0)),
    "server": Case(
        "server_timeout",
        with_env(SERVER_REQUEST_TIMEOUT="5s"),
        *(buckets("http_server_requests_seconds_bucket", share, 10) for share in (0.05, 0)),
    ),
    "export": Case(
        "server_timeout",
        with_env(SERVER_REQUEST_TIMEOUT="120s"),
        *(buckets("http_server_requests_seconds_bucket", share, 10) for share in (0, 0.05)),
        "oversized",
    ),
    "client": Case(
        "client_timeout",
        with_env(HTTP_CLIENT_TIMEOUT="5s"),
        *(buckets("http_client_requests_seconds_bucket", share, 10) for share in (0.05, 0)),
    ),
    **{
        probe: Case(
            f"{probe}_timeout",
            partial(deployment, **{f"{probe}Probe": PROBE}),
            *(
                buckets("prober_probe_duration_seconds_bucket", share, 1, probe_type=probe.title())
                for share in (0.05, 0)
            ),
        )
        for probe in ("liveness", "readiness")
    },
    "kafka": Case(
        "poll_interval",
        with_env(KAFKA_MAX_POLL_INTERVAL_MS=60000),
        *(gauges(kafka_consumer_time_between_poll_max=ms) for ms in (55000, 3000)),
    ),
    "breaker": Case(
        "breaker_calls",
        with_env(
            **{
                f"{BREAKER}MINIMUMNUMBEROFCALLS": 100,
                f"{BREAKER}SLIDINGWINDOWSIZE": 10,
                f"{BREAKER}SLIDINGWINDOWTYPE": "TIME_BASED",
            }
        ),
        *(
            gauges({"name": "bank"}, resilience4j_circuitbreaker_calls_seconds_count=rising(calls))
            for calls in (0.5, 50)
        ),
        "oversized",
    ),
}


def add(history, name, namespace, series):
    for metric, value, labels in series:
        own = {"namespace": namespace, "pod": f"{name}-7c9d8b6f5d-x4k2p", "container": "app", **labels}
        own = {key: text.replace("$namespace", namespace) for key, text in own.items() if text}
        is_quick = "calls" in metric or "wait_count" in metric
        history.add(metric, own, value=value, since=4 * DAY, every=60 if is_quick else 300)


@pytest.fixture(scope="module")
def platform(tmp_path_factory):
    folder, history = tmp_path_factory.mktemp("readings"), History().add("up", since=4 * DAY)
    for name, case in CASES.items():
        for namespace, series in (("stale", case.stale), ("healthy", case.healthy)):
            write(folder, {f"repo/prod/{namespace}/{name}.yaml": text(case.objects(name, namespace))})
            add(history, name, namespace, series)
    # The pods of `limit-worker` begin with the name of `limit`, and `lonely` has no series of its own.
    add(history, "limit-worker", "healthy", memory(5 * GI))
    add(history, "lonely", "elsewhere", memory(GI))
    write(folder, {"repo/prod/lonely.yaml": text(deployment("lonely", "stale", resources=limited("1Gi")))})
    git(folder / "repo", "init", "-q")
    with Prometheus(folder / "server", history) as server:
        yield (
            folder,
            Trueup().json(
                "scan",
                folder / "repo",
                "--env",
                "prod",
                "--prometheus",
                server.url,
                "--store",
                folder / "store",
            ),
        )


@pytest.fixture(scope="module")
def judged(platform):
    rows = Trueup().sql("FROM constants_in_force", "--store", platform[0] / "store")
    return {(row["namespace"], row["workload"], row["kind"]): row for row in rows}


@pytest.mark.parametrize("name", CASES)
def test_a_stale_constant_and_its_healthy_namesake(judged, name):
    stale, healthy = (judged[namespace, name, CASES[name].kind] for namespace in ("stale", "healthy"))
    assert (stale["state"], healthy["state"]) == (CASES[name].state, "fits"), (
        stale["observed"],
        healthy["observed"],
    )
    assert "unknown figure" not in stale["observed"] + healthy["observed"]


def test_every_metric_of_the_catalogue_has_a_case():
    wanted = {
        reading.metric for kind in shipped().kind.values() for reading in kind.reading if reading.metric
    }
    # test_real_programs.py has OpenTelemetry's.
    assert wanted - {metric for case in CASES.values() for metric, _, _ in case.stale} == {
        "http_server_request_duration_seconds_bucket",
        "http_client_request_duration_seconds_bucket",
    }


def test_every_relation_of_the_catalogue_can_be_judged():
    require_sound(shipped())
    with pytest.raises(ValueError, match="`size` in"):
        require_sound(with_own({}, {"own": Pair(holds="size < heap", says="", harm="")}))


def test_series_of_another_namespace_never_count(platform):
    assert platform[1].verdicts("constants/outgrown")["stale/Deployment/lonely/app/memory_limit"] == "unknown"


def test_a_finding_tells_the_story(platform):
    by_subject = {(one["check_id"], one["subject"]): one for one in platform[1].results}
    pool = by_subject["constants/outgrown", "stale/Deployment/hikari/app/pool"]
    assert (
        pool["message"]
        == "connection pool of 10; had at most 10 in use, with callers waiting in 100% of 4 days"
    )
    assert (pool["path"], pool["line"]) == ("prod/stale/hikari.yaml", 20)
    assert "10 (the default)" in by_subject["constants/outgrown", "stale/Deployment/unset/pool"]["message"]
    assert by_subject["constants/oversized", "stale/Deployment/roomy/app/memory_limit"]["severity"] == "info"


def test_the_ledger_lists_stale_ones_first(platform, trueup):
    run = trueup("constants", "--store", platform[0] / "store")
    verdicts = [line.split()[0] for line in run.stdout.splitlines()[2:]]
    report = trueup.json("check", "--check", "constants", "--store", platform[0] / "store")
    worst = next(row for row in report.results if row["id"] == report.document["findings"][0][0])
    assert f"constants/{verdicts[0]}" == worst["check_id"]
    assert "outgrown" in verdicts[: verdicts.index("fits")]
    assert set(verdicts[verdicts.index("fits") :]) == {"fits"}
    assert "could be judged" in run.stderr


def test_a_patch_applies_and_its_record_is_read_back(platform, trueup, tmp_path):
    store = ("--store", platform[0] / "store")
    subprocess.run(["cp", "-r", platform[0] / "repo", tmp_path / "repo"], check=True)
    run = trueup("fix", "constants", "--record", "--repo", tmp_path / "repo", *store)
    git(tmp_path / "repo", "apply", "--unidiff-zero", stdin=run.stdout)
    assert "memory: 2Gi  # measured" in (tmp_path / "repo/prod/stale/limit.yaml").read_text()
    assert "memory: 1Gi  # measured" in (tmp_path / "repo/prod/stale/roomy.yaml").read_text()
    # A full pool hides how much is wanted.
    assert "hikari.yaml" not in run.stdout
    assert "does not show how much it needs" in run.stderr
    trueup("scan", "repo")
    recorded = {
        row["path"]: row["recorded"] for row in trueup.sql("FROM justifications WHERE problem IS NULL")
    }
    assert len(recorded) == run.stdout.count("# measured")
    assert recorded["prod/stale/limit.yaml"] == pytest.approx(0.97 * GI, rel=0.01)
    assert recorded["prod/stale/cpu.yaml"] == 0.8
