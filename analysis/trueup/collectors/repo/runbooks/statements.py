"""The figures, error codes, recovery objectives and failure modes that a checkout's documents state."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from trueup.collectors.repo.checkout import Checkout, Unreadable
from trueup.config.runbooks import ErrorCodes
from trueup.config.sources import RepoSpec
from trueup.decoding import text_of
from trueup.measures.runbooks.codes import codes_defined, codes_named
from trueup.measures.runbooks.kinds import Document, detection_column, is_left_out, promises_under
from trueup.measures.runbooks.recovery import drill_named, drills_in, objectives_in
from trueup.measures.runbooks.settings import settings_in
from trueup.measures.runbooks.statements import promising, statements_in
from trueup.measures.runbooks.thresholds import thresholds_in
from trueup.parsers.markers import SUFFIXES
from trueup.tables.runbooks import FailureMode, RecoveryDrill, RegisteredCode
from trueup.tables.schema import Row


def find_statements(checkout: Checkout, documents: list[Document], spec: RepoSpec) -> Iterator[Row]:
    repo, registry = spec.name, spec.error_codes
    dated = set()
    for document in documents:
        statements = statements_in(document)
        promises = promising(statements, document)
        for drill in drills_in(statements, repo, document.path):
            dated.add(document.path)
            yield drill
        yield from objectives_in(promises, document, repo)
        if document.kind == "other":
            continue
        for statement in promises:
            yield from thresholds_in(statement, repo, document.path)
            yield from settings_in(statement, repo, document.path)
        codes = codes_named(promises, registry.pattern if registry else None, repo, document.path)
        yield from (code for code in codes if registry or code.certain)
        yield from _failure_modes(document, repo)
    for path in checkout.paths:
        if (day := drill_named(path)) and path not in dated and not is_left_out(path):
            yield RecoveryDrill(repo=repo, path=path, held_on=day)
    if registry:
        yield from _registered(checkout, registry, repo)


def _failure_modes(document: Document, repo: str) -> Iterator[FailureMode]:
    for table in document.markdown.tables:
        if detection_column(table) is None or not promises_under(table.headings, document.kind):
            continue
        stage_at = _column(table.columns, r"(?:stage|phase)\b")
        mode_at = _column(table.columns, r"(?:failure|mode|scenario|fault)\b") or 0
        stage = table.headings[-1] if table.headings else document.path
        for row in table.rows:
            # A blank Stage cell continues the one above.
            stage = stage if stage_at is None else row.cells[stage_at].text or stage
            mode = row.cells[mode_at].text
            yield FailureMode(
                repo=repo, path=document.path, line=row.line, stage=stage, mode=mode, ragged=row.ragged
            )


def _column(columns: tuple[str, ...], name: str) -> int | None:
    return next((at for at, column in enumerate(columns) if re.match(name, column, re.IGNORECASE)), None)


def _registered(checkout: Checkout, registry: ErrorCodes, repo: str) -> Iterator[RegisteredCode]:
    for glob in registry.registry:
        paths = [path for path in checkout.paths if fnmatchcase(path, glob.removeprefix("./"))]
        if not paths:
            yield RegisteredCode(repo=repo, registry=glob, problem=f"no file matches {glob}")
        for path in paths:
            try:
                text = text_of(checkout.read(path))
                if "\0" in text:
                    raise Unreadable(f"{path} is not UTF-8. Save it as UTF-8")
            except Unreadable as error:
                yield RegisteredCode(repo=repo, registry=glob, path=path, problem=str(error))
                continue
            codes = sorted(set(codes_defined(text, registry.pattern, is_prose=path.endswith(SUFFIXES))))
            yield RegisteredCode(repo=repo, registry=glob, path=path)
            for code in codes:
                yield RegisteredCode(repo=repo, registry=glob, path=path, code=code)
