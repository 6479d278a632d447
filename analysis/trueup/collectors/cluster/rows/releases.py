"""The Helm release that a live workload belongs to."""

import re

from trueup.collectors.cluster.rows.objects import KubeObject, dig
from trueup.collectors.runtime.deployed import LiveRelease

_VERSION = re.compile(r"-v?\d+\.\d+.*")


def live_release(obj: KubeObject, env: str) -> LiveRelease | None:
    labels, annotations = (dig(obj, "metadata", key) for key in ("labels", "annotations"))
    chart = dig(labels, "helm.sh/chart") or dig(labels, "chart")
    labelled = chart and (dig(labels, "app.kubernetes.io/instance") or dig(labels, "release"))
    name = dig(annotations, "meta.helm.sh/release-name") or labelled
    namespace = dig(annotations, "meta.helm.sh/release-namespace") or dig(obj, "metadata", "namespace")
    if not (name and namespace):
        return None
    return LiveRelease(env, str(namespace), str(name), _VERSION.sub("", str(chart or "")))
