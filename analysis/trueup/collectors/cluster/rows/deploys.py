"""Read what decides whether a workload's deploy drops requests."""

import re
from collections.abc import Iterator
from math import ceil, floor
from typing import Any

from trueup.collectors.cluster.rows.objects import KubeObject, dig, mappings
from trueup.tables.deploys import DeploySetting
from trueup.tables.workloads import Workload

_SIDE_PORT = re.compile(r"metric|prom|health|probe|ready|readi|live|debug|pprof|jmx|telemetry|monitor|admin")
_SLEEP = re.compile(r"(?:(?:\S*/)?(?:ba|a|da)?sh -c )?(?:\S*/)?sleep (\d{1,6}(?:\.\d+)?)([sm]?)\s*(?:$|;|&&)")
_AMOUNT = re.compile(r"(\d{1,9})(%?)")
_DEFAULT_GRACE_S = 30
_ROLLING_DEFAULTS = {"Deployment": ("25%", "25%"), "StatefulSet": ("0", "1"), "DaemonSet": ("0", "1")}


def deploy_rows(obj: KubeObject, workload: Workload) -> Iterator[DeploySetting]:
    if (
        workload.kind not in ("Deployment", "StatefulSet", "Rollout", "DeploymentConfig")
        or workload.replicas == 0
    ):
        return
    pod = dig(obj, "spec", "template", "spec")
    strategy, stops_all = _strategy(obj, workload.replicas)
    grace = dig(pod, "terminationGracePeriodSeconds")
    claims = [volume.get("persistentVolumeClaim") for volume in mappings(dig(pod, "volumes"))]
    containers = mappings(dig(pod, "containers"))
    # A pod is ready only when all its containers are, so a probe on any of them holds traffic back.
    probed = any(one.get("readinessProbe") or one.get("startupProbe") for one in containers)
    for container in filter(_serves, containers):
        hook = dig(container, "lifecycle", "preStop")
        yield DeploySetting(
            side=workload.side,
            env=workload.env,
            namespace=workload.namespace,
            kind=workload.kind,
            name=workload.name,
            container=str(container.get("name")),
            strategy=strategy,
            stops_all=stops_all,
            has_volume_claim=any(claims) or bool(dig(obj, "spec", "volumeClaimTemplates")),
            gated=probed or bool(dig(pod, "readinessGates")),
            has_pre_stop=bool(hook),
            pre_stop_sleep_s=_sleep_s(hook),
            grace_s=_DEFAULT_GRACE_S if grace is None else _whole(grace),
            replicas=workload.replicas,
            root=workload.root,
            repo=workload.repo,
            path=workload.path,
            line=workload.line,
        )


def rollout_waves(obj: KubeObject) -> int | None:
    """In how many steps a rollout replaces every pod. None where something else sets the pace."""
    kind = obj["kind"]
    pods = _whole(
        dig(obj, *(("status", "desiredNumberScheduled") if kind == "DaemonSet" else ("spec", "replicas")))
    )
    strategy = dig(obj, "spec", "strategy" if kind == "Deployment" else "updateStrategy")
    if not pods or kind not in _ROLLING_DEFAULTS or dig(strategy, "type") == "OnDelete":
        return None
    if dig(strategy, "type") == "Recreate":
        return 1
    at_once = 0
    for field, default in zip(("maxSurge", "maxUnavailable"), _ROLLING_DEFAULTS[kind], strict=True):
        written = dig(strategy, "rollingUpdate", field)
        if not (amount := _AMOUNT.fullmatch(default if written is None else str(written))):
            return None
        rounded = ceil if field == "maxSurge" or kind == "DaemonSet" else floor
        at_once += rounded(pods * int(amount[1]) / 100) if amount[2] else int(amount[1])
    return ceil(pods / max(at_once, 1))


def _serves(container: KubeObject) -> bool:
    return any(
        port.get("protocol") in (None, "TCP") and not _SIDE_PORT.search(str(port.get("name")))
        for port in mappings(container.get("ports"))
    )


def _strategy(obj: KubeObject, replicas: int | None) -> tuple[str, bool | None]:
    """Replicas that a manifest leaves out may be an autoscaler's, so they are not taken for one."""
    if obj["kind"] == "StatefulSet":
        if dig(obj, "spec", "updateStrategy", "type") == "OnDelete":
            return "OnDelete", None
        if replicas is None:
            return "a StatefulSet with no replicas given", None
        return f"a StatefulSet of {replicas}", replicas == 1
    strategy = dig(obj, "spec", "strategy")
    if obj["kind"] == "Rollout":
        return ("blueGreen" if dig(strategy, "blueGreen") else "canary"), False
    if dig(strategy, "type") == "Recreate":
        return "strategy Recreate", True
    rolling = dig(strategy, "rollingUpdate") or dig(strategy, "rollingParams")
    written = dig(rolling, "maxUnavailable")
    amount = _AMOUNT.fullmatch("25%" if written is None else str(written))
    if not amount:
        return "a maxUnavailable that is no number", None
    count, words = int(amount[1]), f"maxUnavailable {amount[0]}"
    if replicas is None:
        return words, count >= 100 if amount[2] else (None if count else False)
    unavailable = replicas * count // 100 if amount[2] else count
    # With no surge either, the controller takes one pod down so that it can proceed.
    if not unavailable and str(dig(rolling, "maxSurge")) in ("0", "0%"):
        unavailable, words = 1, "maxSurge 0"
    return f"{words} with {replicas} replica{'s' * (replicas != 1)}", unavailable >= replicas


def _sleep_s(hook: Any) -> float | None:
    command = dig(hook, "exec", "command")
    if isinstance(command, list) and (found := _SLEEP.match(" ".join(map(str, command)).strip())):
        return float(found[1]) * (60 if found[2] == "m" else 1)
    return _whole(dig(hook, "sleep", "seconds"))


def _whole(value: Any) -> int | None:
    return value if type(value) is int and 0 <= value < 2**31 else None
