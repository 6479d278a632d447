"""What each requested source is called, and which collector reads it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from trueup.collectors.runtime.deployed import Deployed
from trueup.collectors.runtime.harvest import Request
from trueup.collectors.runtime.own_cluster import own_cluster_name
from trueup.config.prometheus import SERVICE
from trueup.config.prometheus_address import safe_to_show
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
from trueup.tables.schema import SourceKind


@dataclass(kw_only=True)
class Attempt:
    kind: SourceKind
    # `module:function` under collectors/, imported only when it is asked for.
    collector: str
    arguments: tuple[Any, ...]
    target: str
    location: str
    env: str | None = None
    scope: str | None = None
    revision: str | None = None
    live: bool = False
    identity: str | None = None
    overtakes: list[str] | None = None
    # The folder whose branch and commit become the scope and the revision.
    checkout: Path | None = None

    @property
    def id(self) -> str:
        # A repository's branch is no part of its identity, so that one branch of it is seen at a time.
        part = self.scope if self.kind in ("cluster", "prometheus", "alertmanager") else None
        return ":".join(filter(None, (self.kind, self.env, self.target, part)))


def attempts_at(spec: SourceSpec, requests: set[Request], deployed: Deployed) -> list[Attempt]:
    match spec:
        case RepoSpec():
            repo: dict[str, Any] = {"target": spec.name, "location": str(spec.folder)}
            repo |= {"checkout": spec.folder, "identity": spec.identity}
            return [
                Attempt(
                    kind="repo", collector="repo.collect:collect_deployed", arguments=(spec, deployed), **repo
                ),
                Attempt(
                    kind="code",
                    collector="code.history.collect:collect_code_and_past",
                    arguments=(spec,),
                    **repo,
                ),
            ]
        case ClusterSpec():
            context = spec.context or own_cluster_name()
            attempt = Attempt(
                kind="cluster",
                collector="cluster.live:collect_cluster",
                arguments=(spec,),
                target=context,
                location=context,
                scope=spec.namespace,
                live=True,
            )
        case DumpSpec():
            attempt = Attempt(
                kind="cluster",
                collector="cluster.dump.collect:collect_dump",
                arguments=(spec,),
                target="dump",
                location=", ".join("standard input" if path == "-" else path for path in spec.paths),
            )
        case PrometheusSpec():
            url = _shown(spec.url)
            attempt = Attempt(
                kind="prometheus",
                collector="prometheus.collect:collect_prometheus",
                arguments=(spec, requests),
                target=url,
                scope=_share_of_server(spec),
                location=f"a recording of {url}" if spec.recording else url,
                live=spec.recording is None,
            )
        case AlertmanagerSpec():
            url = _shown(spec.settings.url)
            attempt = Attempt(
                kind="alertmanager",
                collector="alertmanager.collect:collect_alertmanager",
                arguments=(spec,),
                target=url,
                scope=_share_of_server(spec),
                location=url,
                live=True,
            )
        case AwsSpec():
            account = f"account {spec.settings.account}"
            attempt = Attempt(
                kind="aws",
                collector="aws.collect:collect_aws",
                arguments=(spec,),
                target=spec.settings.account,
                location=f"a recording of {account}" if spec.recording else account,
                live=spec.recording is None,
            )
        case HealthSpec():
            live = "://" in spec.address
            attempt = Attempt(
                kind="health",
                collector="health_endpoints:collect_health",
                arguments=(spec,),
                target=spec.service,
                location=safe_to_show(spec.address) if live else spec.address,
                live=live,
            )
        case PostgresSpec():
            attempt = _server_in_variable("postgres", spec.settings.dsn_env, spec.settings.dsn_env, spec)
        case RedisSpec():
            attempt = _server_in_variable("redis", spec.settings.name, spec.settings.url_env, spec)
    attempt.env = spec.env
    return [attempt]


def _server_in_variable(kind: SourceKind, name: str, variable: str, spec: DeliverySpec) -> Attempt:
    """The variable's name stands for the server, since its value holds the credentials."""
    return Attempt(
        kind=kind,
        collector=f"{kind}.collect:collect_{kind}",
        arguments=(spec,),
        target=name,
        location=f"a recording of ${variable}" if spec.recording else f"${variable}",
        live=spec.recording is None,
    )


def _shown(url: str) -> str:
    return url if SERVICE.fullmatch(url) else safe_to_show(url)


def _share_of_server(spec: PrometheusSpec | AlertmanagerSpec) -> str | None:
    """Another tenant or scope of one server is another source, and so is its namesake in another cluster."""
    pairs = [("through", spec.cluster.context or own_cluster_name())] if spec.cluster else []
    if spec.settings:
        pairs += [("tenant", spec.settings.tenant or ""), *sorted(spec.settings.scope.items())]
    return ",".join(f"{name}={value}" for name, value in pairs if value) or None
