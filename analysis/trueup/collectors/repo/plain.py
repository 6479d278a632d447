"""Manifests and rule files that are used as they stand."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial

from trueup.collectors.cluster.rows.object_fields import is_compared_object
from trueup.collectors.cluster.rows.objects import KubeObject, dig, mappings, unwrap_lists
from trueup.collectors.cluster.rows.origin import FieldPath, Place
from trueup.collectors.cluster.rows.workloads import borrows_template, is_workload, template_path
from trueup.collectors.git.damage import placeholder_problem
from trueup.collectors.repo.checkout import MAX_FILE_BYTES, TooLarge, Unreadable, parse
from trueup.collectors.repo.dashboards import DASHBOARD_FILE, looks_like_dashboard
from trueup.collectors.repo.helm.charts import chart_parts
from trueup.collectors.repo.kustomize.kustomizations import Kustomizations
from trueup.collectors.repo.layout import Layout
from trueup.collectors.repo.manifest_text import TEMPLATE_SUFFIXES, readable_documents
from trueup.collectors.repo.placed import placed_document
from trueup.collectors.repo.readers import NOT_APPLIED
from trueup.collectors.repo.roots import Declared, Root, refuse
from trueup.decoding import as_utf8
from trueup.redact.names import CREDENTIAL
from trueup.tables.sources import Unread

_YAML = (".yaml", ".yml", ".rules")
_RULES = re.compile(rb"""\b(?:alert|record)["']?\s*:""")
_SOPS = "ENC[AES256_GCM,"
_ENCRYPTED_KIND = re.compile(rb"""\bkind"?: *"?ENC\[AES256_GCM,""")
_DECLARING_FOLDER = re.compile(r"(?i)(?:^|/)(?:k8s|kube\w*|manifests?|deploy\w*|dashboards?|grafana)/")
_CONTROL = re.compile(rb"[\x00-\x08]")
_GARBLED = "not text: it is encrypted or damaged. Decrypt or restore it, if it declares anything"
_SEARCHED_BLOCKS = 8


class PlainFiles:
    """Sorts the files that no renderer claims into roots, and notes on those that are left unread."""

    def __init__(self, tree: Kustomizations, layout: Layout) -> None:
        self._checkout, self._tree = tree.checkout, tree
        self.roots: list[Root] = []
        self.unread: list[Unread] = []
        claimed = {path for found in tree.by_folder.values() for path in (found.path, *found.parts)}
        charts = chart_parts(self._checkout)
        for path in self._checkout.paths:
            if path.lower().endswith((*_YAML, ".json", *TEMPLATE_SUFFIXES)) and not path.startswith(charts):
                self._sort(path, layout, is_claimed=path in claimed)
        jsonnet = {path.partition("/")[0] for path in self._checkout.paths if path.endswith(".jsonnet")}
        self.roots += [Root(path=top, env=None, renderer="plain", render=_jsonnet) for top in sorted(jsonnet)]

    def _sort(self, path: str, layout: Layout, *, is_claimed: bool) -> None:
        render: Callable[[], Iterable[Declared]] | None
        try:
            data = self._checkout.read(path)
            if _SOPS.encode() in as_utf8(data):
                self.unread.append(Unread(path=path, reason="encrypted with SOPS, and never decrypted"))
            render = None if is_claimed else self._reader(path, data)
        except Unreadable as error:
            hides = error.gap and (not isinstance(error, TooLarge) or self._large_may_declare(path))
            if is_claimed or not hides:
                self.unread.append(Unread(path=path, reason=str(error)))
                return
            # As a root, it is left out where it is only a test or an example.
            render = partial(refuse, error)
        if render:
            env = layout.env_of(path, is_file=True)
            self.roots.append(Root(path=path, env=env, renderer="plain", render=render))

    def _reader(self, path: str, data: bytes) -> Callable[[], Iterable[Declared]] | None:
        text = as_utf8(data)
        # Inside a JSON manifest a dashboard's quotes are escaped, so it does not look like one.
        if ".json" in path.lower() and looks_like_dashboard(text):
            return partial(self._dashboard, path)
        if self._declares(text) or _ENCRYPTED_KIND.search(text):
            return partial(self._render, path)
        if reason := placeholder_problem(data) or (_is_garbled(data, path) and _GARBLED):
            raise Unreadable(reason, gap=self._may_declare(path))
        return None

    def _declares(self, text: bytes) -> bool:
        return self._checkout.names_wanted_kind(text) or _has_rules(text)

    def _may_declare(self, path: str) -> bool:
        """Only its name is left to go by. Most JSON is data, and an encrypted secret hides no subject."""
        if posixpath.basename(path).startswith("._") or CREDENTIAL.search(path):
            return False
        return path.lower().endswith(_YAML) or bool(_DECLARING_FOLDER.search(path))

    def _large_may_declare(self, path: str) -> bool:
        with suppress(OSError), (self._checkout.folder / path).open("rb") as file:
            for _ in range(_SEARCHED_BLOCKS):
                if not (block := file.read(MAX_FILE_BYTES) + file.readline(1000)):
                    return False
                if self._declares(text := as_utf8(block)) or looks_like_dashboard(text):
                    return True
        return self._may_declare(path)

    def _dashboard(self, path: str) -> Iterator[Declared]:
        file = {"kind": DASHBOARD_FILE, "content": self._checkout.read(path)}
        yield Declared(file, lambda _field: Place(path, 1))

    def _render(self, path: str) -> Iterator[Declared]:
        hidden = None
        documents = readable_documents(self._checkout.read(path), path)
        for obj in (obj for document in documents for obj in unwrap_lists([document])):
            if _is_encrypted(obj):
                # Keys stay in the clear, and a Secret has no `spec`.
                hidden = (
                    obj if is_workload(obj) or (_SOPS in str(obj.get("kind")) and "spec" in obj) else hidden
                )
            elif is_workload(obj) and (reason := self._why_not_deployed(obj, path)):
                self.unread.append(Unread(path=path, reason=reason))
            elif is_compared_object(obj) and (_is_saved(obj) or self._is_spare(path)):
                # It may still hold rules or dashboards.
                yield Declared(obj | {NOT_APPLIED: True}, partial(_locate, obj, path))
            else:
                yield Declared(obj, partial(_locate, obj, path))
        if hidden:
            raise Unreadable(
                "a workload in it may be encrypted with SOPS. Encrypt only `data` and `stringData`"
            )

    def _is_spare(self, path: str) -> bool:
        return (posixpath.dirname(path) or ".") in self._tree.by_folder or "patch" in path.lower()

    def _why_not_deployed(self, obj: KubeObject, path: str) -> str | None:
        if _is_saved(obj):
            return "saved from a cluster, so it declares nothing. To read it, pass it with --dump"
        if beside := self._tree.by_folder.get(posixpath.dirname(path) or "."):
            return f"its workloads are left out: {beside.path} does not list it"
        has_image = any(one.get("image") for one in mappings(dig(obj, *template_path(obj), "containers")))
        if not (has_image or borrows_template(obj)) or (
            "patch" in re.split(r"e?s?[\W_]", path.lower()) and not dig(obj, "spec", "selector")
        ):
            return "a patch that no kustomization uses"
        return None


def _is_saved(obj: KubeObject) -> bool:
    """Compared with the cluster it came from, a dump would hide all drift."""
    marks = [dig(obj, "metadata", key) for key in ("uid", "creationTimestamp")]
    return all(marks) or bool(obj.get("status") and any(marks))


def _is_encrypted(obj: KubeObject) -> bool:
    """A workload can be read while only values such as its variables are encrypted."""
    if is_workload(obj):
        return _SOPS in str(dig(obj, "metadata", "name"))
    return any(_SOPS in str(value) for key, value in obj.items() if key != "sops")


def _jsonnet() -> list[Declared]:
    raise Unreadable("not rendered: Jsonnet. Save its output and scan that", gap=False)


def _is_garbled(data: bytes, path: str) -> bool:
    # UTF-16 holds such bytes too, so the parser has the last word.
    try:
        if _CONTROL.search(data):
            parse(data, path)
    except Unreadable:
        return True
    return False


def _has_rules(text: bytes) -> bool:
    return b"alert_rule_test" in text or (b"groups" in text and b"expr" in text and bool(_RULES.search(text)))


def _locate(obj: KubeObject, path: str, field: FieldPath) -> Place:
    return placed_document(obj, path).follow(obj, field).place
