"""`init` and `doctor`."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from trueup.cli import options as o
from trueup.errors import SourceError, UsageError


def init(
    repos: o.Repos = None,
    kubeconfig: o.Kubeconfig = None,
    config: o.ConfigFile = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
    only_print: Annotated[bool, typer.Option("--print", help="Print it, and write nothing.")] = False,
) -> None:
    """Write a first trueup.toml from the repositories and the kubeconfig. Contacts nothing."""
    from trueup.config.model import DEFAULT_FILE
    from trueup.onboarding.contexts import match_contexts
    from trueup.onboarding.survey import cluster_names, survey
    from trueup.onboarding.template import config_text, release_text
    from trueup.reports.screen import Screen

    target = config or DEFAULT_FILE
    if os.path.lexists(target) and not (force or only_print):
        raise UsageError(
            f"{target} exists", "Compare with `trueup init --print`, or replace it with --force."
        )
    folders = list(dict.fromkeys(folder.resolve() for folder in repos or [Path()]))
    try:
        clusters, (envs, releases) = cluster_names(kubeconfig), survey(folders)
    except SourceError as error:
        raise UsageError(error.message, error.remedy) from None
    matches = match_contexts(envs, clusters, [folder.name for folder in folders])
    paths = [os.path.relpath(folder, target.parent.resolve()) for folder in folders]
    named = str(kubeconfig.expanduser().absolute()) if kubeconfig else None
    text = config_text(
        paths,
        matches,
        sorted(clusters),
        named,
        [release_text(one, target.parent.resolve()) for one in releases],
    )
    if only_print:
        sys.stdout.write(text)
        return
    try:
        with target.open("w" if force else "x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise UsageError(f"cannot write {target}: {error.strerror}", "Give another --config.") from None
    certain = sum(match.certain for candidates in matches.values() for match in candidates)
    Screen().line(f"Wrote {target}. Environments: {len(envs)}, with a context: {certain}.")
    Screen().line("Read it over, then run `trueup doctor`.")


@o.with_options(o.sources)
def doctor(
    timeout: o.Timeout = 10,
    everything: o.Everything = False,
    report_format: o.ReportFormat = "terminal",
    config: o.ConfigFile = None,
    store: o.StoreFolder = o.DEFAULT_STORE,
    **given: Any,
) -> None:
    """Try each source that scan would read, and name what is missing. Takes no snapshot.

    Exit status: 0 all that is required works, 2 wrong usage or config, 3 something required does not.
    """
    from dataclasses import asdict

    from trueup.api import config_for
    from trueup.checks.catalogue import load_checks
    from trueup.cli.collecting import sources_of
    from trueup.cli.source_flags import source_flags
    from trueup.onboarding.doctor import examine
    from trueup.onboarding.report import show_trials
    from trueup.reports.tabular import as_json
    from trueup.store.folder import Store

    settings = config_for(Store(store), config)
    checks = load_checks(settings)
    specs = sources_of(source_flags(given | {"timeout": timeout}), settings, Store(store))
    trials = examine(specs, settings, checks, Store(store))
    exit_status = 3 if any(trial.blocks for trial in trials) else 0
    if report_format == "json":
        sys.stdout.write(as_json({"exit_status": exit_status, "trials": [asdict(one) for one in trials]}))
    else:
        show_trials(trials, exit_status, everything)
    raise typer.Exit(exit_status)
