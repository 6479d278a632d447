"""A server's URL as the user gave it, with the credentials set apart."""

import re
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote, urlsplit

from trueup.errors import SourceError

# What is left on a URL copied from the browser or from a curl command.
_PAGE = re.compile(r"(/(graph|vmui|query|alerts|rules|targets)|/api/v1(/query|/query_range|/rules)?)?/{0,9}$")


@dataclass(frozen=True)
class Address:
    # Safe to show and to store.
    base: str
    login: tuple[str, str] | None = field(default=None, repr=False)
    params: dict[str, str] = field(default_factory=dict, repr=False)

    @property
    def secrets(self) -> list[str]:
        user, password = self.login or ("", "")
        return [password or user, *self.params.values()]


def safe_to_show(url: str) -> str:
    try:
        return parse_address(url).base
    except SourceError:
        return "a malformed URL"


def parse_address(url: str) -> Address:
    # The URL is not repeated: where it cannot be split, its password cannot be found either.
    malformed = SourceError(
        "The URL is not an http or https address",
        "Write it like http://localhost:9090, and percent-encode any password.",
    )
    if url.startswith(("svc/", "service/")):
        # A cluster's service is no host name to look up.
        raise malformed
    try:
        parts = urlsplit(url.strip() if "://" in url else f"http://{url.strip()}")
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise malformed
    except ValueError:
        raise malformed from None
    # A password with a bare `/` or `?` in it ends the host early, and would be kept as a path.
    if "@" in parts.path + parts.query + parts.fragment and parts.username is None:
        raise malformed
    has_login = parts.username is not None
    return Address(
        f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{_PAGE.sub('', parts.path, count=1)}",
        (unquote(parts.username or ""), unquote(parts.password or "")) if has_login else None,
        dict(parse_qsl(parts.query)),
    )
