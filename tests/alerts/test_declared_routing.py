"""Routing and monitors, judged from git alone."""

import base64

import pytest
import yaml

from tests.support import write

SECRET = "key-51d0e7"
PAGER = {"name": "pager", "pagerduty_configs": [{"routing_key": SECRET}]}


def rules(expr="sum(queue_depth) > 1", name="Deep", **labels):
    rule = {"alert": name, "expr": expr, "labels": {"severity": "critical"} | labels}
    return {"groups": [{"name": "g", "rules": [rule]}]}


def config(*routes, default="null", **more):
    receivers = [{"name": "null"}, {"name": "Critical"}, PAGER]
    return {"route": {"receiver": default, "routes": list(routes)}, "receivers": receivers, **more}


def to_pager(*matchers, **more):
    return {"matchers": list(matchers), "receiver": "pager", **more}


def resource(kind, name, namespace="monitoring", labels=None, **body):
    metadata = {"name": name, "namespace": namespace, "labels": labels or {}}
    group = "" if kind in ("Secret", "Service", "ConfigMap") else "monitoring.coreos.com/"
    return {"apiVersion": f"{group}v1", "kind": kind, "metadata": metadata, **body}


def fragment(namespace, *matchers):
    route = {"receiver": "pager", "matchers": [{"name": name, "value": value} for name, value in matchers]}
    receivers = [{"name": "pager", "webhookConfigs": [{"url": f"http://hooks.example/{SECRET}"}]}]
    return resource("AlertmanagerConfig", "pager", namespace, spec={"route": route, "receivers": receivers})


def secret(main, section="stringData"):
    text = yaml.safe_dump(main)
    text = base64.b64encode(text.encode()).decode() if section == "data" else text
    return resource("Secret", "alertmanager-main", **{section: {"alertmanager.yaml": text}})


def server(**spec):
    return resource(
        "Alertmanager",
        "main",
        spec={"alertmanagerConfigSelector": {}, "alertmanagerConfigNamespaceSelector": {}} | spec,
    )


@pytest.fixture
def scan(trueup, tmp_path):
    def run(check, *documents):
        files = {f"{number}.yaml": yaml.safe_dump(one) for number, one in enumerate(documents)}
        report = trueup.json("scan", write(tmp_path / "repo", files), "--check", check)
        assert SECRET not in str([report.document, trueup.sql("FROM internal.routings")])
        return report.of(check)

    return run


IN_SHOP = rules('queue_depth{namespace="shop"} > 1')
BY_SEVERITY = config(to_pager("severity=critical"))
ALL_DAY = [
    {"times": [{"start_time": "00:00", "end_time": "12:00"}, {"start_time": "12:00", "end_time": "24:00"}]}
]
MUTED = to_pager("severity=critical", mute_time_intervals=["off"])
ROUTING = {
    "a file": ("delivered", rules(), BY_SEVERITY),
    "values": ("delivered", rules(), {"alertmanager": {"config": BY_SEVERITY}}),
    "a Secret": ("delivered", rules(), server(), secret(BY_SEVERITY)),
    "an encoded Secret": ("no_route", rules(severity="page"), server(), secret(BY_SEVERITY, "data")),
    "a label that the rule sums away": ("no_route", rules(), config(to_pager("namespace=shop"))),
    "a label that series may supply": (
        "unknown",
        rules("queue_depth > 1"),
        config(to_pager("namespace=shop")),
    ),
    "a label that the server may add": ("unknown", rules(), config(to_pager("cluster=prod"))),
    "an external label": (
        "delivered",
        rules(),
        config(to_pager("cluster=prod")),
        {"global": {"external_labels": {"cluster": "prod"}}, "rule_files": ["0.yaml"]},
    ),
    "an informational alert": ("dropped_on_purpose", rules(severity="info"), BY_SEVERITY),
    "a drop by name": (
        "dropped_on_purpose",
        rules(),
        config({"matchers": ["alertname=Deep"], "receiver": "null"}, default="pager"),
    ),
    "an empty receiver": (
        "no_integration",
        rules(),
        config({"matchers": ["severity=critical"], "receiver": "Critical"}, default="pager"),
    ),
    "a pattern under =": ("never_matches", rules(), config(to_pager('severity="critical|page"'))),
    "single quotes": ("never_matches", rules(), config(to_pager("severity='critical'"))),
    "a misspelling": ("never_matches", rules(team="payments"), config(to_pager("team=paymnets"))),
    "another team": ("no_route", rules(team="team1"), config(to_pager("team=team2"))),
    "muted all day": (
        "muted",
        rules(),
        config(MUTED, time_intervals=[{"name": "off", "time_intervals": ALL_DAY}]),
    ),
    "muted at weekends": (
        "delivered",
        rules(),
        config(
            MUTED, time_intervals=[{"name": "off", "time_intervals": [{"weekdays": ["saturday", "sunday"]}]}]
        ),
    ),
    "its own namespace": ("delivered", IN_SHOP, server(), fragment("shop")),
    "another namespace": (
        "namespace_enforced",
        IN_SHOP,
        server(),
        fragment("monitoring", ("namespace", "shop")),
    ),
    "a catch-all elsewhere": (
        "namespace_enforced",
        IN_SHOP,
        server(),
        secret(config()),
        fragment("monitoring"),
    ),
    "no enforcement": (
        "delivered",
        IN_SHOP,
        server(alertmanagerConfigMatcherStrategy={"type": "OnNamespaceExceptForAlertmanagerNamespace"}),
        fragment("monitoring", ("namespace", "shop")),
    ),
    "a hidden Secret": (
        "unknown",
        IN_SHOP,
        server(configSecret="sealed"),
        fragment("monitoring", ("namespace", "shop")),
    ),
    "no Alertmanager in git": ("unknown", IN_SHOP, fragment("monitoring", ("namespace", "shop"))),
}


@pytest.mark.parametrize("case", ROUTING)
def test_an_alert_is_followed_through_what_git_declares(scan, case):
    outcome, *documents = ROUTING[case]
    results = scan("alerts/unrouted", *documents)
    [alert] = (one for one in results if one["subject"].startswith("g/Deep"))
    assert alert["details"]["outcome"] == outcome
    assert len({one["cause"] for one in results if one["verdict"] == "fail"}) == (alert["verdict"] == "fail")


@pytest.mark.parametrize(
    "route",
    [
        {"matcher": ["team=a"], "receiver": "pager"},
        {"matchers": "team=a", "receiver": "pager"},
        {"receiver": "pagr"},
        to_pager('severity=~"(crit"'),
        to_pager("severity=critical", mute_time_intervals=["undefined"]),
    ],
)
def test_what_alertmanager_would_refuse_is_no_pass(scan, route):
    [result] = scan("alerts/unrouted", rules(), config(route, default="pager"))
    assert (result["verdict"], "would refuse it" in result["message"]) == ("unknown", True)


def stack_release(**spec):
    chart = {"spec": {"chart": "kube-prometheus-stack", "sourceRef": {"kind": "HelmRepository", "name": "a"}}}
    return resource("HelmRelease", "kps", spec={"chart": chart, **spec}) | {
        "apiVersion": "helm.toolkit.fluxcd.io/v2"
    }


@pytest.mark.parametrize(
    ("more", "verdict"), [({}, "fail"), ({"valuesFrom": [{"kind": "Secret", "name": "a"}]}, "unknown")]
)
def test_the_stack_s_default_routing_fails_unless_values_are_hidden(scan, more, verdict):
    assert [one["verdict"] for one in scan("alerts/unrouted", rules(), stack_release(**more))] == [verdict]


def test_receivers_with_no_integration_are_one_finding(scan):
    stock = {"route": {"receiver": "Default"}, "receivers": [{"name": "Default"}]}
    [result] = scan("alerts/unrouted", rules(), rules(name="Other"), server(), secret(stock))
    assert (result["subject"], result["verdict"]) == ("Alertmanager monitoring/main", "fail")


def test_a_prometheus_with_no_alertmanager_is_one_finding(scan):
    [result] = scan(
        "alerts/unrouted", rules(), BY_SEVERITY, resource("Prometheus", "k8s", spec={"ruleSelector": {}})
    )
    assert result["details"]["outcome"] == "no_alertmanager"


def service(labels, namespace="shop", name="api"):
    spec = {"selector": {"pod": "api"}, "ports": [{"name": "web", "port": 80}]}
    return resource("Service", name, namespace, labels, spec=spec)


def monitor(wanted, port="web", **spec):
    spec |= {"selector": {"matchLabels": wanted}, "endpoints": [{"port": port}]}
    return resource("ServiceMonitor", "api", "shop", spec=spec)


def prometheus(**spec):
    return resource("Prometheus", "k8s", spec=spec)


API = {"app": "api"}
PODS = {
    "apiVersion": "apps/v1",
    "kind": "Deployment",
    "metadata": {"name": "api", "namespace": "shop"},
    "spec": {
        "template": {"metadata": {"labels": API}, "spec": {"containers": [{"name": "a", "image": "a"}]}}
    },
}
MONITORS = {
    "healthy": ("selects", service(API), monitor(API)),
    "a port's number": ("no_port", service(API), monitor(API, "80")),
    "the pods' labels": ("selects_nothing", service(API, name="front"), monitor({"pod": "api"})),
    "a wrong label": ("selects_nothing", service(API), monitor({"app": "apy"})),
    "another namespace": ("selects_nothing", service(API, "other"), monitor(API)),
    "any namespace": ("selects", service(API, "other"), monitor(API, namespaceSelector={"any": True})),
    "an operator's Service": ("elsewhere", service(API, name="front"), monitor({"k8s-app": "kubelet"})),
    "a label that Argo CD adds": ("elsewhere", service(API), monitor({"app.kubernetes.io/instance": "api"})),
    "an empty selector": ("doubtful", service(API), monitor({}, "grafana")),
    "selected": (
        "selects",
        service(API),
        monitor(API),
        prometheus(serviceMonitorSelector={}, serviceMonitorNamespaceSelector={}),
    ),
    "only its own namespace": (
        "passed_over",
        service(API),
        monitor(API),
        prometheus(serviceMonitorSelector={}),
    ),
    "the stack by its name": ("passed_over", service(API), monitor(API), stack_release()),
    "no release label": (
        "passed_over",
        service(API),
        monitor(API),
        {"prometheus": {"prometheusSpec": {"replicas": 2}}},
    ),
    "a container's port": (
        "no_port",
        PODS,
        resource(
            "PodMonitor",
            "api",
            "shop",
            spec={"selector": {"matchLabels": API}, "podMetricsEndpoints": [{"port": "m"}]},
        ),
    ),
}


@pytest.mark.parametrize("case", MONITORS)
def test_a_monitor_is_judged_where_git_holds_both_sides(scan, case):
    outcome, *documents = MONITORS[case]
    [result] = scan("metrics/no-target", *documents)
    assert result["details"]["outcome"] == outcome
