"""The parts of a document, each as Markdown. `templates/review.html` writes them as HTML."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from trueup.reports import text
from trueup.reports.drawing import render
from trueup.reports.tabular import as_html, as_markdown
from trueup.store.sandbox import Answer

MAX_ROWS = 25
# Only after a space: a link that a renderer finds in the text would swallow the opening backtick.
_CODE = re.compile(r"(?<![^ ])`([^`]+)`(?!`)")


@dataclass(frozen=True)
class Heading:
    words: str
    level: int = 2
    starts_page: bool = False

    def markdown(self) -> str:
        return f"{'#' * self.level} {text.markdown(self.words)}"


@dataclass(frozen=True)
class Paragraph:
    words: str
    note: bool = False

    def markdown(self) -> str:
        return text.markdown(self.words)


@dataclass(frozen=True)
class Verdict:
    """The one sentence to take away, and why."""

    lead: str
    rest: str
    # `better`, `worse` or `neither`.
    tone: str

    def markdown(self) -> str:
        return f"**{text.markdown(self.lead)}** {text.markdown(self.rest)}"


@dataclass(frozen=True)
class Figures:
    figures: dict[str, int]

    def markdown(self) -> str:
        return Table(list(self.figures), [tuple(self.figures.values())]).markdown()


@dataclass(frozen=True)
class Sentences:
    """Each with a lead in bold."""

    entries: list[tuple[str, str]]

    def markdown(self) -> str:
        return "\n".join(f"- **{text.markdown(lead)}** {_markdown(rest)}" for lead, rest in self.entries)


@dataclass(frozen=True)
class Steps:
    """Numbered entries: a title, then lines under it."""

    entries: list[list[str]]

    def markdown(self) -> str:
        return "\n".join(
            f"{number}. **{text.markdown(title)}**" + "".join(f"\n   - {_markdown(line)}" for line in rest)
            for number, (title, *rest) in enumerate(self.entries, 1)
        )


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: list[tuple[Any, ...]]
    # Its first and last columns hold long names, which may break anywhere.
    wide: bool = False

    @property
    def answer(self) -> Answer:
        return Answer(self.columns, self.rows)

    def markdown(self) -> str:
        return as_markdown(self.answer).rstrip()


@dataclass(frozen=True)
class Chart:
    """Markdown gets the figures, so that it too is one file."""

    draw: Callable[[], str]
    figures: Table

    def markdown(self) -> str:
        return self.figures.markdown()


Block = Heading | Paragraph | Verdict | Figures | Sentences | Steps | Table | Chart


def table(
    columns: list[str], rows: list[tuple[Any, ...]], wide: bool = False, most: int | None = None
) -> Iterator[Block]:
    """Nothing for no rows, and a note where some are left out."""
    most = most or MAX_ROWS
    if rows:
        yield Table(columns, rows[:most], wide)
    if len(rows) > most:
        yield Paragraph(f"These are the first {most} of {len(rows):,}.", note=True)


def _spans(words: str) -> list[str]:
    """Prose and code in turn."""
    return _CODE.split(text.printable(words))


def _markdown(words: str) -> str:
    """Escape all but code spans, in which nothing is markup."""
    parts = _spans(words)
    return "".join(f"`{part}`" if index % 2 else text.markdown(part) for index, part in enumerate(parts))


def html_page(title: str, blocks: list[Block]) -> str:
    named = [(type(block).__name__, block) for block in blocks]
    return render("review.html", title=title, blocks=named, spans=_spans, table=as_html)


def markdown_page(title: str, blocks: list[Block]) -> str:
    return "\n\n".join(block.markdown() for block in (Heading(title, 1), *blocks)) + "\n"
