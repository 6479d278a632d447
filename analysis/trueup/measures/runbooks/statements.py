"""A document as the rows and sentences that can each state something."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from trueup.measures.runbooks.kinds import Document, detection_column, promises_under

# Past this a row or a sentence is pasted data, and pairing its numbers with its names would be quadratic.
MAX_STATEMENT = 2000
_SENTENCE_END = re.compile(
    r"(?<!e\.g\.)(?<!i\.e\.)(?<=[.!?])\s++(?=[A-Z`])|(?<!\s)\s++(?=[A-Z][a-z]+: )(?<![a-z] )"
)


@dataclass(frozen=True)
class Statement:
    """A table's row as (column, cell) pairs, or a sentence as one pair with no column."""

    line: int
    headings: tuple[str, ...]
    cells: tuple[tuple[str, str], ...]
    in_catalogue: bool = False

    @property
    def is_row(self) -> bool:
        return len(self.cells) > 1

    @property
    def text(self) -> str:
        return " | ".join(text for _, text in self.cells)

    @property
    def heading(self) -> str:
        return self.headings[-1] if self.headings else ""

    def cell(self, column: str) -> str | None:
        """The first cell whose column's name matches a pattern."""
        return next((text for name, text in self.cells if re.search(column, name, re.IGNORECASE)), None)


def statements_in(document: Document) -> list[Statement]:
    """In order of lines. Ragged rows are left out, as `document_problems` reports them."""
    found = (one for one in _statements(document) if len(one.text) <= MAX_STATEMENT)
    return sorted(found, key=lambda one: one.line)


def promising(statements: list[Statement], document: Document) -> list[Statement]:
    return [one for one in statements if promises_under(one.headings, document.kind)]


def _statements(document: Document) -> Iterator[Statement]:
    for table in document.markdown.tables:
        in_catalogue = detection_column(table) is not None
        for row in table.rows:
            if not row.ragged:
                cells = tuple(zip(table.columns, (cell.text for cell in row.cells), strict=True))
                yield Statement(row.line, table.headings, cells, in_catalogue)
    for passage in document.markdown.passages:
        for line, text in enumerate(passage.text.split("\n"), passage.line):
            for sentence in _SENTENCE_END.split(text):
                yield Statement(line, passage.headings, (("", sentence),))
