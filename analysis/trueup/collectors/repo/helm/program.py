"""Run the user's Helm, which is given no network, plugin or cluster."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

from trueup.collectors.repo.checkout import Unreadable
from trueup.collectors.repo.render_process import run_renderer


def helm_template(
    arguments: list[str], values: dict[str, Any], scratch: Path, zone: str = "UTC"
) -> subprocess.CompletedProcess[bytes]:
    if not (program := shutil.which("helm")):
        raise Unreadable("not rendered: helm is not on PATH. Install it")
    env = {name: value for name, value in os.environ.items() if not name.startswith(("HELM_", "KUBE"))}
    env |= dict.fromkeys(("HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME"), str(scratch / "home"))
    env |= {"HELM_NO_PLUGINS": "1", "KUBECONFIG": os.devnull, "TZ": zone, "GOGC": "400"}
    try:
        # Helm drops a last line with no newline if its length is a multiple of 4,096 bytes.
        given = json.dumps(values, ensure_ascii=False).encode() + b"\n"
        return run_renderer(
            "Helm", [program, "template", "--skip-tests", "--values=-", *arguments], env, given
        )
    except (OSError, ValueError) as error:
        raise Unreadable(f"not rendered: helm gave no usable output ({error})") from None


def complaint(stderr: bytes) -> str:
    said = stderr.decode(errors="replace")
    return " ".join(
        said[max(said.find("Error: "), 0) :].removeprefix("Error: ").partition("\nUse --debug")[0].split()
    )
