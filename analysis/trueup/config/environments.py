"""The `[env.NAME]` tables: where each environment is observed."""

from typing import Annotated, Self

from pydantic import model_validator

from trueup.config.aws import AwsSettings
from trueup.config.postgres import PostgresSettings
from trueup.config.prometheus import PrometheusSettings, UrlOrTable
from trueup.config.redis import RedisSettings
from trueup.config.section import Deadline, OneOrMore, RelativePath, Section


class Environment(Section):
    aliases: Annotated[list[str], OneOrMore] = []
    """Other names that repositories use for it, such as a folder or a values file."""
    context: str | None = None
    """The kubeconfig context of its cluster."""
    kubeconfig: RelativePath | None = None
    """The kubeconfig file, where it is not the usual one."""
    namespaces: Annotated[list[str], OneOrMore] = []
    """Read only these namespaces."""
    dump: Annotated[list[RelativePath], OneOrMore] = []
    """Saved `kubectl` output: a file or folder, or a list of them."""
    whole: bool = False
    """Its dump was saved with no selector or names, so what the dump's lists lack does not exist."""
    prometheus: Annotated[PrometheusSettings | None, UrlOrTable] = None
    """The URL of its Prometheus, or a table of settings."""
    ruler: Annotated[PrometheusSettings | None, UrlOrTable] = None
    """The vmalert or Thanos Ruler that evaluates its rules, if `prometheus` does not list them."""
    alertmanager: Annotated[PrometheusSettings | None, UrlOrTable] = None
    """The URL of its Alertmanager, or a table with the keys of `prometheus`."""
    aws: AwsSettings | None = None
    """The AWS account and regions that should hold it."""
    postgres: Annotated[list[PostgresSettings], OneOrMore] = []
    """The PostgreSQL database that holds its outboxes, or a list of them."""
    redis: Annotated[list[RedisSettings], OneOrMore] = []
    """The Redis server that holds its streams, or a list of them."""
    deadline: Deadline | None = None
    """How long reading each of its sources may take; by default the top-level `deadline`."""

    @model_validator(mode="after")
    def _servers_differ(self) -> Self:
        """Two sources with one identity would replace each other."""
        if len({server.dsn_env for server in self.postgres}) < len(self.postgres):
            raise ValueError("give each `postgres` its own `dsn_env`")
        if len({server.name for server in self.redis}) < len(self.redis):
            raise ValueError("give each `redis` its own `name`")
        if self.ruler and not self.prometheus:
            raise ValueError("`ruler` needs `prometheus`, the server that it queries")
        return self
