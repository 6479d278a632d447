"""`demo`."""

import shlex
import shutil
import sys
from pathlib import Path

from trueup.cli import options as o


def demo(
    everything: o.Everything = False,
    report_format: o.ReportFormat = "terminal",
    store: o.StoreFolder = o.DEFAULT_STORE / "demo",
) -> None:
    """Build a synthetic platform, scan it and print the findings. It needs only git."""
    from trueup.api import open_store
    from trueup.cli.collecting import print_judgement, store_flag
    from trueup.cli.progress import progress
    from trueup.demo.build import ADR, build_demo
    from trueup.demo.description import load_platform
    from trueup.reports.screen import Screen
    from trueup.store.folder import Store

    with progress() as update:
        repository = build_demo(Store(store), update)
    with open_store(store) as analysis:
        judgement = analysis.judge()
        # Findings are what the demo is for; only a demo that could not be read is a failure.
        exit_status, reason = judgement.outcome(fail_on=None)
        outcome = (
            exit_status,
            reason if exit_status else "this is a synthetic platform, and its findings are expected",
        )
        print_judgement(analysis, judgement, outcome, report_format, everything, store_flag(store))
    screen = Screen(sys.stderr if report_format == "json" else sys.stdout)
    screen.line(f"Its repository is {repository}.")
    screen.line("Kustomize, Prometheus, AWS, PostgreSQL and Redis were replayed from recordings.")
    platform = load_platform()
    next_steps = {
        "Since last quarter": f"diff {platform.last_quarter:%Y-%m-%d} {platform.clock:%Y-%m-%d}",
        "Quarterly review": "review -o review.html",
        "Re-check an ADR": f"evidence verify {shlex.quote(str(repository / ADR))}",
        "Open the app": "app",
    }
    for purpose, arguments in next_steps.items():
        screen.line(f"{purpose + ':':20}", (f"{_command()} {arguments}{store_flag(store)}", "bold"))
    sys.exit(exit_status)


def _command() -> str:
    """Name trueup so that it can be pasted, even from a virtual environment that is not active."""
    installed = Path(sys.executable).with_name("trueup")
    if shutil.which("trueup") or not installed.exists():
        return "trueup"
    return shlex.quote(
        str(installed.relative_to(Path.cwd()) if installed.is_relative_to(Path.cwd()) else installed)
    )
