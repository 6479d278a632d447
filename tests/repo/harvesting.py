"""Run the repository collector alone, and build small manifests for it."""

import json
import tempfile
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

from trueup.collectors.repo.collect import collect_repo
from trueup.collectors.runtime.harvest import Harvest
from trueup.config.sources import RepoSpec
from trueup.tables.spool import Spool


class Collected:
    def __init__(self, folder, **options):
        with tempfile.TemporaryDirectory() as scratch:
            self.out = Harvest(Spool(Path(scratch) / "spool"), datetime(2026, 1, 1, tzinfo=UTC))
            collect_repo(RepoSpec(folder=folder, name="shop", **options), self.out)
            self.tables = defaultdict(list)
            for name, path in self.out.spool.close().items():
                self.tables[name] = [json.loads(line) for line in path.read_bytes().splitlines()]
        self.folder = folder

    def pick(self, table, *columns):
        return sorted((tuple(row[column] for column in columns) for row in self.tables[table]), key=str)

    def reasons(self):
        return dict(self.pick("unread", "path", "reason"))

    def source_of(self, row):
        """The file that a row points to, and the text of its line."""
        return row["path"], (self.folder / row["path"]).read_text().splitlines()[row["line"] - 1].strip()


def deployment(name="api", *, namespace=None, image="shop/api:1", threshold=30):
    return f"""\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {name}
  {f"namespace: {namespace}" if namespace else "# no namespace"}
  labels: {{tier: backend}}
spec:
  selector: {{matchLabels: {{app: api}}}}
  template:
    metadata: {{labels: {{app: api}}}}
    spec:
      containers:
        - name: app
          image: {image}
          startupProbe:
            httpGet: {{path: /up, port: 80}}
            periodSeconds: 10
            failureThreshold: {threshold}
"""
