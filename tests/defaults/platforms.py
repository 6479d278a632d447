"""Small checkouts and dumps, each with one thing that fails or passes."""

import json
from datetime import UTC, datetime, timedelta

from tests.lab.objects import booted_pod, deployment, probe
from tests.support import git, write

OVERSIZED, DROPS = "probes/startup-budget-oversized", "rollout/drops-requests"


def manifest(name, strategy="RollingUpdate", more=""):
    """With `Recreate`, it fails `rollout/drops-requests`."""
    return f"""\
apiVersion: v1
kind: Service
metadata: {{name: {name}, namespace: shop}}
spec: {{selector: {{app: {name}}}, ports: [{{port: 80}}]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{name: {name}, namespace: shop}}
spec:
  replicas: 2
  strategy: {{type: {strategy}}}
  selector: {{matchLabels: {{app: {name}}}}}
  template:
    metadata: {{labels: {{app: {name}}}}}
    spec:
      containers:
      - name: app
        image: images.example/{name}:1
        ports: [{{containerPort: 80}}]
        readinessProbe: {{httpGet: {{path: /up, port: 80}}}}
        lifecycle: {{preStop: {{exec: {{command: [sleep, "5"]}}}}}}
{more}"""


def checkout(folder, files, remote=None):
    write(folder, files)
    git(folder, "init", "-qb", "main")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "First")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


def running(name, threshold=12, days_ago=0, now=None, **container):
    """A Deployment with six boots of 20 s. A threshold of 360 is oversized."""
    now = (now or datetime.now(UTC)) - timedelta(days=days_ago)
    workload = deployment(name, startup=probe(threshold=threshold), readiness=probe())
    workload["spec"]["template"]["spec"]["containers"][0] |= container
    starts = [now - timedelta(hours=3 * number + 1) for number in range(6)]
    pods = [booted_pod(workload, f"{start:%j%H%M}", start, 20) for start in starts]
    return [workload | {"status": {"replicas": 6}}, *pods]


def dump(path, *groups):
    path.write_text(
        json.dumps({"apiVersion": "v1", "kind": "List", "items": [one for group in groups for one in group]})
    )
    return path


def changes(trueup, *arguments):
    run = trueup("diff", "--format", "json", *arguments)
    found = json.loads(run.stdout)["changes"]
    return run.status, {(each["then"] or each["now"])["subject"]: each["status"] for each in found}
