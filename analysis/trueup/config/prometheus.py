"""How to reach one Prometheus. Secrets are only ever named here, by variable or file."""

import re
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from trueup.config.section import Deadline, RelativePath, Section
from trueup.redact.names import CREDENTIAL

_NAME = "[a-z0-9][a-z0-9-]*"
# Strict, as it becomes part of a path that the cluster's credentials are sent to.
SERVICE = re.compile(
    rf"(?:svc|service)/(?P<namespace>{_NAME})/(?P<name>(?:https:)?{_NAME}:{_NAME})(?P<prefix>(?:/\w[\w.-]*)*)/?"
)
_HEADER = re.compile(r"[A-Za-z0-9_-]+")
_AMAZON = re.compile(r"https://aps-workspaces(?:-fips)?\.([a-z0-9-]+)\.(?:amazonaws\.com|api\.aws)/")


class Secret(Section):
    env: str | None = None
    """The environment variable that holds it."""
    file: RelativePath | None = None
    """The file that holds it."""

    @model_validator(mode="before")
    @classmethod
    def _is_named(cls, given: Any) -> Any:
        if not isinstance(given, Secret) and not (isinstance(given, dict) and len(given) == 1):
            raise ValueError('say where the secret is kept: { env = "NAME" } or { file = "PATH" }')
        return given

    @model_validator(mode="after")
    def _is_a_name(self) -> Self:
        if not self.file and not re.fullmatch(r"[A-Za-z_]\w*", self.env or ""):
            raise ValueError("`env` takes the name of a variable, not its value")
        return self


class SigV4(Section):
    region: str | None = None
    """The AWS region; by default the one in the URL, else the profile's."""
    profile: str | None = None
    """The AWS profile; by default the usual chain of credentials."""


class PrometheusSettings(Section):
    url: str = Field(min_length=1, repr=False)
    """Its URL, or `svc/NAMESPACE/NAME:PORT` to go through the cluster's service proxy."""
    bearer: Secret | None = None
    """A bearer token."""
    username: str | None = None
    """The user, for basic authentication."""
    password: Secret | None = None
    """That user's password."""
    sigv4: SigV4 | None = None
    """Sign requests for Amazon Managed Prometheus. Its own URLs need no setting."""
    tenant: str | None = None
    """Sent as `X-Scope-OrgID`."""
    headers: dict[str, str] = {}
    """Further headers that are not secret."""
    secret_headers: dict[str, Secret] = {}
    """Further headers that are."""
    ca: RelativePath | None = None
    """The PEM file of the authority that signed the server's certificate."""
    cert: RelativePath | None = None
    """A client certificate, as PEM."""
    key: RelativePath | None = None
    """Its unencrypted key, unless the same file holds it."""
    scope: dict[str, Annotated[str, Field(min_length=1)]] = {}
    """The labels of this environment's series, on a server that holds several."""
    concurrency: int = Field(default=2, ge=1, le=8)
    """The most requests under way at once."""
    max_requests: int = Field(default=500, ge=1)
    """The most requests in one collection."""
    deadline: Deadline | None = None
    """How long reading it may take; by default the environment's `deadline`."""

    @property
    def plain_headers(self) -> dict[str, str]:
        return self.headers | ({"X-Scope-OrgID": self.tenant} if self.tenant else {})

    @property
    def signing(self) -> SigV4 | None:
        amazon = _AMAZON.match(self.url)
        if not amazon or self.bearer or self.username:
            return self.sigv4
        given = self.sigv4 or SigV4()
        return given.model_copy(update={"region": given.region or amazon[1]})

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        logins = sum(one is not None for one in (self.bearer, self.username, self.sigv4))
        own_login = "authorization" in map(str.lower, self.secret_headers)
        proxied = self.url.startswith(("svc/", "service/"))
        problems = {
            "choose one of bearer, username, sigv4 and an Authorization header": logins + own_login > 1,
            "username and password go together": (self.username is None) != (self.password is None),
            "key needs cert": self.key and not self.cert,
            "write a service as svc/NAMESPACE/NAME:PORT": proxied and not SERVICE.fullmatch(self.url),
            "the service proxy takes its credentials and certificates from the kubeconfig": proxied
            and (logins or own_login or self.ca or self.cert),
            "a header's name is letters, digits and dashes": not all(
                map(_HEADER.fullmatch, [*self.headers, *self.secret_headers])
            ),
            "a header or tenant must be one line of ASCII": not all(
                value.isascii() and value.isprintable() for value in self.plain_headers.values()
            ),
            "a header with a credential belongs in secret_headers": any(
                CREDENTIAL.search(name.replace("-", "")) for name in self.headers
            ),
            "scope takes label names, such as `cluster`": any(
                not label or label.startswith("__") for label in self.scope
            ),
        }
        if problem := next((text for text, found in problems.items() if found), None):
            raise ValueError(problem)
        return self


def _as_table(given: Any) -> Any:
    return {"url": given} if isinstance(given, str) else given


UrlOrTable = BeforeValidator(_as_table)
