"""Which kinds of object are read, and the rows that each gives."""

import re
from collections.abc import Callable, Iterable

from trueup.collectors.cluster.rows.object_fields import OBJECT_KINDS, is_compared_object, object_rows
from trueup.collectors.cluster.rows.objects import KubeObject, MalformedObject, dig, mappings
from trueup.collectors.cluster.rows.origin import Origin
from trueup.collectors.cluster.rows.settings.platform import AROUND
from trueup.collectors.cluster.rows.workloads import (
    WORKLOAD_KINDS,
    is_unknown_workload,
    is_workload,
    template_path,
    workload_rows,
)
from trueup.collectors.repo import dashboards
from trueup.collectors.repo.checkout import Unreadable
from trueup.collectors.repo.rules import config_map_rule_rows, prometheus_rule_rows, rule_file_rows
from trueup.tables.drift import SET_AT_DEPLOY
from trueup.tables.schema import Row
from trueup.tables.sources import Unread

# A key on an object that lies in the repository, but that nothing applies.
NOT_APPLIED = "trueup/not-applied"
Reader = Callable[[KubeObject, Origin], Iterable[Row]]
_BY_LOWER_CASE = {kind.lower(): kind for kind in WORKLOAD_KINDS}
_PLACEHOLDER = re.compile(r"[{$<]")


def _workload(obj: KubeObject, origin: Origin) -> Iterable[Row]:
    if not is_workload(obj):
        return []
    if SET_AT_DEPLOY in str(dig(obj, "metadata", "name")):
        reason = f"a {obj['kind']} is left out: its name is set at deploy, so it cannot be matched"
        return [Unread(path=origin.locate(()).path or "", reason=reason)]
    identity = f"{dig(obj, 'metadata', 'namespace')}/{dig(obj, 'metadata', 'name')}"
    images = [str(one.get("image")) for one in mappings(dig(obj, *template_path(obj), "containers"))]
    if _PLACEHOLDER.search(identity) or any("{{" in image for image in images):
        raise Unreadable(
            f"not rendered: a template of a {obj['kind']}. Save its output and scan that", gap=False
        )
    try:
        return workload_rows(obj, origin)
    except MalformedObject as error:
        is_template = bool(
            re.search(r"'\$[{(]?\w+[})]?'|'\{\{|'\(set at deploy", str(dig(obj, *template_path(obj))))
        )
        raise Unreadable(f"line {origin.locate(()).line}: {error}", gap=not is_template) from None


def _object(obj: KubeObject, origin: Origin) -> Iterable[Row]:
    identity = f"{dig(obj, 'metadata', 'namespace')}/{dig(obj, 'metadata', 'name')}"
    if not is_compared_object(obj) or NOT_APPLIED in obj or _PLACEHOLDER.search(identity):
        return []
    try:
        return object_rows(obj, origin)
    except MalformedObject as error:
        raise Unreadable(f"line {origin.locate(()).line}: {error}") from None


def _openshift_template(obj: KubeObject, _origin: Origin) -> Iterable[Row]:
    if any(map(is_workload, mappings(obj.get("objects")))):
        raise Unreadable("not rendered: an OpenShift Template. Scan the output of `oc process`", gap=False)
    return []


# Operators' objects whose figures are read as a chart's values are.
CUSTOM_KINDS = (
    "Cluster", "Pooler", "postgresql", "MariaDB", "Prometheus", "Kafka", "KafkaNodePool",
    "Elasticsearch", "Keycloak",
)  # fmt: skip
# Read together, once everything is rendered.
_MONITORING_KINDS = (
    "ServiceMonitor", "PodMonitor", "VMServiceScrape", "VMPodScrape", "Alertmanager", "AlertmanagerConfig",
    "PrometheusAgent", "ThanosRuler",
)  # fmt: skip
READERS: dict[str, tuple[Reader, ...]] = {
    **dict.fromkeys((*AROUND, *CUSTOM_KINDS, *_MONITORING_KINDS), ()),
    **dict.fromkeys(WORKLOAD_KINDS, (_workload,)),
    **dict.fromkeys(OBJECT_KINDS, (_object,)),
    "PrometheusRule": (prometheus_rule_rows,),
    "VMRule": (prometheus_rule_rows,),
    "ConfigMap": (_object, config_map_rule_rows, dashboards.config_map_dashboard_rows),
    "GrafanaDashboard": (dashboards.operator_dashboard_rows,),
    "Dashboard": (dashboards.resource_rows,),
    dashboards.DASHBOARD_FILE: (dashboards.file_rows,),
    # These give no rows themselves, and are followed to what they deploy.
    "HelmRelease": (),
    "Kustomization": (),
    "Application": (),
    "ApplicationSet": (),
    "Template": (_openshift_template,),
}


def read_object(obj: KubeObject, origin: Origin) -> list[Row]:
    """Return an object's rows, or raise `Unreadable`. A document with no kind may be a rule file."""
    meant = _BY_LOWER_CASE.get(str(obj.get("kind")).strip(" .").lower())
    if meant and meant != obj["kind"] and "apiVersion" in obj and dig(obj, *template_path({"kind": meant})):
        raise Unreadable(f"Kubernetes has no kind `{obj['kind']}`. Write `{meant}`")
    if is_unknown_workload(obj):
        raise Unreadable(
            f"not read: a {obj.get('kind')} of {obj['apiVersion']}, a workload that trueup does not know",
            gap=False,
        )
    readers = READERS.get(str(obj["kind"]), ()) if "kind" in obj else (rule_file_rows,)
    return [row for reader in readers for row in reader(obj, origin)]
