"""The ways in which a request goes unanswered, and which of them a reply means."""

from collections.abc import Callable
from dataclasses import dataclass

from trueup.errors import SourceError

_SIGN_IN = "Check the credentials and tenant, in the --prometheus-* options or the config's prometheus table."
_TRY_LATER = "Check the server's load, and scan again."


class Unanswered(SourceError):
    """A request got no usable answer."""


class QueryRefused(Unanswered):
    """The server works, but not with this request. A smaller one may do."""


class Invalid(QueryRefused):
    """The server does not take the query for PromQL."""


class NotServed(Unanswered):
    """The server lacks this endpoint, or keeps it from us."""


@dataclass(frozen=True)
class Reply:
    method: str
    status: int
    location: str
    retry_after: str
    body: bytes


def failure(path: str, reply: Reply, error: str, scrub: Callable[[str], str]) -> Unanswered:
    """`error` is already safe to show, and `scrub` makes a redirect's target so."""
    said = f"HTTP {reply.status}: {error}" if error else f"HTTP {reply.status}"
    if reply.method == "POST" and reply.status in (403, 405, 413):
        return QueryRefused(f"a long query was refused ({said})", f"Allow POST on {path}.")
    match reply.status:
        case 200 if not error:
            return Unanswered(
                "the answer is not from the Prometheus API; it may be a login page, or cut short",
                "Name the server itself, or a port-forward to it.",
            )
        case 301 | 302 | 303 | 307 | 308:
            target = scrub(reply.location.partition("?")[0])
            remedy = "Use that address if it is the server. If it is a login page, use a port-forward."
            return Unanswered(f"it redirects to {target}", remedy)
        case 400 if b"unsupported path requested" in reply.body:
            remedy = "If this is vmalert, give it as --ruler, and VictoriaMetrics as --prometheus."
            return NotServed(f"{path} is not served ({said})", remedy)
        case 400 | 422 if "parse error" in error or "cannot parse" in error:
            return Invalid(f"the query was rejected ({said})", "Check it with `promtool check rules`.")
        case 400 | 414 | 422:
            return QueryRefused(f"the request was refused ({said})", "Check the server's query limits.")
        case 401:
            return Unanswered(f"credentials are missing, wrong or expired ({said})", _SIGN_IN)
        case 403:
            return NotServed(f"access to {path} is denied ({said})", _SIGN_IN)
        case 404 | 405 | 501:
            remedy = "Check the URL's path; Mimir, for one, serves the API under /prometheus."
            return NotServed(f"{path} is not served ({said})", remedy)
        case 429:
            return Unanswered(f"requests are being rate-limited ({said})", _TRY_LATER)
    return Unanswered(f"the server failed ({said})", _TRY_LATER)
