"""Find the charts to render, and each environment's values."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from trueup.collectors.repo.checkout import Checkout, Unreadable
from trueup.collectors.repo.helm.charts import chart_folders
from trueup.collectors.repo.layout import Layout, is_shared
from trueup.collectors.repo.releases.sites import site_name, sites
from trueup.collectors.repo.renderers import Renderers
from trueup.collectors.repo.roots import Release, Root, is_inside
from trueup.decoding import as_utf8
from trueup.measures.environments.names import usual_spelling
from trueup.tables.sources import Unread

_NOT_VALUES = ("templates/", "charts/", "ci/", "crds/", "tests/", "files/", "dashboards/")
_VALUES = re.compile(r"(?:^|[-._/])(?:values?|secrets?)(?:$|[-._/])")
_READS_FILE = re.compile(r'\.Files\.(?:Get|Glob|Lines)\w*[ (]+(?:printf +)?"(\w[^"\n]*)"')
_POINTS = re.compile(rb"argoproj\.io/|fluxcd\.io/")
_MANIFEST = re.compile(rb"(?m)^apiVersion:")


def helm_roots(renderers: Renderers) -> Iterator[Root | Unread]:
    """Each chart as its files suggest that it is deployed. Also tells the layout the names of sites."""
    checkout, layout = renderers.checkout, renderers.layout
    everywhere = chart_folders(checkout)
    charts = _top_charts(renderers, everywhere)
    beside = {folder: _beside(checkout, folder, everywhere) for folder in charts}
    layout.sites = sites(checkout, beside)
    files: dict[str, list[str]] = defaultdict(list)
    for path in checkout.paths if charts else ():
        if path.endswith((".yaml", ".yml")) and (folder := _chart_of(path, charts, everywhere, layout)):
            with suppress(Unreadable):
                if not _MANIFEST.search(as_utf8(checkout.read(path))):
                    files[folder].append(path)
    for folder, name in charts.items():
        text = b""
        with suppress(Unreadable):
            text = renderers.chart_in(folder).text
        values = _without_data(text, folder, files[folder], layout)
        by_env = _by_env(folder, name, values, layout)
        for path in set(values).difference(*by_env.values()):
            if site := site_name(path, folder):
                reason = f"not rendered: {site} may be an environment. If it is, give --env {site}"
                yield Unread(path=path, reason=reason)
        if not by_env and renderers.copies.is_needed_by_another_repository(name):
            continue
        for env, paths in (by_env or {layout.env_of(folder): []}).items():
            root = renderers.chart(folder, Release(value_files=tuple(paths)), env=env, target=None)
            yield replace(root, inputs=frozenset(paths[-1:]), may_point=bool(_POINTS.search(text)))


def _beside(checkout: Checkout, folder: str, everywhere: list[str]) -> list[str]:
    """The YAML files in a chart's folder, and in the one above if no other chart is there."""
    above = posixpath.dirname(folder)
    is_alone = sum(posixpath.dirname(one) == above for one in everywhere) == 1
    homes = [folder, f"{folder}/values", *([above, f"{above}/values".lstrip("/")] if is_alone else [])]
    return [
        path
        for home in homes
        for path in checkout.in_folder(home.removeprefix("./"))
        if path.endswith((".yaml", ".yml"))
    ]


def _without_data(text: bytes, folder: str, paths: list[str], layout: Layout) -> list[str]:
    """Leave out what the templates read themselves, often the values of another chart that they deploy."""
    patterns = [re.sub(r"%[sv]", "*", one) for one in set(_READS_FILE.findall(text.decode(errors="replace")))]

    def is_data(inner: str) -> bool:
        stem = posixpath.splitext(inner)[0]
        is_plainly_values = _VALUES.search(stem) and not _names(stem, layout)
        return not is_plainly_values and any(fnmatchcase(inner, one) for one in patterns)

    return [path for path in paths if not is_data(posixpath.relpath(path, folder))]


def _top_charts(renderers: Renderers, folders: list[str]) -> dict[str, str]:
    """The names of the charts, by folder, that are no library and no part of another."""
    inner = tuple(f"{one}/{part}".removeprefix("./") for one in folders for part in ("charts/", "templates/"))
    names = {folder: posixpath.basename(folder) for folder in folders if not folder.startswith(inner)}
    parts = set()
    for folder in names:
        # A broken chart stays, so that rendering it tells why.
        with suppress(Unreadable):
            chart = renderers.chart_in(folder)
            names[folder] = chart.name
            if chart.is_library:
                parts.add(folder)
            parts |= {inner.folder for keys, inner in list(chart.family()) if keys}
    return {folder: name for folder, name in names.items() if folder not in parts}


def _chart_of(path: str, charts: dict[str, str], everywhere: list[str], layout: Layout) -> str | None:
    """The chart that a file may hold values for: the one it is in, is named after, or lies alone beside."""
    stem = posixpath.splitext(path)[0]
    if holder := max((one for one in everywhere if is_inside(path, one)), key=len, default=None):
        inner = posixpath.relpath(stem, holder)
        return (
            holder if holder in charts and not inner.startswith(_NOT_VALUES) and inner != "values" else None
        )
    if layout.is_test(posixpath.dirname(path)) or layout.is_example(posixpath.dirname(path)):
        return None
    for parent in map(str, PurePosixPath(path).parents):
        if near := [folder for folder in charts if is_inside(folder, parent)]:
            inner = posixpath.relpath(stem, parent)
            if not (_VALUES.search(inner) or layout.holds_environments(inner)):
                return None
            if named := [one for one in near if _is_named(charts[one], inner, layout)]:
                return named[0] if len(named) == 1 else None
            # Any other name in the path is that of some other chart.
            return near[0] if len(near) == 1 and not _names(inner, layout) else None
    return None


def _is_named(chart: str, inner: str, layout: Layout) -> bool:
    return any(
        name == chart
        or (name.startswith(f"{chart}-") and layout.values_env(name[len(chart) + 1 :], below=""))
        for name in _names(inner, layout)
    )


def _names(inner: str, layout: Layout) -> list[str]:
    """What a path says besides `values`, an environment and the folders that hold such files."""
    env = layout.values_env("/".join(filter(None, map(_bare, inner.split("/")))), below=inner) or ""
    parts = [
        re.sub(rf"(?:^|[-._]){re.escape(env)}$|^{re.escape(env)}[-._]", "", _bare(one))
        for one in inner.split("/")
    ]
    usual = ("", "helm", "deploy", "config", "k8s")
    return [one for one in parts if not (one in usual or is_shared(one) or layout.holds_environments(one))]


def _bare(name: str) -> str:
    return re.sub(r"(?:^|[-._])(?:values?|secrets?|enc|sops)(?=$|[-._])", "", name).strip("-._")


def _by_env(folder: str, name: str, paths: list[str], layout: Layout) -> dict[str | None, list[str]]:
    shared = []
    spellings: dict[str, str] = {}
    by_env: dict[str | None, list[str]] = defaultdict(list)
    for path in sorted(paths, key=lambda one: ("secret" in one, len(one), one)):
        start = posixpath.commonpath([folder, path])
        inner = posixpath.splitext(posixpath.relpath(path, start or "."))[0]
        parts = [_bare(re.sub(rf"^{re.escape(name)}(?:$|[-._])", "", part)) for part in inner.split("/")]
        if env := layout.values_env("/".join(filter(None, parts)), below=inner):
            by_env[spellings.setdefault(usual_spelling(env), env)].append(path)
        elif any(map(is_shared, parts)):
            shared.append(path)
    return {env: [*shared, *own] for env, own in by_env.items()}
