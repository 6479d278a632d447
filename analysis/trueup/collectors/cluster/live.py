"""Collect a cluster through its API."""

import time
from contextlib import closing
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from urllib.parse import quote

from trueup.collectors.cluster.api import ClusterApi, RequestRefused
from trueup.collectors.cluster.applications import list_applications
from trueup.collectors.cluster.capabilities import read_capabilities
from trueup.collectors.cluster.kubeconfig import Kubeconfig, kubeconfig_files
from trueup.collectors.cluster.rows.objects import plural_of
from trueup.collectors.cluster.rows.reader import ClusterReader
from trueup.collectors.cluster.watch import PodWatch
from trueup.collectors.runtime.harvest import Harvest
from trueup.config.sources import ClusterSpec
from trueup.errors import SourceError
from trueup.tables.sources import Coverage, Unread

LISTING_ATTEMPTS = 3


@dataclass(frozen=True)
class Resource:
    kind: str
    api_version: str
    # Without a required listing the source is `partial`.
    required: bool = True
    namespaced: bool = True
    # Served only where its definition is installed.
    custom: bool = False

    @property
    def plural(self) -> str:
        return plural_of(self.kind)

    @property
    def qualified_name(self) -> str:
        return f"{self.plural}.{self.api_version.rpartition('/')[0]}".rstrip(".")

    def path(self, namespace: str | None) -> str:
        root = "/apis" if "/" in self.api_version else "/api"
        scope = f"/namespaces/{quote(namespace, safe='')}" if namespace else ""
        return f"{root}/{self.api_version}{scope}/{self.plural}"


_PODS = Resource("Pod", "v1")
# Required ones come first, so that a server which stops answering costs the optional ones.
RESOURCES = (
    Resource("Deployment", "apps/v1"),
    Resource("StatefulSet", "apps/v1"),
    Resource("DaemonSet", "apps/v1"),
    Resource("CronJob", "batch/v1"),
    Resource("Job", "batch/v1"),
    _PODS,
    Resource("ReplicaSet", "apps/v1", required=False),
    Resource("ControllerRevision", "apps/v1", required=False),
    Resource("Rollout", "argoproj.io/v1alpha1", required=False, custom=True),
    Resource("Node", "v1", required=False, namespaced=False),
    Resource("Event", "v1", required=False),
    Resource("HorizontalPodAutoscaler", "autoscaling/v2", required=False),
    Resource("ConfigMap", "v1", required=False),
    Resource("Service", "v1", required=False),
    Resource("PersistentVolumeClaim", "v1", required=False),
    Resource("Ingress", "networking.k8s.io/v1", required=False),
    Resource("PodDisruptionBudget", "policy/v1", required=False),
    Resource("ScaledObject", "keda.sh/v1alpha1", required=False, custom=True),
    Resource("DeploymentConfig", "apps.openshift.io/v1", required=False, custom=True),
)


def current_context(kubeconfig: Path | None) -> str | None:
    """The context that kubectl would use; None where there is none or the files cannot be read."""
    try:
        return Kubeconfig(kubeconfig_files(kubeconfig)).current_context
    except (SourceError, OSError, RuntimeError):
        return None


def collect_cluster(spec: ClusterSpec, out: Harvest) -> None:
    out.progress("connecting")
    with closing(ClusterApi(spec)) as api:
        _Collection(spec, api, out).run()


class _Collection:
    def __init__(self, spec: ClusterSpec, api: ClusterApi, out: Harvest) -> None:
        self._spec, self._api, self._out = spec, api, out
        self._reader = ClusterReader(spec.env, out, spec.catalogue)
        # The namespace in which each resource was listed; None for all of them.
        self._listed: dict[Resource, str | None] = {}
        self._refusals: dict[Resource, RequestRefused] = {}

    def run(self) -> None:
        asked = self._spec.namespace
        confirmed = self._namespace_exists(asked) if asked else False
        if self._spec.watch_s:
            self._watch()
        if self._list_everything():
            list_applications(self._api, self._spec, self._reader.add, self._out)
            self._note_capabilities()
        scopes = {namespace for resource, namespace in self._listed.items() if resource.required}
        # A user who may list nothing cluster-wide means their context's namespace, as with kubectl.
        namespace = asked or (self._api.default_namespace if scopes and None not in scopes else None)
        self._report_refusals(namespace)
        if namespace and scopes and not any(found_in == namespace for _, found_in in self._reader.seen):
            self._report_empty(namespace, confirmed or self._namespace_exists(namespace))
        self._out.progress("reading boots")
        self._reader.finish()
        if namespace and not asked:
            self._out.summary += f" in namespace {namespace} only"
            reason = f"{self._api.name} may list only its own namespace, {namespace}. Name others with -n"
            self._unread("other namespaces", reason, gap=False)

    def _note_capabilities(self) -> None:
        told = read_capabilities(self._api)
        self._out.deployed.clusters.add((self._spec.env, told))
        # A role that predates a kind is refused it, even where the kind is not installed.
        for resource in [one for one in self._refusals if one.custom and one not in self._listed]:
            if told.api_versions and resource.api_version not in told.api_versions:
                del self._refusals[resource]
                self._out.add(Coverage(env=self._spec.env, kind=resource.kind, items=0))

    def _watch(self) -> None:
        """Before the listings, which then show how it all ended."""
        began, asked, own = time.monotonic(), self._spec.namespace, self._api.default_namespace
        for namespace in [asked] if asked or not own else [None, own]:
            watch = PodWatch(self._api, _PODS.path(namespace).removesuffix("/pods"), self._reader, self._out)
            try:
                watch.run(self._spec.watch_s)
            except RequestRefused as refusal:
                where = ["-n", namespace] if namespace else ["--all-namespaces"]
                command = self._api.kubectl("auth", "can-i", "watch", "pods", *where)
                watch.broken = f"{refusal}. Ask for the right to list and watch pods. Confirm: {command}"
            else:
                break
        if watch.broken:
            self._unread("watch", f"pods were not watched to the end: {watch.broken}", gap=True)
        self._out.captured_at += timedelta(seconds=int(time.monotonic() - began))

    def _list_everything(self) -> bool:
        """False when the server stopped answering."""
        for index, resource in enumerate(RESOURCES):
            try:
                self._list_widest(resource)
            except SourceError as error:
                if not (self._listed or self._spec.watch_s):
                    raise
                # Each further attempt would wait out the same timeout.
                for skipped in RESOURCES[index:]:
                    self._unread(
                        skipped.plural, f"{skipped.plural} were not listed: {error}", skipped.required
                    )
                return False
        first = self._refusals.get(RESOURCES[0])
        if first and first.status != 403 and not any(resource.required for resource in self._listed):
            raise SourceError(
                f"{self._api.name} answers {first} when asked for its workloads",
                f"Check that it leads to an API server. Confirm: {self._api.kubectl('get', 'deployments')}",
            )
        return True

    def _list_widest(self, resource: Resource) -> None:
        scopes = [self._spec.namespace if resource.namespaced else None]
        if resource.namespaced and not self._spec.namespace and self._api.default_namespace:
            scopes.append(self._api.default_namespace)
        for namespace in scopes:
            try:
                items = self._list(resource, namespace)
            except RequestRefused as refusal:
                if not (refusal.status == 404 and resource.custom):
                    self._refusals[resource] = refusal
                    if refusal.status == 403:
                        continue
                    return
                items = 0
            self._listed[resource] = namespace
            self._out.add(Coverage(env=self._spec.env, kind=resource.kind, namespace=namespace, items=items))
            return

    def _list(self, resource: Resource, namespace: str | None, attempts: int = LISTING_ATTEMPTS) -> int:
        """Read one listing whole, or keep none of it."""
        count = 0
        try:
            with self._reader.whole_listing(resource.kind):
                for page in self._api.pages(resource.path(namespace), resource.kind):
                    for item in page:
                        self._reader.add(item | {"kind": resource.kind, "apiVersion": resource.api_version})
                    count += len(page)
                    self._out.progress(f"listing {resource.plural}: {count:,}")
        except RequestRefused as refusal:
            # The pages expired. The token that comes with a 410 would go on in another state of the cluster.
            if refusal.status == 410 and attempts > 1:
                return self._list(resource, namespace, attempts - 1)
            raise
        return count

    def _namespace_exists(self, namespace: str) -> bool:
        """False where the user may not ask. A listing cannot tell: a missing namespace lists as empty."""
        try:
            self._api.get(f"/api/v1/namespaces/{quote(namespace, safe='')}", "Namespace")
        except RequestRefused as refusal:
            if refusal.status != 404:
                return False
            raise SourceError(
                f"namespace {namespace} does not exist in {self._api.name}",
                f"Check its spelling against `{self._api.kubectl('get', 'namespaces')}`.",
            ) from None
        return True

    def _report_empty(self, namespace: str, exists: bool) -> None:
        if not exists:
            command = self._api.kubectl("auth", "can-i", "get", f"namespaces/{namespace}")
            problem = f"nothing was found in namespace {namespace}, and it may not exist"
            self._unread(namespace, f"{problem}. Check its spelling. Confirm: {command}", gap=True)

    def _report_refusals(self, namespace: str | None) -> None:
        for resource, refusal in self._refusals.items():
            if resource in self._listed and self._listed[resource] == namespace:
                continue
            flags, where = ["--all-namespaces"], "across the cluster"
            if namespace and resource.namespaced:
                flags, where = ["-n", namespace], f"in namespace {namespace}"
            if refusal.status == 403:
                remedy = "Ask for the right to list them"
                if resource.namespaced and not namespace:
                    remedy += ", or name your namespaces with -n"
                command = self._api.kubectl("auth", "can-i", "list", resource.qualified_name, *flags)
            else:
                remedy = "Try again, or one namespace at a time with -n"
                command = self._api.kubectl("get", resource.qualified_name, *flags)
            reason = f"cannot list {resource.plural} {where} ({refusal}). {remedy}. Confirm: {command}"
            self._unread(resource.plural, reason, resource.required)

    def _unread(self, path: str, reason: str, gap: bool) -> None:
        self._out.add(Unread(env=self._spec.env, path=path, reason=reason, gap=gap))
