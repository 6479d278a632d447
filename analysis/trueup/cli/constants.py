"""`constants`."""

import sys
from typing import Annotated

import typer

from trueup.cli import options as o

_SHOWN = ("verdict", "severity", "env", "workload", "constant", "value", "age", "place", "reading")


def constants(
    envs: Annotated[
        list[str] | None, typer.Option("--env", metavar="NAME", help="Only this environment. Repeatable.")
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="List every constant, as CSV and JSON always do.")
    ] = False,
    table_format: o.TableFormat = "table",
    at: o.At = None,
    config: o.ConfigFile = None,
    store: o.StoreFolder = o.DEFAULT_STORE,
) -> None:
    """List each constant with its value in force, age, reading and verdict, stale ones first."""
    from trueup.api import open_store
    from trueup.config.section import suggestion
    from trueup.errors import UsageError
    from trueup.reports.constants import CHECKS, Ledger
    from trueup.reports.screen import Screen
    from trueup.reports.tabular import FORMATS
    from trueup.store.sandbox import Answer

    with open_store(store, at, config=config) as analysis:
        judgement = analysis.judge(CHECKS)
        ledger = Ledger.of(analysis.db, judgement.results)
    known = sorted({line.env for line in ledger.lines if line.env})
    if stray := [env for env in envs or () if env not in known]:
        raise UsageError(f"no constant is in force in {stray[0]}", suggestion(stray[0], known))
    ledger = ledger.within(envs or [])
    is_whole = everything or table_format in ("csv", "json")
    lines = ledger.lines if is_whole else [line for line in ledger.folded() if line.is_listed]
    if lines or table_format != "table":
        rows = [tuple(getattr(line, column) for column in _SHOWN) for line in lines]
        sys.stdout.write(FORMATS[table_format](Answer(list(_SHOWN), rows)))
    screen = Screen(sys.stderr)
    for sentence in ledger.summary():
        screen.line(sentence)
    if len(lines) < len(ledger.lines):
        screen.line("--all lists every one, for each workload.")
