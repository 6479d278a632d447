"""Read-only requests to a Kubernetes API server, as raw JSON and each under a deadline."""

import os
import shlex
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from http.client import responses
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import orjson
import urllib3

from trueup.collectors.cluster.credentials import static_user
from trueup.collectors.cluster.kubeconfig import Kubeconfig, kubeconfig_files
from trueup.collectors.cluster.rows.objects import KubeObject, dig, mappings
from trueup.config.sources import ClusterSpec
from trueup.errors import SourceError
from trueup.redact import redacted

PAGE_SIZE = 500
_OWN_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
# Only a server that asks for patience is tried again. A redirect would take the token elsewhere.
_RETRIES = urllib3.Retry(
    total=3,
    connect=False,
    read=False,
    other=0,
    redirect=False,
    status_forcelist=(429, 503),
    backoff_factor=0.2,
    raise_on_status=False,
)


class RequestRefused(Exception):
    """The server answered, with a status other than 200."""

    def __init__(self, status: int) -> None:
        super().__init__(f"{status} {responses.get(status, '')}".strip())
        self.status = status


class ClusterApi:
    """Raises `RequestRefused` where one request fails, and `SourceError` when none can succeed."""

    def __init__(self, spec: ClusterSpec) -> None:
        self._spec = spec
        self._has_worked = False
        # That of the latest listing, from which a watch goes on.
        self.listed_version = ""
        files = kubeconfig_files(spec.kubeconfig)
        in_cluster = not (files or spec.context) and "KUBERNETES_SERVICE_HOST" in os.environ
        self._context = None if in_cluster else Kubeconfig(files).context(spec.context)
        self.name = f"context {self._context.name}" if self._context else "this pod's cluster"
        self._connect()

    @property
    def default_namespace(self) -> str | None:
        if self._context:
            return self._context.namespace
        return _OWN_NAMESPACE.read_text().strip() if _OWN_NAMESPACE.exists() else None

    def kubectl(self, *arguments: str) -> str:
        """The command with which a user can ask the same server."""
        file = ["--kubeconfig", str(self._spec.kubeconfig)] if self._spec.kubeconfig else []
        context = ["--context", self._context.name] if self._context else []
        return shlex.join(["kubectl", *file, *context, *arguments])

    def close(self) -> None:
        self._pool.clear()

    def get(self, path: str, kind: str) -> KubeObject:
        return self._finish(self._start(path), path, kind)

    def raw(self, target: str, headers: dict[str, str]) -> Any:
        """The response to a path on this server, whatever its status but 401."""
        return self._accepted(self._start(target, headers), target, headers)

    def pages(self, path: str, kind: str) -> Iterator[list[KubeObject]]:
        """Each page of a listing. The server prepares the next while the caller reads this one."""
        target = f"{path}?limit={PAGE_SIZE}"
        pending, tokens = self._start(target), set[str]()
        while True:
            page = self._finish(pending, target, f"{kind}List")
            self.listed_version = str(dig(page, "metadata", "resourceVersion") or "")
            if not (token := str(dig(page, "metadata", "continue") or "")):
                yield mappings(page.get("items"))
                return
            if token in tokens:
                raise self._not_kubernetes("sent the same page twice")
            tokens.add(token)
            target = f"{path}?{urlencode({'limit': PAGE_SIZE, 'continue': token})}"
            pending = self._start(target)
            yield mappings(page.get("items"))

    def _connect(self) -> None:
        from kubernetes import client, config

        self._settings = client.Configuration()
        try:
            if self._context:
                user = static_user(self._context, self._spec.timeout_s, self._log_in())
                alone = {
                    "current-context": "chosen",
                    "contexts": [{"name": "chosen", "context": {"cluster": "chosen", "user": "chosen"}}],
                    "clusters": [{"name": "chosen", "cluster": self._context.cluster}],
                    "users": [{"name": "chosen", "user": user}],
                }
                config.load_kube_config_from_dict(alone, None, self._settings, persist_config=False)
                if proxy := self._context.cluster.get("proxy-url"):
                    # As in kubectl: NO_PROXY does not apply, and a SOCKS proxy resolves the name itself.
                    self._settings.proxy = str(proxy).replace("socks5://", "socks5h://")
                    self._settings.no_proxy = ""
            else:
                config.load_incluster_config(self._settings)
            self._pool = client.ApiClient(self._settings).rest_client.pool_manager
        except (
            config.ConfigException,
            OSError,
            ValueError,
            TypeError,
            urllib3.exceptions.HTTPError,
        ) as error:
            raise SourceError(
                f"cannot use the settings of {self.name}: {redacted(str(error))}",
                f"Check them with `{self.kubectl('config', 'view', '--minify')}`.",
            ) from None
        self._server = redacted(self._settings.host)

    def _start(self, target: str, extra: dict[str, str] | None = None) -> Future[Any]:
        """Ask on a thread: socket timeouts bound neither a name lookup nor an answer that trickles in."""
        future: Future[Any] = Future()

        def ask() -> None:
            try:
                url, timeout_s = self._settings.host + target, self._spec.timeout_s
                headers = self._headers()
                headers.update(extra or {})
                options = {"headers": headers, "timeout": timeout_s, "retries": _RETRIES}
                future.set_result(self._pool.request("GET", url, redirect=False, **options))
            except Exception as error:
                future.set_exception(error)

        threading.Thread(target=ask, daemon=True).start()
        return future

    def _headers(self) -> urllib3.HTTPHeaderDict:
        headers = urllib3.HTTPHeaderDict(
            {"Accept": "application/json", "Accept-Encoding": "gzip", "User-Agent": "trueup"}
        )
        for setting in self._settings.auth_settings().values():
            headers["Authorization"] = setting["value"].strip()
        if self._context and self._context.user.get("as"):
            headers["Impersonate-User"] = str(self._context.user["as"])
            for group in self._context.user.get("as-groups") or ():
                headers.add("Impersonate-Group", str(group))
        return headers

    def _accepted(self, pending: Future[Any], target: str, extra: dict[str, str] | None = None) -> Any:
        response = self._wait(pending)
        if response.status == 401 and self._has_worked:
            # A plugin's token can run out during a long collection.
            self._connect()
            response = self._wait(self._start(target, extra))
        if response.status == 401:
            raise SourceError(
                f"{self._server} rejected the credentials of {self.name} (401): they are expired or wrong",
                self._log_in(),
            )
        self._has_worked = True
        return response

    def _finish(self, pending: Future[Any], target: str, kind: str) -> KubeObject:
        response = self._accepted(pending, target)
        if response.status != 200:
            raise RequestRefused(response.status)
        try:
            document: KubeObject = orjson.loads(response.data)
        except ValueError:
            raise self._not_kubernetes("sent an answer that is not whole JSON") from None
        if dig(document, "kind") != kind:
            raise self._not_kubernetes(f"sent something other than a {kind}")
        return document

    def _wait(self, pending: Future[Any]) -> Any:
        try:
            return pending.result(self._spec.timeout_s)
        except (urllib3.exceptions.HTTPError, OSError) as error:
            raise self._unreachable(getattr(error, "reason", None) or error) from None
        except ValueError:
            # The library's message would quote the header, and with it the token.
            raise SourceError(f"the credentials of {self.name} are malformed", self._log_in()) from None

    def _unreachable(self, error: BaseException) -> SourceError:
        errors = urllib3.exceptions
        remedy = "Check the address, your network or VPN, and that the cluster still exists"
        if isinstance(error, errors.SSLError):
            why, remedy = (
                f"TLS failed ({error})",
                "Fetch the kubeconfig again: a certificate may have changed",
            )
        elif isinstance(error, errors.NewConnectionError):
            why = getattr(error.__cause__, "strerror", None) or "no connection"
        elif isinstance(error, TimeoutError | errors.TimeoutError):
            why = f"no answer in {self._spec.timeout_s:g} s"
        elif isinstance(error, errors.ProtocolError):
            why = "the connection was cut off"
        else:
            why = redacted(str(error))
        return SourceError(
            f"cannot reach {self._server} ({self.name}): {why}",
            f"{remedy}. Confirm: {self.kubectl('version')}",
        )

    def _not_kubernetes(self, what: str) -> SourceError:
        return SourceError(
            f"{self._server} ({self.name}) {what}",
            f"A proxy or login page may stand in front of the API server. Confirm: {self.kubectl('version')}",
        )

    def _log_in(self) -> str:
        return f"Log in again, until `{self.kubectl('auth', 'whoami')}` works."
