"""`diff`."""

from __future__ import annotations

import sys
from functools import partial
from typing import Annotated, Literal

import typer

from trueup.cli import options as o


def diff(
    earlier: Annotated[
        str | None,
        typer.Argument(metavar="[A]", help="A snapshot, date or time; by default the last but one."),
    ] = None,
    later: Annotated[
        str | None, typer.Argument(metavar="[B]", help="A later one; by default the newest snapshot.")
    ] = None,
    only: o.Checks = None,
    envs: Annotated[
        list[str] | None, typer.Option("--env", metavar="NAME", help="Only this environment. Repeatable.")
    ] = None,
    services: o.Services = None,
    teams: o.Teams = None,
    everything: o.Everything = False,
    report_format: Annotated[
        Literal["terminal", "json", "markdown"], typer.Option("--format", help="How to print it.")
    ] = "terminal",
    check_folders: o.CheckFolders = None,
    config: o.ConfigFile = None,
    store: o.StoreFolder = o.DEFAULT_STORE,
) -> None:
    """Show what changed between two snapshots, both judged by today's checks.

    Exit status: 0 nothing new or out of sight, 1 new or regressed, 2 wrong usage, 3 no longer observable.
    """
    from trueup.api import Analysis, config_for
    from trueup.changes.between import between
    from trueup.reports.diff import diff_markdown, diff_record, show_diff
    from trueup.reports.screen import Screen
    from trueup.reports.tabular import as_json
    from trueup.store.folder import Store

    settings = config_for(Store(store), config, check_folders or [])
    changed = between(
        Store(store),
        partial(Analysis, config=settings),
        earlier,
        later,
        checks=only or [],
        envs=envs or [],
        services=services or [],
        teams=teams or [],
    )
    outcome = changed.outcome()
    if report_format == "json":
        sys.stdout.write(as_json(diff_record(changed, outcome[0])))
    elif report_format == "markdown":
        sys.stdout.write(diff_markdown(changed, outcome, [*(teams or ()), *(services or ()), *(envs or ())]))
    else:
        show_diff(Screen(), changed, outcome, everything=everything)
    raise typer.Exit(outcome[0])
