"""Record what the real Kustomize makes of the demo's overlays: `python -m tests.lab.record_kustomize`."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

from tests.lab.programs import program
from tests.support import write
from trueup.collectors.repo.checkout import Checkout
from trueup.collectors.repo.kustomize.kustomizations import Kustomizations
from trueup.collectors.repo.kustomize.render import build, fingerprint
from trueup.collectors.repo.layout import Layout
from trueup.collectors.repo.readers import READERS
from trueup.demo import manifests
from trueup.demo.description import load_platform
from trueup.resources import resource

RECORDING = resource("data/demo") / "recordings" / "kustomize.json"
Q1_RECORDING = RECORDING.with_name("kustomize-q1.json")


def renders(folder, at=None, env=None):
    """Write the demo's manifests into `folder`, and build every overlay with the Kustomize on PATH."""
    platform = load_platform()
    checkout = Checkout(write(folder, manifests.files(platform, at or platform.clock)), READERS)
    tree = Kustomizations(checkout)
    roots = [root for root, its_env in tree.roots(Layout(checkout.paths)).items() if env in (None, its_env)]
    return {fingerprint(tree, root): build(tree, root) for root in roots}


def main():
    os.environ["PATH"] = f"{program('kustomize').parent}{os.pathsep}{os.environ['PATH']}"
    version = subprocess.run(
        ["kustomize", "version"], capture_output=True, text=True, check=True
    ).stdout.strip()
    about = (
        f"A recording of Kustomize {version} on the synthetic demo platform, "
        "made by `python -m tests.lab.record_kustomize`."
    )
    record(RECORDING, about, None)
    record(Q1_RECORDING, about, load_platform().last_quarter)


def record(recording, about, at):
    with tempfile.TemporaryDirectory() as folder:
        recorded = renders(Path(folder), at)
    # One render a line keeps diffs readable.
    lines = ",\n".join(
        f'"{key}":{json.dumps(objects, separators=(",", ":"))}' for key, objects in recorded.items()
    )
    recording.write_text(f'{{"about":{json.dumps(about)},\n"renders":{{\n{lines}\n}}}}\n')
    print(f"Recorded {len(recorded)} renders in {recording}")


if __name__ == "__main__":
    main()
