"""Run benchmarks in turn, each beside its baseline, and print Markdown. With no name, all of them."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parent.parent
# A module's name, and its arguments. One in braces stands for an option of this command.
BENCHMARKS = {
    "startup": [],
    "scan": [],
    "cluster_dump": [],
    "year": ["--year", "{year}"],
    "app_pages": ["--year", "{year}"],
    "export_limits": ["{year}-sizes"],
    "prometheus_selectors": [],
    "constants": [],
    "outbox": [],
    "growth": [],
    "boot_simulation": [],
    "render": ["{manifests}"],
    "code_scan": ["{code}", "--peers", "{peers}"],
}


def run(name, options):
    """Return how it ended, in a few words, and whether that is a fault."""
    if missing := [f"--{key}" for key in options if f"{{{key}}}" in BENCHMARKS[name] and not options[key]]:
        return f"not run: give {' and '.join(missing)}", False
    print(f"\n## {name}\n", flush=True)
    arguments = [argument.format(**options) for argument in BENCHMARKS[name]]
    status = subprocess.call([sys.executable, "-m", f"benchmarks.{name}", *arguments], cwd=ROOT)
    return (f"a miss or an error (exit status {status})", True) if status else ("ran", False)


def main():
    def path(text):
        return Path(text).absolute()

    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--year", type=path, help="a folder in which to keep the synthetic year for reuse")
    parser.add_argument("--manifests", type=path, help="a checkout with Kustomize or Helm roots, for render")
    parser.add_argument("--code", type=path, help="a checkout of application code, for code_scan")
    parser.add_argument("--peers", type=path, help="the folder of ast-grep and semgrep, for code_scan")
    options = vars(parser.parse_args())
    names = options.pop("names") or list(BENCHMARKS)
    for name in set(names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark named {name}; choose from {', '.join(BENCHMARKS)}")
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}, Python {sys.version.split()[0]}")
    rows, faulty = [], False
    with tempfile.TemporaryDirectory() as scratch:
        options["year"] = options["year"] or Path(scratch, "year")
        for name in names:
            started = time.perf_counter()
            outcome, fault = run(name, options)
            rows.append(f"| {name} | {time.perf_counter() - started:.0f} | {outcome} |")
            faulty |= fault
    print("\n## Summary\n\n| Benchmark | Took s | Outcome |\n|---|--:|---|", *rows, sep="\n")
    return faulty


if __name__ == "__main__":
    sys.exit(main())
