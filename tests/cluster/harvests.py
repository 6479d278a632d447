"""Run a cluster collector without a store, and look at its rows."""

import json
import tempfile
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path

from trueup.collectors.cluster.live import collect_cluster
from trueup.collectors.cluster.rows.reader import ClusterReader
from trueup.collectors.runtime.harvest import Harvest
from trueup.config.sources import ClusterSpec
from trueup.tables.spool import Spool

START = datetime(2026, 6, 1, 9, tzinfo=UTC)
NOW = START + timedelta(days=2)


def harvested(collect, **options):
    """The rows of each table, with `summary` and `gaps` beside them."""
    with tempfile.TemporaryDirectory() as folder:
        out = Harvest(Spool(Path(folder) / "spool"), NOW, **options)
        try:
            collect(out)
        finally:
            files = out.spool.close()
        tables = {name: list(map(json.loads, path.read_bytes().splitlines())) for name, path in files.items()}
    return defaultdict(list, tables, summary=out.summary, gaps={gap.path: gap.reason for gap in out.gaps})


def read(*objects):
    def collect(out):
        reader = ClusterReader("prod", out)
        for obj in objects:
            reader.add(obj)
        reader.finish()

    return harvested(collect)


def live(kubeconfig, *, context=None, progress=lambda _doing: None, **options):
    spec = ClusterSpec(env="prod", context=context, kubeconfig=kubeconfig, **options)
    return harvested(lambda out: collect_cluster(spec, out), progress=progress)
