"""The one HTTP session behind every request. It bounds time and load, and keeps the server's warnings."""

import io
import json
import threading
import time
from concurrent.futures import Future
from typing import Any
from urllib.parse import quote, urlencode

import requests

from trueup.collectors.prometheus.credentials import Credentials
from trueup.collectors.prometheus.failures import NotServed, QueryRefused, Reply, Unanswered, failure
from trueup.config.prometheus import PrometheusSettings
from trueup.config.prometheus_address import Address
from trueup.errors import SourceError
from trueup.redact import redacted

MAX_ANSWER_BYTES = 64 * 2**20
_MAX_OUTAGES_IN_A_ROW = 2
_MAX_GET_LENGTH = 2000
_OPTIONAL = ("/api/v1/status/", "/api/v1/metadata", "/api/v1/targets", "/api/v1/alertmanagers")
_BUSY = (429, 502, 503)
_PAUSES_S = (0.25, 1)
_MAX_PAUSE_S = 5


def encoded(params: dict[str, Any]) -> str:
    # Thanos otherwise answers 200 with whatever its reachable stores hold. SigV4 wants %20 for a space.
    return urlencode({"partial_response": "false", **params}, doseq=True, quote_via=quote)


class ApiSession(requests.Session):
    """Returns only successful API answers, and raises `Unanswered` for anything else."""

    def __init__(
        self, address: Address, timeout_s: float, settings: PrometheusSettings | None = None
    ) -> None:
        super().__init__()
        self.address = address
        self.settings = settings or PrometheusSettings(url=address.base, concurrency=1)
        self.credentials = Credentials(self.settings, address)
        self.headers.update({"User-Agent": "trueup", **self.credentials.headers})
        # Left unset, ~/.netrc applies.
        self.auth = self.credentials if self.credentials.signs_in else None
        self.timeout_s = timeout_s
        self._thread = threading.local()
        self._counting = threading.Lock()
        self.sent = 0
        self._outages: list[Unanswered] = []

    @property
    def warnings(self) -> list[str]:
        """Those of this thread's latest answer, which prometheus-api-client drops."""
        return getattr(self._thread, "warnings", [])

    def request(self, method: str, url: str, **options: Any) -> requests.Response:  # type: ignore[override]
        """The way in for prometheus-api-client."""
        document = self.document(url.removeprefix(self.address.base), options.get("params") or {})
        response = requests.Response()
        response.status_code, response.raw = 200, io.BytesIO(json.dumps(document).encode())
        return response

    def document(self, path: str, params: dict[str, Any]) -> dict[str, Any]:
        if outages := self._outages[_MAX_OUTAGES_IN_A_ROW - 1 :]:
            raise outages[-1]
        try:
            document = self.fetch(path, params)
        except (QueryRefused, NotServed):
            raise
        except Unanswered as outage:
            # A gateway may fail on the optional endpoints alone.
            if not path.startswith(_OPTIONAL):
                self._outages.append(outage)
            raise
        self._outages.clear()
        # Some versions file hints about a query's style among the warnings.
        self._thread.warnings = [
            self._scrub(warning)
            for warning in map(str, document.get("warnings") or ())
            if not warning.startswith("PromQL info")
        ]
        if document.get("isPartial"):
            self.warnings.append("the answer is partial")
        return document

    def fetch(self, path: str, params: dict[str, Any]) -> dict[str, Any]:
        reply, document = self._reply(path, params)
        if reply.status == 200 and isinstance(document, dict) and document.get("status") == "success":
            return document
        raise self._refusal(path, reply, document)

    def bare(self, path: str) -> Any:
        """An answer of Alertmanager's, which has no envelope."""
        reply, document = self._reply(path, {})
        if reply.status == 200:
            return document
        raise self._refusal(path, reply, document)

    def _reply(self, path: str, params: dict[str, Any]) -> tuple[Reply, Any]:
        reply = self._within_timeout(path, params)
        for pause_s in _PAUSES_S:
            asked_s = int(reply.retry_after[:9]) if reply.retry_after.isdecimal() else 0
            if reply.status not in _BUSY or asked_s > _MAX_PAUSE_S:
                break
            time.sleep(max(pause_s, asked_s))
            reply = self._within_timeout(path, params)
        try:
            return reply, json.loads(reply.body)
        except (ValueError, RecursionError):
            return reply, None

    def _refusal(self, path: str, reply: Reply, document: Any) -> Unanswered:
        said = document if isinstance(document, dict) else {}
        return self._failure(path, reply, self._scrub(str(said.get("error") or said.get("message") or "")))

    def _within_timeout(self, path: str, params: dict[str, Any]) -> Reply:
        with self._counting:
            if self.sent >= self.settings.max_requests:
                remedy = "Raise max_requests in the config's prometheus table."
                raise Unanswered(f"the budget of {self.settings.max_requests} requests is spent", remedy)
            self.sent += 1
        reply: Future[Reply] = Future()

        def exchange() -> None:
            try:
                reply.set_result(self._exchange(path, params))
            except Exception as error:
                reply.set_exception(error)

        # The timeout of `requests` is for each read, so a server that drips bytes would hold it for ever.
        threading.Thread(target=exchange, daemon=True).start()
        try:
            return reply.result(self.timeout_s)
        except Unanswered:
            raise
        except SourceError as error:
            raise Unanswered(error.message, error.remedy) from None
        except (TimeoutError, requests.Timeout):
            remedy = "Check the VPN or port-forward, and the server's load."
            raise Unanswered(f"no answer within {self.timeout_s:g} s", remedy) from None
        except requests.exceptions.SSLError as error:
            remedy = "Check that it serves https, and the settings `ca` (--prometheus-ca) and `cert`."
            raise Unanswered(f"TLS failed ({self._root_cause(error)})", remedy) from None
        except (OSError, ValueError) as error:
            remedy = "Check the URL, and that the VPN or port-forward is up."
            raise Unanswered(f"the connection failed ({self._root_cause(error)})", remedy) from None

    def _exchange(self, path: str, params: dict[str, Any]) -> Reply:
        query, ca, cert = encoded(params), self.settings.ca, self.settings.cert
        method = "POST" if len(query) > _MAX_GET_LENGTH else "GET"
        with super().request(
            method,
            self.address.base + path,
            params=encoded(self.address.params | (params if method == "GET" else {})),
            data=query if method == "POST" else None,
            headers={"Content-Type": "application/x-www-form-urlencoded"} if method == "POST" else None,
            # Given here, as REQUESTS_CA_BUNDLE wins over a session's own.
            verify=str(ca) if ca else True,
            cert=(str(cert), str(self.settings.key or cert)) if cert else None,
            timeout=self.timeout_s,
            stream=True,
            # Nothing is contacted unless the user named it.
            allow_redirects=False,
        ) as response:
            body = bytearray()
            for chunk in response.iter_content(2**16):
                body += chunk
                if len(body) > MAX_ANSWER_BYTES:
                    limit = f"the answer is larger than {MAX_ANSWER_BYTES // 2**20} MB"
                    raise QueryRefused(limit, "Give it a scope, such as cluster=prod.")
            location, retry_after = (response.headers.get(name, "") for name in ("Location", "Retry-After"))
            return Reply(method, response.status_code, location, retry_after, bytes(body))

    def _failure(self, path: str, reply: Reply, error: str) -> Unanswered:
        return failure(path, reply, error, self._scrub)

    def _scrub(self, text: str) -> str:
        """One short line of a server's or a library's words, which may echo what was sent."""
        for secret in sorted(self.credentials.secrets, key=len, reverse=True):
            if len(secret) > 3:
                text = text.replace(secret, "***")
        return " ".join(redacted(text[:2000]).split())[:300]

    def _root_cause(self, error: BaseException) -> str:
        while cause := error.__cause__ or error.__context__:
            error = cause
        return self._scrub(getattr(error, "strerror", None) or type(error).__name__)
