"""What Argo CD lays over an Application's source before it renders it."""

import re
from dataclasses import replace

from trueup.collectors.cluster.rows.objects import KubeObject, dig
from trueup.collectors.repo.checkout import Checkout, parse
from trueup.collectors.repo.helm.values import merge
from trueup.collectors.repo.placed import Placed, placed_document
from trueup.tables.drift import SET_AT_DEPLOY

_VARIABLE = re.compile(r"\$(?:(\$)|\{(\w+)\}|(\w+))")
_OF_THE_SYNC = ("ARGOCD_APP_REVISION", "KUBE_")


def override_files(app: KubeObject, folder: str) -> list[str]:
    """An Application outside Argo CD's own namespace has that in its file's name."""
    name, namespace = (dig(app, "metadata", key) for key in ("name", "namespace"))
    return [
        f"{folder}/.argocd-source{end}.yaml".removeprefix("./")
        for end in ("", f"-{name}", f"-{namespace}_{name}")
    ]


def overridden(source: Placed, app: KubeObject, folder: str, checkout: Checkout) -> Placed:
    """Image Updater writes these files. Each is a JSON merge patch, which cannot move the source."""
    for path in override_files(app, folder):
        if (checkout.folder / path).is_file():
            patch = placed_document(dig(parse(checkout.read(path), path), 0), path)
            kept = {
                key: node
                for key, node in patch.fields().items()
                if key in ("helm", "kustomize", "directory", "plugin")
            }
            source = merge(source, replace(patch, value=kept))
    return source


def substituted(node: Placed, app: KubeObject, source: KubeObject) -> Placed:
    """A variable that Argo CD does not know becomes empty."""
    known = {
        "ARGOCD_APP_NAME": dig(app, "metadata", "name"),
        "ARGOCD_APP_NAMESPACE": dig(app, "spec", "destination", "namespace"),
        "ARGOCD_APP_PROJECT_NAME": dig(app, "spec", "project"),
        "ARGOCD_APP_SOURCE_PATH": source.get("path"),
        "ARGOCD_APP_SOURCE_REPO_URL": source.get("repoURL"),
        "ARGOCD_APP_SOURCE_TARGET_REVISION": source.get("targetRevision"),
    }

    def value(found: re.Match[str]) -> str:
        name = found[2] or found[3]
        return found[1] or (SET_AT_DEPLOY if name.startswith(_OF_THE_SYNC) else str(known.get(name) or ""))

    return replace(node, value=_VARIABLE.sub(value, node.value)) if isinstance(node.value, str) else node
