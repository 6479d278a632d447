"""What the API server means by a field that is left out."""

import functools
import re

# By the end of a field's name, with list keys left empty.
_DEFAULTS = {
    "replicas": "1",
    "revisionHistoryLimit": "10",
    "progressDeadlineSeconds": "600",
    "strategy.type": "RollingUpdate",
    "strategy.rollingUpdate.maxSurge": "25%",
    "strategy.rollingUpdate.maxUnavailable": "25%",
    "updateStrategy.type": "RollingUpdate",
    "updateStrategy.rollingUpdate.maxSurge": "0",
    "updateStrategy.rollingUpdate.maxUnavailable": "1",
    "strategy.activeDeadlineSeconds": "21600",
    "rollingParams.updatePeriodSeconds": "1",
    "rollingParams.intervalSeconds": "1",
    "rollingParams.timeoutSeconds": "600",
    "rollingParams.maxSurge": "25%",
    "rollingParams.maxUnavailable": "25%",
    "recreateParams.timeoutSeconds": "600",
    "podManagementPolicy": "OrderedReady",
    "whenDeleted": "Retain",
    "whenScaled": "Retain",
    "volumeMode": "Filesystem",
    "concurrencyPolicy": "Allow",
    "successfulJobsHistoryLimit": "3",
    "failedJobsHistoryLimit": "1",
    "backoffLimit": "6",
    "completions": "1",
    "parallelism": "1",
    "completionMode": "NonIndexed",
    "podReplacementPolicy": "TerminatingOrFailed",
    "onPodConditions[].status": "True",
    "dnsPolicy": "ClusterFirst",
    "schedulerName": "default-scheduler",
    "serviceAccountName": "default",
    "terminationGracePeriodSeconds": "30",
    "enableServiceLinks": "true",
    "hostUsers": "true",
    "preemptionPolicy": "PreemptLowerPriority",
    "tolerations[].operator": "Equal",
    "terminationMessagePath": "/dev/termination-log",
    "terminationMessagePolicy": "File",
    "procMount": "Default",
    "mountPropagation": "None",
    "resizePolicy[].restartPolicy": "NotRequired",
    "httpGet.scheme": "HTTP",
    "httpGet.path": "/",
    "fieldRef.apiVersion": "v1",
    "defaultMode": "420",
    "serviceAccountToken.expirationSeconds": "3600",
    "iscsi.iscsiInterface": "default",
    "rbd.pool": "rbd",
    "rbd.user": "admin",
    "rbd.keyring": "/etc/ceph/keyring",
    "azureDisk.cachingMode": "ReadWrite",
    "azureDisk.fsType": "ext4",
    "azureDisk.kind": "Shared",
}
# Here 0 or false says something that leaving the field out does not.
_MEANINGFUL_ZERO = re.compile(
    r"(runAsUser|runAsGroup|runAsNonRoot|fsGroup|allowPrivilegeEscalation|automountServiceAccountToken"
    r"|ttlSecondsAfterFinished|tolerationSeconds|startingDeadlineSeconds|backoffLimitPerIndex|\.mode)$"
)


@functools.lru_cache(maxsize=4096)
def default_of(field: str, value_type: type) -> str | None:
    steps = re.sub(r"\[[^]]{0,400}+\]", "[]", field).split(".")
    for start in range(len(steps)):
        if default := _DEFAULTS.get(".".join(steps[start:])):
            return default
    if _MEANINGFUL_ZERO.search(field):
        return None
    return {bool: "false", int: "0", float: "0"}.get(value_type)


def pull_policy(image: str) -> str:
    name, _, pinned = image.partition("@")
    tag = name.rpartition("/")[2].partition(":")[2]
    return "Always" if tag == "latest" or not (tag or pinned) else "IfNotPresent"
