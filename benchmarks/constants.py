"""What judging constants adds to a scan of 500 workloads: `python -m benchmarks.constants`."""

import json
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.timing import TRUEUP, Table, cost_of, in_turns
from tests.constants.objects import autoscaler, deployment, text
from tests.constants.test_readings import CASES, cpu, memory
from tests.lab.prometheus import DAY, HOUR, History, Prometheus
from tests.lab.servers import local_session
from tests.support import git, write

WORKLOADS, REPEATS, RATIO, REQUESTS = 500, 5, 1.3, 100
# The same program, with nothing in its catalogue.
WITHOUT = """
from trueup.config import kinds
kinds.shipped().kind.clear(); kinds.shipped().pair.clear()
from trueup.cli.main import main
main()
"""


def platform(folder):
    """Each workload has resources, a probe and a pool. The server has every metric that is asked for."""
    history, live = History().add("up", since=7 * DAY), []
    for number in range(WORKLOADS):
        name, namespace = f"app{number}", f"team{number % 25}"
        amounts = {"requests": {"cpu": "200m", "memory": "512Mi"}, "limits": {"cpu": "1", "memory": "1Gi"}}
        probe = {"httpGet": {"path": "/", "port": 80}, "timeoutSeconds": 2}
        objects = [
            deployment(name, namespace, env={"DB_POOL_SIZE": 10}, resources=amounts, readinessProbe=probe)
        ]
        objects += [autoscaler(2, 6, name, namespace)] * (number % 5 == 0)
        write(folder, {f"repo/prod/{name}.yaml": text(objects)})
        live += [one | {"status": {"replicas": 2}} for one in objects]
        own = (
            list(CASES.values())[number].healthy
            if number < len(CASES)
            else memory(2**29) + cpu(0.1) + CASES["hikari"].healthy
        )
        for pod in ("x4k2p", "b7q9z"):
            for metric, value, labels in own:
                place = {
                    "namespace": namespace,
                    "pod": f"{name}-7c9d8b6f5d-{pod}",
                    "container": "app",
                    **labels,
                }
                history.add(metric, {"replica": pod, **place}, value=value, since=7 * DAY, every=HOUR // 4)
    write(folder, {"dump.json": json.dumps({"kind": "List", "items": live})})
    for command in ("init -q", "add -A", "commit -qm platform"):
        git(folder / "repo", *command.split())
    return history


def served(server):
    lines = local_session().get(f"{server.url}/metrics").text.splitlines()
    return sum(
        float(line.split()[-1])
        for line in lines
        if line.startswith("prometheus_http_requests_total") and "/api/" in line
    )


def main():
    table, requests = Table(), {}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        with Prometheus(folder / "server", platform(folder)) as server:

            def scan(name, *program):
                shutil.rmtree(folder / ".trueup", ignore_errors=True)
                before = served(server)
                sources = ["repo", "--dump", "dump.json", "--env", "prod", "--prometheus", server.url]
                cost = cost_of([*program, "scan", *sources], folder / "out.txt", (0, 1, 3))
                requests[name] = served(server) - before
                return cost

            costs = in_turns(
                REPEATS,
                partial(scan, "with", TRUEUP),
                partial(scan, "without", sys.executable, "-c", WITHOUT),
            )
    table.time(f"`scan` of {WORKLOADS} workloads against one with an empty catalogue", *costs, RATIO)
    added = requests["with"] - requests["without"]
    print(f"\nIt adds {added:.0f} requests to {requests['without']:.0f}; the target is at most {REQUESTS}.")
    return table.missed or added > REQUESTS


if __name__ == "__main__":
    sys.exit(main())
