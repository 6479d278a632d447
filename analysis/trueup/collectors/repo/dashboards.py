"""Grafana dashboards, from files, ConfigMaps and custom resources."""

import base64
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator

from trueup.collectors.cluster.rows.objects import KubeObject, dig
from trueup.collectors.cluster.rows.origin import FieldPath, Origin, Place
from trueup.collectors.repo.checkout import MAX_FILE_BYTES, Unreadable, parse
from trueup.collectors.repo.grafana import Query, Reader, dashboard_in, readers
from trueup.collectors.repo.manifest_text import TEMPLATE_SUFFIXES, is_template
from trueup.collectors.repo.placed import Placed
from trueup.measures.dashboards.variables import Resolution, resolve
from trueup.tables.dashboards import Dashboard, DashboardQuery
from trueup.tables.schema import Row
from trueup.tables.sources import Unread

# The kind under which a file's bytes are handed to `file_rows`.
DASHBOARD_FILE = "GrafanaDashboardFile"
_LAYOUT = re.compile(rb'"(?:panels|elements)"\s*:')
_GRAFANA = re.compile(rb'"(?:targets|schemaVersion|gridPos|templating|libraryPanel|vizConfig|PanelQuery)"')
_HELD_ELSEWHERE = ("url", "grafanaCom", "jsonnet", "jsonnetLib", "oci")


def looks_like_dashboard(text: bytes) -> bool:
    return bool(_LAYOUT.search(text) and _GRAFANA.search(text))


def file_rows(obj: KubeObject, origin: Origin) -> Iterator[Row]:
    place = origin.locate(())
    return _text_rows(obj.get("content") or b"", place.path or "", place, 0, origin)


def config_map_dashboard_rows(obj: KubeObject, origin: Origin) -> Iterator[Row]:
    data = obj.get("data")
    for key, text in data.items() if isinstance(data, dict) else ():
        is_json = isinstance(text, str) and text.lstrip().startswith("{")
        # One with no line was generated from a file, which is read where it lies.
        if is_json and looks_like_dashboard(text.encode()) and origin.locate(("data", key)).line:
            yield from _embedded_rows(obj, ("data", key), key, origin)


def operator_dashboard_rows(obj: KubeObject, origin: Origin) -> Iterator[Row]:
    name, place = str(dig(obj, "metadata", "name")), origin.locate(())
    if dig(obj, "spec", "json"):
        yield from _embedded_rows(obj, ("spec", "json"), name, origin)
    elif packed := dig(obj, "spec", "gzipJson"):
        try:
            text = zlib.decompressobj(wbits=31).decompress(base64.b64decode(str(packed)), MAX_FILE_BYTES)
        except (ValueError, zlib.error):
            yield from _unread(name, "its gzipJson is not gzip in base64", place, origin, gap=True)
        else:
            yield from _text_rows(text, name, place, None, origin)
    elif field := next((field for field in _HELD_ELSEWHERE if dig(obj, "spec", field)), None):
        reason = f"it comes from `{field}`, which is not read. Save its JSON in the repository"
        yield from _unread(name, reason, place, origin)


def resource_rows(obj: KubeObject, origin: Origin) -> Iterator[Row]:
    """Grafana's own `kind: Dashboard`."""
    place = origin.locate(())
    return _rows(Placed(obj, place), str(dig(obj, "metadata", "name")), origin)


def _embedded_rows(obj: KubeObject, field: FieldPath, name: str, origin: Origin) -> Iterator[Row]:
    text, place = str(dig(obj, *field)), origin.locate(field)
    is_block = "\n" in text.strip() and not (place.path or "").endswith(".json")
    return _text_rows(text.encode(), name, place, place.line if is_block else None, origin)


def _text_rows(text: bytes, name: str, place: Place, offset: int | None, origin: Origin) -> Iterator[Row]:
    try:
        documents = parse(text, name, is_json=True)
    except Unreadable as error:
        templated = name.lower().endswith(TEMPLATE_SUFFIXES) or is_template(text, error.line)
        yield from _unread(name, str(error), place, origin, gap=not templated)
        return
    for document in documents:
        node = Placed(document, place, offset)
        for one in node.items() or node["items"].items() or [node]:
            yield from _rows(one, name, origin)


def _unread(name: str, reason: str, place: Place, origin: Origin, *, gap: bool = False) -> Iterator[Row]:
    yield Unread(path=place.path or "", reason=f"the dashboard {name} was not read: {reason}", gap=gap)
    yield Dashboard(
        env=origin.env, dashboard=name, problem=reason, repo=origin.repo, path=place.path, line=place.line
    )


def _rows(document: Placed, name: str, origin: Origin) -> Iterator[Row]:
    if (found := dashboard_in(document)) is None:
        return
    uid = found["uid"].value or document["metadata"]["name"].value
    dashboard = Dashboard(
        env=origin.env,
        dashboard=" ".join(str(found["title"].value or name).split()),
        uid=str(uid) if uid else None,
        repo=origin.repo,
        path=found.place.path,
        line=found["title"].place.line,
    )
    yield dashboard
    names: Counter[object] = Counter()
    for reader in readers(found):
        if reader.queries:
            panel = _numbered(reader.name, reader.use, names)
            yield from (_query_row(dashboard, reader, panel, query) for query in reader.queries)


def _numbered(name: str, scope: object, taken: Counter[object]) -> str:
    taken[scope, name] += 1
    return name if taken[scope, name] == 1 else _numbered(f"{name}~{taken[scope, name]}", scope, taken)


def _query_row(dashboard: Dashboard, reader: Reader, panel: str, query: Query) -> DashboardQuery:
    resolution = resolve(query.expr) if query.expr else Resolution(None)
    if query.language == "unknown":
        resolution = Resolution(None, problem="it is a library panel, whose queries are kept in Grafana")
    return DashboardQuery(
        env=dashboard.env,
        dashboard=dashboard.dashboard,
        used_by=reader.use,
        panel=panel,
        hidden=query.hidden,
        language=query.language,
        expr=query.expr,
        resolved=resolution.promql,
        problem=resolution.problem,
        metrics=list(resolution.metrics),
        name_patterns=list(resolution.name_patterns),
        repo=dashboard.repo,
        path=query.place.path,
        line=query.place.line,
    )


def one_of_each_dashboard(rows: Iterable[Dashboard | DashboardQuery]) -> Iterator[Dashboard | DashboardQuery]:
    """Keep the first of the copies in an environment. Each dashboard comes just before its queries."""
    groups: list[tuple[Dashboard, list[DashboardQuery]]] = []
    for row in rows:
        if isinstance(row, Dashboard):
            groups.append((row, []))
        else:
            groups[-1][1].append(row)
    seen = set()
    titles: Counter[object] = Counter()
    for dashboard, queries in groups:
        content = (dashboard.env, dashboard.dashboard, *((one.panel, one.expr) for one in queries))
        if content not in seen:
            seen.add(content)
            dashboard.dashboard = _numbered(dashboard.dashboard, dashboard.env, titles)
            yield dashboard
            for query in queries:
                query.dashboard = dashboard.dashboard
                yield query
