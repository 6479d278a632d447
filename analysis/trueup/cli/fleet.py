"""`snapshots push`, `pull`, `import`, `prune` and `forget`."""

import sys
from collections import Counter
from collections.abc import Iterable
from datetime import datetime, time, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from trueup.cli import options as o
from trueup.errors import StoreError, UsageError

if TYPE_CHECKING:
    from trueup.fleet.transfer import Outcome

Address = Annotated[str, Argument(metavar="REMOTE", help="s3://BUCKET/PREFIX, or a folder.")]


def push(remote: Address, store: o.StoreFolder = o.DEFAULT_STORE) -> None:
    """Copy the snapshots that a bucket or a folder lacks to it. Nothing there is replaced."""
    from trueup.fleet import transfer
    from trueup.fleet.remote import Folder, open_remote
    from trueup.store.folder import Store

    there = open_remote(remote)
    is_new = isinstance(there, Folder) and not Path(there.name).exists()
    _report("pushed", transfer.push(Store(store), there))
    if is_new:
        # A bucket without its s3://, or a share that is not mounted, must not pass for delivery.
        _warn(f"made the folder {Path(there.name).absolute()} on this machine. A bucket starts with s3://.")


def pull(
    remote: Address,
    since: Annotated[
        str | None, Option(metavar="TIME|AGE", help="Only from this time on, such as 2026-04-01 or 90d.")
    ] = None,
    until: Annotated[str | None, Option(metavar="TIME", help="Only up to this time.")] = None,
    restore: Annotated[bool, Option("--restore-pruned", help="Also those that were pruned here.")] = False,
    store: o.StoreFolder = o.DEFAULT_STORE,
) -> None:
    """Copy the snapshots that the store lacks from a bucket or a folder."""
    from trueup.fleet import transfer
    from trueup.fleet.attempts import shared_environments
    from trueup.fleet.remote import open_remote
    from trueup.store.folder import Store, parse_time

    first, last = None if since is None else _start(since), None if until is None else parse_time(until)
    if first and last and first > last:
        raise UsageError("--since is later than --until", "Swap them.")
    there = open_remote(remote)
    _report("pulled", transfer.pull(Store(store), there, first, last, restore_pruned=restore))
    for env, clusters in shared_environments(Store(store)).items():
        _warn(
            f"{', '.join(clusters)} are all environment `{env}`, where workloads of one name count as one. "
            "Give each cluster its own --env, and `trueup snapshots forget` the sources that are left over."
        )


def import_files(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Snapshots, under any name.")],
    store: o.StoreFolder = o.DEFAULT_STORE,
) -> None:
    """Check snapshots from another store, and add them to this one."""
    from trueup.fleet import transfer
    from trueup.store.folder import Store

    _report("imported", transfer.import_files(Store(store), files))


def prune(
    keep_all: Annotated[str, Option(metavar="AGE", help="Keep every snapshot up to this age.")] = "30d",
    keep_weekly: Annotated[str, Option(metavar="AGE", help="Keep each week's last up to this age.")] = "26w",
    keep_monthly: Annotated[str, Option(metavar="AGE", help="Keep each month's last up to this age.")] = "2y",
    delete: Annotated[bool, Option("--delete", help="Delete them, in place of only listing them.")] = False,
    store: o.StoreFolder = o.DEFAULT_STORE,
) -> None:
    """Thin old snapshots. Every boot stays, and each source's newest snapshot and last of each quarter."""
    from trueup.fleet import prune as pruning
    from trueup.fleet.attempts import attempts_by_snapshot
    from trueup.fleet.retention import Retention, expendable
    from trueup.reports.screen import Screen
    from trueup.store.folder import Store

    retention = Retention(
        _age("--keep-all", keep_all), _age("--keep-weekly", keep_weekly), _age("--keep-monthly", keep_monthly)
    )
    folder, screen = Store(store), Screen()
    snapshots, now = folder.as_of(None)
    attempts = attempts_by_snapshot(folder)
    doomed = expendable(snapshots, attempts, retention, now)
    for snapshot in doomed:
        screen.line(f"{snapshot.id}  {', '.join(row['source'] for row in attempts[snapshot.id])}")
    megabytes = sum(snapshot.path.stat().st_size for snapshot in doomed) / 1e6
    share = f"{len(doomed):,} of {len(snapshots):,} snapshots ({megabytes:,.1f} MB)"
    if delete:
        pruning.prune(folder, doomed)
    if not doomed:
        screen.line("Nothing to delete.")
    elif delete:
        screen.line(f"Deleted {share}. Their boots are kept.")
    else:
        screen.line(f"Would delete {share}, and keep their boots. Add --delete to do so.")


def forget(
    sources: Annotated[
        list[str] | None, Argument(metavar="[SOURCE]...", help="As `trueup snapshots` lists them.")
    ] = None,
    envs: Annotated[
        list[str] | None,
        Option("--env", metavar="NAME", help="Every source of this environment. Repeatable."),
    ] = None,
    reason: Annotated[str | None, Option(metavar="TEXT", help="Why; `diff` and `review` show it.")] = None,
    store: o.StoreFolder = o.DEFAULT_STORE,
) -> None:
    """Retire sources that are gone for good, so that they no longer make verdicts unknown."""
    from trueup.fleet import forget as forgetting
    from trueup.reports.screen import Screen
    from trueup.store.folder import Store

    retired, snapshot = forgetting.forget(Store(store), sources or (), envs or (), reason)
    screen = Screen()
    for source in retired:
        screen.line(f"forgot {source}")
    if snapshot:
        screen.line(
            f"Snapshot {snapshot.id} records it. History stays, and collecting one again brings it back."
        )
    else:
        screen.line("Already forgotten.")


def _warn(text: str) -> None:
    from trueup.reports.screen import Screen

    Screen(sys.stderr).line(("warning", "yellow"), f": {text}")


def _report(verb: str, outcomes: Iterable["Outcome"]) -> None:
    from trueup.reports.screen import Screen, status
    from trueup.wording import counted

    screen, errors = Screen(), Screen(sys.stderr)
    counts = Counter({verb: 0})
    for outcome in outcomes:
        counts[verb if outcome.fate == "copied" else outcome.fate] += 1
        if outcome.fate == "copied":
            screen.line(f"{verb} {outcome.subject}")
        elif outcome.fate == "refused":
            errors.line(status("error"), f": {outcome.subject}")
    screen.line(", ".join(f"{count:,} {fate}" for fate, count in counts.items() if fate != "remnants"))
    if counts["remnants"]:
        screen.line(f"Also {verb} the boots and history of {counted(counts['remnants'], 'pruned snapshot')}.")
    if counts["refused"]:
        raise typer.Exit(StoreError.exit_status)


def _age(flag: str, text: str) -> timedelta:
    from trueup.units import parse_duration

    try:
        return parse_duration(text)
    except (ValueError, OverflowError):
        raise UsageError(f"{flag} {text!r} is not an age", "Give one such as 30d, 26w or 2y.") from None


def _start(text: str) -> datetime:
    """A bare date means the start of that day here, so that the day is included."""
    from trueup.store.folder import parse_time
    from trueup.times import clock
    from trueup.units import parse_duration

    try:
        return clock() - parse_duration(text)
    except (ValueError, OverflowError):
        moment = parse_time(text)
        return datetime.combine(moment, time()) if len(text) <= len("2026-01-01") else moment
