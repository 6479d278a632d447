"""Options that several commands share."""

import inspect
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

DEFAULT_STORE = Path(".trueup")
_source = partial(Option, rich_help_panel="Sources")
_verdict = partial(Option, rich_help_panel="Verdicts")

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
    _source(
        "--env",
        metavar="NAME",
        help="The environment that the sources describe; alone, the one to take from the config.",
    ),
]
Context = Annotated[str | None, _source("--context", metavar="NAME", help="Read this kubeconfig context.")]
Cluster = Annotated[bool, _source("--cluster", help="Read the current context.")]
Kubeconfig = Annotated[Path | None, _source("--kubeconfig", metavar="FILE", help="The kubeconfig to use.")]
Namespaces = Annotated[
    list[str] | None, _source("--namespace", "-n", metavar="NAME", help="Only this namespace. Repeatable.")
]
Dumps = Annotated[
    list[str] | None,
    _source(
        "--dump",
        metavar="PATH|-",
        help="Saved kubectl output: a file, a folder or standard input. Repeatable.",
    ),
]
Whole = Annotated[
    bool,
    _source(
        "--whole", help="The dump was saved with no selector or names, so what its lists lack does not exist."
    ),
]
CapturedAt = Annotated[
    str | None,
    _source(
        "--captured-at", metavar="TIME", help="When the dump was taken; by default its newest timestamp."
    ),
]
Prometheus = Annotated[
    str | None,
    _source(
        "--prometheus",
        metavar="URL",
        help="Read this Prometheus; svc/NAMESPACE/NAME:PORT goes through the cluster.",
    ),
]
TokenEnv = Annotated[
    str | None,
    _source("--prometheus-token-env", metavar="NAME", help="The variable that holds its bearer token."),
]
Tenant = Annotated[
    str | None, _source("--prometheus-tenant", metavar="ID", help="Its tenant (X-Scope-OrgID).")
]
Scope = Annotated[
    list[str] | None,
    _source("--prometheus-scope", metavar="LABEL=VALUE", help="Only series with this label. Repeatable."),
]
Authority = Annotated[
    str | None, _source("--prometheus-ca", metavar="FILE", help="Its certificate authority.")
]
Ruler = Annotated[
    str | None, _source("--ruler", metavar="URL", help="The vmalert or Thanos Ruler that holds its rules.")
]
Alertmanager = Annotated[
    str | None, _source("--alertmanager", metavar="URL", help="Read this Alertmanager's routes and silences.")
]
ReposOnly = Annotated[bool, _source("--repos-only", help="Leave out the config's environments.")]
Against = Annotated[
    str | None,
    _source("--against", metavar="REF", help="Compare publish sites with where HEAD left this git ref."),
]
AskRemote = Annotated[
    bool,
    _source(
        "--ask-remote",
        help="Ask each repository's remotes where their branches stand, in place of trusting the last fetch.",
    ),
]
History = Annotated[
    int | None,
    _source(
        "--history",
        metavar="N",
        min=1,
        max=500,
        help="Count publish sites at N past commits, spread over time.",
    ),
]
Since = Annotated[
    str | None, _source("--since", metavar="TIME", help="Where --history starts; alone, it takes 12 commits.")
]
Timeout = Annotated[float, _source("--timeout", metavar="SECONDS", min=0.1, help="Limit on each request.")]
Watch = Annotated[
    str | None,
    _source(
        "--watch", metavar="DURATION", help="First follow the cluster's pods for this long, such as 10m."
    ),
]
Deadline = Annotated[
    float | None,
    _source(
        "--deadline",
        metavar="SECONDS",
        min=0.1,
        help="Limit on each whole source, in place of the config's. By default 900.",
    ),
]

Checks = Annotated[
    list[str] | None, _verdict("--check", metavar="ID", help="Only this check, area or glob. Repeatable.")
]
FailOn = Annotated[
    Literal["critical", "warning", "info", "never"],
    _verdict("--fail-on", help="The least severity that gives exit status 1."),
]
VerdictFormat = Annotated[
    Literal["terminal", "json", "sarif", "junit", "markdown", "github", "openmetrics"],
    Option(
        "--format", metavar="FORMAT", help="terminal, json, sarif, junit, markdown, github or openmetrics."
    ),
]
OnlyEnvs = Annotated[
    list[str] | None,
    _verdict("--only-env", metavar="NAME", help="Only this environment's verdicts. Repeatable."),
]
Services = Annotated[
    list[str] | None, _verdict("--service", metavar="NAME", help="Only this service. Repeatable.")
]
Teams = Annotated[
    list[str] | None, _verdict("--team", metavar="NAME", help="Only this team, or `unowned`. Repeatable.")
]
Baseline = Annotated[
    Path | None,
    _verdict(
        "--baseline",
        metavar="FILE",
        help="An earlier --format json, whose failures do not give exit status 1.",
    ),
]
Strict = Annotated[bool, _verdict("--strict", help="Exit 3 on any unknown too.")]


def sources(
    repos: Repos = None,
    env: Env = None,
    context: Context = None,
    cluster: Cluster = False,
    kubeconfig: Kubeconfig = None,
    namespaces: Namespaces = None,
    dumps: Dumps = None,
    whole: Whole = False,
    captured_at: CapturedAt = None,
    prometheus: Prometheus = None,
    token_env: TokenEnv = None,
    tenant: Tenant = None,
    scope: Scope = None,
    authority: Authority = None,
    ruler: Ruler = None,
    alertmanager: Alertmanager = None,
    repos_only: ReposOnly = False,
) -> None:
    """The options that name sources."""


def collection(
    against: Against = None,
    ask_remote: AskRemote = False,
    history: History = None,
    since: Since = None,
    timeout: Timeout = 30,
    deadline: Deadline = None,
) -> None:
    """The options that say how much to read from them."""


def judging(
    only: Checks = None,
    services: Services = None,
    teams: Teams = None,
    baseline: Baseline = None,
    fail_on: FailOn = "warning",
    strict: Strict = False,
    everything: Everything = False,
    report_format: VerdictFormat = "terminal",
    check_folders: CheckFolders = None,
    config: ConfigFile = None,
    store: StoreFolder = DEFAULT_STORE,
) -> None:
    """The options that say what to judge, and how to report it."""


def with_options(*groups: Callable[..., None]) -> Callable[[Any], Any]:
    """Give a command each group's parameters before its own. It takes them as `**given`."""

    def extend(command: Any) -> Any:
        found = [one for part in (*groups, command) for one in inspect.signature(part).parameters.values()]
        command.__signature__ = inspect.Signature([one for one in found if one.kind != one.VAR_KEYWORD])
        return command

    return extend


def hand_down(group: typer.Context) -> None:
    """Options that were given before a subcommand's name hold for it, unless it is given its own."""
    given = {name: value for name, value in group.params.items() if value not in (None, ())}
    group.default_map = {group.invoked_subcommand or "": given}
