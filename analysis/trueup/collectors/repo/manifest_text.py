"""The documents of a manifest that can be read, and why the others cannot."""

import re
from collections.abc import Iterator
from typing import Any

from trueup.collectors.git.damage import damage
from trueup.collectors.repo.checkout import Unreadable, parse

TEMPLATE_SUFFIXES = (".j2", ".jinja", ".jinja2", ".tpl", ".tmpl", ".gotmpl", ".template", ".tftpl", ".erb")
_TEMPLATE = "not rendered: a template. Save its output and scan that"
# Prometheus' own templates, in annotations, speak of $labels and $value and never open a line or a value.
_TEMPLATE_SYNTAX = re.compile(rb"(?m)\{%|<%|%\{|^[ \t-]*+\{\{|: ++\{\{(?! *\$)|\.Values\b|^[ \t]*+\$\{")
_QUOTED_OR_COMMENT = re.compile(rb"""'[^'\n]*+'|"[^"\n]*+"|(?<!\S)#.*""")
_OPENS = re.compile(rb"(?:\{\{|\{%|%\{)[-~ ]*+(?:if|for|range|with)\b")
_CLOSES = re.compile(rb"(?:\{\{|\{%|%\{)[-~ ]*+end")
# Formatters and people write `#@` too.
_YTT = re.compile(
    rb"(?m)[:-] #@ +\S|^[ \t]*+#@(?:(?:data|overlay|yaml|text|library|assert|schema)/"
    rb"| *+(?:load\(|(?:if|for|def)\b.*:\r?$|\w++ *= ))"
)
_NEXT_DOCUMENT = re.compile(rb"(?m)^(?=---(?:\s|$))")


def readable_documents(data: bytes, path: str) -> Iterator[Any]:
    """Yield each document that parses. Then raise `Unreadable` if there are others."""
    if path.lower().endswith(TEMPLATE_SUFFIXES) or _YTT.search(data):
        raise Unreadable(_TEMPLATE, gap=False)
    try:
        yield from parse(data, path)
        return
    except Unreadable as error:
        first = error
    kept, problems, line = [], [], 0
    for text in _NEXT_DOCUMENT.split(data):
        try:
            parse(text, path, below_line=line)
            kept.append(text)
        except Unreadable as error:
            if not is_template(text, (error.line or line) - line):
                problems.append(error)
            elif len(_OPENS.findall(text)) != len(_CLOSES.findall(text)):
                # The documents that parse may be inside its condition.
                raise Unreadable(_TEMPLATE, gap=False) from None
            else:
                problems.append(Unreadable(_TEMPLATE, gap=False))
            kept.append(b"\n" * text.count(b"\n"))
        line += text.count(b"\n")
    if not problems:
        raise first
    yield from parse(b"".join(kept), path)
    if reason := damage(data):
        raise Unreadable(f"{path} is not read whole: {reason}")
    raise max(problems, key=lambda problem: problem.gap)


def is_template(text: bytes, broken_line: int | None) -> bool:
    """Whether a template's syntax can be why the parser stopped at that line."""
    if damage(text):
        return False
    lines = text.split(b"\n")
    at = broken_line or len(lines)
    bare = _QUOTED_OR_COMMENT.sub(b"", b"\n".join(lines[: at + 1]))
    return bool(_TEMPLATE_SYNTAX.search(bare) or re.search(rb"\{\{|\$\{|<%", b"".join(lines[at - 1 : at])))
