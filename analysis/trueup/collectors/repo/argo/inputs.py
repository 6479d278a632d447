"""The files that one source of an Application is made from."""

import fnmatch
import posixpath
from collections.abc import Collection

from trueup.collectors.cluster.rows.argo_apps import sources_of, texts
from trueup.collectors.cluster.rows.objects import KubeObject, dig
from trueup.collectors.repo.argo.overrides import override_files
from trueup.collectors.repo.argo.targets import is_wanted
from trueup.collectors.repo.helm.charts import Chart
from trueup.collectors.repo.renderers import Renderers
from trueup.collectors.repo.roots import is_inside

_MANIFESTS = (".yaml", ".yml", ".json", ".jsonnet")


def input_files(app: KubeObject, index: int, renderers: Renderers, paths: Collection[str]) -> set[str]:
    """`paths` are the files to choose from, of today and of the commit."""
    source = sources_of(app)[index]
    # What any source borrows from a `ref`, so that a change to it is also seen beside the chart.
    lent = (entry for one in sources_of(app) for entry in texts(dig(one, "helm", "valueFiles")))
    files = {posixpath.normpath(entry.partition("/")[2]) for entry in lent if entry.startswith("$")}
    if source.get("ref") and not source.get("path"):
        return files
    folder = renderers.checkout.resolve(_joined(".", str(source.get("path") or ".")))
    files |= set(override_files(app, folder))
    if renderers.is_chart(folder) and (source.get("helm") or folder not in renderers.tree.by_folder):
        charts = [folder, *(one.folder for one in Chart(renderers.checkout, folder).linked.values())]
        files |= {path for chart in charts for path in paths if _is_chart_part(path, chart)}
        own = texts(dig(source, "helm", "valueFiles"))
        wanted = {renderers.checkout.resolve(_joined(folder, entry)) for entry in own}
        return files | wanted | {path for one in wanted if "*" in one for path in fnmatch.filter(paths, one)}
    if folder in renderers.tree.by_folder:
        folders = [folder, *(_joined(folder, one) for one in texts(dig(source, "kustomize", "components")))]
        found = (one for start in folders for one in renderers.tree.closure(start))
        return files | {path for one in found for path in (one.path, *one.parts, *one.data_files)}
    inside = (path for path in paths if path.endswith(_MANIFESTS) and is_inside(path, folder))
    return files | {path for path in inside if is_wanted(folder, source.get("directory"), path)}


def _joined(folder: str, reference: str) -> str:
    return posixpath.normpath(posixpath.join(folder, reference)).lstrip("/") or "."


def _is_chart_part(path: str, chart: str) -> bool:
    """Values of other environments often lie in the chart's folder."""
    if not is_inside(path, chart):
        return False
    inner = posixpath.relpath(path, chart)
    if inner in ("Chart.yaml", "values.yaml") or inner.startswith(
        ("templates/", "charts/", "crds/", "files/")
    ):
        return True
    return not inner.endswith((".yaml", ".yml", ".md"))
