"""Time and peak memory of reading a repository, beside rendering its roots one after another.

python -m benchmarks.render CHECKOUT
"""

import argparse
import gc
import os
import resource
import sys
import tempfile
import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from trueup.collectors.repo.checkout import Checkout, Unreadable
from trueup.collectors.repo.collect import collect_repo, find_roots
from trueup.collectors.repo.kustomize.render import build
from trueup.collectors.repo.layout import Layout
from trueup.collectors.repo.readers import READERS
from trueup.collectors.repo.renderers import Renderers
from trueup.collectors.repo.roots import Root
from trueup.collectors.repo.targets import MAX_RENDERS_AT_ONCE
from trueup.collectors.runtime.harvest import Harvest
from trueup.config.sources import RepoSpec
from trueup.tables.spool import Spool

MEGABYTE = 1e6 if sys.platform == "darwin" else 1e3


def one_after_another(folder):
    """Only the renders are timed: not finding the roots, nor their lines, rows or constants."""
    checkout = Checkout(folder, READERS)
    layout = Layout(checkout.paths)
    renderers = Renderers(checkout, layout)
    found = find_roots(renderers, RepoSpec(folder=folder, name=folder.name))
    roots = [one for one in found if isinstance(one, Root) and one.renderer != "plain"]
    start, rendered = time.perf_counter(), 0
    for root in roots:
        with suppress(Unreadable):
            # The collector skips an overlay that holds nothing of interest. Rendering in turn does not.
            if (
                not list(root.render())
                and root.renderer == "kustomize"
                and not renderers.kustomize.may_declare(root.path)
            ):
                build(renderers.tree, root.path)
            rendered += 1
    return time.perf_counter() - start, f"{rendered} of {len(roots)} roots can be rendered"


def whole_collector(folder):
    with tempfile.TemporaryDirectory() as scratch:
        out = Harvest(Spool(Path(scratch) / "spool"), datetime.now(UTC))
        start = time.perf_counter()
        collect_repo(RepoSpec(folder=folder, name=folder.name), out)
        out.spool.close()
        return time.perf_counter() - start, out.summary


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    folder = parser.parse_args().checkout
    # As the command does.
    gc.set_threshold(500_000)
    ours, summary = whole_collector(folder)
    own, child = (
        resource.getrusage(who).ru_maxrss / MEGABYTE
        for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    at_once = min((os.cpu_count() or 1) + 1, MAX_RENDERS_AT_ONCE)
    print(f"trueup: {ours:.1f} s; {summary}")
    print(f"memory: at most {own + at_once * child:.0f} MB ({own:.0f} + {at_once} x {child:.0f})")
    serial, roots = one_after_another(folder)
    print(f"one after another: {serial:.1f} s; {roots}\nratio: {ours / serial:.2f}")


if __name__ == "__main__":
    main()
