from contextlib import ExitStack

import pytest

from tests.lab.prometheus import DAY, HOUR, History, Prometheus
from tests.lab.servers import local_session
from tests.lab.stand_in import serving

LOADED = """
groups:
  - name: shop
    rules:
      - {alert: CartFull, expr: 'cart_items_old > 10', labels: {severity: warning}}
      - {alert: CartFull, expr: 'cart_items_new > 100', labels: {severity: critical}}
      - {alert: Reprinted, expr: 'sum(rate(http_requests_total{job="api",code="200"}[60m])) by (job) > 5'}
      - {alert: LampOn, expr: 'lamp_on'}
      - {alert: Erroring, expr: 'lamp_on * on() http_requests_total > 9'}
      - {record: 'job:gone:sum', expr: 'sum(gone_total)'}
      - {record: 'job:gone:double', expr: '2 * job:gone:sum'}
      - {record: 'job:gone:padded', expr: 'sum(gone_total) or vector(0)'}
      - {record: 'job:lamps:sum', expr: 'sum(lamp_on)'}
"""
RUNTIME_METRICS = ("process_open_fds", "process_max_fds", "go_goroutines", "go_threads", "go_info")
EXPOSED = b"# TYPE till_jams gauge\n# TYPE till_open gauge\ntill_open 1\n"


def shop_history():
    history, always = History(), {"since": 10 * DAY}
    for job in ("api", "worker", "billing"):
        for name in ("up", "sends_total", *RUNTIME_METRICS):
            history.add(name, {"job": job}, **always)
    for room in "ab":
        history.add("lamp_on", {"room": room}, **always)
    history.add("cart_items_new", {"job": "api"}, value=12, **always)
    history.add("http_requests_total", {"job": "api", "code": "200", "route": "/checkout"}, **always)
    history.add("http_requests_total", {"job": "worker", "code": "200", "route": "/jobs"}, **always)
    history.add("queue_depth", {"job": "api"}, **always)
    history.add("legacy_sessions", {"job": "api"}, until=4 * DAY, **always)
    history.add("backup_age_seconds", {"job": "api"}, until=6 * HOUR, every=DAY, **always)
    history.add("import_rows", {"job": "api"}, since=3 * DAY, until=3 * DAY)
    history.add("odd_values", {"job": "api", "path": 'C:\\"x" é'}, **always)
    return history


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """A real Prometheus with ten days of history, loaded rules and one scraped target."""
    with serving(lambda _request: (200, {"Content-Type": "text/plain"}, EXPOSED)) as till:
        folder = tmp_path_factory.mktemp("prometheus")
        with Prometheus(
            folder, shop_history(), rules={"shop.yaml": LOADED}, targets={"till": till}
        ) as server:
            server.wait_for_rules().wait_for("till_open").wait_for("job:lamps:sum")
            yield server


@pytest.fixture
def stub():
    """Start a server that answers with `respond`, and return its URL."""
    with ExitStack() as servers:
        yield lambda respond: f"http://{servers.enter_context(serving(respond))}"


@pytest.fixture
def proxy(shop, stub):
    """Put `meddle(request, answer)` in front of the shop's Prometheus. None lets the answer pass."""

    def start(meddle):
        def respond(request):
            form = {"Content-Type": "application/x-www-form-urlencoded"}
            with local_session() as session:
                real = session.request(
                    request.command, shop.url + request.path, data=request.body, headers=form
                )
            return meddle(request, real.json()) or (real.status_code, {}, real.content)

        return stub(respond)

    return start
