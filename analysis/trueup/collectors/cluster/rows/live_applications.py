"""Live Argo CD Applications, from the API or a dump."""

from collections.abc import Collection
from datetime import datetime

from trueup.collectors.cluster.rows.argo_apps import application_rows
from trueup.collectors.cluster.rows.claims import applied, missing_objects, out_of_sync
from trueup.collectors.cluster.rows.objects import KubeObject, dig, mappings, timestamp
from trueup.collectors.cluster.rows.origin import Origin
from trueup.collectors.runtime.deployed import RevisionRequest
from trueup.collectors.runtime.harvest import Harvest
from trueup.redact import redacted
from trueup.tables.revisions import ArgoClaim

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
            out_of_sync=out_of_sync(app, done),
            resources=len(mappings(dig(app, "status", "resources"))),
        )
    )
    out.deployed.applications.append(RevisionRequest(env, app))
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
