"""Time and peak memory of the code collector, beside ast-grep and Semgrep on the same files.

python -m benchmarks.code_scan CHECKOUT [--peers FOLDER_WITH_AST_GREP_AND_SEMGREP] [--times 10] [--no-semgrep]
"""

import argparse
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

from trueup.collectors.code.collect import collect_code
from trueup.collectors.code.per_file import usable_cores
from trueup.collectors.code.program import Program
from trueup.collectors.code.tree import WorkTree
from trueup.collectors.runtime.harvest import Harvest
from trueup.config.sources import RepoSpec
from trueup.tables.spool import Spool

HANDLERS = {
    "typescript": "try { ... } catch ($E) { ... }",
    "java": "try { ... } catch ($T $E) { ... }",
}
CALLS = ["$R.send(...)", "$R.publish(...)", "$R.emit(...)", "$R.xadd(...)"]
MEGABYTE = 1e6 if sys.platform == "darwin" else 1e3


def copy_main_language(checkout, target):
    """Copy the files that trueup reads in the commonest language, so that every tool gets the same."""
    files = Program(WorkTree(checkout), "tree").files.values()
    language = Counter(file.language for file in files if file.language in HANDLERS).most_common(1)[0][0]
    chosen = [file for file in files if file.language == language]
    for file in chosen:
        (target / file.path).parent.mkdir(parents=True, exist_ok=True)
        (target / file.path).write_text(file.text, encoding="utf-8")
    (target / ".semgrepignore").touch()
    print(f"{len(chosen):,} {language} files, {sum(file.text.count(chr(10)) for file in chosen):,} lines")
    return language


def cpu_seconds():
    return sum(os.times()[:4])


def collect(folder):
    """Print seconds, CPU seconds and megabytes. Start-up is left out: a scan pays it once for all sources."""
    with tempfile.TemporaryDirectory() as rows:
        out = Harvest(Spool(Path(rows, "rows")), datetime.now(UTC))
        started, used = time.perf_counter(), cpu_seconds()
        collect_code(RepoSpec(folder=Path(folder), name="tree"), out)
        seconds, cpu = time.perf_counter() - started, cpu_seconds() - used
    own, worker = (
        resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    print(seconds, cpu, (own + worker * (usable_cores() - 1)) / MEGABYTE)


def measure_trueup(folder):
    output = subprocess.check_output([sys.executable, __file__, "--collect", str(folder)], text=True)
    return [float(figure) for figure in output.split()]


def measure_peer(command, folder):
    started, used = time.perf_counter(), cpu_seconds()
    subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started, cpu_seconds() - used


def semgrep_command(program, language, rules):
    patterns = enumerate([HANDLERS[language], *CALLS])
    shared = {"languages": [language], "message": "found", "severity": "INFO"}
    rules.write_text(
        json.dumps({"rules": [{"id": f"r{n}", "pattern": text} | shared for n, text in patterns]})
    )
    quiet = ["--metrics=off", "--disable-version-check", "--no-git-ignore", "--quiet", "--json"]
    return [program, "scan", *quiet, f"--jobs={usable_cores()}", f"--config={rules}", "."]


def compare(name, ours, theirs, target):
    ratios = f"{ours[0] / theirs[0]:.2f} times by the clock, {ours[1] / theirs[1]:.2f} by CPU"
    print(f"{name}: {theirs[0]:.2f} s, {theirs[1]:.2f} CPU s; trueup takes {ratios} (target {target})")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("checkout", type=Path, help="mostly TypeScript or Java")
    parser.add_argument("--peers", help="where ast-grep and semgrep are, if not on PATH")
    parser.add_argument("--times", type=int, default=10, help="copies in the larger tree; 1 leaves it out")
    parser.add_argument("--repeats", type=int, default=3, help="the quickest run counts")
    parser.add_argument("--no-semgrep", action="store_true")
    options = parser.parse_args()

    def peer(name):
        return shutil.which(name, path=options.peers) or parser.error(f"install {name}, or give --peers")

    with tempfile.TemporaryDirectory() as scratch:
        tree, larger = Path(scratch, "tree"), Path(scratch, "larger")
        language = copy_main_language(options.checkout, tree)
        ast_grep = [
            peer("ast-grep"),
            "run",
            "--lang",
            language,
            "--kind",
            "catch_clause",
            "--json=stream",
            ".",
        ]
        runs = [(measure_trueup(tree), measure_peer(ast_grep, tree)) for _ in range(options.repeats)]
        ours, theirs = map(min, zip(*runs, strict=True))
        print(f"trueup: {ours[0]:.2f} s, {ours[1]:.2f} CPU s, {ours[2]:.0f} MB (target 1000)")
        compare("ast-grep", ours, theirs, 1.5)
        if not options.no_semgrep:
            command = semgrep_command(peer("semgrep"), language, Path(scratch, "rules.yaml"))
            compare("Semgrep", ours, measure_peer(command, tree), 0.1)
        if options.times > 1:
            for copy in range(options.times):
                shutil.copytree(tree, larger / "services" / f"copy{copy}", copy_function=os.link)
            seconds, cpu, megabytes = measure_trueup(larger)
            growth = f"{seconds / ours[0]:.1f} times the time, {cpu / ours[1]:.1f} times the CPU"
            print(f"{options.times} times the size: {growth}, {megabytes:.0f} MB")


if __name__ == "__main__":
    collect(sys.argv[2]) if sys.argv[1:2] == ["--collect"] else main()
