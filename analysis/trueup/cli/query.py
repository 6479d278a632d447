"""`sql` and `explain`."""

import sys
from typing import Annotated

import typer

from trueup.cli import options as o
from trueup.errors import UsageError


def sql(
    query: Annotated[
        str, typer.Argument(metavar="QUERY", help="One SELECT, or - to read it from standard input.")
    ],
    table_format: o.TableFormat = "table",
    at: o.At = None,
    check_folders: o.CheckFolders = None,
    config: o.ConfigFile = None,
    store: o.StoreFolder = o.DEFAULT_STORE,
) -> None:
    """Run read-only SQL over the store. `SHOW TABLES` lists what there is."""
    from trueup.api import open_store
    from trueup.checks.source_states import source_states
    from trueup.reports.screen import Screen, status
    from trueup.reports.tabular import FORMATS
    from trueup.store.sandbox import ask

    with open_store(store, at, config=config, check_folders=check_folders or []) as analysis:
        answer = ask(analysis.db, sys.stdin.read() if query == "-" else query)
        sources = source_states(analysis.db)
    sys.stdout.write(FORMATS[table_format](answer))
    for source in sources:
        if source.status != "ok":
            Screen(sys.stderr).line("note: ", f"{source.id} is ", status(source.status), "; see `sources`.")


def explain(
    name: Annotated[str, typer.Argument(metavar="CHECK|FINDING", help="A check's id, or a result's.")],
    everything: o.Everything = False,
    at: o.At = None,
    check_folders: o.CheckFolders = None,
    config: o.ConfigFile = None,
    store: o.StoreFolder = o.DEFAULT_STORE,
) -> None:
    """Say why a check or finding matters, with the rows behind it, a confirming command and the fix."""
    from trueup.api import Analysis, config_for
    from trueup.checks.catalogue import load_checks
    from trueup.config.section import suggestion
    from trueup.reports.explanation import explain_check, explain_result, explain_run
    from trueup.reports.ladder import ladder_of
    from trueup.reports.patch import advise_patches
    from trueup.reports.screen import Screen
    from trueup.store.folder import Store

    screen, folder = Screen(), Store(store)
    settings = config_for(folder, config, check_folders or [])
    checks = load_checks(settings)
    if name in checks:
        explain_check(screen, checks[name], checks[name].params(settings.params.get(name, {})))
        if folder.snapshots():
            with Analysis(*folder.as_of(at), settings) as analysis:
                explain_run(screen, analysis.judge([name]).runs[0], everything)
        return
    if len(name) < 4 or name.strip("0123456789abcdef"):
        raise UsageError(f"there is no check `{name}`", suggestion(name, list(checks)))
    with Analysis(*folder.as_of(at), settings) as analysis:
        judgement = analysis.judge()
        advise_patches(analysis.db, judgement.results)
        matches = [result for result in judgement.results if result.id.startswith(name)]
        if len(matches) != 1:
            remedy = "Give a whole id from `trueup check --all`, with the same --store and --at."
            raise UsageError(f"{len(matches) or 'no'} results have the id {name}", remedy)
        ladder = ladder_of(analysis.db, matches[0])
    explain_result(screen, matches[0], checks[matches[0].check_id], judgement, ladder)
