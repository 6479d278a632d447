"""List a live cluster's Argo CD Applications."""

from collections.abc import Callable
from urllib.parse import quote

from trueup.collectors.cluster.api import ClusterApi, RequestRefused
from trueup.collectors.cluster.rows.live_applications import deploys_into
from trueup.collectors.cluster.rows.objects import KubeObject
from trueup.collectors.runtime.harvest import Harvest
from trueup.config.sources import ClusterSpec
from trueup.errors import SourceError
from trueup.tables.sources import Coverage, Unread

_API = "argoproj.io/v1alpha1"
_USUAL_NAMESPACES = ("argocd", "argo-cd", "openshift-gitops")


def list_applications(
    api: ClusterApi, spec: ClusterSpec, add: Callable[[KubeObject], None], out: Harvest
) -> None:
    """Applications seldom live in the namespace that they deploy to, so `-n` does not narrow the listing."""
    asked = [spec.namespace] if spec.namespace else []
    try:
        listings = _listings(api, [*_USUAL_NAMESPACES, *asked, api.default_namespace])
    except SourceError as error:
        out.add(Unread(env=spec.env, path="applications", reason=f"applications were not listed: {error}"))
        return
    for namespace, apps in listings.items():
        kept = [app for app in apps if deploys_into(app, asked)]
        for app in kept:
            add(app | {"kind": "Application", "apiVersion": _API})
        # What was narrowed to one namespace's Applications is no proof that another is absent.
        if len(kept) == len(apps):
            out.add(Coverage(env=spec.env, kind="Application", namespace=namespace, items=len(apps)))
    if not listings:
        command = api.kubectl("auth", "can-i", "list", "applications.argoproj.io", "-n", "argocd")
        reason = (
            f"cannot list Argo CD Applications. If Argo CD runs there, ask for the right. Confirm: {command}"
        )
        out.add(Unread(env=spec.env, path="applications", reason=reason))


def _listings(api: ClusterApi, fallbacks: list[str | None]) -> dict[str | None, list[KubeObject]]:
    if (everywhere := _list(api, None)) is not None:
        return {None: everywhere}
    found = {namespace: _list(api, namespace) for namespace in dict.fromkeys(filter(None, fallbacks))}
    return {namespace: apps for namespace, apps in found.items() if apps}


def _list(api: ClusterApi, namespace: str | None) -> list[KubeObject] | None:
    """The whole listing, or None if it was refused. Without Argo CD's definition there are none."""
    scope = f"/namespaces/{quote(namespace, safe='')}" if namespace else ""
    try:
        return [app for page in api.pages(f"/apis/{_API}{scope}/applications", "Application") for app in page]
    except RequestRefused as refusal:
        return [] if refusal.status == 404 else None
