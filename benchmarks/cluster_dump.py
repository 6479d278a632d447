"""Time and peak memory of reading a dump, beside loading the same file whole.

python -m benchmarks.cluster_dump [--pods 5000 50000] [--formats json yaml]
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import textwrap
import time
from datetime import UTC, datetime
from pathlib import Path

import yaml

from trueup.collectors.cluster.dump.collect import collect_dump
from trueup.collectors.runtime.harvest import Harvest
from trueup.config.sources import DumpSpec
from trueup.demo.description import load_platform
from trueup.demo.dumps import dump
from trueup.tables.spool import Spool

PODS_PER_DEPLOYMENT = 10
# A whole YAML List takes about forty times its size in memory.
MAX_YAML_BASELINE_PODS = 5000


def templates():
    """A Deployment, ReplicaSet and Pod of the demo, filled out with what a real cluster adds."""
    items = dump(load_platform(), "prod")["items"]
    objects = [
        next(item for item in items if item["kind"] == kind) for kind in ("Deployment", "ReplicaSet", "Pod")
    ]
    for obj in objects:
        spec = obj["spec"].get("template", obj).get("spec")
        spec["containers"][0] |= {
            "env": [{"name": f"SETTING_{index}", "value": f"value-{index}-@APP@"} for index in range(15)],
            "resources": {"limits": {"memory": "512Mi"}, "requests": {"cpu": "100m", "memory": "256Mi"}},
            "volumeMounts": [{"name": f"volume-{index}", "mountPath": f"/etc/{index}"} for index in range(4)],
        }
        spec["volumes"] = [
            {"name": f"volume-{index}", "configMap": {"name": f"@APP@-{index}", "defaultMode": 420}}
            for index in range(4)
        ]
        spec["tolerations"] = [
            {
                "key": f"node.kubernetes.io/{key}",
                "operator": "Exists",
                "effect": "NoExecute",
                "tolerationSeconds": 300,
            }
            for key in ("not-ready", "unreachable")
        ]
        obj["metadata"]["annotations"] = {f"example.com/note-{index}": "x" * 60 for index in range(6)}
        obj["metadata"]["namespace"] = "team-NAMESPACE"
    objects[2]["metadata"]["name"] += "-INDEX"
    objects[2]["metadata"]["uid"] = "@APP@-INDEX"
    name = objects[0]["metadata"]["name"]
    return [
        json.loads(json.dumps(obj).replace(name, "@APP@").replace("@APP@", "app-NUMBER")) for obj in objects
    ]


def write_dump(path, pods):
    """Write a List laid out as kubectl does, with `kind` after the items."""
    if path.suffix == ".json":
        texts = [textwrap.indent(json.dumps(obj, indent=4), " " * 8) for obj in templates()]
        start, between, end = (
            '{\n    "apiVersion": "v1",\n    "items": [\n',
            ",\n",
            '\n    ],\n    "kind": "List"\n}\n',
        )
    else:
        texts = [yaml.safe_dump([obj]) for obj in templates()]
        start, between, end = "apiVersion: v1\nitems:\n", "", "kind: List\n"
    with path.open("w") as file:
        for number in range(pods // PODS_PER_DEPLOYMENT):
            parts = texts[:2] + [
                texts[2].replace("INDEX", str(index)) for index in range(PODS_PER_DEPLOYMENT)
            ]
            text = between.join(parts).replace("NUMBER", str(number)).replace("NAMESPACE", str(number % 50))
            file.write((between if number else start) + text)
        file.write(end)


def run(method, path):
    started = time.process_time()
    if method == "trueup":
        out = Harvest(Spool(path.with_name(f"{path.name}.rows")), datetime.now(UTC))
        collect_dump(DumpSpec(env="prod", paths=(str(path),)), out)
        assert not out.gaps, out.gaps
    else:
        with path.open("rb") as file:
            json.load(file) if path.suffix == ".json" else yaml.load(file, yaml.CSafeLoader)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(time.process_time() - started, peak)


def measure(method, path):
    """CPU seconds and peak megabytes, in a process of its own."""
    output = subprocess.check_output([sys.executable, __file__, "--run", method, str(path)], text=True)
    return [float(figure) for figure in output.split()]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pods", type=int, nargs="+", default=[5000, 50000])
    parser.add_argument("--formats", nargs="+", choices=["json", "yaml"], default=["json", "yaml"])
    parser.add_argument("--run", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.run:
        run(options.run[0], Path(options.run[1]))
        return
    print("| Format | Pods | File MB | CPU s | Peak MB | Only loading it: CPU s | Peak MB | Time ratio |")
    print("|---|---|---|---|---|---|---|---|")
    for suffix in options.formats:
        for pods in options.pods:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, f"dump.{suffix}")
                write_dump(path, pods)
                seconds, peak = measure("trueup", path)
                row = (
                    f"| {suffix} | {pods:,} | {path.stat().st_size / 1e6:.0f} | {seconds:.1f} | {peak:.0f} |"
                )
                if suffix == "yaml" and pods > MAX_YAML_BASELINE_PODS:
                    print(f"{row} not run | | |", flush=True)
                    continue
                base_seconds, base_peak = measure("whole", path)
                print(
                    f"{row} {base_seconds:.1f} | {base_peak:.0f} | {seconds / base_seconds:.2f} |", flush=True
                )


if __name__ == "__main__":
    main()
