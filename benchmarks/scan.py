"""A whole `trueup scan` of a real API server beside `kubectl get`, and of a cluster ten times the size.

python -m benchmarks.scan [--pods 5000] [--repeats 3] [--large-repeats 1]
"""

import argparse
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.large_cluster import SERVED, fill
from benchmarks.replay import record_pages, repeat_dump, serving
from benchmarks.timing import TRUEUP, Table, cost_of, in_turns
from tests.lab.cluster import Cluster
from tests.lab.programs import program

COPIES = 10
OF_KUBECTL, GROWTH, MEGABYTES = 0.35, 12, 600


def scan(folder, pods, *source):
    """Into an empty store, so that no cache helps."""
    store, report = folder / "store", folder / "report.txt"
    shutil.rmtree(store, ignore_errors=True)
    cost = cost_of([TRUEUP, "scan", *source, "--store", store, "--all"], report, statuses=(0, 1))
    assert f" {pods:,} pods" in " ".join(report.read_text().split()), report.read_text()
    return cost


def kubectl_get(kubeconfig, dump):
    kinds = ",".join(resource.qualified_name for resource in SERVED.values())
    own = ["--kubeconfig", kubeconfig, "--cache-dir", dump.with_name("kubectl-cache")]
    return cost_of([program("kubectl"), *own, "get", kinds, "-A", "-o", "json"], dump)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pods", type=int, default=5000, help="a multiple of ten")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--large-repeats", type=int, default=1)
    given = parser.parse_args()
    pods, table = given.pods, Table()

    def growth(origin, small, large):
        runs = partial(scan, folder, pods, *small), partial(scan, folder, pods * COPIES, *large)
        one, many = in_turns(given.large_repeats, *runs)
        table.time(f"{pods * COPIES:,} pods from {origin} against {pods:,}", many, one, GROWTH)
        table.memory(f"Peak memory, {pods * COPIES:,} pods from {origin}", many, MEGABYTES)

    with tempfile.TemporaryDirectory() as scratch:
        folder, dump = Path(scratch), Path(scratch, "dump.json")
        with Cluster(folder) as cluster:
            fill(cluster, pods)
            ours = partial(scan, folder, pods, "--cluster", "--kubeconfig", cluster.kubeconfig)
            costs = in_turns(given.repeats, ours, partial(kubectl_get, cluster.kubeconfig, dump))
            table.time(f"`scan` of {pods:,} pods against `kubectl get`", *costs, OF_KUBECTL)
            few, many = record_pages(cluster, 1), record_pages(cluster, COPIES)
        with serving(few, folder / "few") as small, serving(many, folder / "many") as large:
            growth("replayed pages", *(("--cluster", "--kubeconfig", file) for file in (small, large)))
        repeat_dump(dump, folder / "large.json", COPIES)
        growth("a dump", ("--dump", dump), ("--dump", folder / "large.json"))
    return table.missed


if __name__ == "__main__":
    sys.exit(main())
