"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

DEFAULT_STORE = Path(".trueup")
_SOURCES, _VERDICTS = "Sources", "Verdicts"

StoreFolder = Annotated[Path, Option("--store", metavar="DIR", help="The folder of snapshots.")]
ConfigFile = Annotated[
    Path | None, Option("--config", metavar="FILE", help="Config; by default ./trueup.toml.")
]
At = Annotated[str | None, Option("--at", metavar="TIME|SNAPSHOT", help="Look as of a time or a snapshot.")]
CheckFolders = Annotated[
    list[Path] | None, Option("--checks", metavar="DIR", help="A folder of your own checks. Repeatable.")
]
Everything = Annotated[bool, Option("--all", help="Show everything, not only the first few.")]
ReportFormat = Annotated[Literal["terminal", "json"], Option("--format", help="How to print it.")]
TableFormat = Annotated[
    Literal["table", "csv", "json", "markdown"], Option("--format", help="How to print it.")
]

Repos = Annotated[
    list[Path] | None, Argument(metavar="[REPO]...", help="Checkouts to read.", show_default=False)
]
Env = Annotated[
    str | None,
    Option(
        "--env",
        metavar="NAME",
        help="The environment that the sources describe; alone, the one to take from the config.",
        rich_help_panel=_SOURCES,
    ),
]
Context = Annotated[
    str | None,
    Option("--context", metavar="NAME", help="Read this kubeconfig context.", rich_help_panel=_SOURCES),
]
Cluster = Annotated[bool, Option("--cluster", help="Read the current context.", rich_help_panel=_SOURCES)]
Kubeconfig = Annotated[
    Path | None,
    Option("--kubeconfig", metavar="FILE", help="The kubeconfig to use.", rich_help_panel=_SOURCES),
]
Namespaces = Annotated[
    list[str] | None,
    Option(
        "--namespace", "-n", metavar="NAME", help="Only this namespace. Repeatable.", rich_help_panel=_SOURCES
    ),
]
Dumps = Annotated[
    list[str] | None,
    Option(
        "--dump",
        metavar="PATH|-",
        help="Saved kubectl output: a file, a folder or standard input. Repeatable.",
        rich_help_panel=_SOURCES,
    ),
]
Whole = Annotated[
    bool,
    Option(
        "--whole",
        help="The dump was saved with no selector or names, so what its lists lack does not exist.",
        rich_help_panel=_SOURCES,
    ),
]
CapturedAt = Annotated[
    str | None,
    Option(
        "--captured-at",
        metavar="TIME",
        help="When the dump was taken; by default its newest timestamp.",
        rich_help_panel=_SOURCES,
    ),
]
Prometheus = Annotated[
    str | None,
    Option(
        "--prometheus",
        metavar="URL",
        help="Read this Prometheus; svc/NAMESPACE/NAME:PORT goes through the cluster.",
        rich_help_panel=_SOURCES,
    ),
]
TokenEnv = Annotated[
    str | None,
    Option(
        "--prometheus-token-env",
        metavar="NAME",
        help="The variable that holds its bearer token.",
        rich_help_panel=_SOURCES,
    ),
]
Tenant = Annotated[
    str | None,
    Option("--prometheus-tenant", metavar="ID", help="Its tenant (X-Scope-OrgID).", rich_help_panel=_SOURCES),
]
Scope = Annotated[
    list[str] | None,
    Option(
        "--prometheus-scope",
        metavar="LABEL=VALUE",
        help="Only series with this label. Repeatable.",
        rich_help_panel=_SOURCES,
    ),
]
Authority = Annotated[
    str | None,
    Option("--prometheus-ca", metavar="FILE", help="Its certificate authority.", rich_help_panel=_SOURCES),
]
ReposOnly = Annotated[
    bool, Option("--repos-only", help="Leave out the config's environments.", rich_help_panel=_SOURCES)
]
Against = Annotated[
    str | None,
    Option(
        "--against",
        metavar="REF",
        help="Compare publish sites with where HEAD left this git ref.",
        rich_help_panel=_SOURCES,
    ),
]
AskRemote = Annotated[
    bool,
    Option(
        "--ask-remote",
        help="Ask each repository's remotes where their branches stand, in place of trusting the last fetch.",
        rich_help_panel=_SOURCES,
    ),
]
History = Annotated[
    int | None,
    Option(
        "--history",
        metavar="N",
        min=1,
        max=500,
        help="Count publish sites at N past commits, spread over time.",
        rich_help_panel=_SOURCES,
    ),
]
Since = Annotated[
    str | None,
    Option(
        "--since",
        metavar="TIME",
        help="Where --history starts; alone, it takes 12 commits.",
        rich_help_panel=_SOURCES,
    ),
]
Timeout = Annotated[
    float,
    Option("--timeout", metavar="SECONDS", min=0.1, help="Limit on each request.", rich_help_panel=_SOURCES),
]
Deadline = Annotated[
    float | None,
    Option(
        "--deadline",
        metavar="SECONDS",
        min=0.1,
        help="Limit on each whole source, in place of the config's. By default 900.",
        rich_help_panel=_SOURCES,
    ),
]

Checks = Annotated[
    list[str] | None,
    Option(
        "--check", metavar="ID", help="Only this check, area or glob. Repeatable.", rich_help_panel=_VERDICTS
    ),
]
FailOn = Annotated[
    Literal["critical", "warning", "info", "never"],
    Option("--fail-on", help="The least severity that gives exit status 1.", rich_help_panel=_VERDICTS),
]
VerdictFormat = Annotated[
    Literal["terminal", "json", "sarif", "junit", "markdown", "github", "openmetrics"],
    Option(
        "--format", metavar="FORMAT", help="terminal, json, sarif, junit, markdown, github or openmetrics."
    ),
]
OnlyEnvs = Annotated[
    list[str] | None,
    Option(
        "--only-env",
        metavar="NAME",
        help="Only this environment's verdicts. Repeatable.",
        rich_help_panel=_VERDICTS,
    ),
]
Services = Annotated[
    list[str] | None,
    Option("--service", metavar="NAME", help="Only this service. Repeatable.", rich_help_panel=_VERDICTS),
]
Teams = Annotated[
    list[str] | None,
    Option(
        "--team", metavar="NAME", help="Only this team, or `unowned`. Repeatable.", rich_help_panel=_VERDICTS
    ),
]
Baseline = Annotated[
    Path | None,
    Option(
        "--baseline",
        metavar="FILE",
        help="An earlier --format json, whose failures do not give exit status 1.",
        rich_help_panel=_VERDICTS,
    ),
]
Strict = Annotated[bool, Option("--strict", help="Exit 3 on any unknown too.", rich_help_panel=_VERDICTS)]


def hand_down(group: typer.Context) -> None:
    """Options that were given before a subcommand's name hold for it, unless it is given its own."""
    given = {name: value for name, value in group.params.items() if value not in (None, ())}
    group.default_map = {group.invoked_subcommand or "": given}
