"""Confine queries to one cluster's series, on a server that holds many.

Matchers are put into the text, since the parser's printing does not escape strings.
"""

import re
from collections.abc import Mapping

from trueup.parsers.promql import STRING, literal_pattern
from trueup.parsers.selectors import Matcher, Selector

# What a central ruler computes may have lost the scope's labels, and then belongs to every cluster.
COMPUTED = ".*:.*|ALERTS|ALERTS_FOR_STATE"
_TOKEN = re.compile(
    rf"""(?P<blank>\s+|\#[^\n]*)
    |(?P<grouping>(?i:by|without|on|ignoring|group_left|group_right)\s*\((?:{STRING}|[^)"'`])*+\))
    |(?P<value>{STRING}|\[[^\]]*\]|\.?\d[\w.]*|(?i:inf|nan)(?![\w:])|\))
    |(?P<call>(?!(?i:and|or|unless|atan2)\b)\w+(?=\s*\(|\s+(?i:by|without)\s*\())
    |(?P<modifier>(?i:bool|group_left|group_right)(?![\w:]))
    |(?P<name>[a-zA-Z_:][\w:]*)?(?:\s*\{{(?P<matchers>(?:{STRING}|[^}}"'`])*+)\}})?(?<=\S)(?P<selector>)
    """,
    re.VERBOSE,
)


def matchers_text(scope: Mapping[str, str], or_absent: bool = False) -> str:
    def matcher(label: str, value: str) -> Matcher:
        if or_absent:
            return Matcher(label, "=~", literal_pattern(value) + "|")
        return Matcher(label, "=", value)

    return ",".join(str(matcher(label, value)) for label, value in sorted(scope.items()))


def scoped(query: str, scope: Mapping[str, str]) -> str:
    """The query with the scope's matchers in each of its selectors."""
    if not scope:
        return query
    parts, at, after_operand = [], 0, False
    while at < len(query):
        token = _TOKEN.match(query, at)
        text, kind = (token[0], token.lastgroup) if token and token[0] else (query[at], "sign")
        if token and kind == "selector":
            name = token["name"] or ""
            if after_operand and name:
                # An operator such as `or`, whatever follows it.
                text, kind = name, "sign"
            else:
                added = matchers_text(scope, or_absent=bool(re.fullmatch(COMPUTED, name)))
                own = (token["matchers"] or "").strip()
                parts.append(f"{name}{{{added}{',' if own else ''}{own}}}")
        if kind != "selector":
            parts.append(text)
        if kind not in ("blank", "grouping"):
            after_operand = kind in ("value", "selector")
        at += len(text)
    return "".join(parts)


def selects_elsewhere(selector: Selector, scope: Mapping[str, str]) -> bool:
    return any(one.label in scope and one.rejects(scope[one.label]) for one in selector.matchers)


def labelled_elsewhere(labels: Mapping[str, str] | None, scope: Mapping[str, str]) -> bool:
    """A label that is absent, or is a template, may be anyone's."""
    given = ((wanted, str((labels or {}).get(label, wanted))) for label, wanted in scope.items())
    return any(value != wanted and "{{" not in value for wanted, value in given)
