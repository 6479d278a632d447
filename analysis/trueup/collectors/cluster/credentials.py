"""Turn a kubeconfig's user into plain credentials, in bounded time.

The `kubernetes` client would wait for ever on a plugin, and carry on anonymously when one fails.
"""

import base64
import json
import os
import subprocess
from typing import Any

from trueup.collectors.cluster.kubeconfig import Context
from trueup.collectors.cluster.rows.objects import dig, mappings
from trueup.errors import SourceError
from trueup.programs import run_program
from trueup.redact import redacted

_PLUGIN_EXTENSION = "client.authentication.k8s.io/exec"


def static_user(context: Context, timeout_s: float, log_in: str) -> dict[str, Any]:
    """The user, with nothing left for the client to run or refresh. `log_in` is the remedy."""
    user = {key: value for key, value in context.user.items() if key not in ("exec", "auth-provider")}
    if provider := dig(context.user, "auth-provider", "config"):
        # A refresh would spend a refresh token that only kubectl can save again.
        user["token"] = dig(provider, "id-token") or dig(provider, "access-token")
    if dig(context.user, "exec", "command") and not (user.get("token") or user.get("tokenFile")):
        user |= _from_plugin(context, timeout_s, log_in)
    return user


def _from_plugin(context: Context, timeout_s: float, log_in: str) -> dict[str, Any]:
    plugin = context.user["exec"]
    subject = f"the credential plugin {plugin['command']} of context {context.name}"
    variables = {str(item.get("name")): str(item.get("value")) for item in mappings(plugin.get("env"))}
    try:
        done = run_program(
            [str(word) for word in (plugin["command"], *(plugin.get("args") or ()))],
            env={**os.environ, **variables, "KUBERNETES_EXEC_INFO": _request(context)},
            timeout_s=timeout_s,
            may_prompt=True,
        )
    except subprocess.TimeoutExpired:
        raise SourceError(f"{subject} did not finish in {timeout_s:g} s", log_in) from None
    except OSError as error:
        raise SourceError(
            f"cannot run {subject}: {error.strerror}", "Install it, or put it on PATH."
        ) from None
    if done.returncode:
        said = redacted(done.stderr.decode(errors="replace").strip().rpartition("\n")[2])[:200]
        raise SourceError(f"{subject} failed: {said or f'exit status {done.returncode}'}", log_in)
    try:
        status = json.loads(done.stdout)["status"]
        if status.get("token"):
            return {"token": status["token"]}
        return {
            "client-certificate-data": base64.b64encode(status["clientCertificateData"].encode()).decode(),
            "client-key-data": base64.b64encode(status["clientKeyData"].encode()).decode(),
        }
    except (ValueError, TypeError, KeyError, AttributeError):
        raise SourceError(f"{subject} printed no credential", log_in) from None


def _request(context: Context) -> str:
    plugin, spec = context.user["exec"], dict[str, Any](interactive=False)
    if plugin.get("provideClusterInfo"):
        extensions = {item.get("name"): item for item in mappings(context.cluster.get("extensions"))}
        spec["cluster"] = context.cluster | {"config": dig(extensions, _PLUGIN_EXTENSION, "extension")}
    request = {"apiVersion": plugin.get("apiVersion"), "kind": "ExecCredential", "spec": spec}
    return json.dumps(request, default=str)
