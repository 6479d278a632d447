"""The sources that one collection is asked to read."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from trueup.config.aws import AwsSettings
from trueup.config.code import CodeSettings
from trueup.config.kinds import Catalogue, shipped
from trueup.config.postgres import PostgresSettings
from trueup.config.prometheus import PrometheusSettings
from trueup.config.redis import RedisSettings
from trueup.config.releases import ReleaseSettings
from trueup.config.runbooks import ErrorCodes

DEFAULT_DEADLINE_S = 900


@dataclass(frozen=True, kw_only=True)
class _Spec:
    # For the whole source. A `timeout_s` is for each request.
    deadline_s: float = DEFAULT_DEADLINE_S
    catalogue: Catalogue = field(default_factory=shipped, repr=False)


@dataclass(frozen=True, kw_only=True)
class RepoSpec(_Spec):
    """A checkout. It gives two sources: its manifests (`repo`) and its source code (`code`)."""

    folder: Path
    name: str
    # Its remote or first commit, and the subfolder. None outside git.
    identity: str | None = None
    # Environments that the user named, which count as such even where the layout alone would not say so.
    known_envs: tuple[str, ...] = ()
    # Each alias, with its environment.
    env_aliases: tuple[tuple[str, str], ...] = ()
    code: CodeSettings = field(default_factory=CodeSettings)
    error_codes: ErrorCodes | None = None
    # The git ref whose merge base the publish sites are compared with.
    against: str | None = None
    # How many past commits to count publish sites at, and from when.
    history: int = 0
    since: datetime | None = None
    # Ask the remotes where their branches stand, in place of trusting the last fetch.
    ask_remote: bool = False
    # Name and folder of the other repositories of this collection, which an Application may point into.
    others: tuple[tuple[str, Path], ...] = ()
    releases: tuple[ReleaseSettings, ...] = ()
    # Recorded renders to replay in place of running Kustomize.
    recording: Path | None = None


@dataclass(frozen=True, kw_only=True)
class ClusterSpec(_Spec):
    """A live cluster, or one namespace of it."""

    env: str
    # None stands for the kubeconfig's current context, or the pod's own service account.
    context: str | None
    kubeconfig: Path | None = None
    namespace: str | None = None
    timeout_s: float = 30
    # How long to follow its pods before listing it.
    watch_s: float = 0


@dataclass(frozen=True, kw_only=True)
class DumpSpec(_Spec):
    """Saved `kubectl` output of one cluster: files, folders, or `-` for standard input."""

    env: str
    paths: tuple[str, ...]
    namespaces: tuple[str, ...] = ()
    captured_at: datetime | None = None
    # The user says that no selector or name narrowed its listings.
    whole: bool = False


@dataclass(frozen=True, order=True)
class MeasurementRequest:
    """PromQL whose value is today's reading of a constant. With no `envs`, in every environment."""

    expr: str
    envs: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class PrometheusSpec(_Spec):
    """A server that speaks the Prometheus HTTP API."""

    env: str
    url: str
    timeout_s: float = 30
    settings: PrometheusSettings | None = None
    # The cluster whose service proxy leads to it.
    cluster: ClusterSpec | None = None
    # What evaluates its rules, where that is another server.
    ruler: PrometheusSettings | None = None
    measurements: tuple[MeasurementRequest, ...] = ()
    error_queries: tuple[MeasurementRequest, ...] = ()
    # Recorded responses to replay in place of the server.
    recording: Path | None = None


@dataclass(frozen=True, kw_only=True)
class AlertmanagerSpec(_Spec):
    """A live Alertmanager."""

    env: str
    settings: PrometheusSettings
    timeout_s: float = 30
    # The cluster whose service proxy leads to it.
    cluster: ClusterSpec | None = None


@dataclass(frozen=True, kw_only=True)
class AwsSpec(_Spec):
    """The AWS account of one environment."""

    env: str
    settings: AwsSettings
    # The other environments that are configured in the same account.
    neighbours: dict[str, AwsSettings] = field(default_factory=dict)
    timeout_s: float = 30
    # Recorded answers to replay in place of AWS.
    recording: Path | None = None


@dataclass(frozen=True, kw_only=True)
class HealthSpec(_Spec):
    """A service's readiness endpoint: a URL, or a file with its answer."""

    env: str | None
    service: str
    address: str
    timeout_s: float = 30


@dataclass(frozen=True, kw_only=True)
class PostgresSpec(_Spec):
    """A PostgreSQL database that holds outboxes."""

    env: str
    settings: PostgresSettings
    timeout_s: float = 30
    # Recorded answers to replay in place of the server.
    recording: Path | None = None


@dataclass(frozen=True, kw_only=True)
class RedisSpec(_Spec):
    """A Redis server that holds streams."""

    env: str
    settings: RedisSettings
    timeout_s: float = 30
    # Recorded answers to replay in place of the server.
    recording: Path | None = None


DeliverySpec = PostgresSpec | RedisSpec
SourceSpec = (
    RepoSpec
    | ClusterSpec
    | DumpSpec
    | PrometheusSpec
    | AlertmanagerSpec
    | AwsSpec
    | HealthSpec
    | DeliverySpec
)
