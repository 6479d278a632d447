"""Scale each kind of input by ten, and compare the CPU time of `collect` and of `check`. Names pick kinds."""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import TRUEUP, Table, cost_of

RULES = "groups:\n- name: g\n  rules:\n"
RUNBOOK = "docs/runbooks/orders.md"
PROBE = "startupProbe: {httpGet: {path: /up, port: 80}, periodSeconds: 5, failureThreshold: 9}"


def each(count, text):
    return "".join(text.replace("@@", str(number)) for number in range(count))


def rules(count):
    return each(count, "  - alert: Queue@@High\n    expr: rate(queue_@@_total[5m]) > 500\n    for: 5m\n")


def deployment(name, containers=f"      - {{name: app, image: 'app:1', {PROBE}}}\n"):
    head = f"---\napiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: {name}, namespace: shop}}\n"
    pods = f"  selector: {{matchLabels: {{app: {name}}}}}\n  template:\n"
    pods += f"    metadata: {{labels: {{app: {name}}}}}\n"
    return f"{head}spec:\n{pods}    spec:\n      containers:\n{containers}"


def variables(count):
    container = "      - name: app\n        image: app:1\n        env:\n"
    return deployment("api", container + each(count, "        - {name: CALL@@_TIMEOUT_MS, value: '5@@'}\n"))


def dashboard(count):
    panels = [
        {"id": n, "title": f"Queue {n}", "type": "timeseries", "targets": [{"expr": f"queue_{n}_total"}]}
        for n in range(count)
    ]
    return json.dumps({"title": "Queues", "uid": "q", "schemaVersion": 39, "panels": panels}, indent=1)


def dump(count):
    at = "2026-06-01T00:00:00Z"
    spec = {"containers": [{"name": "app", "image": "app:1", "readinessProbe": {"tcpSocket": {"port": 80}}}]}
    running = {"name": "app", "ready": True, "restartCount": 0, "state": {"running": {"startedAt": at}}}
    ready = {"type": "ContainersReady", "status": "True", "lastTransitionTime": "2026-06-01T00:00:09Z"}
    status = {"phase": "Running", "containerStatuses": [running], "conditions": [ready]}
    owner = {"kind": "StatefulSet", "name": "db", "uid": "db", "controller": True}
    shared = {"namespace": "shop", "creationTimestamp": at}
    items = [
        {"apiVersion": "v1", "kind": "Pod", "spec": spec, "status": status}
        | {"metadata": shared | {"name": f"db-{n}", "uid": str(n), "ownerReferences": [owner]}}
        for n in range(count)
    ]
    workload = {"apiVersion": "apps/v1", "kind": "StatefulSet", "spec": {"template": {"spec": spec}}}
    items.append(workload | {"metadata": shared | {"name": "db", "uid": "db"}})
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": items})


def runbook(text, head=""):
    return lambda n: {RUNBOOK: f"# Orders runbook\n\n{head}{each(n, text)}", "rules.yaml": RULES + rules(n)}


def source(path, head, text, tail=""):
    return lambda n: {path: head + each(n, text) + tail}


# By kind: the larger count, and the files for a count.
KINDS = {
    "rules": (4000, lambda n: {"rules.yaml": RULES + rules(n)}),
    "groups": (
        4000,
        source("rules.yaml", "groups:\n", "- name: g@@\n  rules:\n  - {alert: A@@, expr: m@@ > 1}\n"),
    ),
    "documents": (2000, lambda n: {"all.yaml": each(n, deployment("api@@"))}),
    "files": (2000, lambda n: {f"apps/{one}/app.yaml": deployment(f"api{one}") for one in range(n)}),
    "containers": (
        2000,
        lambda n: {"a.yaml": deployment("api", each(n, f"      - {{name: c@@, image: 'a:1', {PROBE}}}\n"))},
    ),
    "variables": (4000, lambda n: {"a.yaml": variables(n)}),
    "overlaid": (
        2000,
        lambda n: {
            "kustomization.yaml": "resources: [a.yaml]\nnamePrefix: x-\n",
            "a.yaml": variables(n) + each(n // 4, deployment("api@@")),
        },
    ),
    "panels": (4000, lambda n: {"dashboards/queues.json": dashboard(n)}),
    "settings": (
        4000,
        source("application.yaml", "calls:\n", "  # Measured 2026-01-01.\n  call@@TimeoutMs: 5@@\n"),
    ),
    "properties": (4000, source("application.properties", "", "call@@.timeout-ms=5@@\n")),
    "terraform": (
        2000,
        source(
            "main.tf",
            "",
            'resource "aws_sqs_queue" "q@@" {\n  name = "q@@"\n  visibility_timeout_seconds = 3@@\n}\n',
        ),
    ),
    "constants": (4000, source("src/limits.ts", "", "export const CALL@@_TIMEOUT_MS = 5@@;\n")),
    "rows": (
        2000,
        runbook(
            "| Queue @@ stalls | `Queue@@High` fires above 500 for 5m | Run `./scripts/fix@@.sh` |\n",
            "| Failure | Detection | Recovery |\n|-|-|-|\n",
        ),
    ),
    "sentences": (
        2000,
        runbook("`Queue@@High` fires when `queue_@@_total` is above 500, see [it](fix@@.sh). "),
    ),
    "queries": (4000, runbook("rate(queue_@@_total[5m])\n\n", "```promql\n")),
    "commands": (4000, runbook("cd jobs@@ && ./scripts/fix@@.sh\n", "```sh\n")),
    "spaces": (200_000, lambda n: {RUNBOOK: f"# Orders runbook\n\nAlert when a{' ' * n}ok\n"}),
    "evidence": (
        1000,
        source(
            "docs/adr/0001-sizes.md",
            "# Sizes\n\n",
            "<!-- trueup:evidence publish-split\nholds: sum(direct) <= @@\n-->\n"
            "<!-- /trueup:evidence -->\n\n",
        ),
    ),
    "owners": (
        2000,
        lambda n: (
            {"CODEOWNERS": each(n, "/apps/@@/ @shop/team@@\n")}
            | {f"apps/{one}/app.yaml": deployment(f"api{one}") for one in range(n)}
        ),
    ),
    "typescript": (
        2000,
        source(
            "src/orders.ts",
            "import { Kafka } from 'kafkajs';\nconst producer = new Kafka({}).producer();\n",
            "export async function place@@(order) {\n  try {\n"
            "    await producer.send({ topic: 't@@', messages: [order] });\n"
            "  } catch (error) {\n    console.log(error);\n  }\n}\n",
        ),
    ),
    "python": (
        2000,
        source(
            "src/orders.py",
            "from kafka import KafkaProducer\nproducer = KafkaProducer()\n",
            "def place@@(order):\n    try:\n"
            "        producer.send('t@@', order, timeout=5)\n    except Exception:\n        pass\n",
        ),
    ),
    "java": (
        2000,
        source(
            "src/Orders.java",
            "import org.springframework.kafka.core.KafkaTemplate;\n"
            "class Orders {\n  KafkaTemplate<String, String> kafka;\n",
            '  @KafkaListener(topics = "in@@")\n  void place@@(String order) {\n    try {\n'
            '      kafka.send("t@@", order).get();\n'
            '    } catch (Exception error) {\n      log.warn("lost", error);\n    }\n  }\n',
            "}\n",
        ),
    ),
    "go": (
        2000,
        source(
            "orders.go",
            'package orders\nimport "github.com/segmentio/kafka-go"\n',
            "func Place@@(w *kafka.Writer) {\n"
            '\tif err := w.WriteMessages(ctx, kafka.Message{Topic: "t@@"}); err != nil {\n'
            "\t\tlog.Print(err)\n\t}\n}\n",
        ),
    ),
    "pods": (10_000, lambda n: {"dump.json": dump(n)}),
}


def costs(files, folder):
    for path, text in files.items():
        (folder / "shop" / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / "shop" / path).write_text(text)
    read = ["--dump", "shop/dump.json"] if "dump.json" in files else ["shop"]
    return [
        cost_of([TRUEUP, *command], folder / "out", (0, 1, 3)) for command in (["collect", *read], ["check"])
    ]


def main():
    table = Table()
    for kind in sys.argv[1:] or KINDS:
        count, files = KINDS[kind]
        with tempfile.TemporaryDirectory() as scratch:
            small, large = (costs(files(n), Path(scratch, str(n))) for n in (count // 10, count))
        for command, ours, baseline in zip(("collect", "check"), large, small, strict=True):
            table.time(f"{command}, {count:,} {kind} against a tenth", ours, baseline, 10)
    return table.missed


if __name__ == "__main__":
    sys.exit(main())
