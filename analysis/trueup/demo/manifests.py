"""The synthetic platform's Kustomize tree, and each Deployment as Kustomize renders it."""

import json
from datetime import datetime
from typing import Any

import yaml

from trueup.demo.description import Platform, ProbeTiming

# Every container has one name, so that one patch can reach them all.
CONTAINER = "app"
_PORT = 3000
# In prod it stops every replica on a deploy, which trueup.toml waives.
_RECREATED = ("web-admin", "prod")
_LOOSENED = "120000"
_STARTUP_PATH = "/health/live"
_BACKEND_PROBES = {
    "readinessProbe": {"path": "/health/ready", "periodSeconds": 10},
    "livenessProbe": {"path": "/health/live", "periodSeconds": 20},
}


def names(platform: Platform, env: str) -> list[str]:
    """Return the workloads that an environment declares."""
    tools = platform.qa_tools if env == "qa" else []
    retired = (
        platform.retired if env == "prod" and not platform.reached("alerts-added", platform.clock) else []
    )
    return [*(service.name for service in platform.services), *platform.frontends, *retired, *tools]


def startup_timing(platform: Platform, env: str, at: datetime) -> ProbeTiming:
    """Return the startup probe that every backend of an environment has."""
    probe = platform.startup_probe
    if env in probe.resized_in and platform.reached("budget-resized", at):
        return probe.resized
    raised = env in platform.clusters and platform.reached("budget-raised", at)
    return probe.raised if raised else probe.original


def workload(platform: Platform, name: str, env: str, at: datetime) -> dict[str, Any]:
    """Return the Deployment that `deploy/apps/<name>/overlays/<env>` renders."""
    deployment = _base_deployment(platform, name, at)
    deployment["metadata"]["namespace"] = platform.namespace
    deployment["spec"]["replicas"] = _replicas(platform, name, env)
    if (name, env) == _RECREATED:
        deployment["spec"]["strategy"] = {"type": "Recreate"}
    container = deployment["spec"]["template"]["spec"]["containers"][0]
    container["image"] += f":{_tag(platform, name, at)}"
    if _tier(platform, name) == "backend":
        container |= _backend_probes(startup_timing(platform, env, at))
    return deployment


def service(name: str, **metadata: str) -> dict[str, Any]:
    spec = {"selector": {"app": name}, "ports": [{"port": _PORT}]}
    return {"apiVersion": "v1", "kind": "Service", "metadata": {"name": name, **metadata}, "spec": spec}


def files(platform: Platform, at: datetime) -> dict[str, str]:
    """Return the files under `deploy/` as they stood at a time."""
    platform = platform.as_of(at)
    tree = _backend_component(platform)
    for env in platform.environments:
        tree |= _environment_component(platform, env, at)
        for name in names(platform, env):
            overlay = f"deploy/apps/{name}/overlays/{env}/kustomization.yaml"
            tree[overlay] = _text(_overlay(platform, name, env, at))
    for name in {name: None for env in platform.environments for name in names(platform, env)}:
        base = _kustomization("Kustomization", resources=["deployment.yaml", "service.yaml"])
        if _tier(platform, name) == "backend":
            base["components"] = ["../../../components/backend"]
        tree[f"deploy/apps/{name}/base/service.yaml"] = _text(service(name))
        tree[f"deploy/apps/{name}/base/kustomization.yaml"] = _text(base)
        tree[f"deploy/apps/{name}/base/deployment.yaml"] = _text(
            _base_deployment(platform, name, at)
        ).replace(f"'{_LOOSENED}'", f"'{_LOOSENED}'  # while we debug the slow export")
    return tree


def _tier(platform: Platform, name: str) -> str:
    if name in platform.frontends + platform.retired:
        return "frontend"
    return "tool" if name in platform.qa_tools else "backend"


def _replicas(platform: Platform, name: str, env: str) -> int:
    if env != "prod":
        return 1
    return 3 if _tier(platform, name) == "backend" else 2


def _tag(platform: Platform, name: str, at: datetime) -> str:
    fixed = _tier(platform, name) == "backend" and platform.reached("boot-fixed", at)
    return "1.9.0" if fixed else "1.8.2"


def _http_probe(path: str, **timing: Any) -> dict[str, Any]:
    return {"httpGet": {"path": path, "port": _PORT}, **timing}


def _backend_probes(timing: ProbeTiming) -> dict[str, Any]:
    startup = _http_probe(
        _STARTUP_PATH,
        initialDelaySeconds=timing.delay,
        periodSeconds=timing.period,
        failureThreshold=timing.threshold,
    )
    others: dict[str, Any] = _BACKEND_PROBES
    return {"startupProbe": startup} | {key: _http_probe(**probe) for key, probe in others.items()}


def _base_deployment(platform: Platform, name: str, at: datetime) -> dict[str, Any]:
    tier = _tier(platform, name)
    container: dict[str, Any] = {
        "name": CONTAINER,
        "image": f"{platform.registry}/{name}",
        "ports": [{"containerPort": _PORT}],
        "lifecycle": {"preStop": {"sleep": {"seconds": 5}}},
    }
    if name in platform.frontends or (tier == "tool" and platform.reached("alerts-added", at)):
        container["readinessProbe"] = _http_probe("/", periodSeconds=5)
    container |= _tuning(platform, name, at)
    labels = {"app": name, "tier": tier}
    for team, owned in platform.labelled.items():
        if name in owned:
            labels["team"] = team
    return {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name, "labels": labels},
        "spec": {
            "replicas": 1,
            "selector": {"matchLabels": {"app": name}},
            "template": {"metadata": {"labels": {"app": name}}, "spec": {"containers": [container]}},
        },
    }


def _tuning(platform: Platform, name: str, at: datetime) -> dict[str, Any]:
    """Values from the first review, of which each goes stale in another way."""
    if not platform.reached("alerts-added", at):
        return {}
    raised, resized = platform.reached("budget-raised", at), platform.reached("budget-resized", at)
    memory, variables = {
        "catalogue": ("512Mi", {}),
        "orders": ("1Gi", {}),
        "pricing": ("", {"DB_POOL_SIZE": "40"}),
        "reporting": ("8Gi" if raised else "1Gi", {"EXPORT_TIMEOUT_MS": _LOOSENED if raised else "5000"}),
        "web-shop": ("768Mi" if resized else "2Gi", {"NODE_OPTIONS": "--max-old-space-size=1024"}),
    }.get(name, ("", {}))
    env = [{"name": key, "value": value} for key, value in variables.items()]
    return ({"env": env} if env else {}) | ({"resources": {"limits": {"memory": memory}}} if memory else {})


def _backend_component(platform: Platform) -> dict[str, str]:
    probes = _text(_container_patch(_backend_probes(platform.startup_probe.original)))
    component = _kustomization("Component", patches=[_backend_patch("probes.yaml")])
    return {
        "deploy/components/backend/kustomization.yaml": _text(component),
        "deploy/components/backend/probes.yaml": probes,
    }


def _environment_component(platform: Platform, env: str, at: datetime) -> dict[str, str]:
    folder = f"deploy/environments/{env}"
    component = _kustomization("Component", namespace=platform.namespace)
    timing, original = startup_timing(platform, env, at), platform.startup_probe.original
    if timing == original:
        return {f"{folder}/kustomization.yaml": _text(component)}
    probe = {"initialDelaySeconds": timing.delay} if timing.delay != original.delay else {}
    probe["failureThreshold"] = timing.threshold
    if timing.period != original.period:
        probe["periodSeconds"] = timing.period
    patch = _text(_container_patch({"startupProbe": probe}))
    if timing == platform.startup_probe.raised:
        setting = f"failureThreshold: {timing.threshold}"
        reading = f"{platform.time_of('budget-raised'):%Y-%m-%d}: {platform.boots.slow_s}s slowest boot"
        patch = patch.replace(setting, f"{setting}  # measured {reading}")
    component["patches"] = [_backend_patch("startup-probe.yaml")]
    return {f"{folder}/kustomization.yaml": _text(component), f"{folder}/startup-probe.yaml": patch}


def _overlay(platform: Platform, name: str, env: str, at: datetime) -> dict[str, Any]:
    overlay = _kustomization(
        "Kustomization",
        resources=["../../base"],
        components=[f"../../../../environments/{env}"],
        images=[{"name": f"{platform.registry}/{name}", "newTag": _tag(platform, name, at)}],
    )
    if (count := _replicas(platform, name, env)) != 1:
        overlay["replicas"] = [{"name": name, "count": count}]
    if (name, env) == _RECREATED:
        patch = json.dumps([{"op": "add", "path": "/spec/strategy", "value": {"type": "Recreate"}}])
        overlay["patches"] = [{"target": {"kind": "Deployment"}, "patch": patch}]
    return overlay


def _backend_patch(path: str) -> dict[str, Any]:
    return {"path": path, "target": {"kind": "Deployment", "labelSelector": "tier=backend"}}


def _container_patch(fields: dict[str, Any]) -> dict[str, Any]:
    return {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "any-backend"},
        "spec": {"template": {"spec": {"containers": [{"name": CONTAINER, **fields}]}}},
    }


def _kustomization(kind: str, **fields: Any) -> dict[str, Any]:
    version = "v1alpha1" if kind == "Component" else "v1beta1"
    return {"apiVersion": f"kustomize.config.k8s.io/{version}", "kind": kind, **fields}


def _text(document: dict[str, Any]) -> str:
    return yaml.dump(document, Dumper=yaml.CSafeDumper, sort_keys=False)
