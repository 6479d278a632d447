"""Small manifests."""

import yaml


def deployment(
    name="api", namespace="shop", *, env=None, spec=None, pod=None, kind="Deployment", **container
):
    variables = [{"name": key, "value": str(value)} for key, value in (env or {}).items()]
    container = {"name": "app", "image": f"images.example/{name}:1", "env": variables, **container}
    template = {"metadata": {"labels": {"app": name}}, "spec": {"containers": [container], **(pod or {})}}
    return beside(
        kind,
        "apps/v1",
        name,
        namespace,
        selector={"matchLabels": {"app": name}},
        template=template,
        **(spec or {}),
    )


def beside(kind, version, name="api", namespace="shop", annotations=None, **spec):
    metadata = {"name": name, "namespace": namespace} | ({"annotations": annotations} if annotations else {})
    return {"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec}


def limited(memory):
    return {"limits": {"memory": memory}}


def autoscaler(least, most, name="api", namespace="shop"):
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": name}
    return beside(
        "HorizontalPodAutoscaler",
        "autoscaling/v2",
        name,
        namespace,
        scaleTargetRef=target,
        minReplicas=least,
        maxReplicas=most,
    )


def budget(**bounds):
    return beside("PodDisruptionBudget", "policy/v1", selector={"matchLabels": {"app": "api"}}, **bounds)


def service(name="api", namespace="shop"):
    return beside("Service", "v1", name, namespace, selector={"app": name}, ports=[{"port": 80}])


def ingress(annotations, name="api", namespace="shop"):
    backend = {"service": {"name": name, "port": {"number": 80}}}
    return [
        service(name, namespace),
        beside("Ingress", "networking.k8s.io/v1", name, namespace, annotations, defaultBackend=backend),
    ]


def route(name="api", namespace="shop", **settings):
    http = [{"route": [{"destination": {"host": name}}], **settings}]
    return [
        service(name, namespace),
        beside("VirtualService", "networking.istio.io/v1", name, namespace, http=http),
    ]


def text(*objects):
    return yaml.safe_dump_all(
        [one for some in objects for one in (some if isinstance(some, list) else [some])], sort_keys=False
    )
