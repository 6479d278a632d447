"""Which pod, workload and cluster a series belongs to."""

import re

from trueup.collectors.prometheus.api import Series

CLUSTER_LABELS = (
    "cluster",
    "cluster_id",
    "cluster_name",
    "k8s_cluster",
    "k8s_cluster_name",
    "kubernetes_cluster",
)
_RANDOM = "[bcdf-hj-np-tv-xz0-9]"
_CONFIG = re.compile(rf"(.+)-\d{{1,4}}-{_RANDOM}{{5}}")
# How each kind names its pods. The first that fits counts.
_POD_NAMES = (
    ("CronJob", re.compile(rf"(.+)-[23]\d{{7}}-{_RANDOM}{{5}}")),
    ("Deployment", re.compile(rf"(.+)-{_RANDOM}{{6,10}}-{_RANDOM}{{5}}")),
    ("StatefulSet", re.compile(r"(.+)-\d{1,4}")),
    ("DaemonSet", re.compile(rf"(.+)-{_RANDOM}{{5}}")),
    ("Pod", re.compile(r"(.+)")),
)


def label(series: Series, name: str) -> str:
    """Without `honor_labels`, an exporter's own pod takes the name and the real label gets a prefix."""
    return series.labels.get(f"exported_{name}") or series.labels.get(name, "")


def cluster_of(series: Series) -> str | None:
    return (
        ",".join(f"{name}={series.labels[name]}" for name in CLUSTER_LABELS if name in series.labels) or None
    )


def makers_of(pod: str) -> list[tuple[str, str]]:
    """The kind and name of each workload that could have named it so."""
    found = [(kind, named[1]) for kind, pattern in _POD_NAMES if (named := pattern.fullmatch(pod))][:1]
    return found + ([("DeploymentConfig", config[1])] if (config := _CONFIG.fullmatch(pod)) else [])
