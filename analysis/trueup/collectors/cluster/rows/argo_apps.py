"""Turn an Argo CD Application into rows, whether it came from git or from a cluster."""

from fnmatch import fnmatchcase
from typing import Any

from trueup.collectors.cluster.rows.objects import KubeObject, dig, mappings, timestamp
from trueup.collectors.cluster.rows.origin import Origin
from trueup.redact import redacted
from trueup.tables.argo import ArgoApp, ArgoResource, ArgoSync
from trueup.tables.schema import Row


def is_argo(obj: KubeObject, kind: str = "Application") -> bool:
    """Other projects have a kind called Application too."""
    return obj.get("kind") == kind and str(obj.get("apiVersion")).startswith("argoproj.io/")


def sources_of(app: KubeObject) -> list[KubeObject]:
    """Argo CD ignores `source` once there is a list."""
    spec = dig(app, "spec")
    single = dig(spec, "source") or dig(spec, "sourceHydrator", "drySource")
    return mappings(dig(spec, "sources")) or mappings([single])


def application_rows(obj: KubeObject, origin: Origin) -> list[Row]:
    """Return the `ArgoApp`, then a live one's resources and syncs; nothing for any other object."""
    if not is_argo(obj) or not dig(obj, "metadata", "name"):
        return []
    app = application_row(obj, origin)
    resources = mappings(dig(obj, "status", "resources")) if origin.side == "live" else []
    history = mappings(dig(obj, "status", "history")) if origin.side == "live" else []
    syncs = [
        ArgoSync(
            env=app.env or "",
            app_namespace=app.namespace,
            app=app.name,
            revisions=_revisions(sync),
            automated=dig(sync, "initiatedBy", "automated") is True if sync.get("initiatedBy") else None,
            started_at=timestamp(sync.get("deployStartedAt")),
            finished_at=finished_at,
        )
        for sync in history
        if (finished_at := timestamp(sync.get("deployedAt")))
    ]
    return [app, *(_resource_row(resource, obj, app) for resource in resources), *syncs]


def application_row(obj: KubeObject, origin: Origin) -> ArgoApp:
    spec, sources = dig(obj, "spec"), sources_of(obj)
    status = dig(obj, "status") if origin.side == "live" else None
    # `automated: {}` is on.
    settings = dig(spec, "syncPolicy", "automated")
    automated = isinstance(settings, dict) and settings.get("enabled") is not False
    owners = mappings(dig(obj, "metadata", "ownerReferences"))
    destination = _text(spec, "destination", "server") or _text(spec, "destination", "name")
    place = origin.locate(("spec", "syncPolicy", "automated"))
    return ArgoApp(
        side=origin.side,
        env=origin.env,
        namespace=_text(obj, "metadata", "namespace"),
        name=str(dig(obj, "metadata", "name")),
        application_set=next((_text(o, "name") for o in owners if o.get("kind") == "ApplicationSet"), None),
        automated=automated,
        prune=automated and settings.get("prune") is True,
        self_heal=automated and settings.get("selfHeal") is True,
        destination=destination and redacted(destination),
        destination_namespace=_text(spec, "destination", "namespace"),
        repo_urls=[redacted(_text(source, "repoURL") or "") for source in sources],
        source_paths=[_text(source, "path") or "" for source in sources],
        target_revisions=[_text(source, "targetRevision") or "HEAD" for source in sources],
        ignore_differences=_ignored(mappings(dig(spec, "ignoreDifferences"))),
        respects_ignored="RespectIgnoreDifferences=true" in texts(dig(spec, "syncPolicy", "syncOptions")),
        sync_status=_text(status, "sync", "status"),
        revisions=_revisions(dig(status, "sync")),
        health=_text(status, "health", "status"),
        reconciled_at=timestamp(dig(status, "reconciledAt")),
        conditions=[str(condition.get("type")) for condition in mappings(dig(status, "conditions"))],
        operation_phase=_text(status, "operationState", "phase"),
        operation_revisions=_revisions(dig(status, "operationState", "syncResult")),
        operation_finished_at=timestamp(dig(status, "operationState", "finishedAt")),
        repo=origin.repo,
        path=place.path,
        line=place.line,
    )


def texts(value: Any) -> list[str]:
    """The entries of a list as text; none if it is not a list."""
    return [str(entry) for entry in value] if isinstance(value, list) else []


def _resource_row(resource: KubeObject, obj: KubeObject, app: ArgoApp) -> ArgoResource:
    rules = [rule for rule in mappings(dig(obj, "spec", "ignoreDifferences")) if _applies(rule, resource)]
    return ArgoResource(
        env=app.env,
        app_namespace=app.namespace,
        app=app.name,
        namespace=_text(resource, "namespace"),
        kind=str(resource.get("kind")),
        name=str(resource.get("name")),
        sync_status=_text(resource, "status"),
        health=_text(resource, "health", "status"),
        ignore_differences=_ignored(rules),
    )


def _applies(rule: KubeObject, resource: KubeObject) -> bool:
    return all(
        fnmatchcase(_text(resource, key) or "", _text(rule, key) or "") for key in ("group", "kind")
    ) and all(_text(rule, key) in (None, _text(resource, key)) for key in ("name", "namespace"))


def _ignored(rules: list[KubeObject]) -> list[str]:
    """JSON pointers start with a slash, and jq paths with a dot."""
    return [
        field
        for rule in rules
        for field in (
            *texts(rule.get("jsonPointers")),
            *texts(rule.get("jqPathExpressions")),
            *(f"fields managed by {manager}" for manager in texts(rule.get("managedFieldsManagers"))),
        )
    ]


def _revisions(holder: Any) -> list[str]:
    single = _text(holder, "revision")
    return texts(dig(holder, "revisions")) or ([single] if single else [])


def _text(holder: Any, *path: str) -> str | None:
    value = dig(holder, *path)
    return None if value is None or value == "" else str(value)
