"""Find the evidence blocks of a Markdown text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from typing import TYPE_CHECKING

from trueup.errors import UsageError
from trueup.parsers.markdown import parser

if TYPE_CHECKING:
    from markdown_it.token import Token

SUFFIXES = (".md", ".markdown", ".mdx")
MAX_BYTES = 2 * 2**20
MAX_BLOCKS = 200
CLOSER = "<!-- /trueup:evidence -->"
NEWLINE = re.compile(r"\r\n|\r|\n")
_MARKER = re.compile(r"(?<!\\)<!--\s{0,80}(/?)trueup:evidence(?![\w])")
_NUMBERED = re.compile(r"trueup:evidence(\d+)x")
# What may stand before a block inside quotes and lists.
_CONTAINERS = re.compile(r"(?:[ \t>]|(?:[-*+]|\d{1,9}[.)])[ \t])*+")


class BlockError(UsageError):
    """A fault at one line of a document."""

    def __init__(self, line: int, message: str, remedy: str = "") -> None:
        super().__init__(message, remedy)
        self.line = line


@dataclass(frozen=True)
class Block:
    line: int
    # What follows `trueup:evidence` in the opening marker.
    marker: str
    body: str
    in_sentence: bool
    # Where the body starts in the text, and how a line of it begins and ends.
    start: int = 0
    indent: str = ""
    newline: str = "\n"


def decoded(data: bytes) -> str:
    """Return text that `encoded` turns back into the same bytes, whatever they are."""
    if b"trueup:evidence" not in data and b"trueup:evidence" in data.replace(b"\0", b""):
        raise BlockError(1, "the document is UTF-16", "Save it as UTF-8.")
    return data.decode(errors="surrogateescape")


def encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def find_blocks(text: str) -> list[Block]:
    if not _MARKER.search(text):
        return []
    if len(encoded(text)) > MAX_BYTES or len(_MARKER.findall(text)) > 2 * MAX_BLOCKS:
        raise BlockError(1, f"the document is over 2 MiB or {MAX_BLOCKS} blocks", "Split it.")
    markers = _outside_code(text)
    blocks = []
    for index in range(0, len(markers), 2):
        opener, closer = markers[index], next(iter(markers[index + 1 :]), None)
        line = len(NEWLINE.findall(text, 0, opener.start())) + 1
        if opener[1]:
            raise BlockError(line, "this marker closes no block", "Remove it, or open a block above it.")
        end = text.find("-->", opener.end(), closer.start() if closer else len(text))
        if end < 0:
            raise BlockError(line, "this marker does not end", "End it with `-->`.")
        if (
            not closer
            or not closer[1]
            or not text[closer.end() : closer.end() + 90].lstrip().startswith("-->")
        ):
            raise BlockError(line, "this block is not closed", f"Close it with `{CLOSER}`.")
        before = text[max(text.rfind(c, 0, opener.start()) for c in "\r\n\ufeff") + 1 : opener.start()]
        after = NEWLINE.split(text[text.index("-->", closer.end()) + 3 :], maxsplit=1)[0]
        newline = NEWLINE.search(text, opener.start()) or NEWLINE.search(text)
        in_sentence = not _CONTAINERS.fullmatch(before) or bool(after.strip())
        quotes = re.compile(rf"(?:[ \t]*>){{0,{before.count('>')}}}")
        first, *rest = NEWLINE.split(text[opener.end() : end])
        blocks.append(
            Block(
                line=line,
                marker="\n".join([first, *(_without(quotes, each) for each in rest)]),
                body=text[end + 3 : closer.start()],
                in_sentence=in_sentence,
                start=end + 3,
                indent=re.sub(r"[^\t>]", " ", before),
                newline=newline[0] if newline else "\n",
            )
        )
    return blocks


def with_bodies(text: str, bodies: Iterable[tuple[Block, str]]) -> str:
    """Replace the bodies of some blocks, given in order, and nothing else."""
    parts, done = [], 0
    for block, body in bodies:
        parts += [text[done : block.start], body]
        done = block.start + len(block.body)
    return "".join([*parts, text[done:]])


def _without(prefix: re.Pattern[str], line: str) -> str:
    found = prefix.match(line)
    return line[found.end() :] if found else line


def _outside_code(text: str) -> list[re.Match[str]]:
    """The parser gives no offsets within a line, so each marker is numbered and then looked for in code."""
    numbers = count()
    numbered = _MARKER.sub(lambda found: f"{found[0]}{next(numbers)}x", text.removeprefix("\ufeff"))
    in_code = {number for code in _code(parser().parse(numbered)) for number in _NUMBERED.findall(code)}
    return [found for index, found in enumerate(_MARKER.finditer(text)) if str(index) not in in_code]


def _code(tokens: Iterable["Token"]) -> Iterable[str]:
    for token in tokens:
        if token.type in ("fence", "code_block", "code_inline"):
            yield f"{token.info} {token.content}"
        yield from _code(token.children or ())
