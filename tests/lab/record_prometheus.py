"""Record the demo's Prometheus from a real, backfilled one: `python -m tests.lab.record_prometheus`."""

import json
import random
import re
import tempfile
from datetime import timedelta
from pathlib import Path

from tests.lab.kube_state import add_node, add_pod
from tests.lab.prometheus import DAY, History, Prometheus
from trueup.collectors.code.collect import collect_code
from trueup.collectors.prometheus.api import Api
from trueup.collectors.prometheus.collect import read_server
from trueup.collectors.prometheus.session import ApiSession
from trueup.collectors.prometheus.window import Window
from trueup.collectors.repo.collect import collect_repo
from trueup.collectors.runtime.harvest import Harvest
from trueup.config.model import load_config
from trueup.config.objectives import objective_requests
from trueup.config.prometheus_address import parse_address
from trueup.config.sources import PrometheusSpec, RepoSpec
from trueup.demo import alerts, manifests
from trueup.demo.build import build_repository
from trueup.demo.description import load_platform
from trueup.tables.spool import Spool

RECORDING = Path(__file__).parents[2] / "data" / "demo" / "recordings" / "prometheus-prod.json"
LABEL = (
    "A recording of a real Prometheus that was backfilled with synthetic series. "
    "Made by `python -m tests.lab.record_prometheus`."
)
RETENTION_DAYS = 45
SCRAPE_INTERVAL_S = 30
RECENT_S = 120
COLD_START_S = 42
EVERY_BACKEND_EXPORTS = (
    "up",
    "http_requests_total",
    "nodejs_eventloop_lag_seconds",
    "process_cpu_seconds_total",
    "process_resident_memory_bytes",
)
OWN_METRICS = {
    # The one service that registers a messaging metric itself, without the library.
    "ledger": ("messaging_outbox_backlog",),
    "catalogue": ("catalogue_cache_hits_total", "catalogue_cache_misses_total"),
}
# Events an hour, by the seconds from the stream entry to the handler.
DELIVERED_WITHIN = {"0.1": 600, "0.25": 875, "0.5": 1000, "2.0": 1000, "+Inf": 1000}
MEMORY_MIB = {"catalogue": 501, "orders": 410, "reporting": 380, "web-shop": 450}
# Fields that change from one run to the next.
VOLATILE = {"lastEvaluation", "evaluationTime", "file"}


class Recorder(ApiSession):
    def __init__(self, url):
        super().__init__(parse_address(url), timeout_s=30)
        self.trust_env = False
        self.exchanges = []

    def fetch(self, path, params):
        answer = super().fetch(path, params)
        self.exchanges.append({"path": path, "params": dict(params), "answer": _steady(path, answer)})
        return answer


def _steady(path, answer):
    answer = json.loads(
        json.dumps(answer), object_hook=lambda fields: {k: v for k, v in fields.items() if k not in VOLATILE}
    )
    if path.endswith("runtimeinfo"):
        answer["data"] = {"storageRetention": answer["data"]["storageRetention"]}
    if path.endswith(("alertmanagers", "status/config")):
        answer = json.loads(re.sub(r"127\.0\.0\.1:\d+", "alertmanager.example:9093", json.dumps(answer)))
    if path.endswith("status/config"):
        answer["data"]["yaml"] = re.sub(r"(?m)^- /.*/", "- ", answer["data"]["yaml"])
    if "query" in path:
        answer["data"]["result"].sort(key=lambda series: sorted(series["metric"].items()))
    return answer


def demo_history(platform):
    history = History(platform.clock)
    for service in platform.services:
        for name in (*EVERY_BACKEND_EXPORTS, *OWN_METRICS.get(service.name, ())):
            labels = {"job": service.name, "namespace": platform.namespace}
            # Hourly samples keep the backfill small. The last minutes show the scrape interval.
            history.add(name, labels, since=RETENTION_DAYS * DAY, until=RECENT_S + SCRAPE_INTERVAL_S)
            history.add(name, labels, since=RECENT_S, every=SCRAPE_INTERVAL_S)
    for edge, hourly in DELIVERED_WITHIN.items():
        for hours in range(26):
            labels, ago = {"job": "stream-monitor", "le": edge}, (25 - hours) * 3600
            history.add("stream_entry_age_seconds_bucket", labels, value=hourly * hours, since=ago, until=ago)
    add_past_rollouts(history, platform)
    add_usage(history, platform)
    return history


def add_usage(history, platform):
    def add(metric, service, value, **labels):
        pod = {
            "namespace": platform.namespace,
            "pod": f"{service}-7c9d8b6f5d-x4k2p",
            "container": manifests.CONTAINER,
        }
        history.add(metric, pod | labels, value=value, since=8 * DAY, every=300)

    for service, mebibytes in MEMORY_MIB.items():
        for metric in ("container_memory_working_set_bytes", "container_memory_rss"):
            add(metric, service, mebibytes * 2**20)
    add("db_client_connection_count", "pricing", 4, db_client_connection_state="used")
    add("db_client_connection_max", "pricing", 10)


def add_past_rollouts(history, platform):
    """Three slow rollouts of each backend before the fix, then ten quick ones, the last on a new node."""
    chance, fixed_at = random.Random(platform.seed), platform.time_of("boot-fixed")
    slow = [fixed_at - timedelta(days=days, hours=2) for days in (4, 3, 2)]
    quick = [fixed_at + timedelta(days=1 + 3.5 * index) for index in range(10)]
    add_node(history, "prod-node-1", platform.time_of("created"))
    add_node(history, "prod-node-4", quick[-1] - timedelta(minutes=2), until=quick[-1] + timedelta(hours=1))
    for index, service in enumerate(platform.services):
        slow_s = [platform.boots.slow_s - less for less in (chance.randint(5, 40), chance.randint(5, 40), 0)]
        # As many above the median as below it, and the cold start last.
        quick_s = [
            platform.boots.median_s + more for more in chance.sample([-2, -1, -1, -1, 0, 0, 1, 2, 4], 9)
        ]
        for at, seconds in zip([*slow, *quick], [*slow_s, *quick_s, COLD_START_S], strict=True):
            template = manifests.workload(platform, service.name, "prod", at)["spec"]["template"]
            replica_set = f"{service.name}-{''.join(chance.choices('bcdfghjklmnpqrstvwxz2456789', k=10))}"
            add_pod(
                history,
                f"{replica_set}-{chance.randrange(10_000, 100_000)}",
                at + timedelta(seconds=5 * index),
                seconds,
                uid=f"{chance.getrandbits(32):08x}",
                namespace=platform.namespace,
                owner=("ReplicaSet", replica_set),
                node="prod-node-4" if at == quick[-1] else "prod-node-1",
                containers={manifests.CONTAINER: template["spec"]["containers"][0]["image"]},
            )


def demo_requests(platform, folder):
    """What the demo's rules, dashboards and code ask of Prometheus."""
    build_repository(platform, folder / "repo")
    spec = RepoSpec(
        folder=folder / "repo", name=platform.name, recording=RECORDING.with_name("kustomize.json")
    )
    out = Harvest(Spool(folder / "repo-spool"), platform.clock)
    collect_repo(spec, out)
    collect_code(spec, out)
    out.spool.close()
    return [request for request in out.requests if request.env in (None, "prod")]


def record(folder):
    """Return the recording's text, with one exchange to a line."""
    platform = load_platform()
    rules = {Path(alerts.RULE_FILE).name: alerts.files(platform, platform.clock)[alerts.RULE_FILE]}
    server = Prometheus(
        folder / "server",
        demo_history(platform),
        rules=rules,
        retention=f"{RETENTION_DAYS}d",
        current_for="5m",
    )
    requests = demo_requests(platform, folder)
    out = Harvest(Spool(folder / "spool"), platform.clock)
    with server, Recorder(server.wait_for_rules().url) as recorder:
        asked = objective_requests(load_config(RECORDING.parents[1] / "trueup.toml").objective)
        spec = PrometheusSpec(env="prod", url=server.url, measurements=asked)
        read_server(Api(recorder), Window("prod", platform.clock), requests, out, spec)
    out.spool.close()
    assert not out.gaps, out.gaps
    head = json.dumps({"label": LABEL, "captured_at": platform.clock.isoformat()})[:-1]
    exchanges = ",\n".join(json.dumps(exchange, separators=(",", ":")) for exchange in recorder.exchanges)
    return f'{head}, "exchanges": [\n{exchanges}\n]}}\n'


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        RECORDING.write_text(record(Path(scratch)))
    print(f"Wrote {RECORDING}")
