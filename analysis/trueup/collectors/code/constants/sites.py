"""The places in one source file that set a tuning constant, each under a name that survives edits."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import PurePosixPath

from trueup.collectors.code.constants.forms import Setting, settings_at
from trueup.collectors.code.constants.layout import Blocks, Prose, annotated, block_name
from trueup.collectors.code.selection import is_for_a_screen
from trueup.collectors.code.syntax import SourceFile
from trueup.collectors.constants.comments import justification
from trueup.collectors.constants.names import classify, default_unit, looks_secret
from trueup.collectors.constants.sites import Site
from trueup.tables.constants import ConstantKind
from trueup.units import name_words

WORD = re.compile(r"\w+")
_KEY_START = re.compile(r"""["'](?:[\w-]+\.){0,8}""")
_FEW_WORDS = 40
# A longer line is data.
_LONGEST_LINE = 1000
# Worth a closer look: the name is followed by a call, or by a number on that line or after its `=`.
_MAY_BE_SET = re.compile(r"\((?!\))|(?: =\n)?[^\n]{0,100}?(?:\b\d|time\.|PT\d)")
_NOISE = re.compile(
    r"\b(?:animation|debounce|toast|tooltip|typing|fade|hover|scroll|buckets?|histogram|errno|exception)\b"
    r"|^(?:err|e|status|code|http status|sc|exit|state|flag|op)\b|\b(?:unknown|invalid|unset|field number)\b"
    r"|^(?:no|last|current|total|remaining|elapsed|has|is) |\b(?:made|done|at|mask|bit|tag|length|size in)$"
    r"|\b(?:exp base|jitter|factor|multiplier|bytes|interval requests|test|cors)\b|^(?:set )?max age$"
)
_ENUM = re.compile(
    r"\benum\b|\bclass .{0,200}(?:Enum|IntFlag|Choices)\b|(?i:(?:error|status|exit)_?codes?\b)"
)
_COUNTER = re.compile(r"(?:\w+ )?(?:retry|retries|attempts)(?: count| number| num)?")
_HTTP_TIMEOUTS = (408, 504)
_PYTHON_CLIENT = re.compile(r"\b(?:httpx|requests|asyncio|subprocess)\.|\burlopen\(")


def sites_in(file: SourceFile, words: Collection[str], keep: Collection[str] = ()) -> Iterator[Site]:
    """What the file sets under any of these identifiers. Those in `keep` count as justified."""
    found = list(_settings(file, words))
    if not found or is_for_a_screen(file.path, file.text):
        return
    lines = file.text.split("\n")
    blocks, seen = Blocks(lines), Counter[str]()
    index = position = 0
    for start, setting in found:
        index += file.text.count("\n", position, start)
        position = start
        if len(lines[index]) > _LONGEST_LINE:
            continue
        headers = blocks.around(index)
        first = _first_line(lines, index, headers)
        line = index + 1 + file.text.count("\n", start, setting.at)
        lead = lines[index][: start - file.text.rfind("\n", 0, start) - 1]
        if setting.annotation:
            headers = [header for header in headers if not header.startswith("@")]
        scope = [name for name in map(block_name, headers) if name]
        kind = _kind(setting, [*scope[-1:], *WORD.findall(lead)[-1:]] if "{" in lead else scope[-1:])
        if setting.key in keep or justification(lines, line, first):
            if looks_secret(setting.key):
                continue
        elif (
            not kind
            or (setting.annotation and "org.junit" in file.text)
            or _is_noise(setting, [*headers[-1:], lead])
        ):
            continue
        if setting.annotation:
            scope += filter(None, [annotated(lines, index)])
        if not (headers and re.search(r"\b(?:class|object|interface|record|enum) ", headers[0])):
            scope.insert(0, PurePosixPath(file.path).stem)
        name = ".".join(dict.fromkeys([*scope, setting.key]))
        seen[name] += 1
        unit = setting.amount and setting.amount.unit
        if kind == "timeout" and setting.key == "timeout" and _PYTHON_CLIENT.search(lines[index]):
            unit = unit or ("s" if file.front.name == "python" else None)
        yield Site(
            name=name if seen[name] == 1 else f"{name}#{seen[name]}",
            line=line,
            first_line=first,
            text=setting.text,
            value=setting.amount.number if setting.amount else None,
            kind=kind or "other",
            unit=unit or default_unit(setting.meaning, kind or "other"),
            service=file.service.name,
        )


def _settings(file: SourceFile, words: Collection[str]) -> Iterator[tuple[int, Setting]]:
    text, prose, taken = file.text, Prose(file.text, file.front.name), set()
    for start, end in _places(text, words):
        # Most places set nothing, and telling code from comments costs more than finding that out.
        in_code = list(settings_at(text, start, end, quoted=False))
        in_key = list(settings_at(text, start, end, quoted=True)) if text[end] in "\"'" else []
        if in_code or in_key:
            around = prose.around(start)
            is_key = around and around.end() == end + 1 and _KEY_START.fullmatch(text, around.start(), start)
            for setting in in_key if is_key else [] if around else in_code:
                if setting.at not in taken:
                    taken.add(setting.at)
                    yield start, setting


def _places(text: str, words: Collection[str]) -> list[tuple[int, int]]:
    if len(words) > _FEW_WORDS:
        spans = [found.span() for found in WORD.finditer(text) if found[0] in words]
    else:
        spans = sorted(span for word in words for span in _occurrences(text, word))
    return [(start, end) for start, end in spans if _MAY_BE_SET.match(text, end)]


def _occurrences(text: str, word: str) -> Iterator[tuple[int, int]]:
    end = 0
    while (start := text.find(word, end)) >= 0:
        end = start + len(word)
        if not (WORD.match(text, end, end + 1) or (start and WORD.match(text, start - 1, start))):
            yield start, end


def _first_line(lines: list[str], index: int, headers: list[str]) -> int:
    """A comment may stand above the annotations that precede a setting."""
    while index and lines[index - 1].lstrip().startswith("@") and lines[index - 1].strip() not in headers:
        index -= 1
    return index + 1


def _kind(setting: Setting, holders: list[str]) -> ConstantKind | None:
    """`max` says nothing, but `pool: { max: 10 }` does."""
    held = classify(f"{holders[-1]}.{setting.meaning}") if holders else None
    return held if held == "breaker" else classify(setting.meaning) or held


def _is_noise(setting: Setting, context: list[str]) -> bool:
    words = " ".join(name_words(setting.meaning))
    number = setting.amount.number if setting.amount else None
    is_counter = number == 1 and not words.startswith(("max", "default")) and _COUNTER.fullmatch(words)
    return bool(
        (number == 0 and not re.search(r"\bmax (?:retries|attempts)", words))
        or (number in _HTTP_TIMEOUTS and words.endswith("timeout"))
        or is_counter
        # One thread keeps order, and one nanosecond means "at once".
        or (number == 1 and (setting.key == "newFixedThreadPool" or setting.amount == (1, "ns")))
        or _NOISE.search(words)
        or any(map(_ENUM.search, context))
    )
