"""Tell the kind of an object that names none, as in an Insights archive, by fields that only it has."""

from trueup.collectors.cluster.rows.objects import KubeObject, dig

# The first that fits wins.
_MARKS: dict[str, list[tuple[str, ...]]] = {
    "Pod": [("spec", "containers")],
    "Node": [("status", "nodeInfo")],
    "Event": [("involvedObject",), ("reason",)],
    "CronJob": [("spec", "jobTemplate"), ("spec", "schedule")],
    "StatefulSet": [("spec", "template", "spec", "containers"), ("spec", "podManagementPolicy")],
    "DaemonSet": [("spec", "template", "spec", "containers"), ("status", "desiredNumberScheduled")],
    "Deployment": [("spec", "template", "spec", "containers"), ("spec", "progressDeadlineSeconds")],
    "ReplicaSet": [("spec", "selector", "matchLabels", "pod-template-hash"), ("spec", "template")],
    "Job": [("spec", "template", "spec", "containers"), ("spec", "backoffLimit")],
    "HorizontalPodAutoscaler": [("spec", "scaleTargetRef"), ("spec", "maxReplicas")],
    "ControllerRevision": [("data", "spec", "template"), ("revision",)],
}


def kind_by_shape(obj: KubeObject) -> str | None:
    fitting = (kind for kind, marks in _MARKS.items() if all(dig(obj, *mark) is not None for mark in marks))
    return next(fitting, None)
