"""Render overlays with the user's Kustomize, or replay a recording of it."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

from trueup.collectors.cluster.rows.objects import KubeObject, unwrap_lists
from trueup.collectors.cluster.rows.origin import Place
from trueup.collectors.git.damage import damage
from trueup.collectors.repo.checkout import Checkout, Unreadable
from trueup.collectors.repo.kustomize.kustomizations import Kustomization, Kustomizations
from trueup.collectors.repo.kustomize.provenance import Provenance
from trueup.collectors.repo.layout import Layout
from trueup.collectors.repo.placed import Placed
from trueup.collectors.repo.render_process import run_renderer
from trueup.collectors.repo.roots import Declared, Root, declared_from
from trueup.parsers.yaml_text import YamlError, YamlLimitError, load_documents
from trueup.programs import work_folder
from trueup.redact.text import without_values

_MESSAGE_CHARACTERS = 300
_ANCHOR = re.compile(rb"&(?<![^\s\[{,]&)[\w-]")
_KIND_OR_PATCH = re.compile(rb"(?m)^(?:kind: *[A-Z]|- +op:)")
_DEPLOYER_FIELDS = frozenset(
    {"namespace", "namePrefix", "nameSuffix", "components", "patches", "images", "replicas", "labels"}
    | {"commonLabels", "commonAnnotations", "patchesStrategicMerge", "patchesJson6902"}
)


class Kustomize:
    def __init__(self, tree: Kustomizations, recording: Path | None) -> None:
        self._tree = tree
        self._renders = json.loads(recording.read_bytes())["renders"] if recording else None
        # A deployer often points to a folder that has been built already.
        self.render = cache(self._render)
        self._vet = cache(partial(_vet, tree.checkout))
        self._is_of_interest = cache(partial(_is_of_interest, tree.checkout))

    def roots(self, layout: Layout) -> Iterator[Root]:
        for folder, env in self._tree.roots(layout).items():
            yield Root(
                path=folder,
                env=env,
                renderer="kustomize",
                render=partial(self.render, folder),
                sketch=partial(self.sketch, folder),
            )

    def overlaid(self, folder: str, resources: list[str], overlay: dict[str, Placed]) -> list[Declared]:
        """Build `resources` under a deployer's settings, from a kustomization outside the checkout."""
        overlay = {key: node for key, node in overlay.items() if node.value and key in _DEPLOYER_FIELDS}
        if not resources or (not overlay and resources == [folder]):
            return self.render(folder) if resources else []
        tree, top = self._tree, self._tree.checkout.folder
        path = next((node.place.path for node in overlay.values() if node.place.path), folder)
        listed = [os.path.relpath(top / one, top / folder) for one in resources]
        document = Placed({"resources": listed, **overlay}, Place(path))
        owner = tree.vetted(folder, path, document)
        included = [found for child in owner.children for found in tree.closure(child)]
        self._refuse([owner, *included])
        with work_folder() as name:
            scratch, settings = Path(name).resolve(), document.bare()
            for key in settings.keys() & {"resources", "components"}:
                paths = (tree.checkout.resolve(folder, str(one.value)) for one in document[key].items())
                settings[key] = [os.path.relpath(top / one, scratch) for one in paths]
            (scratch / "kustomization.yaml").write_text(json.dumps(settings, ensure_ascii=False), "utf-8")
            files = [one for found in (owner, *included) for one in found.parts + found.data_files]
            objects = _run(tree.checkout, scratch, borrows=not any(one.startswith("../") for one in files))
        return self._declared(objects, owner)

    def _render(self, folder: str) -> list[Declared]:
        tree, renders = self._tree, self._renders
        self._refuse(tree.closure(folder))
        if not self.may_declare(folder):
            return []
        objects = build(tree, folder) if renders is None else renders.get(fingerprint(tree, folder))
        if objects is None:
            raise Unreadable("not rendered: its files have changed since the recording was made")
        return self._declared(objects, tree.by_folder[folder])

    def sketch(self, folder: str) -> list[Declared]:
        """What its own files show, where Kustomize cannot build it."""
        owner = self._tree.by_folder.get(folder)
        if not owner:
            return []
        return [
            declared_from(node)
            for node in Provenance(self._tree, owner).nodes()
            if isinstance(node.value, dict)
        ]

    def may_declare(self, folder: str) -> bool:
        """Many overlays hold only namespaces, roles and quotas, and need not be built."""
        included = self._tree.closure(folder)
        return not any(found.parts for found in included) or any(
            any("generator" in key.lower() for key in found.document.fields())
            or any(map(self._is_of_interest, found.parts))
            for found in included
        )

    def _declared(self, objects: list[KubeObject], owner: Kustomization) -> list[Declared]:
        provenance = Provenance(self._tree, owner)
        return [Declared(obj, partial(provenance.locate, obj)) for obj in objects]

    def _refuse(self, kustomizations: list[Kustomization]) -> None:
        if refusals := [refusal for found in kustomizations for refusal in found.refusals]:
            raise Unreadable(f"not rendered: {refusals[0]}")
        for path in (path for found in kustomizations for path in found.parts):
            self._vet(path)


def _is_of_interest(checkout: Checkout, path: str) -> bool:
    """So is a file that names no kind at all, of which Kustomize should say what is wrong."""
    data = checkout.read(path)
    return checkout.names_wanted_kind(data) or not _KIND_OR_PATCH.search(data) or bool(damage(data))


def _vet(checkout: Checkout, path: str) -> None:
    """Kustomize reads a file of any size, and expands its aliases without limit."""
    try:
        if _ANCHOR.search(data := checkout.read(path)):
            list(load_documents(data))
    except Unreadable as error:
        raise Unreadable(f"not rendered: {error}") from None
    except YamlLimitError as error:
        raise Unreadable(f"not rendered: {path}, {error}") from None
    except YamlError:
        pass  # Kustomize judges the syntax.


def fingerprint(tree: Kustomizations, folder: str) -> str:
    """The key of a recorded render: the folder, and a digest of just the files that it is built from."""
    paths = {path for found in tree.closure(folder) for path in (found.path, *found.parts, *found.data_files)}
    contents = (tree.checkout.read(path).replace(b"\r\n", b"\n") for path in sorted(paths))
    return f"{folder}@{hashlib.sha256(bytes(1).join(contents)).hexdigest()[:12]}"


def build(tree: Kustomizations, folder: str) -> list[KubeObject]:
    """Run Kustomize on a folder that has no refusal, and return the objects of the kinds that are read."""
    return _run(tree.checkout, tree.checkout.folder / folder, borrows=_borrows_files(tree, folder))


def _run(checkout: Checkout, folder: Path, *, borrows: bool) -> list[KubeObject]:
    command = [*_program(), str(folder)]
    if borrows:
        command += ["--load-restrictor", "LoadRestrictionsNone"]
    try:
        # A build is short, and spends much of its time collecting garbage unless told to wait.
        done = run_renderer("Kustomize", command, {"GOGC": "400", **os.environ, "GIT_ALLOW_PROTOCOL": "none"})
        if done.returncode:
            raise Unreadable(f"not rendered: Kustomize says: {_complaint(done.stderr, checkout.folder)}")
        texts = filter(checkout.names_wanted_kind, done.stdout.split(b"\n---\n"))
        return [obj for text in texts for obj in unwrap_lists(list(load_documents(text + b"\n")))]
    except (OSError, YamlError) as error:
        raise Unreadable(f"not rendered: {command[0]} gave no usable output ({error})") from None


def _program() -> list[str]:
    for name, verb in (("kustomize", "build"), ("kubectl", "kustomize")):
        if path := shutil.which(name):
            return [path, verb]
    raise Unreadable("not rendered: neither kustomize nor kubectl is on PATH. Install one of them")


def _borrows_files(tree: Kustomizations, folder: str) -> bool:
    """Flux lets a kustomization use files from other folders. That is allowed within the checkout."""
    borrowed = [
        path
        for found in tree.closure(folder)
        for path in found.parts + found.data_files
        if os.path.relpath(path, found.folder).startswith("..")
    ]
    return bool(borrowed) and not any(path.startswith("../") for path in borrowed)


def _complaint(stderr: bytes, folder: Path) -> str:
    """The end of Kustomize's error, where the cause is, without the manifests that it quotes."""
    text = re.sub(r"(?m)^# Warning.*\n", "", stderr.decode(errors="replace")).replace(f"{folder}/", "")
    text = re.sub(r'(?s)"[^"]*\\n.*"|\{.*\}|map\[.*\]', "...", text)
    line = without_values(text.strip().partition("\n")[0]).removeprefix("Error: ")
    return line if len(line) <= _MESSAGE_CHARACTERS else f"...{line[-_MESSAGE_CHARACTERS:]}"
