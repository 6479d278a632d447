"""A Markdown text as passages, tables and code blocks, each with its line and the headings above it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(.*?)\n(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_UNDER_HEADER = re.compile(r"^[ |:]*-[- :]*\|[-| :]*$", re.MULTILINE)
_FIELD_LABEL = re.compile(
    r"\s*(?:\*\*|__)?[A-Z][A-Za-z ]{1,30}(?::(?:\*\*|__)|(?:\*\*|__):)|\s*[A-Z][a-z]+: "
)
_LINE_BREAK_TAG = re.compile(r"<br\s*/?>", re.IGNORECASE)


@dataclass(frozen=True)
class Span:
    """A code span, or a link's target. `start` and `end` are offsets in the passage's text."""

    text: str
    line: int
    start: int
    end: int


@dataclass(frozen=True)
class Passage:
    """A paragraph, list item, heading or cell. `text` keeps its backticks, but no other or struck markup."""

    text: str
    line: int
    headings: tuple[str, ...]
    spans: tuple[Span, ...] = ()
    links: tuple[Span, ...] = ()
    is_heading: bool = False
    # Of a list item: the paragraph or item that the list stands under.
    lead: str = ""


@dataclass(frozen=True)
class TableRow:
    """There is a cell for each column. In a `ragged` row they may stand under the wrong ones."""

    line: int
    cells: tuple[Passage, ...]
    ragged: bool


@dataclass
class Table:
    line: int
    headings: tuple[str, ...]
    columns: tuple[str, ...] = ()
    rows: list[TableRow] = field(default_factory=list)


@dataclass(frozen=True)
class CodeBlock:
    """`line` is that of the first line of code, and `lead` the paragraph before the block."""

    text: str
    line: int
    headings: tuple[str, ...]
    language: str
    lead: str


@dataclass
class Markdown:
    """`passages` holds what stands outside tables. `problems` are the lines of ragged tables, with why."""

    front_matter: str = ""
    passages: list[Passage] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    blocks: list[CodeBlock] = field(default_factory=list)
    problems: list[tuple[int, str]] = field(default_factory=list)

    @property
    def title(self) -> str:
        return next((passage.text for passage in self.passages if passage.is_heading), "")

    def cells(self) -> Iterator[Passage]:
        return (cell for table in self.tables for row in table.rows for cell in row.cells)


def read_markdown(text: str) -> Markdown:
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")).replace("\xa0", " ")
    found = Markdown()
    if front := _FRONT_MATTER.match(text):
        found.front_matter = front[1]
        text = "\n" * front[0].count("\n") + text[front.end() :]
    lines, tokens = text.split("\n"), parser().parse(text)
    outline: dict[str, str] = {}
    headings: tuple[str, ...] = ()
    cells: list[Passage] = []
    leads: list[str] = []
    line, last = 1, ""
    for index, token in enumerate(tokens):
        line = token.map[0] + 1 if token.map else line
        opener = tokens[index - 1]
        if token.type == "inline" and opener.tag in ("th", "td"):
            cells.append(_passage(token, line, headings))
        elif token.type == "inline" and opener.type == "heading_open":
            outline = {tag: title for tag, title in outline.items() if tag < opener.tag}
            outline[opener.tag] = _passage(token, line, ()).text
            headings, last = tuple(outline.values()), ""
            found.passages.append(_passage(token, line, headings, is_heading=True))
        elif token.type == "inline":
            found.passages.append(_passage(token, line, headings, lead=leads[-1] if leads else ""))
            last = found.passages[-1].text
            if "\n" in token.content and _UNDER_HEADER.search(token.content):
                found.problems.append((line, "the table's header and the line under it differ in columns"))
        elif token.tag in ("ul", "ol"):
            leads = [*leads, last] if token.nesting > 0 else leads[:-1]
        elif token.type in ("fence", "code_block"):
            language = token.info.strip().partition(" ")[0].lower()
            found.blocks.append(
                CodeBlock(token.content, line + (token.type == "fence"), headings, language, last)
            )
        elif token.type == "table_open":
            found.tables.append(Table(line, headings))
        elif token.type == "tr_close":
            _add_row(found, tuple(cells), lines)
            cells = []
    return found


@cache
def parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable(["table", "strikethrough"])


def _add_row(found: Markdown, cells: tuple[Passage, ...], lines: list[str]) -> None:
    table, line = found.tables[-1], cells[0].line
    if not table.columns:
        table.columns = tuple(cell.text for cell in cells)
        return
    # The parser pads and cuts rows without a word, so the cells are counted as written.
    written = len(
        _CELL_BORDER.split(lines[line - 1].lstrip("> \t").rstrip().removeprefix("|").removesuffix("|"))
    )
    table.rows.append(TableRow(line, cells, ragged=written != len(cells)))
    if written != len(cells):
        found.problems.append((line, f"the row has {written} cells and its table has {len(cells)} columns"))


def _passage(
    inline: "Token", first_line: int, headings: tuple[str, ...], *, is_heading: bool = False, lead: str = ""
) -> Passage:
    text, line, struck = "", first_line, 0
    spans: list[Span] = []
    links: list[Span] = []
    target, link_start = "", 0
    sources = inline.content.split("\n")
    for child in inline.children or ():
        if child.type in ("softbreak", "hardbreak"):
            line += 1
            # Fields are often written one to a line, with no blank line between.
            text += "\n" if _FIELD_LABEL.match(sources[min(line - first_line, len(sources) - 1)]) else " "
        elif child.tag == "s":
            struck += child.nesting
        elif struck:
            continue
        elif child.type == "code_inline":
            spans.append(Span(child.content, line, len(text), len(text) + len(child.content) + 2))
            text += f"`{child.content}`"
        elif child.type == "link_open":
            target, link_start = str(child.attrs["href"]), len(text)
        elif child.type == "link_close":
            links.append(Span(target, line, link_start, len(text)))
        elif child.type == "text":
            text += child.content
        elif child.type == "html_inline" and _LINE_BREAK_TAG.fullmatch(child.content):
            text += "; "
    return Passage(text, first_line, headings, tuple(spans), tuple(links), is_heading, lead)
