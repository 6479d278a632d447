"""What surrounds a place in source text: comments, strings, brackets and named blocks."""

import re

_QUOTED = r"""\"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_TRIPLE = r'"""(?s:.*?)(?:"""|\Z)'
_PYTHON_PROSE = re.compile(rf"#.*|{_TRIPLE}|'''(?s:.*?)(?:'''|\Z)|{_QUOTED}")
_BRACED_PROSE = re.compile(rf"//.*|/\*(?s:.*?)(?:\*/|\Z)|{_TRIPLE}|`[^`]*+`|{_QUOTED}")
_SIGN = re.compile(rf"{_QUOTED}|//.*|#\s.*|[][(){{}},;\n]|\Z")
_LONGEST_HEADER = 200
_ASSIGNED = re.compile(r"\b(\w+)['\"]?\s*(?::\s*[\w.<>\[\]]+\s*)?(?::?=(?![=>])|:\s*[{\[])")
_DECLARED = re.compile(
    r"\b(?:class|interface|object|struct|record|enum|def|function|func?)\s+(?:\(.*?\)\s*|<.*?>\s*)?(\w+)"
)
_CALLED = re.compile(r"\b(\w+)\s*(?:<[^(]*>)?\(")
_CONTROL = re.compile(r"(?:}\s*)?(?:if|elif|else|for|foreach|while|switch|when|case|try|catch|except|with)\b")
_KEYWORDS = frozenset(
    {"const", "var", "func", "function", "async", "return", "using", "lock", "Promise", "parseInt"}
)
_NO_HEADER = ("//", "/*", "*", "#", ")", "{", "]")


class Prose:
    """The comments and strings of a file. Ask in order of position: the rest is never scanned."""

    def __init__(self, text: str, language: str) -> None:
        self._rest = (_PYTHON_PROSE if language == "python" else _BRACED_PROSE).finditer(text)
        self._next = next(self._rest, None)

    def around(self, at: int) -> re.Match[str] | None:
        while self._next and self._next.end() <= at:
            self._next = next(self._rest, None)
        return self._next if self._next and self._next.start() <= at else None


class Blocks:
    """The lines that enclose a line, told by indentation. Ask in order of line."""

    def __init__(self, lines: list[str]) -> None:
        self._lines, self._read = lines, 0
        self._open: list[tuple[int, str]] = []

    def around(self, index: int) -> list[str]:
        for line in self._lines[self._read : index + 1]:
            code = line.lstrip()
            if code and not code.startswith(_NO_HEADER):
                indent = len(line) - len(code)
                while self._open and self._open[-1][0] >= indent:
                    self._open.pop()
                self._open.append((indent, code))
        self._read = index + 1
        own = self._lines[index].lstrip()
        return [code[:_LONGEST_HEADER] for _, code in self._open if code != own]


def block_name(header: str) -> str | None:
    """The type, function, variable or call that a line opens."""
    if _CONTROL.match(header):
        return None
    if declared := _DECLARED.search(header):
        return declared[1]
    named = filter(None, (_ASSIGNED.search(header), _CALLED.search(header)))
    first = min(named, key=lambda found: found.start(), default=None)
    return first[1] if first and first[1] not in _KEYWORDS else None


def annotated(lines: list[str], index: int) -> str | None:
    """The name of the function that the annotation on this line belongs to."""
    below = "\n".join(line[:_LONGEST_HEADER] for line in lines[index : index + 12])
    return next(
        (found[2] for found in re.finditer(r"(@)?(?<!\w\.)\b([\w.]++)\(", below) if not found[1]), None
    )


def expressions(text: str, start: int, limit: int, *, is_list: bool) -> list[tuple[int, str]]:
    """The position and text of each argument from `start` on, or of the one expression that starts there."""
    found, depth = [], 0
    for sign in _SIGN.finditer(text, start, start + limit):
        if not sign[0] and sign.end() < len(text):
            break
        mark = sign[0][:1] or "\n"
        depth += (mark in "([{") - (mark in ")]}")
        ends_line = mark in "\n/#" and not is_list
        if depth < 0 or (depth == 0 and (mark in ",;" or ends_line)):
            piece = text[start : sign.start()]
            if piece.strip():
                found.append((sign.start() - len(piece.lstrip()), piece.strip()))
            if depth < 0 or not is_list:
                return found
            start = sign.end()
    return []
