"""`scan`, `collect` and `check`."""

import sys
from typing import Annotated, Any

import typer

from trueup.cli import options as o


@o.with_options(o.sources, o.collection, o.judging)
def scan(envs: o.OnlyEnvs = None, **given: Any) -> None:
    """Take a snapshot of the sources, then judge it.

    Exit status: 0 looked and found nothing, 1 findings, 2 wrong usage or config, 3 could not look.
    """
    from trueup.api import config_for
    from trueup.checks.catalogue import load_checks, select_checks
    from trueup.cli.collecting import collect_and_open, judge_and_print
    from trueup.cli.source_flags import source_flags
    from trueup.store.folder import Store

    store = Store(given["store"])
    settings = config_for(store, given["config"], given["check_folders"] or [])
    # A mistyped check should not cost a whole collection.
    select_checks(load_checks(settings), given["only"] or [])
    judge_and_print(lambda: collect_and_open(source_flags(given), store, settings), envs or [], given)


@o.with_options(o.sources, o.collection)
def collect(
    watch: o.Watch = None,
    everything: o.Everything = False,
    report_format: o.ReportFormat = "terminal",
    config: o.ConfigFile = None,
    store: o.StoreFolder = o.DEFAULT_STORE,
    **given: Any,
) -> None:
    """Only take a snapshot. Exit status 3 when a source failed or was read only in part."""
    from trueup.api import config_for
    from trueup.checks.catalogue import load_checks
    from trueup.checks.judgement import judge
    from trueup.cli.collecting import collect_and_open, print_errors
    from trueup.cli.source_flags import source_flags
    from trueup.reports.json_report import source_record
    from trueup.reports.screen import Screen
    from trueup.reports.tabular import as_json
    from trueup.reports.terminal import show_sources
    from trueup.store.folder import Store

    settings = config_for(Store(store), config)
    load_checks(settings)
    with collect_and_open(source_flags(given | {"watch": watch}), Store(store), settings) as analysis:
        seen = judge(analysis.db, [])
    if report_format == "json" or not sys.stdout.isatty():
        print_errors(seen)
    if report_format == "json":
        sources = [source_record(source) for source in seen.sources]
        sys.stdout.write(as_json({"snapshot": seen.snapshot, "sources": sources, "unread": seen.unread}))
    else:
        screen = Screen()
        show_sources(screen, seen.sources, seen.unread, seen.now, everything=everything)
        screen.heading(f"Snapshot {seen.snapshot}")
    # An old dump was read as it should be. It is `check` that must not take it for today's answer.
    raise typer.Exit(3 if seen.gaps or any(source.trouble for source in seen.sources) else 0)


@o.with_options(o.judging)
def check(
    at: o.At = None,
    envs: Annotated[
        list[str] | None,
        typer.Option("--env", "--only-env", metavar="NAME", help="Only this environment. Repeatable."),
    ] = None,
    **given: Any,
) -> None:
    """Only judge: the newest attempt of each source in the store. Exit status as for scan."""
    from trueup.api import open_store
    from trueup.cli.collecting import judge_and_print

    settings = {"config": given["config"], "check_folders": given["check_folders"] or []}
    judge_and_print(lambda: open_store(given["store"], at, **settings), envs or [], given, at)
