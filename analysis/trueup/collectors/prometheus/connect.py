"""Open the session that a source's settings call for."""

import shlex
from typing import Any

from trueup.collectors.cluster.api import ClusterApi
from trueup.collectors.prometheus.failures import NotServed, Reply, Unanswered
from trueup.collectors.prometheus.session import ApiSession, encoded
from trueup.collectors.runtime.harvest import Harvest
from trueup.config.prometheus import SERVICE, PrometheusSettings, Secret
from trueup.config.prometheus_address import Address, parse_address
from trueup.config.sources import ClusterSpec, PrometheusSpec
from trueup.tables.prometheus_access import PrometheusAccess


def open_session(settings: PrometheusSettings, cluster: ClusterSpec | None, timeout_s: float) -> ApiSession:
    if service := SERVICE.fullmatch(settings.url):
        path = "/api/v1/namespaces/{namespace}/services/{name}/proxy{prefix}".format(**service.groupdict())
        return _ServiceProxy(
            ClusterApi(cluster or ClusterSpec(env="", context=None)), path, timeout_s, settings
        )
    return ApiSession(parse_address(settings.url), timeout_s, settings)


def connect(spec: PrometheusSpec, out: Harvest) -> ApiSession:
    """Open a session, and note how a user asks the server in the same way."""
    if not (settings := spec.settings):
        out.add(PrometheusAccess(env=spec.env, scope={}))
        return ApiSession(parse_address(spec.url), spec.timeout_s)
    session, access = (
        open_session(settings, spec.cluster, spec.timeout_s),
        PrometheusAccess(env=spec.env, scope=settings.scope),
    )
    if isinstance(session, _ServiceProxy):
        access.kubectl, access.proxy_path = session.cluster.kubectl("get", "--raw"), session.path
    else:
        access.curl_options = " ".join(_curl_options(settings))
    out.add(access)
    return session


class _ServiceProxy(ApiSession):
    """Asks through the cluster's own client, so this session never holds the cluster's credentials."""

    def __init__(
        self, cluster: ClusterApi, path: str, timeout_s: float, settings: PrometheusSettings
    ) -> None:
        self.cluster, self.path = cluster, path
        super().__init__(Address(settings.url), timeout_s, settings)

    def close(self) -> None:
        self.cluster.close()
        super().close()

    def _exchange(self, path: str, params: dict[str, Any]) -> Reply:
        # Always GET: a POST would need the right to `create` on services/proxy.
        target = f"{self.path}{path}{'&' if '?' in path else '?'}{encoded(params)}"
        response = self.cluster.raw(target, self.credentials.headers)
        return Reply("GET", response.status, response.headers.get("Location", ""), "", response.data)

    def _failure(self, path: str, reply: Reply, error: str) -> Unanswered:
        said = f"HTTP {reply.status}: {error}" if error else f"HTTP {reply.status}"
        confirm = f"Confirm: {self.cluster.kubectl('get', '--raw', f'{self.path}/-/ready')}"
        match reply.status:
            case 403:
                return NotServed(f"access is denied ({said})", f"Grant `get` on services/proxy. {confirm}")
            case 404:
                return NotServed(f"{path} is not served ({said})", f"Check the service's name. {confirm}")
            case 503:
                return Unanswered(f"the service failed ({said})", f"Check its port and its pods. {confirm}")
        return super()._failure(path, reply, error)


def _curl_options(settings: PrometheusSettings) -> list[str]:
    """Shell words that name each secret, and leave it to the user's shell to read."""
    options = [f"-H {shlex.quote(f'{name}: {value}')}" for name, value in settings.plain_headers.items()]
    options += [f'-H "{name}: {_in_shell(secret)}"' for name, secret in settings.secret_headers.items()]
    if settings.bearer:
        options.append(f'-H "Authorization: Bearer {_in_shell(settings.bearer)}"')
    if settings.password:
        options.append(f'-u {shlex.quote(f"{settings.username}:")}"{_in_shell(settings.password)}"')
    if signing := settings.signing:
        region = shlex.quote(signing.region) if signing.region else '"$AWS_REGION"'
        options.append(f'--aws-sigv4 aws:amz:{region}:aps -u "$AWS_ACCESS_KEY_ID:$AWS_SECRET_ACCESS_KEY"')
        options.append('-H "X-Amz-Security-Token: $AWS_SESSION_TOKEN"')
    files = {"--cacert": settings.ca, "--cert": settings.cert, "--key": settings.key}
    return options + [f"{flag} {shlex.quote(str(path))}" for flag, path in files.items() if path]


def _in_shell(secret: Secret) -> str:
    return f"$(cat {shlex.quote(str(secret.file))})" if secret.file else f"${secret.env}"
