"""Find the queries in a Grafana dashboard, in the classic schema or in v2."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from trueup.collectors.cluster.rows.objects import dig, mappings
from trueup.collectors.cluster.rows.origin import Place
from trueup.collectors.repo.placed import Placed
from trueup.measures.dashboards.variables import VARIABLE, variable_query
from trueup.tables.dashboards import Language, Use

_PROMETHEUS = re.compile(r"(?i)prom|thanos|mimir|cortex|victoria.?metrics(?!.?logs)")
_NOT_PROMETHEUS = re.compile(r"(?i)loki|logs|elastic|influx|graphite|sql|postgres|tempo|cloudwatch|grafana -")
# A stream selector that is piped, or that has no metric's name before it.
_LOGQL = re.compile(r"""["`]\s*\}\s*(?:\||!~|!=\s*["`])|(?:^|\()\s*\{(?![^{}]*__name__)\s*\w+\s*[=!]""")
_VARIABLE_FUNCTION = re.compile(r"\s*(?:label_values|query_result)\(")


@dataclass(frozen=True)
class Query:
    language: Language
    place: Place
    expr: str | None = None
    hidden: bool = False


@dataclass(frozen=True)
class Reader:
    """A panel, a variable or an annotation."""

    use: Use
    name: str
    queries: list[Query]


def dashboard_in(document: Placed) -> Placed | None:
    """Look through the wrappers of Grafana's API and of its Kubernetes-style resources."""
    for node in (document, document["dashboard"], document["spec"]):
        if isinstance(node["panels"].value, list):
            return node
        if any("panels" in row for row in mappings(node["rows"].value)):
            return node
        if isinstance(node["elements"].value, dict) and node["layout"].value:
            return node
    return None


def readers(dashboard: Placed) -> Iterator[Reader]:
    sources = _DataSources(dashboard)
    library = dashboard["__elements"]
    models = {str(one["uid"].value): one["model"] for one in [*library.fields().values(), *library.items()]}
    for panel in _panels(dashboard):
        kept_as = panel["libraryPanel"]
        model = models.get(str(kept_as["uid"].value), panel) if kept_as.value else panel
        targets = model["targets"].items() or model["data"]["spec"]["queries"].items()
        queries = list(_panel_queries(targets, model["datasource"], sources))
        if kept_as.value and not queries:
            queries = [Query("unknown", panel.place)]
        title = model["title"].value or kept_as["name"].value or f"panel {panel['id'].value or 'untitled'}"
        yield Reader("panel", " ".join(str(title).split()), queries)
    for entry in dashboard["templating"]["list"].items() + dashboard["variables"].items():
        if entry["type"].value == "query" or entry["kind"].value == "QueryVariable":
            yield from _variable(_body(entry), sources)
    for entry in dashboard["annotations"]["list"].items() + dashboard["annotations"].items():
        annotation = _body(entry)
        text = _text(annotation, annotation["target"], _body(annotation["query"]), key="expr")
        if text and sources.is_prometheus(text.value, annotation):
            query = Query("promql", text.place, text.value, hidden=annotation["enable"].value is False)
            yield Reader("annotation", str(annotation["name"].value), [query])


def _body(node: Placed) -> Placed:
    """v2 wraps everything in `kind` and `spec`."""
    return node["spec"] if isinstance(node["spec"].value, dict) else node


def _text(*holders: Placed, key: str) -> Placed | None:
    texts = (holder[key] for holder in holders)
    return next((text for text in texts if isinstance(text.value, str) and text.value.strip()), None)


def _panels(holder: Placed) -> Iterator[Placed]:
    for row in holder["rows"].items():
        yield from _panels(row)
    for panel in holder["panels"].items():
        # Grafana leaves targets on panels that never run them.
        if panel["type"].value not in ("row", "text", "dashlist", "alertlist", "news"):
            yield panel
        yield from _panels(panel)
    yield from map(_body, holder["elements"].fields().values())


def _panel_queries(targets: list[Placed], inherited: Placed, sources: "_DataSources") -> Iterator[Query]:
    bodies = [_body(target) for target in targets]
    shown = [body for body in bodies if not (body["hide"].value or body["hidden"].value)]
    feeds_expression = any(sources.kind(body) == "__expr__" for body in shown)
    for body in bodies:
        if sources.kind(body) == "__expr__":
            continue
        hidden = bool(body["hide"].value or body["hidden"].value) and not feeds_expression
        text = _text(body, _body(body["query"]), key="expr")
        if text and sources.is_prometheus(text.value, body, inherited):
            yield Query("promql", text.place, text.value.strip(), hidden)
        elif text or not _is_blank(body, sources.kind(body, inherited)):
            yield Query("other", body.place, hidden=hidden)


def _is_blank(target: Placed, kind: str | None) -> bool:
    """A Prometheus query that was added and never filled in."""
    return bool(_PROMETHEUS.search(kind)) if kind else target["expr"].value is not None


def _variable(variable: Placed, sources: "_DataSources") -> Iterator[Reader]:
    holder = _body(variable["query"])
    text = _text(variable, holder, key="query") or _text(holder, key="__legacyStringValue")
    text = text or _text(holder, key="expr") or _text(variable, key="definition")
    if not text or not (expr := variable_query(text.value)):
        return
    kind = sources.kind(variable)
    if _PROMETHEUS.search(kind) if kind else _VARIABLE_FUNCTION.match(text.value):
        yield Reader("variable", str(variable["name"].value), [Query("promql", text.place, expr)])


class _DataSources:
    """Tells what sort of data source a reference means, as far as the dashboard says."""

    def __init__(self, dashboard: Placed) -> None:
        declared = [*dashboard["__inputs"].items(), *map(_body, dashboard["variables"].items())]
        self._by_variable = {str(one["name"].value): one["pluginId"].value for one in declared} | {
            str(one["name"].value): one["query"].value
            for one in dashboard["templating"]["list"].items()
            if one["type"].value == "datasource"
        }

    def is_prometheus(self, expr: str, target: Placed, inherited: Placed | None = None) -> bool:
        kind = self.kind(target, inherited)
        return bool(_PROMETHEUS.search(kind)) if kind else not _LOGQL.search(expr)

    def kind(self, target: Placed, inherited: Placed | None = None) -> str | None:
        query = target["query"]
        if plugin := query["group"].value or (query["spec"].value and query["kind"].value):
            return str(plugin)
        return self._named(target["datasource"].value or (inherited and inherited.value))

    def _named(self, reference: object) -> str | None:
        name = str(dig(reference, "uid") if isinstance(reference, dict) else reference)
        if name in ("__expr__", "-100"):
            return "__expr__"
        variable = VARIABLE.fullmatch(name)
        plugin = self._by_variable.get(next(filter(None, variable.groups()))) if variable else None
        if (plugin := plugin or dig(reference, "type")) and name != "-- Mixed --":
            return str(plugin)
        return "other" if _NOT_PROMETHEUS.search(name) else name if _PROMETHEUS.search(name) else None
