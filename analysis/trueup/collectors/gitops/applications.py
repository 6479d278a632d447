"""Live Argo CD Applications, from the API or a dump."""

from collections.abc import Callable, Collection
from datetime import datetime
from typing import TYPE_CHECKING
from urllib.parse import quote

from trueup.collectors.argo_apps import application_rows
from trueup.collectors.gitops.claims import applied, missing_objects
from trueup.collectors.harvest import Harvest, RevisionRequest
from trueup.collectors.kubernetes.objects import KubeObject, dig, mappings, timestamp
from trueup.collectors.kubernetes.origin import Origin
from trueup.config.sources import ClusterSpec
from trueup.errors import SourceError
from trueup.redact import redacted
from trueup.tables.revisions import ArgoClaim
from trueup.tables.sources import Coverage, Unread

if TYPE_CHECKING:
    from trueup.collectors.cluster.api import ClusterApi

_API = "argoproj.io/v1alpha1"
_USUAL_NAMESPACES = ("argocd", "argo-cd", "openshift-gitops")
_OWN_SERVER = ("https://kubernetes.default.svc", "https://kubernetes.default.svc.cluster.local")


def read_application(app: KubeObject, env: str, out: Harvest) -> list[datetime | None]:
    """Write its rows, ask the next wave for its revision, and return the times at which it changed."""
    out.extend(application_rows(app, Origin(side="live", env=env)))
    done, namespace = applied(app), dig(app, "metadata", "namespace")
    destination = dig(app, "spec", "destination", "server") or dig(app, "spec", "destination", "name")
    out.add(
        ArgoClaim(
            env=env,
            app_namespace=str(namespace) if namespace else None,
            app=str(dig(app, "metadata", "name")),
            in_cluster=str(destination).rstrip("/").removesuffix(":443") in (*_OWN_SERVER, "in-cluster"),
            destination=redacted(str(destination)) if destination else None,
            claim=done.claim,
            revision=done.revision,
            sources=len(done.sources),
            only=done.only,
            missing=missing_objects(app, done),
            resources=len(mappings(dig(app, "status", "resources"))),
        )
    )
    out.revisions.append(RevisionRequest(env, app))
    times = (("metadata", "creationTimestamp"), ("status", "reconciledAt"))
    return [timestamp(dig(app, *path)) for path in times]


def deploys_into(app: KubeObject, namespaces: Collection[str]) -> bool:
    """Whether it lives in, or deploys to, one of the namespaces. With none given, every one does."""
    places = [
        dig(app, "metadata"),
        dig(app, "spec", "destination"),
        *mappings(dig(app, "status", "resources")),
    ]
    return not namespaces or any(dig(place, "namespace") in list(namespaces) for place in places)


def list_applications(
    api: "ClusterApi", spec: ClusterSpec, add: Callable[[KubeObject], None], out: Harvest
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


def _listings(api: "ClusterApi", fallbacks: list[str | None]) -> dict[str | None, list[KubeObject]]:
    if (everywhere := _list(api, None)) is not None:
        return {None: everywhere}
    found = {namespace: _list(api, namespace) for namespace in dict.fromkeys(filter(None, fallbacks))}
    return {namespace: apps for namespace, apps in found.items() if apps}


def _list(api: "ClusterApi", namespace: str | None) -> list[KubeObject] | None:
    """The whole listing, or None if it was refused. Without Argo CD's definition there are none."""
    from trueup.collectors.cluster.api import Refused

    scope = f"/namespaces/{quote(namespace, safe='')}" if namespace else ""
    try:
        return [app for page in api.pages(f"/apis/{_API}{scope}/applications", "Application") for app in page]
    except Refused as refusal:
        return [] if refusal.status == 404 else None
