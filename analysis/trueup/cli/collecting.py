"""The steps that `scan`, `collect`, `check` and `demo` share."""

import dataclasses
import shlex
import sys
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NoReturn

from trueup.api import Analysis
from trueup.checks.gate import narrow, read_baseline, with_baseline
from trueup.checks.judgement import Judgement
from trueup.cli.options import DEFAULT_STORE
from trueup.cli.progress import progress
from trueup.cli.stopping import ending_watches_on_interrupt, unwinding_on_termination
from trueup.collect import collect
from trueup.collectors.git.identity import identified
from trueup.config.model import Config
from trueup.config.selection import SourceFlags, select_sources
from trueup.config.sources import DumpSpec, RepoSpec, SourceSpec
from trueup.errors import UsageError
from trueup.fleet.attempts import known_repositories, outdated_by
from trueup.reports.annotations import as_annotations
from trueup.reports.comment import as_comment
from trueup.reports.first_screen import show_first_screen
from trueup.reports.json_report import report
from trueup.reports.junit import as_junit
from trueup.reports.openmetrics import as_openmetrics
from trueup.reports.patch import advise_patches
from trueup.reports.sarif import as_sarif
from trueup.reports.screen import Screen, status
from trueup.reports.tabular import as_json
from trueup.reports.terminal import show_judgement
from trueup.store.folder import Store, up_to
from trueup.tables.results import Severity
from trueup.times import clock, to_the_minute


def sources_of(flags: SourceFlags, config: Config, store: Store) -> list[SourceSpec]:
    if flags.cluster and not flags.context:
        from trueup.collectors.cluster.live import current_context

        flags = dataclasses.replace(flags, context=current_context(flags.kubeconfig))
    specs = select_sources(flags, config)
    repos = [spec for spec in specs if isinstance(spec, RepoSpec)]
    return [*identified(repos, known_repositories(store) if repos else []), *specs[len(repos) :]]


def collect_and_open(flags: SourceFlags, store: Store, config: Config) -> Analysis:
    """Take a snapshot, and open the store on just its sources. Earlier boots still count."""
    if store.clock_file.exists():
        raise UsageError(f"{store.folder} is the demo's store", "Give another --store.")
    specs, now = sources_of(flags, config, store), clock()
    interrupts = ending_watches_on_interrupt() if flags.watch_s else nullcontext()
    with unwinding_on_termination(), interrupts, progress() as update:
        taken = collect(specs, store, now, update)
    if flags.watch_s:
        now = clock()
    if any(isinstance(spec, DumpSpec) for spec in specs):
        for source, captured_at in outdated_by(store, taken).items():
            newer = f"the store holds a newer dump for {source}, from {to_the_minute(captured_at)}"
            advice = "`check`, `diff` and the app go on using that one. If this is newer, give --captured-at."
            Screen(sys.stderr).line(("warning", "yellow"), f": {newer}, so {advice}")
    return Analysis(up_to(taken, store.snapshots()), now, config, only_newest_snapshot=True)


def store_flag(folder: Path) -> str:
    return "" if folder == DEFAULT_STORE else f" --store {shlex.quote(str(folder))}"


def judge_and_print(
    open_analysis: Callable[[], Analysis], envs: list[str], given: dict[str, Any], at: str | None = None
) -> NoReturn:
    baseline = read_baseline(given["baseline"]) if given["baseline"] else None
    least = None if given["fail_on"] == "never" else given["fail_on"]
    # A suggested command must repeat these to see the same checks and snapshots.
    view = [("--config", given["config"]), *(("--checks", one) for one in given["check_folders"] or ())]
    flags = store_flag(given["store"])
    flags += "".join(f" {flag} {shlex.quote(str(value))}" for flag, value in [*view, ("--at", at)] if value)
    with open_analysis() as analysis:
        judgement = analysis.judge(given["only"] or [], envs)
        judgement = narrow(judgement, given["services"] or [], given["teams"] or [])
        if baseline and (advice := baseline.advice(judgement)):
            Screen(sys.stderr).line(("warning", "yellow"), f": {advice}")
        judgement = with_baseline(judgement, baseline)
        outcome = judgement.outcome(least, given["strict"])
        report_format, everything = given["report_format"], given["everything"]
        print_judgement(analysis, judgement, outcome, report_format, everything, flags, least)
    sys.exit(outcome[0])


def print_errors(judgement: Judgement) -> None:
    errors = Screen(sys.stderr)
    troubles: dict[tuple[str, bool], list[str]] = {}
    for source in judgement.sources:
        if source.problem:
            troubles.setdefault((source.problem, bool(source.trouble)), []).append(source.id)
    for (trouble, is_error), names in troubles.items():
        errors.line(
            status("error") if is_error else ("warning", "yellow"), f": {', '.join(names)}: {trouble}"
        )
    for run in judgement.runs:
        if run.error:
            errors.line(status("error"), f": {run.error}")


def print_judgement(
    analysis: Analysis,
    judgement: Judgement,
    outcome: tuple[int, str],
    report_format: str,
    everything: bool,
    flags: str,
    fail_on: Severity | None = "warning",
) -> None:
    exit_status, reason = outcome
    advise_patches(analysis.db, judgement.results)
    # On one terminal the report already says it; elsewhere a script reads errors apart from results.
    if report_format != "terminal" or not sys.stdout.isatty():
        print_errors(judgement)
    documents: dict[str, Callable[[], str]] = {
        "json": lambda: as_json(report(judgement, exit_status)),
        "sarif": lambda: as_sarif(judgement, outcome),
        "junit": lambda: as_junit(judgement, fail_on),
        "markdown": lambda: as_comment(judgement, outcome, everything=everything),
        "openmetrics": lambda: as_openmetrics(judgement, exit_status, analysis.db),
        "github": lambda: as_annotations(judgement, outcome, fail_on),
    }
    if report_format in documents:
        if judgement.unmatched:
            Screen(sys.stderr).line(status("error"), f": {judgement.unjudged}")
        sys.stdout.write(documents[report_format]())
        return
    screen = Screen()
    if everything:
        show_judgement(screen, judgement, flags)
        screen.line()
    else:
        show_first_screen(screen, judgement, flags)
    screen.line((f"{reason[0].upper()}{reason[1:]}", "bold"), f" (exit status {exit_status}).")
