"""Collect a cluster from saved `kubectl` output."""

import re
from collections import Counter, defaultdict
from pathlib import PurePath

from trueup.collectors.cluster.dump.contents import (
    KIND_OF_PLURAL,
    Contents,
    Held,
    Scope,
    kind_in_path,
    read_file,
)
from trueup.collectors.cluster.dump.files import DUMP_AGAIN, STDIN, BrokenDump, DumpFile, dump_files
from trueup.collectors.cluster.rows.live_applications import deploys_into
from trueup.collectors.cluster.rows.reader import ClusterReader
from trueup.collectors.cluster.rows.workloads import WORKLOAD_KINDS
from trueup.collectors.runtime.harvest import Harvest
from trueup.config.sources import DumpSpec
from trueup.errors import SourceError
from trueup.tables.sources import Coverage, Unread

_PROGRESS_EVERY = 2000
_CLUSTER_WIDE = ("Node",)
_BUNDLE_ERRORS = re.compile(r"cluster-resources/([a-z]+)-errors\.json$")
# Only `kubectl cluster-info dump --output-directory` writes this, in each namespace's folder.
_CLUSTER_INFO_MARK = "replication-controllers"
_KIND_NAME = re.compile(r"[A-Z][A-Za-z0-9]{0,62}")


def collect_dump(spec: DumpSpec, out: Harvest) -> None:
    dump = _Dump(spec, out)
    for path in spec.paths:
        for file in dump_files(path):
            dump.read(file)
    objects = dump.objects_asked_for()

    reader = ClusterReader(spec.env, out, spec.catalogue)
    for count, held in enumerate(objects, 1):
        reader.add(held.unpack())
        if count % _PROGRESS_EVERY == 0:
            out.progress(f"{count:,} of {len(objects):,} objects")
    out.captured_at = spec.captured_at or reader.newest or out.captured_at
    out.capture_inferred = spec.captured_at is None
    reader.finish()

    for kind, namespace in sorted(dump.whole_listings(), key=str):
        out.add(Coverage(env=spec.env, kind=kind, namespace=namespace, items=reader.seen[kind, namespace]))
    for name, problem in dump.problems:
        out.add(Unread(env=spec.env, path=name, reason=f"{problem.reason}. {problem.remedy}", gap=True))
    out.extend(Unread(env=spec.env, path=name, reason=problem.reason) for name, problem in dump.passed_over)


class _Dump:
    """The files of one dump, merged."""

    def __init__(self, spec: DumpSpec, out: Harvest) -> None:
        self._spec, self._out = spec, out
        self._objects: dict[tuple[str | None, str | None, object], Held] = {}
        self._listed: dict[PurePath, set[Scope]] = defaultdict(set)
        self._listed_by_path: list[tuple[str, PurePath]] = []
        # Folders, and files of standard output, that `kubectl cluster-info dump` wrote.
        self._cluster_info: set[PurePath] = set()
        self._other_kinds: Counter[str] = Counter()
        self._count = 0
        self.problems: list[tuple[str, BrokenDump]] = []
        self.passed_over: list[tuple[str, BrokenDump]] = []

    def read(self, file: DumpFile) -> None:
        path = PurePath(file.name)
        if path.stem == _CLUSTER_INFO_MARK:
            self._cluster_info.add(path.parent)
        errors = _BUNDLE_ERRORS.search(path.as_posix())
        if errors and (kind := KIND_OF_PLURAL.get(errors[1])):
            self._note_bundle_errors(file, kind)
            return
        try:
            contents = read_file(file, self._counted)
        except BrokenDump as problem:
            self.problems.append((file.name, problem))
        else:
            if contents:
                self._merge(file, contents)

    def objects_asked_for(self) -> list[Held]:
        """Those in the wanted namespaces, or `SourceError` if there is nothing to judge."""
        if not any(held.kind in (*WORKLOAD_KINDS, "Application") for held in self._objects.values()):
            raise self._nothing_to_read()
        present = {held.namespace for held in self._objects.values()} | {ns for _, ns in self._listings()}
        applications = [held for held in self._objects.values() if held.kind == "Application"]
        missing = [
            namespace
            for namespace in self._spec.namespaces
            if namespace not in present
            and not any(deploys_into(held.unpack(), [namespace]) for held in applications)
        ]
        if missing:
            known = sorted(filter(None, present))
            remedy = f"It has {', '.join(known[:10]) or 'no namespaces'}{', ...' if known[10:] else ''}."
            problem = BrokenDump(f"has nothing in namespace {', '.join(missing)}", remedy)
            if len(missing) == len(self._spec.namespaces):
                raise SourceError(f"{self._label()} {problem.reason}", problem.remedy)
            self.problems.append((self._label(), problem))
        return [
            held
            for held in self._objects.values()
            if self._wanted(held.kind, held.namespace)
            or (held.kind == "Application" and deploys_into(held.unpack(), self._spec.namespaces))
        ]

    def whole_listings(self) -> set[Scope]:
        """Whatever the format or the user says, another object may show that something is left out."""
        incomplete: set[Scope] = set()
        with_pods = set()
        for held in self._objects.values():
            if held.owner:
                owner = (held.owner[0], held.namespace, held.owner[1])
                if owner not in self._objects:
                    incomplete.add(owner[:2])
                if held.kind == "Pod":
                    with_pods.add(owner)
        for key, held in self._objects.items():
            if held.runs_pods and key not in with_pods:
                incomplete.add(("Pod", held.namespace))
        return {scope for scope in self._listings() - incomplete if self._wanted(*scope)}

    def _listings(self) -> set[Scope]:
        listed = {scope for path, scopes in self._listed.items() if self._is_whole(path) for scope in scopes}
        for kind, path in self._listed_by_path:
            if path.parent.parent.name == "cluster-resources" and kind_in_path(str(path)) == kind:
                listed.add((kind, path.name.partition(".")[0]))
            elif path.parent in self._cluster_info and path.parent.name:
                listed.add((kind, path.parent.name))
        # No namespace means every namespace in `coverage`, which a dump cannot show.
        return {(kind, ns) for kind, ns in listed if (ns is None) == (kind in _CLUSTER_WIDE)}

    def _is_whole(self, path: PurePath) -> bool:
        """A `List` made with a selector looks like any other. These two tools take no selector."""
        in_bundle = "cluster-resources" in (path.parent.name, path.parent.parent.name)
        return self._spec.whole or in_bundle or not self._cluster_info.isdisjoint({path, path.parent})

    def _wanted(self, kind: str | None, namespace: str | None) -> bool:
        return not self._spec.namespaces or kind in _CLUSTER_WIDE or namespace in self._spec.namespaces

    def _counted(self) -> None:
        self._count += 1
        if self._count % _PROGRESS_EVERY == 0:
            self._out.progress(f"read {self._count:,} objects")

    def _merge(self, file: DumpFile, contents: Contents) -> None:
        self._other_kinds += contents.other_kinds
        unknown = BrokenDump("is a kind of workload that trueup does not know. Only its pods are judged")
        self.passed_over += [(name, unknown) for name in contents.unknown_workloads]
        if contents.objects and not contents.live:
            problem = BrokenDump(
                "holds manifests, not live objects: none has a uid, a creation time or a status",
                f"Give a folder of manifests as the repository, without --dump. For a dump: {DUMP_AGAIN}",
            )
            (self.problems if file.named else self.passed_over).append((file.name, problem))
            return
        # A support bundle keeps several kinds that trueup has no use for in bare arrays.
        if contents.without_kind and "cluster-resources" not in PurePath(file.name).parts:
            problem = BrokenDump(f"has objects with no `kind` ({contents.without_kind:,})")
            (self.problems if file.named else self.passed_over).append((file.name, problem))
        if contents.first_page_only:
            self.problems.append((file.name, BrokenDump("holds one page of a longer listing")))
        self._listed[PurePath(file.name)] |= contents.listed
        if contents.from_cluster_info:
            self._cluster_info.add(PurePath(file.name))
        self._listed_by_path += [(kind, PurePath(file.name)) for kind in contents.listed_by_path]
        for held in contents.objects:
            key = (held.kind, held.namespace, held.name or object())
            if key not in self._objects or self._objects[key].version <= held.version:
                self._objects[key] = held

    def _note_bundle_errors(self, file: DumpFile, kind: str) -> None:
        # Some versions write the file even when it has nothing to say.
        if isinstance(file.content, BrokenDump) or file.content.read(64).strip() not in (
            b"",
            b"null",
            b"{}",
            b"[]",
        ):
            problem = BrokenDump(
                f"says that the bundle could not list every {kind}",
                "Collect it again with the right to list them.",
            )
            (self.problems if kind in WORKLOAD_KINDS else self.passed_over).append((file.name, problem))

    def _nothing_to_read(self) -> SourceError:
        for name, problem in self.problems + self.passed_over:
            return SourceError(f"{name} {problem.reason}", problem.remedy)
        kinds = {str(held.kind) for held in self._objects.values()} | set(self._other_kinds)
        if found := sorted(filter(_KIND_NAME.fullmatch, kinds)):
            return SourceError(
                f"{self._label()} holds no workloads or pods, only {', '.join(found[:8])}", DUMP_AGAIN
            )
        return SourceError(f"{self._label()} holds no Kubernetes objects", DUMP_AGAIN)

    def _label(self) -> str:
        return ", ".join(STDIN if path == "-" else path for path in self._spec.paths)
