"""`fix`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trueup.cli import options as o
from trueup.errors import UsageError

if TYPE_CHECKING:
    from trueup.api import Analysis
    from trueup.tables.results import Result

Names = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[FINDING|CHECK]...", help="Ids of results or checks; by default all with a patch."
    ),
]
Envs = Annotated[
    list[str] | None,
    typer.Option("--env", metavar="NAME", help="Only this environment's findings. Repeatable."),
]
Checkouts = Annotated[
    list[str] | None,
    typer.Option("--repo", metavar="[NAME=]DIR", help="Where a scanned folder is now. Repeatable."),
]


def fix(
    names: Names = None,
    envs: Envs = None,
    checkouts: Checkouts = None,
    record: Annotated[
        bool, typer.Option("--record", help="Add the dated reading as a comment to each changed constant.")
    ] = False,
    at: o.At = None,
    config: o.ConfigFile = None,
    store: o.StoreFolder = o.DEFAULT_STORE,
) -> None:
    """Print a patch for `git apply` that fits stale constants to their readings. It writes nothing."""
    from trueup.api import open_store
    from trueup.reports.patch import Patch, patch_for
    from trueup.reports.screen import Screen
    from trueup.wording import counted, some_of

    with open_store(store, at, config=config) as analysis:
        results = _chosen(analysis, names or [], envs or [])
        patch = patch_for(analysis.db, results, _moved(analysis, checkouts or []), record=record)
    sys.stdout.write(patch.text)
    screen = Screen(sys.stderr)
    for change in patch.changes:
        screen.line("patch: ", change)
    for reason, refused in patch.refusals.items():
        checks = ", ".join(sorted({result.check_id for result in refused}))
        screen.line(("refused", "yellow"), f": {checks} ({some_of([result.id for result in refused])})")
        screen.line(f"  {reason}")
    if patch.command != Patch.command:
        screen.line(f"A line beside a change may hold a secret and is left out. Apply with: {patch.command}")
    if patch.text:
        return
    if patch.refusals:
        raise typer.Exit(1)
    unknown = sum(result.verdict == "unknown" for result in results)
    if not results:
        screen.line("No patch: one rests on a reading, so scan a cluster or a Prometheus too.")
        screen.line("Conflicts, dead values and temporary ones get none; `trueup check` gives their lines.")
        raise typer.Exit(3)
    screen.line(f"Nothing to fix: {counted(len(results) - unknown, 'result')} judged, {unknown:,} unknown.")
    if unknown == len(results):
        raise typer.Exit(3)


def _chosen(analysis: "Analysis", names: list[str], envs: list[str]) -> "list[Result]":
    from trueup.checks.catalogue import select_checks
    from trueup.reports.patch import FIXABLE

    judgement = analysis.judge([check for check in FIXABLE if check in analysis.checks], envs)
    for run in judgement.runs:
        if run.error:
            raise UsageError(str(run.error))
    chosen: dict[str, Result] = {}
    for name in names or [check for check in FIXABLE if check in analysis.checks]:
        if len(name) >= 4 and not name.strip("0123456789abcdef"):
            matches = [result for result in judgement.results if result.id.startswith(name)]
            if len(matches) != 1:
                remedy = f"Give a whole id of {', '.join(FIXABLE)}, with the same --store, --at and --env."
                raise UsageError(f"{len(matches) or 'no'} results with a patch have the id {name}", remedy)
        else:
            checks = {check.id for check in select_checks(analysis.checks, [name])}
            if checks.isdisjoint(FIXABLE):
                raise UsageError(f"`{name}` has no patch", f"These have: {', '.join(FIXABLE)}.")
            matches = [result for result in judgement.results if result.check_id in checks]
        chosen |= {result.id: result for result in matches}
    return list(chosen.values())


def _moved(analysis: "Analysis", checkouts: list[str]) -> dict[str, Path]:
    repos = [
        row["target"] for row in analysis.db.rows("SELECT DISTINCT target FROM sources WHERE kind = 'repo'")
    ]
    moved = {}
    for checkout in checkouts:
        name, _, folder = checkout.partition("=")
        if name not in repos or not folder:
            if len(repos) != 1:
                scanned = ", ".join(sorted(repos)) or "none"
                raise UsageError(
                    f"--repo {checkout} names no repository", f"Give NAME=DIR. Scanned: {scanned}."
                )
            name, folder = repos[0], checkout
        if not Path(folder).expanduser().is_dir():
            raise UsageError(f"{folder} is not a folder", "Give --repo the folder that was scanned.")
        moved[name] = Path(folder).expanduser()
    return moved
