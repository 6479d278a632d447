"""The `trueup` command. Each command imports what it needs, so that `--help` stays quick."""

import gc
import io
import os
import sys
from typing import Annotated, NoReturn

import typer

from trueup.cli import (
    checks,
    constants,
    demo,
    diff,
    evidence,
    fix,
    launch,
    onboarding,
    query,
    review,
    scan,
    snapshots,
    timeline,
)
from trueup.errors import SourceError, TrueupError, unexpected

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (
    scan.scan,
    scan.collect,
    scan.check,
    diff.diff,
    review.review,
    query.explain,
    constants.constants,
    timeline.timeline,
    fix.fix,
    query.sql,
    onboarding.init,
    onboarding.doctor,
    demo.demo,
    launch.app,
    launch.notebook,
):
    app.command()(command)
app.add_typer(evidence.commands, name="evidence")
app.add_typer(checks.commands, name="checks")
app.add_typer(snapshots.commands, name="snapshots")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"trueup {version('trueup')}")
        raise typer.Exit


@app.callback()
def _trueup(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Put what a platform declares beside what is observed. Start with `trueup demo`."""


def main(arguments: list[str] | None = None) -> None:
    # By default Python looks for cycles every 700 objects, which is a quarter of a large cluster's scan.
    gc.set_threshold(500_000)
    # Under an ASCII locale, as in cron, one accented name would otherwise end the report.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(args=arguments, prog_name="trueup")
    except TrueupError as error:
        _fail(error)
    except BrokenPipeError:
        # The reader, such as `head`, has gone; Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except Exception as error:
        _fail(SourceError(unexpected(error, "this command")))


def _fail(error: TrueupError) -> NoReturn:
    from trueup.reports.screen import Screen, status

    screen = Screen(sys.stderr)
    screen.line(status("error"), f": {error.message}")
    if error.remedy:
        screen.line(f"  {error.remedy}")
    sys.exit(error.exit_status)
