"""Rows of `found_constants`. The index of identifiers says which files to look at, and nothing is parsed."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from trueup.collectors.code.constants.forms import KNOWN_WORDS
from trueup.collectors.code.constants.sites import WORD, sites_in
from trueup.collectors.code.program import Program
from trueup.collectors.code.syntax import SourceFile
from trueup.collectors.constants.names import classify
from trueup.collectors.constants.sites import constants_in
from trueup.decoding import text_with_lf
from trueup.tables.constants import FoundConstant

# Part of every name that is worth classifying, which costs far more.
_CLUES = (
    "timeout", "live", "retr", "tries", "backoff", "back_off", "attempts", "deadline", "ttl", "expir", "life",
    "max", "retention", "interval", "poll", "refresh", "pool", "conns", "connections", "thread", "worker",
    "concurren", "breaker", "circuit", "grace", "cachedur",
)  # fmt: skip
_NOT_A_SETTING = re.compile(r"(?:Exception|Error|_DOC|_CONFIG|_PROP)$|^(?:get|is|has|maybe)[A-Z]")
# Words that tune something only inside options that a file with the clue may hold.
_IN_OPTIONS = {
    "pool": re.compile(r"max|min"),
    "retry": re.compile(r"delay|limit"),
    "backoff": re.compile(r"delay"),
    "breaker": re.compile(r"\w*(?:[tT]hreshold|Ratio|Duration|Window|NumberOf|Throughput|MaxRequests)\w*"),
}
_JUSTIFIED = re.compile(r"measured[\s:]|trueup:(?!\s*(?:ephemeral|idempotent))")


def extract(program: Program) -> Iterator[FoundConstant]:
    words: dict[SourceFile, set[str]] = defaultdict(set)
    for word in _tuning(program.vocabulary):
        for file in program.mentioning(word):
            words[file].add(word)
    for word in ("measured", "Measured", "trueup"):
        for file in program.mentioning(word):
            words[file] |= _justified_words(file.text)
    for clue, pattern in _IN_OPTIONS.items():
        if holders := program.holding(clue):
            for word in filter(pattern.fullmatch, program.vocabulary):
                for file in holders.intersection(program.mentioning(word)):
                    words[file].add(word)
    for file in sorted(words, key=lambda file: file.path):
        yield from constants_in(sites_in(file, words[file]), file.text, file.path, program.repo)


def reread(program: Program, path: str, data: bytes) -> Iterator[FoundConstant]:
    """The constants in an older version of a file. A value may be older than its justification."""
    text = text_with_lf(data)
    today = program.files[path]
    lowered, present = text.lower(), set(WORD.findall(text))
    justified = _justified_words(today.text)
    words = _tuning(present) | justified
    for clue, pattern in _IN_OPTIONS.items():
        if clue in lowered:
            words.update(filter(pattern.fullmatch, present))
    sites = sites_in(replace(today, text=text), words, keep=justified)
    return constants_in(sites, text, path, program.repo)


def _tuning(words: Iterable[str]) -> set[str]:
    lowered = [(word.lower(), word) for word in words]
    likely = {word for clue in _CLUES for lower, word in lowered if clue in lower}
    return {word for word in likely if not _NOT_A_SETTING.search(word) and classify(word)} | KNOWN_WORDS


def _justified_words(text: str) -> set[str]:
    """Any name may carry a justification: those on its line, and on the first lines of code below."""
    lines = text.split("\n")
    near = (lines[at : at + 6] for at, line in enumerate(lines) if _JUSTIFIED.search(line.lower()))
    return {word for part in near for word in WORD.findall("\n".join(part))}
