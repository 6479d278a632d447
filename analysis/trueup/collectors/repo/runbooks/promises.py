"""Rows for what a checkout's documents name."""

from collections.abc import Iterator

from trueup.collectors.repo.checkout import Checkout
from trueup.collectors.repo.runbooks.scripts import Scripts
from trueup.collectors.repo.runbooks.signals import signals_in
from trueup.collectors.repo.runbooks.spellings import find_spellings
from trueup.measures.runbooks.kinds import Document
from trueup.tables.promises import DocumentProblem, NamedSignal
from trueup.tables.schema import Row

_RAGGED_REMEDY = r"Give each row a cell for each column, and write a pipe inside a cell as \|"


def find_promises(checkout: Checkout, documents: list[Document], repo: str) -> Iterator[Row]:
    promising = [document for document in documents if document.kind != "other"]
    if not promising:
        return
    scripts = Scripts(checkout, repo)
    signals: dict[tuple[str, int, str], NamedSignal] = {}
    for document in promising:
        for line, problem in document.markdown.problems:
            yield DocumentProblem(
                repo=repo, path=document.path, line=line, problem=f"{problem}. {_RAGGED_REMEDY}"
            )
        if document.kind != "adr":
            yield from scripts.named_in(document)
        for mention in signals_in(document):
            row = NamedSignal(repo=repo, path=document.path, **vars(mention))
            row = signals.setdefault((row.path, row.line, row.name), row)
            row.certain |= mention.certain
            row.wants_alert |= mention.wants_alert
            row.detects = row.detects or mention.detects
    spellings = find_spellings(checkout, {row.name for row in signals.values() if row.certain})
    for row in signals.values():
        row.written_in, row.queried_in = spellings.written.get(row.name), spellings.queried.get(row.name)
        yield row
