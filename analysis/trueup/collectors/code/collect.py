"""Collect the facts in a repository's source code."""

import gc
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from trueup.collectors.code import extractors
from trueup.collectors.code.extractors.constants import reread
from trueup.collectors.code.per_file import PerFile
from trueup.collectors.code.program import Program, modules_of
from trueup.collectors.code.publish.wrappers import DeclaredWrappers
from trueup.collectors.code.services import Service
from trueup.collectors.code.syntax import SourceFile
from trueup.collectors.code.tree import WorkTree
from trueup.collectors.constants.dating import date_constants
from trueup.collectors.runtime.harvest import ExpressionRequest, Harvest
from trueup.config.sources import RepoSpec
from trueup.tables.code import CodeService, PublishSite
from trueup.tables.constants import FoundConstant
from trueup.tables.schema import Row
from trueup.tables.sources import Coverage, Unread
from trueup.tables.wiring import CodeMetric
from trueup.wording import counted

_OBJECTS_BETWEEN_COLLECTIONS = 100_000


@contextmanager
def _rare_garbage_collection() -> Iterator[None]:
    """Nearly all that the analysis makes stays in use, so looking for cycles often finds nothing."""
    usual = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        if usual[0] != _OBJECTS_BETWEEN_COLLECTIONS:
            gc.set_threshold(*usual)


@_rare_garbage_collection()
def collect_code(spec: RepoSpec, out: Harvest) -> None:
    out.progress("reading source files")
    program = Program(WorkTree(spec.folder), spec.name, spec.code)
    out.progress(f"analysing {counted(len(program.files), 'source file')}")
    written: Counter[type[Row]] = Counter()
    constants: list[FoundConstant] = []
    for row in analyse(program):
        if isinstance(row, FoundConstant):
            constants.append(row)
            continue
        out.add(row)
        if isinstance(row, CodeMetric):
            # A large server counts only the metrics that are asked for.
            out.requests.update(ExpressionRequest(None, name) for name in row.exposed)
        written[type(row)] += not isinstance(row, PublishSite) or row.kind not in ("relay", "task")
    date_constants(spec.folder, constants, partial(reread, program))
    out.extend(constants)
    out.summary = "no source code"
    if written[CodeService]:
        out.add(Coverage(env=None, kind="source files", items=len(program.files)))
        files, sites = (
            counted(len(program.files), "source file"),
            counted(written[PublishSite], "publish site"),
        )
        out.summary = f"{files}, {sites}"
        for name in program.shared(DeclaredWrappers).unused:
            out.add(Unread(repo=spec.name, path=f"[[code.wrappers]] {name}", reason="no call here fits it"))


def analyse(program: Program) -> Iterator[Row]:
    """The rows of every extractor, then the services and what was not read."""
    with PerFile(program) as per_file:
        yield from _across_files(program)
        yield from per_file.rows()
    yield from _inventory(program)


def _across_files(program: Program) -> Iterator[Row]:
    modules = modules_of(extractors)
    for module in modules:
        if hasattr(module, "extract"):
            yield from module.extract(program)
    visitors = [one for one in modules if hasattr(one, "extract_file") and not hasattr(one, "ONE_FILE")]
    for file in program.files.values():
        was_parsed = file.is_parsed
        for module in visitors:
            yield from module.extract_file(program, file)
        if not (was_parsed or file.pinned):
            file.release()


def _inventory(program: Program) -> Iterator[Row]:
    read: dict[Service, list[SourceFile]] = defaultdict(list)
    for file in program.files.values():
        read[file.service].append(file)
    faults = program.refused | {path: file.fault for path, file in program.files.items() if file.fault}
    unread = Counter(map(program.services.of, faults))
    for path, reason in sorted(faults.items()):
        yield Unread(repo=program.repo, path=path, reason=reason, gap=path in program.unopened)
    for service, extensions in program.unsupported.items():
        extension, count = extensions.most_common(1)[0]
        # A stray script does not make its service unknown.
        if count > len(read[service]):
            unread[service] += count
            reason = f"holds {counted(count, f'{extension} file')}, a language that trueup does not read"
            yield Unread(repo=program.repo, path=service.folder or ".", reason=reason)
    for service in sorted({*read, *unread}, key=lambda service: service.folder):
        yield CodeService(
            repo=program.repo,
            service=service.name,
            path=service.folder or ".",
            languages=sorted({file.front.name for file in read[service]}),
            files=len(read[service]),
            unread_files=unread[service],
            kind="library" if service.is_library else "service",
        )
