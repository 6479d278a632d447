"""Turn a node into a row."""

from trueup.collectors.cluster.rows.objects import KubeObject, dig, timestamp
from trueup.collectors.cluster.rows.status import conditions, holds, text
from trueup.tables.pods import Node


def node_row(obj: KubeObject, env: str) -> Node:
    labels = dig(obj, "metadata", "labels")
    return Node(
        env=env,
        name=str(obj["metadata"]["name"]),
        ready=holds(conditions(obj).get("Ready")),
        created_at=timestamp(dig(obj, "metadata", "creationTimestamp")),
        kubelet_version=text(dig(obj, "status", "nodeInfo", "kubeletVersion")),
        instance_type=text(dig(labels, "node.kubernetes.io/instance-type")),
        zone=text(dig(labels, "topology.kubernetes.io/zone")),
    )
