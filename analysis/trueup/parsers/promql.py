"""PromQL text to a syntax tree, within limits."""

import json
import operator
import re
from functools import lru_cache

import promql_parser
from promql_parser import Expr, Function, ValueType

from trueup.units import prometheus_seconds

MAX_LENGTH = 100_000
# The parser's time is quadratic in depth, and depth cannot exceed operators plus open brackets.
MAX_OPERATORS = 300
MAX_NESTING = 60
# Stands for a dashboard's variable. It is a legal part of a name, so the parser can carry it into a selector.
HOLE = "__grafana_variable__"

STRING = r"""`[^`]*`|"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""
_STRING_OR_COMMENT = re.compile(r"""`[^`]*`|"(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?|#[^\n]*""", re.DOTALL)
_STRING_OR_BLANK = re.compile(rf"{_STRING_OR_COMMENT.pattern}|\s+", re.DOTALL)
# Prometheus 3 takes arithmetic in a range, as in [5m*2].
_REWRITTEN = re.compile(
    rf"{_STRING_OR_COMMENT.pattern}|\[ *+(?P<a>\w++) *+(?P<op>[-+*/]) *+(?P<b>\w++)(?= *+[]:])", re.DOTALL
)
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_MATCHERS = re.compile(r"\{[^{}]*\}")
_OPERATOR = re.compile(r"[-+*/%^<>]|[=!]=|\b(?:and|or|unless|atan2)\b|\[[^\[\]:]*:", re.IGNORECASE)

# Prometheus 2 has it; the parser knows only its Prometheus 3 name.
promql_parser.register_extra_functions(
    [Function("holt_winters", [ValueType.Matrix, ValueType.Scalar, ValueType.Scalar], ValueType.Vector)]
)


class Unparseable(ValueError):
    """The text is not PromQL that trueup can read."""


def quote(text: str) -> str:
    """A PromQL string literal. The parser's own printing does not escape."""
    return json.dumps(text, ensure_ascii=False)


def literal_pattern(text: str) -> str:
    """A regular expression for exactly this text. `re.escape` also escapes spaces, `-` and `#`."""
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", text)


def one_line(text: str) -> str:
    """The expression on one line, without the comments that would swallow the rest of it."""
    bare = _STRING_OR_COMMENT.sub(lambda token: "" if token[0].startswith("#") else token[0], text)
    return _STRING_OR_BLANK.sub(lambda token: " " if token[0].isspace() else token[0], bare).strip()


@lru_cache(maxsize=4096)
def parse(text: str) -> Expr:
    _refuse_oversized(text)
    try:
        return promql_parser.parse(_REWRITTEN.sub(_as_the_parser_reads, text))
    except ValueError as error:
        raise Unparseable(str(error)[:200]) from None
    except BaseException as error:
        # A Rust panic, as on the duration 1e+99, has a class that cannot be imported.
        if type(error).__name__ != "PanicException":
            raise
        raise Unparseable(f"the parser gave up on it ({str(error)[:200]})") from None


def _as_the_parser_reads(token: re.Match[str]) -> str:
    if token["op"]:
        left, right = (
            prometheus_seconds(f"{one}s" if one.isdecimal() else one) for one in token.group("a", "b")
        )
        seconds = _ARITHMETIC[token["op"]](left, right) if left and right else 0
        return f"[{seconds * 1000:.0f}ms" if seconds > 0 else token[0]
    # The parser reads escapes inside raw strings, which Prometheus does not.
    return quote(token[0][1:-1]) if token[0].startswith("`") else token[0]


def _refuse_oversized(text: str) -> None:
    if len(text) > MAX_LENGTH:
        raise Unparseable(f"it is longer than {MAX_LENGTH:,} characters")
    skeleton = _MATCHERS.sub("", _STRING_OR_COMMENT.sub("", text))
    if len(_OPERATOR.findall(skeleton)) > MAX_OPERATORS:
        raise Unparseable(f"it has more than {MAX_OPERATORS} operators")
    depth = 0
    for bracket in re.findall(r"[()]", skeleton):
        depth += 1 if bracket == "(" else -1
        if depth > MAX_NESTING:
            raise Unparseable(f"it is nested more than {MAX_NESTING} deep")
