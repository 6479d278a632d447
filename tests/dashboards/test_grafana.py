import base64
import gzip
import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.lab.prometheus import DAY, History, Prometheus
from tests.support import write
from trueup.measures.dashboards.variables import resolve
from trueup.parsers.selectors import selectors_in

LOKI = {"type": "loki", "uid": "a1"}


def panel(title, *exprs, **fields):
    return {"title": title, "targets": [{"expr": e} if isinstance(e, str) else e for e in exprs], **fields}


def dashboard(title, *panels, **fields):
    return json.dumps({"title": title, "panels": panels, **fields}, indent=1)


@pytest.mark.parametrize(
    ("written", "resolved"),
    [
        ("topk($n, rate(a{$extra}[$__rate_interval])) > $limit", "topk(time(), rate(a{}[5m])) > time()"),
        ('a{x="1", y=~"${y:regex}", [[z]]="2"}', 'a{x="1"}'),
        ('a{$extra x=~"b{2},c$"}', 'a{x=~"b{2},c$"}'),
        ("max_over_time(a[${__range_s}s:$step] offset $shift)", "max_over_time(a[5m:] offset 5m)"),
        ("$agg by (job) (rate(a[[[step]]]))", "sum by (job) (rate(a[5m]))"),
        ('label_replace(a, "x", "$1", "y", "(.*)") # $note', 'label_replace(a, "x", "$1", "y", "(.*)")'),
        ("histogram_quantile(0.$p, a)", "histogram_quantile(time(), a)"),
        ("rate(cart_${kind}_total[5m])", None),
        ('{__name__=~"$metric"}', None),
        ("sum($metric)", None),
        ("$query", None),
    ],
)
def test_variables_are_replaced(written, resolved):
    assert resolve(written).promql == resolved


def test_a_query_that_does_not_parse_still_uses_its_metrics():
    assert resolve('sum by (job) (a{x="y"}) $op b +').metrics == ("a", "b")


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*'a(){}[]",=+ #\n', "$v", "${v}", "[[v]]", "sum", "by", "5m"]), max_size=12))
def test_any_text_gives_promql_or_a_problem(pieces):
    found = resolve("".join(pieces))
    assert found.problem or {one.metric for one in selectors_in(found.promql)} - {None} == set(found.metrics)


def test_every_form_is_read_once(trueup, tmp_path):
    def resource(kind, name, **fields):
        return {"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, **fields}

    query = {
        "kind": "PanelQuery",
        "spec": {"query": {"kind": "DataQuery", "group": "prometheus", "spec": {"expr": "v2"}}},
    }
    elements = {"p": {"kind": "Panel", "spec": {"title": "P", "data": {"spec": {"queries": [query]}}}}}
    packed = base64.b64encode(gzip.compress(dashboard("Packed", panel("P", "packed")).encode())).decode()
    mapped = resource("ConfigMap", "m", data={"m.json": dashboard("Mapped", panel("P", "mapped"))})
    files = {
        "api.json": json.dumps({"dashboard": {"title": "Api", "rows": [{"panels": [panel("P", "api")]}]}}),
        "v2.json": json.dumps(
            resource(
                "Dashboard", "v2", spec={"title": "V2", "elements": elements, "layout": {"kind": "Grid"}}
            )
        ),
        "maps.yaml": yaml.safe_dump({"kind": "ConfigMapList", "items": [mapped]}),
        "copy.json": dashboard("Mapped", panel("P", "mapped")),
        "operator.yaml": yaml.safe_dump(resource("GrafanaDashboard", "o", spec={"gzipJson": packed})),
        "app/kustomization.yaml": "configMapGenerator: [{name: d, files: [d.json]}]",
        "app/d.json": dashboard("Generated", {"type": "row", "panels": [panel("P", "generated")]}),
    }
    trueup("scan", write(tmp_path / "repo", files))
    rows = trueup.sql("SELECT dashboard, metric FROM panel_metrics ORDER BY ALL")
    names = ["Api", "Generated", "Mapped", "Packed", "V2"]
    assert rows == [{"dashboard": name, "metric": name.lower()} for name in names]


def test_panels_and_unused_metrics_on_a_real_server(trueup, tmp_path):
    history = History()
    for name in ("cart_adds_total", "cart_views_total", "in_variable", "in_annotation", "in_rule", "idle"):
        history.add(name, {"job": "cart"}, since=2 * DAY)
    history.add("idle", {"job": "till"}, since=2 * DAY)
    shop = dashboard(
        "Shop",
        panel("Adds", "topk($n, rate(cart_adds_total{$extra}[$__rate_interval])) > $limit"),
        panel("Kinds", "rate(cart_${kind}_total[5m])"),
        panel("Gone", 'queue_depth{job="$job"}', {"expr": "cart_adds_total", "hide": True}),
        panel("Mixed", "queue_depth", {"expr": '{job="cart"}', "datasource": LOKI}),
        panel("Logs", 'count_over_time({job="cart"}[5m])'),
        panel("Sql", {"rawSql": "SELECT 1"}),
        templating={"list": [{"name": "job", "type": "query", "query": "label_values(in_variable, job)"}]},
        annotations={"list": [{"name": "Deploys", "expr": "changes(in_annotation[5m])"}]},
    )
    rules = {"groups": [{"name": "g", "rules": [{"alert": "Deep", "expr": "queue_depth > in_rule"}]}]}
    files = {"shop.json": shop, "cut.json": shop[:200], "rules.yaml": yaml.safe_dump(rules)}
    with Prometheus(tmp_path / "server", history) as server:
        report = trueup.json("scan", write(tmp_path / "repo", files), "--prometheus", server.url)
    assert report.verdicts("dashboards/empty-panel") == {
        "Shop/Adds": "pass",
        "Shop/Kinds": "unknown",
        "Shop/Gone": "fail",
        "Shop/Mixed": "unknown",
        "cut.json": "unknown",
    }
    (gone,) = (one for one in report.of("dashboards/empty-panel") if one["verdict"] == "fail")
    assert gone["cause"] == report.of("alerts/cannot-fire")[0]["cause"]
    assert "queue_depth" in shop.splitlines()[gone["line"] - 1]
    unused = trueup("evidence", "show", "unused-metrics", "--format", "csv").stdout.splitlines()[1:]
    assert [line.split(",")[1] for line in unused] == ["idle", "cart_views_total"]
    assert "may be read as cart_.*_total" in unused[1]
