"""The scripts that a runbook names, and whether the checkout holds them."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import unquote

from trueup.collectors.repo.checkout import Checkout
from trueup.collectors.repo.runbooks.documents import is_document
from trueup.measures.runbooks.kinds import Document, promises_under
from trueup.measures.runbooks.sentences import around, is_hedged
from trueup.parsers.markdown import CodeBlock, Passage
from trueup.tables.promises import NamedScript

_MAX_COMMAND = 2000
_SHELLS = ("", "sh", "bash", "shell", "zsh", "console", "shell-session", "terminal", "powershell", "pwsh")
_EXTENSION = r"\.(?:sh|bash|zsh|ps1|py|rb|pl|sql|[mc]?js|ts)"
_FOLDERS = r"(?:scripts?|bin|hack|tools|ops)"
_PATH = r"(?:[\w.-]+/)*[\w.-]*\w"
_STARTED = re.compile(
    r"(?:^|&&|[;|]|\$\()\s*(?:[$>%] )?(?:sudo |time |[A-Z_]+=\S* )*+"
    r"(?P<runner>(?:(?:ba|z)?sh|source|python3?|ruby|perl|node|(?:npx )?(?:tsx|ts-node)|pwsh|uv run"
    rf"|psql .{{0,200}}?-f) (?:-[a-z] )?)?(?P<path>{_PATH})(?=$|[\s;)])"
)
_CD = re.compile(r"(?:^|[\s;&(])(?:cd|pushd) +([^\s;&)]+)")
_REMOTE = re.compile(r"\b(?:ssh|(?:kubectl|oc|docker|podman)\b.{0,200}\b(?:exec|rsh|debug|run -it))\b")
_FETCHES = re.compile(r"(?i)\b(?:clone|tar -?x\w*|unzip) ")
_NAMES_A_REPOSITORY = re.compile(
    r"(?i)(?<![\w-])(?!(?:the|this|our|git|a|helm|from|in|of)\b)[\w`-]{1,80} (?:repo|repository)\b(?! root)"
)
_OPENS_A_SHELL = re.compile(
    r"(?i)^\W*ssh \S+$|\bssh (?:in)?to\b|\b(?:exec|rsh|debug)\b.{0,200}[ /](?:ba)?sh$"
)
_MAKES = re.compile(r"(?i)\b(?:curl|wget|tee|creat\w+|sav\w+|download\w*|generat\w+|build|copy|cp)\b|> ?\S")
_PLACEHOLDER = re.compile(r"(?i)path/to|(?:^|[/_-])(?:my|your|foo|example|xxx+|name)[-_./]|\.\.\.|YYYY")


@dataclass(frozen=True)
class _Named:
    line: int
    script: str
    headings: tuple[str, ...]
    is_link: bool = False
    # The folder of the last `cd` before it.
    folder: str = ""


class _Line(NamedTuple):
    number: int
    text: str
    headings: tuple[str, ...]


class Scripts:
    def __init__(self, checkout: Checkout, repo: str) -> None:
        self._checkout, self._repo = checkout, repo
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in checkout.paths:
            self._by_name[posixpath.basename(path)].append(path)
        self._folders = {posixpath.dirname(path) for path in checkout.paths}
        self._tops = {path.partition("/")[0] for path in checkout.paths}
        self._holds_code = not all(is_document(path) or "." not in path[1:] for path in checkout.paths)

    def named_in(self, document: Document) -> Iterator[NamedScript]:
        first: dict[str, _Named] = {}
        for named in sorted(_named(document), key=lambda named: named.line):
            if promises_under(named.headings, document.kind) and not _PLACEHOLDER.search(named.script):
                first.setdefault(posixpath.normpath(posixpath.join(named.folder, named.script)), named)
        lines = _lines(document) if first else []
        elsewhere = _ways_out(lines)
        for script, named in first.items():
            row = NamedScript(repo=self._repo, path=document.path, line=named.line, script=script)
            row.found_at = self._find(script, named, posixpath.dirname(document.path))
            if not row.found_at:
                row.namesake = next(iter(self._by_name.get(posixpath.basename(script), ())), None)
                row.doubt = self._doubt(script, named, document, lines, elsewhere)
            yield row

    def _find(self, script: str, named: _Named, beside: str) -> str | None:
        for written in (script,) if named.is_link else (script, posixpath.normpath(named.script)):
            for folder in ("", beside):
                path = posixpath.normpath(posixpath.join(folder, written)).lstrip("/")
                # On disk, since git may ignore a script that a build makes.
                if not path.startswith("..") and self._exists(path):
                    return path
            # The reader may be meant to stand in any folder.
            tail = "/" + re.sub(r"^(?:\.\./)+", "", written)
            for path in () if named.is_link else self._by_name.get(posixpath.basename(written), ()):
                if f"/{path}".endswith(tail):
                    return path
        return None

    def _exists(self, path: str) -> bool:
        try:
            return (self._checkout.folder / path).exists()
        except OSError:
            return False

    def _doubt(
        self,
        script: str,
        named: _Named,
        document: Document,
        lines: list[_Line],
        elsewhere: dict[tuple[str, ...], int],
    ) -> str | None:
        beside = posixpath.dirname(document.path)
        if posixpath.normpath(posixpath.join(beside, script)).startswith(".."):
            return "it lies outside the scanned folder"
        if named.is_link:
            return None
        name, folder = posixpath.basename(script), posixpath.dirname(script)
        if any(name in text and _MAKES.search(text.partition(name)[0]) for _, text, _ in lines):
            return "the document may have the reader make or fetch it"
        for depth in range(3):
            if (line := elsewhere.get(named.headings[:depth])) and line <= named.line:
                return f"line {line} may lead to another repository or machine"
        if not folder:
            return "the document does not say which folder it is in"
        is_ours = (
            script.partition("/")[0] in self._tops
            or posixpath.normpath(posixpath.join(beside, folder)) in self._folders
            or (self._holds_code and re.fullmatch(r"scripts?", folder))
        )
        if not is_ours:
            return f"this repository has no folder {folder}"
        return "a build may make it" if "." not in name and "bin" in folder.split("/") else None


def _named(document: Document) -> Iterator[_Named]:
    for passage in (*document.markdown.passages, *document.markdown.cells()):
        yield from _in_passage(passage)
    folder, section = "", None
    for block in document.markdown.blocks:
        if block.language in _SHELLS and not is_hedged(block.lead):
            folder, section = folder if block.headings == section else "", block.headings
            named, folder = _in_block(block, folder)
            yield from named


def _in_passage(passage: Passage) -> Iterator[_Named]:
    for link in passage.links:
        target = unquote(re.split(r"[#?]", link.text)[0])
        if re.fullmatch(rf"/?{_PATH}", target) and re.search(rf"{_EXTENSION}$", target):
            yield _Named(link.line, target, passage.headings, is_link=True)
    for span in passage.spans:
        is_label = any(link.start <= span.start < link.end for link in passage.links)
        if not is_label and not is_hedged(" ".join(around(passage.text, span))):
            cd = _CD.search(span.text)
            for script in _scripts(span.text):
                yield _Named(span.line, script, passage.headings, folder=cd[1] if cd else "")


def _in_block(block: CodeBlock, folder: str) -> tuple[list[_Named], str]:
    named, lines = [], block.text.split("\n")
    # Where commands have a prompt, the other lines are their output.
    prompted = any(line.startswith("$ ") for line in lines)
    for offset, line in enumerate(lines):
        if line.lstrip().startswith("#") or (prompted and not line.startswith("$ ")):
            continue
        if cd := _CD.search(line):
            folder = posixpath.join(folder, cd[1].strip("\"'"))
        above = lines[offset - 1].lstrip() if offset else ""
        if not is_hedged(f"{above if above.startswith('#') else ''} {line.partition(' #')[2]}"):
            named += [
                _Named(block.line + offset, one, block.headings, folder=folder) for one in _scripts(line)
            ]
    return named, folder


def _scripts(command: str) -> Iterator[str]:
    if len(command) > _MAX_COMMAND or _REMOTE.search(command):
        return
    for started in _STARTED.finditer(command):
        path = started["path"]
        if re.search(rf"\w{_EXTENSION}$", path):
            # Source files are named in passing; only what is run, or kept with the scripts, is a script.
            is_run = started["runner"] or path.startswith("./") or re.search(rf"(?:^|/){_FOLDERS}/", path)
            is_host = re.match(r"[\w-]+(?:\.[\w-]+)+/", path)
            if (is_run or ("/" in path and path.endswith((".sh", ".ps1")))) and not is_host:
                yield path
        elif re.fullmatch(rf"\./{_FOLDERS}/[\w/-]+|(?:scripts?|bin)/[\w-]+", path):
            yield path


def _lines(document: Document) -> list[_Line]:
    markdown = document.markdown
    lines = [_Line(one.line, one.text, one.headings) for one in (*markdown.passages, *markdown.cells())]
    for block in markdown.blocks:
        lines += [_Line(*line, block.headings) for line in enumerate(block.text.split("\n"), block.line)]
    return lines


def _ways_out(lines: list[_Line]) -> dict[tuple[str, ...], int]:
    """By section, the first line that leads to other code or a remote shell. `()` is the whole document."""
    first: dict[tuple[str, ...], int] = {}
    for line in sorted(lines):
        is_preamble = re.search(r"(?i)prereq|requirement|before you|set ?up", "".join(line.headings[-1:]))
        if _FETCHES.search(line.text):
            first.setdefault((), line.number)
        elif _NAMES_A_REPOSITORY.search(line.text) or _OPENS_A_SHELL.search(line.text):
            first.setdefault(() if is_preamble else line.headings[:2], line.number)
    return first
