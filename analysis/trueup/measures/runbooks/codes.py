"""Error codes in documents and in their registry."""

import re
from collections.abc import Iterable, Iterator

from trueup.measures.runbooks.sentences import is_unsettled
from trueup.measures.runbooks.statements import Statement
from trueup.tables.runbooks import NamedCode

_CODE = re.compile(r"[A-Z][A-Z\d]*(?:[_-][A-Z\d]+)+|[A-Z]{1,6}\d{3,6}")
_WORD = re.compile(r"\w+(?:[-.:/]\w+)*")
_CALLED = re.compile(r"(?i)\b(?:error|code|returns?|fails? with|rejected with|raises?|throws?)[ :`\d]{1,8}$")
_COLUMN = re.compile(r"(?i)\W*error[ _-]?codes?\W*$")
_GONE = re.compile(r"(?i)\b(?:removed|retired|deprecated|renamed|replaced|no longer)\b")
_COMMENT = re.compile(r"\s*(?://|#|/?\*|--)")


def codes_named(
    statements: Iterable[Statement], pattern: re.Pattern[str] | None, repo: str, path: str
) -> list[NamedCode]:
    found: dict[str, NamedCode] = {}
    for statement in statements:
        for column, text in statement.cells:
            if is_unsettled(text) or _GONE.search(text):
                continue
            for word in _WORD.finditer(text):
                # `PAY_*` names a family.
                if (pattern or _CODE).fullmatch(word[0]) and not re.match(r"[-_]?\*", text[word.end() :]):
                    new = NamedCode(repo=repo, path=path, line=statement.line, code=word[0])
                    row = found.setdefault(word[0], new)
                    row.certain |= bool(pattern or _COLUMN.match(column))
                    row.called_code |= bool(_CALLED.search(text[: word.start()][-30:]))
    return list(found.values())


def codes_defined(text: str, pattern: re.Pattern[str] | None, *, is_prose: bool) -> Iterator[str]:
    """A code that is only left in a comment is not defined."""
    for line in text.splitlines():
        if is_prose or not _COMMENT.match(line):
            for word in _WORD.findall(line):
                yield from filter((pattern or _CODE).fullmatch, {word, *re.split(r"[.:/]", word)})
