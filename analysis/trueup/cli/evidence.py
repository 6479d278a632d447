"""`evidence list`, `show`, `fill` and `verify`."""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from trueup.cli import options as o
from trueup.errors import UsageError

commands = typer.Typer(
    help="Tables for an ADR, with their date, source and sample size.", no_args_is_help=True
)


@commands.command("list")
def list_tables(
    table_format: o.TableFormat = "table", config: o.ConfigFile = None, store: o.StoreFolder = o.DEFAULT_STORE
) -> None:
    """List the evidence tables."""
    from trueup.api import config_for
    from trueup.evidence.tables import evidence_tables
    from trueup.reports.tabular import FORMATS
    from trueup.store.folder import Store
    from trueup.store.sandbox import Answer

    tables = evidence_tables(config_for(Store(store), config)).values()
    rows = [(table.id, table.header.needs, table.header.params, table.header.title) for table in tables]
    sys.stdout.write(FORMATS[table_format](Answer(["name", "needs", "params", "title"], rows)))


@commands.command()
def show(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A table from `trueup evidence list`.")],
    env: Annotated[str | None, typer.Option("--env", metavar="NAME", help="Only this environment.")] = None,
    params: Annotated[
        list[str] | None, typer.Option("--param", metavar="NAME=VALUE", help="Set a parameter. Repeatable.")
    ] = None,
    table_format: Annotated[
        Literal["markdown", "table", "csv", "json", "html"], typer.Option("--format", help="How to print it.")
    ] = "markdown",
    block: Annotated[
        bool, typer.Option("--block", help="Print a filled block to paste into an ADR.")
    ] = False,
    holds: Annotated[
        str | None, typer.Option("--holds", metavar="SQL", help="The block's condition; implies --block.")
    ] = None,
    at: o.At = None,
    config: o.ConfigFile = None,
    store: o.StoreFolder = o.DEFAULT_STORE,
) -> None:
    """Print an evidence table. As CSV, JSON or a plain table, its provenance goes to standard error."""
    from trueup.api import open_store
    from trueup.evidence.tables import measure
    from trueup.reports.screen import Screen
    from trueup.reports.tabular import FORMATS, as_html

    given = dict(map(_parameter, params or []))
    if (block or holds) and table_format != "markdown":
        raise UsageError("a block is always Markdown", "Leave out --format.")
    with open_store(store, at, config=config) as analysis:
        if block or holds:
            sys.stdout.write(analysis.evidence_block(name, env, holds, **given))
            return
        evidence = measure(analysis.db, name, env, given)
    if table_format == "markdown":
        sys.stdout.write(evidence.markdown())
    elif table_format == "html":
        sys.stdout.write(as_html(evidence.answer, f"{evidence.title}. {evidence.provenance}"))
    else:
        sys.stdout.write(FORMATS[table_format](evidence.answer))
        Screen(sys.stderr).line(evidence.provenance)


@commands.command()
def fill(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Markdown documents.")],
    refresh: Annotated[bool, typer.Option("--refresh", help="Replace filled evidence with today's.")] = False,
    addendum: Annotated[
        bool, typer.Option("--addendum", help="Add today's table under the old one.")
    ] = False,
    at: o.At = None,
    config: o.ConfigFile = None,
    store: o.StoreFolder = o.DEFAULT_STORE,
) -> None:
    """Write each empty evidence block. Everything else in a file stays as it is."""
    from trueup.api import open_store
    from trueup.evidence.report import show_draft
    from trueup.reports.screen import Screen

    if refresh and addendum:
        raise UsageError("--refresh replaces what --addendum keeps", "Give one of them.")
    with open_store(store, at, config=config) as analysis:
        drafts = analysis.fill(*files, mode="refresh" if refresh else "addendum" if addendum else "empty")
    for draft in drafts:
        show_draft(draft, Screen())


@commands.command()
def verify(
    paths: Annotated[list[Path], typer.Argument(metavar="FILE|FOLDER...", help="Markdown documents.")],
    report_format: Annotated[
        Literal["terminal", "text", "json"], typer.Option("--format", help="How to print it.")
    ] = "terminal",
    everything: o.Everything = False,
    at: o.At = None,
    config: o.ConfigFile = None,
    store: o.StoreFolder = o.DEFAULT_STORE,
) -> None:
    """Measure each block again. Exit 1 if one is broken or edited, 3 if unmeasurable or there is none."""
    from dataclasses import asdict

    from trueup.api import open_store
    from trueup.evidence.report import show_verdicts
    from trueup.evidence.verify import exit_status
    from trueup.reports.screen import Screen
    from trueup.reports.tabular import as_json

    with open_store(store, at, config=config) as analysis:
        verdicts = analysis.verify(paths)
    status = exit_status(verdicts)
    if report_format == "json":
        blocks = [{k: v for k, v in asdict(verdict).items() if k != "repo"} for verdict in verdicts]
        sys.stdout.write(as_json({"as_of": analysis.db.now, "exit_status": status, "blocks": blocks}))
    else:
        show_verdicts(verdicts, status, everything, Screen())
    raise typer.Exit(status)


def _parameter(setting: str) -> tuple[str, Any]:
    import json

    name, equals, text = setting.partition("=")
    if not equals:
        raise UsageError(f"--param {setting} has no value", "Write it as NAME=VALUE.")
    try:
        return name, json.loads(text)
    except ValueError:
        return name, text
