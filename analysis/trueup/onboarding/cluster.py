"""Ask a cluster for one item of each kind that a scan lists."""

import json
from collections.abc import Iterator
from contextlib import closing
from urllib.parse import quote

from trueup.collectors.cluster.api import ClusterApi, RequestRefused
from trueup.collectors.cluster.live import RESOURCES, Resource
from trueup.config.sources import ClusterSpec
from trueup.onboarding.trial import Trial

# A scan lists these apart, since -n does not narrow them.
_APPLICATIONS = Resource("Application", "argoproj.io/v1alpha1", required=False, namespaced=False, custom=True)
_COSTS = {
    "ReplicaSet": ("drift/stale-pods", "rollout/drops-requests"),
    "Rollout": ("probes/*", "drift/*"),
    "Node": ("probes/startup-budget-*",),
    "Event": ("probes/startup-budget-tight",),
    "DeploymentConfig": ("probes/*", "drift/*"),
    "ConfigMap": ("drift/stale-pods", "drift/object"),
    "HorizontalPodAutoscaler": ("drift/workload", "drift/object"),
    **dict.fromkeys(("Service", "Ingress", "PodDisruptionBudget", "ScaledObject"), ("drift/object",)),
    "PersistentVolumeClaim": ("constants/outgrown",),
    "Application": ("gitops/*",),
}


def try_cluster(spec: ClusterSpec, source: str) -> Iterator[Trial]:
    with closing(ClusterApi(spec)) as api:
        if spec.namespace:
            path = f"/api/v1/namespaces/{quote(spec.namespace, safe='')}"
            if _status(api, path, "Namespace") == 404:
                detail = f"it does not exist. Check its spelling against `{api.kubectl('get', 'namespaces')}`"
                what = f"namespace {spec.namespace}"
                yield Trial(source=source, what=what, status="failed", detail=detail, costs=("cluster",))
                return
        for resource in (*RESOURCES, _APPLICATIONS):
            yield _try_listing(api, resource, spec.namespace, source)


def _try_listing(api: ClusterApi, resource: Resource, asked: str | None, source: str) -> Trial:
    what, namespace = f"list {resource.qualified_name}", asked if resource.namespaced else None
    scopes = [namespace]
    if resource.namespaced and not asked and api.default_namespace:
        scopes.append(api.default_namespace)
    if resource is _APPLICATIONS:
        scopes += ["argocd", "argo-cd", "openshift-gitops", *filter(None, [asked, api.default_namespace])]
    for scope in scopes:
        status = _status(api, f"{resource.path(scope)}?limit=1", f"{resource.kind}List")
        if status == 200 or (status == 404 and resource.custom):
            detail = "not installed" if status == 404 else f"only in {scope}" if scope != namespace else ""
            return Trial(source=source, what=what, required=resource.required, detail=detail)
        if status != 403:
            break
    group = resource.api_version.rpartition("/")[0]
    rule = json.dumps({"apiGroups": [group], "resources": [resource.plural], "verbs": ["list"]})
    where = ["-n", namespace] if namespace else ["--all-namespaces"]
    confirm = api.kubectl("auth", "can-i", "list", resource.qualified_name, *where)
    role = f"a Role in {namespace}" if namespace else "a ClusterRole"
    return Trial(
        source=source,
        what=what,
        status="missing" if status == 403 else "failed",
        required=resource.required,
        detail=f"{RequestRefused(status)}. Confirm: {confirm}",
        grant=f"{rule} in {role}" if status == 403 else None,
        costs=("cluster",) if resource.required else _COSTS.get(resource.kind, ()),
    )


def _status(api: ClusterApi, target: str, kind: str) -> int:
    try:
        api.get(target, kind)
    except RequestRefused as refusal:
        return refusal.status
    return 200
