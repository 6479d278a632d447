"""Turn a query with Grafana's variables into PromQL that returns something whenever the original could."""

import re
from dataclasses import dataclass
from functools import lru_cache

from trueup.parsers.promql import HOLE, MAX_LENGTH, STRING, Unparseable
from trueup.parsers.selectors import Selector, selectors_in

# `$1` and `${1}` belong to label_replace().
VARIABLE = re.compile(r"\$(?!\d+\b)(\w+)|\$\{(?!\d+\})(\w+)(?:[.:][^${}]*)?\}|\[\[(\w+)(?::\w+)?\]\]")
_PIECE = re.compile(rf"""(?s){STRING}|#[^\n]*|\{{(?:{STRING}|[^{{}}"'`])*+\}}""")
_MATCHER = re.compile(rf"(?s)(?:(\w++|{STRING})\s*(=~|!~|!=|=|{HOLE})\s*)?({STRING}|\w++)")
_KEPT = re.compile(r"\0(\d+)\0")
_LABEL_LIST = r"\b(?i:by|without|on|ignoring|group_left|group_right)\s*\([^()]*\)"
_WORD_WITH_HOLE = rf"(?<![\w:.])(?=[\w:.]*?{HOLE})[\w:.]++"
_KEYWORDS = frozenset({"and", "or", "unless", "bool", "offset", "by", "without", "group_left", "group_right"})
# What a variable may stand for where a function is called, and where it stands alone.
_GUESSES = [(call, alone) for alone in ("time()", HOLE, "") for call in ("sum", "rate")]
_LABEL_VALUES = re.compile(r"(?s)label_values\((?:(.+),)?[^,]*\)")
_QUERY_RESULT = re.compile(r"(?s)(?:query_result|label_names)\((.*)\)")


@dataclass(frozen=True)
class Resolution:
    # None when there is a problem.
    promql: str | None
    metrics: tuple[str, ...] = ()
    name_patterns: tuple[str, ...] = ()
    problem: str | None = None


def variable_query(text: str) -> str:
    """The PromQL inside a variable's query; empty for one that lists names of labels or metrics."""
    text = text.strip()
    if found := _LABEL_VALUES.fullmatch(text) or _QUERY_RESULT.fullmatch(text):
        return (found[1] or "").strip()
    return "" if text.startswith("metrics(") else text


@lru_cache(maxsize=4096)
def resolve(expr: str) -> Resolution:
    if len(expr) > MAX_LENGTH:
        return Resolution(None, problem=f"the query is longer than {MAX_LENGTH:,} characters")
    kept: list[str] = []

    def set_aside(piece: re.Match[str]) -> str:
        if piece[0].startswith("#"):
            return ""
        kept.append(_fixed_matchers(piece[0]) if piece[0].startswith("{") else piece[0])
        return f"\0{len(kept) - 1}\0"

    skeleton = _fixed_modifiers(_PIECE.sub(set_aside, VARIABLE.sub(HOLE, expr.replace("\0", ""))))
    complaints = []
    for guess in dict.fromkeys(_filled(skeleton, call, alone) for call, alone in _GUESSES):
        promql = _KEPT.sub(lambda number: kept[int(number[1])], guess).strip()
        try:
            selectors = selectors_in(promql)
        except Unparseable as error:
            complaints.append(str(error).replace(HOLE, "$variable"))
            continue
        if selectors or HOLE not in skeleton:
            return _resolution(promql, selectors)
    # Its metrics must not look unused, so every word that could name one counts.
    words = re.findall(r"(?<![\w:.\0])[a-zA-Z_:][\w:]*+(?!\s*\()", re.sub(_LABEL_LIST, "()", skeleton))
    named = _resolution("", {Selector(word) for word in words if word.lower() not in _KEYWORDS})
    problem = f"the query does not parse: {complaints[0]}" if complaints else "the query is only variables"
    return Resolution(None, named.metrics, named.name_patterns, problem)


def _fixed_matchers(braces: str) -> str:
    """Drop each matcher that holds a variable, unless it gives the metric's name."""
    if HOLE not in braces:
        return braces
    fixed = [
        matcher[0]
        for matcher in _MATCHER.finditer(re.sub(rf"(?<=[{{,\s]){HOLE}(?=\s+\w)", "", braces))
        if matcher[3][0] in "\"'`" and (HOLE not in matcher[0] or matcher[1] in (None, "__name__"))
    ]
    return f"{{{','.join(fixed)}}}"


def _fixed_modifiers(skeleton: str) -> str:
    def fixed_range(found: re.Match[str]) -> str:
        return found[0] if HOLE not in found[0] else "[5m:]" if ":" in found[0] else "[5m]"

    def fixed_labels(found: re.Match[str]) -> str:
        keyword, _, labels = found[0][:-1].partition("(")
        listed = ",".join(labels.replace(",", " ").split())
        return f"{keyword}({listed})" if HOLE in labels else found[0]

    skeleton = re.sub(r"\[[^\[\]]*\]", fixed_range, skeleton)
    skeleton = re.sub(rf"\boffset\s+-?{_WORD_WITH_HOLE}", "offset 5m", skeleton)
    skeleton = re.sub(rf"@\s*{_WORD_WITH_HOLE}", "@ end()", skeleton)
    return re.sub(_LABEL_LIST, fixed_labels, skeleton)


def _filled(skeleton: str, call: str, alone: str) -> str:
    """A number becomes time(): a scalar of which nothing is assumed."""

    def fill(found: re.Match[str]) -> str:
        word, follower = found["word"], found["follower"] or ""
        if not word:
            return found[0]
        if follower.lower() in ("(", "by", "without"):
            return "max_over_time" if word.endswith("_over_time") else call
        if follower or re.search(r"[a-zA-Z_:]", word.replace(HOLE, "")):
            return word
        return alone

    follower = r"(?=\s*(?P<follower>[(\[\0]|(?i:by|without)\b))?"
    return re.sub(rf"{_LABEL_LIST}|(?P<word>{_WORD_WITH_HOLE}){follower}", fill, skeleton)


def _resolution(promql: str, selectors: set[Selector]) -> Resolution:
    names = {selector.metric for selector in selectors if selector.metric}
    patterns = {re.escape(name) for name in names if HOLE in name} | {
        matcher.value
        for selector in selectors
        for matcher in selector.matchers
        if matcher.label == "__name__" and matcher.op == "=~"
    }
    problem = "a variable is part of a metric's name" if any(HOLE in one for one in patterns) else None
    return Resolution(
        None if problem else promql,
        tuple(sorted(name for name in names if HOLE not in name)),
        tuple(sorted(pattern.replace(HOLE, ".*") for pattern in patterns)),
        problem,
    )
