"""What `check` and a year's `review` cost on 365 daily snapshots, beside the same on the last one alone.

python -m benchmarks.year [--year FOLDER] [--repeats 3]

It exits with 1 on a miss. A folder that is given is kept, and reused.
"""

import argparse
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.year_store import before_the_last_collection, build_year_store
from trueup.store.folder import Store

TARGETS = {"check": 3, "review": 10}
STATES = ("Empty", "One snapshot behind", "Filled")


def seconds(store, *arguments):
    """CPU seconds of the whole command, start-up included."""
    command = [sys.executable, "-c", "from trueup.cli.main import main; main()", *arguments]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run = subprocess.run([*command, "--store", store.folder], capture_output=True, cwd=store.folder)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert run.returncode in (0, 1) and run.stdout, run.stderr.decode()
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def copy_of(year, snapshots, folder):
    store = Store(folder)
    store.create()
    shutil.copy(year.clock_file, store.clock_file)
    for snapshot in snapshots:
        shutil.copy(snapshot.path, store.snapshot_folder)
    return store


def in_each_state(store, arguments):
    """A store of one snapshot that is one behind has nothing cached."""
    shutil.rmtree(store.cache_folder, ignore_errors=True)
    empty = behind = seconds(store, *arguments)
    if len(store.snapshots()) > 1:
        with before_the_last_collection(store):
            seconds(store, *arguments)
        behind = seconds(store, *arguments)
    return empty, behind, seconds(store, *arguments)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--year", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    given, missed = parser.parse_args(), False
    with tempfile.TemporaryDirectory() as scratch:
        year = build_year_store(given.year or Path(scratch, "year"))
        snapshots = year.snapshots()
        stores = [copy_of(year, some, Path(scratch, str(len(some)))) for some in (snapshots[-1:], snapshots)]
        print("| Command | Cache | One snapshot s | Year s | Ratio | Target |\n|---|---|--:|--:|--:|--:|")
        for arguments in (["check"], ["review", "--period", str(year.now().year)]):
            target = TARGETS[arguments[0]]
            rounds = [[in_each_state(store, arguments) for store in stores] for _ in range(given.repeats)]
            for index, state in enumerate(STATES):
                one, many = (statistics.median(each[side][index] for each in rounds) for side in (0, 1))
                ratio = f"{many / one:.1f}{' (miss)' if many > target * one else ''}"
                print(
                    f"| `{arguments[0]}` | {state} | {one:.2f} | {many:.2f} | {ratio} | {target} |",
                    flush=True,
                )
                missed |= many > target * one
    return missed


if __name__ == "__main__":
    sys.exit(main())
