"""Decide which sources a collection reads, from the command's flags and the config."""

from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from trueup.config.environments import Environment
from trueup.config.measurements import measurement_requests
from trueup.config.model import Config
from trueup.config.objectives import objective_requests
from trueup.config.prometheus import SERVICE, PrometheusSettings
from trueup.config.rollouts import error_requests
from trueup.config.section import suggestion
from trueup.config.sources import (
    AlertmanagerSpec,
    AwsSpec,
    ClusterSpec,
    DeliverySpec,
    DumpSpec,
    HealthSpec,
    PostgresSpec,
    PrometheusSpec,
    RedisSpec,
    RepoSpec,
    SourceSpec,
)
from trueup.errors import UsageError

DEFAULT_HISTORY = 12


@dataclass(frozen=True, kw_only=True)
class SourceFlags:
    repos: tuple[Path, ...] = ()
    env: str | None = None
    cluster: bool = False
    context: str | None = None
    kubeconfig: Path | None = None
    namespaces: tuple[str, ...] = ()
    dumps: tuple[str, ...] = ()
    captured_at: datetime | None = None
    whole: bool = False
    prometheus: PrometheusSettings | None = None
    ruler: PrometheusSettings | None = None
    alertmanager: PrometheusSettings | None = None
    repos_only: bool = False
    ask_remote: bool = False
    against: str | None = None
    history: int | None = None
    since: datetime | None = None
    timeout_s: float = 30
    deadline_s: float | None = None
    watch_s: float = 0

    @property
    def observes(self) -> bool:
        return bool(self.cluster or self.dumps or self.prometheus or self.alertmanager)


def select_sources(flags: SourceFlags, config: Config) -> list[SourceSpec]:
    """Flags that name a cluster, dump or Prometheus replace the config's environments."""
    if flags.repos_only and flags.observes:
        raise UsageError("--repos-only goes with no other source", "Drop one of them.")
    observed = [] if flags.repos_only else _flagged(flags) if flags.observes else _configured(flags, config)
    reads_cluster = any(isinstance(spec, ClusterSpec | DumpSpec) for spec in observed)
    proxied = any(isinstance(spec, PrometheusSpec | AlertmanagerSpec) and spec.cluster for spec in observed)
    if (flags.namespaces or (flags.kubeconfig and not proxied)) and not reads_cluster:
        raise UsageError(
            "-n and --kubeconfig need a cluster", "Add --cluster, --context NAME or --dump PATH."
        )
    if not any(isinstance(spec, DumpSpec) for spec in observed):
        if flags.captured_at:
            raise UsageError("--captured-at dates a dump", "Add --dump PATH.")
        if flags.whole:
            raise UsageError("--whole describes a dump", "Add --dump PATH.")
    named = [*config.env, *(spec.env for spec in observed if not isinstance(spec, RepoSpec) and spec.env)]
    known_envs = tuple(dict.fromkeys([*named, *filter(None, [flags.env])]))
    folders = _folders(flags, config, bool(observed))
    if (flags.against or flags.history or flags.since) and not folders:
        raise UsageError("--against, --history and --since need a repository", "Name one, such as `.`.")
    for release in config.release if folders else ():
        for path in (release.chart / "Chart.yaml", *release.values):
            if not path.is_file():
                remedy = "Its paths are relative to the config file."
                raise UsageError(f"{config.file}: a [[release]] needs {path}, which does not exist", remedy)
    specs = [*_repositories(folders, known_envs, flags, config), *observed]
    if not (flags.repos_only or flags.observes):
        specs += [
            HealthSpec(
                env=None if env == "*" else env, service=name, address=address, timeout_s=flags.timeout_s
            )
            for name, service in config.service.items()
            for env, address in service.health.items()
            if env == "*" or flags.env in (None, env)
        ]
    if not specs:
        raise UsageError(
            "there is no source to read", "Name a repository, --context, --dump or --prometheus."
        )
    specs = [
        replace(spec, deadline_s=flags.deadline_s or _deadline_s(spec, config), catalogue=config.catalogue)
        for spec in specs
    ]
    if flags.watch_s:
        if not any(isinstance(spec, ClusterSpec) for spec in specs):
            raise UsageError("--watch follows a live cluster", "Add --cluster or --context NAME.")
        specs = [
            replace(spec, watch_s=flags.watch_s, deadline_s=spec.deadline_s + flags.watch_s)
            if isinstance(spec, ClusterSpec)
            else spec
            for spec in specs
        ]
    asked, errors = measurement_requests(config.constant), error_requests(config.rollout)
    asked += objective_requests(config.objective)
    return [
        replace(spec, measurements=asked, error_queries=errors) if isinstance(spec, PrometheusSpec) else spec
        for spec in specs
    ]


def _deadline_s(spec: SourceSpec, config: Config) -> float:
    """The source's own, else its environment's, else the config's."""
    tables = (getattr(spec, "settings", None), config.env.get(getattr(spec, "env", "")))
    deadline = next((table.deadline for table in tables if table and table.deadline), config.deadline)
    return deadline.total_seconds()


def _folders(flags: SourceFlags, config: Config, observed: bool) -> list[Path]:
    if flags.repos or flags.observes:
        return list(flags.repos)
    if config.repos is not None:
        return config.repos
    # A config kept elsewhere, with sources of its own, says nothing about the current folder.
    elsewhere = config.file is not None and config.file.parent.resolve() != Path.cwd()
    return [] if observed and elsewhere else [Path()]


def _repositories(
    folders: list[Path], known_envs: tuple[str, ...], flags: SourceFlags, config: Config
) -> list[SourceSpec]:
    """Each has its folder's name until `collectors.identity` gives it its own."""
    return [
        RepoSpec(
            folder=folder,
            name=folder.name,
            ask_remote=flags.ask_remote,
            known_envs=known_envs,
            env_aliases=tuple((alias, env) for env, given in config.env.items() for alias in given.aliases),
            code=config.code,
            releases=tuple(config.release),
            error_codes=config.runbooks.error_codes,
            against=flags.against or config.against,
            history=flags.history or (DEFAULT_HISTORY if flags.since else 0),
            since=flags.since,
        )
        for folder in dict.fromkeys(folder.resolve() for folder in folders)
    ]


def _flagged(flags: SourceFlags) -> list[SourceSpec]:
    env = flags.env or flags.context or "default"
    specs: list[SourceSpec] = []
    if flags.cluster:
        specs += _clusters(env, flags.context, flags.kubeconfig, flags.namespaces, flags.timeout_s)
    if flags.dumps:
        specs.append(_dump(env, flags.dumps, flags.namespaces, flags))
    through = ClusterSpec(
        env=env, context=flags.context, kubeconfig=flags.kubeconfig, timeout_s=flags.timeout_s
    )
    return specs + _monitoring(flags, through)


def _configured(flags: SourceFlags, config: Config) -> list[SourceSpec]:
    if flags.env and config.env and flags.env not in config.env:
        raise UsageError(f"{config.file} has no [env.{flags.env}]", suggestion(flags.env, list(config.env)))
    chosen = {name: env for name, env in config.env.items() if flags.env in (None, name)}
    specs = [spec for name, env in chosen.items() for spec in _of_environment(name, env, flags)]
    return specs + [spec for spec in aws_specs(config, flags.timeout_s) if spec.env in chosen]


def aws_specs(config: Config, timeout_s: float = 30) -> list[AwsSpec]:
    accounts = {name: env.aws for name, env in config.env.items() if env.aws}
    return [
        AwsSpec(
            env=name,
            settings=settings,
            neighbours={
                other: theirs
                for other, theirs in accounts.items()
                if other != name and theirs.account == settings.account
            },
            timeout_s=timeout_s,
        )
        for name, settings in accounts.items()
    ]


def _of_environment(name: str, env: Environment, flags: SourceFlags) -> list[SourceSpec]:
    namespaces = flags.namespaces or tuple(env.namespaces)
    specs: list[SourceSpec] = []
    if env.context or env.kubeconfig:
        specs += _clusters(name, env.context, flags.kubeconfig or env.kubeconfig, namespaces, flags.timeout_s)
    if env.dump:
        dump = _dump(name, tuple(map(str, env.dump)), namespaces, flags)
        specs.append(replace(dump, whole=flags.whole or env.whole))
    kubeconfig = flags.kubeconfig or env.kubeconfig
    if _is_proxied(env.prometheus, env.ruler, env.alertmanager) and not (env.context or kubeconfig):
        # The current context may be another environment's.
        raise UsageError(f"[env.{name}] reaches Prometheus through a cluster", "Give it a `context`.")
    through = ClusterSpec(env=name, context=env.context, kubeconfig=kubeconfig, timeout_s=flags.timeout_s)
    return [*specs, *_monitoring(env, through), *delivery_specs(name, env, flags.timeout_s)]


def delivery_specs(name: str, env: Environment, timeout_s: float = 30) -> list[DeliverySpec]:
    return [
        *(PostgresSpec(env=name, settings=settings, timeout_s=timeout_s) for settings in env.postgres),
        *(RedisSpec(env=name, settings=settings, timeout_s=timeout_s) for settings in env.redis),
    ]


def _dump(env: str, paths: tuple[str, ...], namespaces: tuple[str, ...], flags: SourceFlags) -> DumpSpec:
    return DumpSpec(
        env=env, paths=paths, namespaces=namespaces, captured_at=flags.captured_at, whole=flags.whole
    )


def _is_proxied(*servers: PrometheusSettings | None) -> bool:
    return any(SERVICE.fullmatch(one.url) for one in servers if one)


def _monitoring(given: SourceFlags | Environment, through: ClusterSpec) -> list[SourceSpec]:
    specs: list[SourceSpec] = []
    env, timeout_s = through.env, through.timeout_s
    if server := given.prometheus:
        cluster = through if _is_proxied(server, given.ruler) else None
        specs.append(
            PrometheusSpec(
                env=env,
                url=server.url,
                timeout_s=timeout_s,
                settings=server,
                cluster=cluster,
                ruler=given.ruler,
            )
        )
    if server := given.alertmanager:
        cluster = through if _is_proxied(server) else None
        specs.append(AlertmanagerSpec(env=env, timeout_s=timeout_s, settings=server, cluster=cluster))
    return specs


def _clusters(
    env: str, context: str | None, kubeconfig: Path | None, namespaces: tuple[str, ...], timeout_s: float
) -> list[SourceSpec]:
    return [
        ClusterSpec(env=env, context=context, kubeconfig=kubeconfig, namespace=namespace, timeout_s=timeout_s)
        for namespace in dict.fromkeys(namespaces or [None])
    ]
