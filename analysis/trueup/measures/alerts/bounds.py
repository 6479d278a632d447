"""The numbers that an alert's expression compares its series with, and their units."""

import operator
import re
from collections.abc import Iterator
from dataclasses import dataclass

import promql_parser as ast

from trueup.parsers.promql import parse
from trueup.parsers.selectors import selectors_under

FLIPPED = {">": "<", ">=": "<=", "<": ">", "<=": ">=", "==": "==", "!=": "!="}
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_SUFFIXES = {
    "seconds": ("s", 1),
    "milliseconds": ("s", 0.001),
    "ms": ("s", 0.001),
    "bytes": ("bytes", 1),
    "ratio": ("percent", 100),
    "percent": ("percent", 1),
}
_COUNTING = {"count", "changes", "resets", "count_over_time", "absent"}

# A unit, and what one of the expression's own numbers is in it. NULL is a plain number.
Scale = tuple[str | None, float]


@dataclass(frozen=True)
class Bound:
    direction: str
    number: float
    unit: str | None
    factor: float


def bounds_in(expr: str) -> list[Bound]:
    """Raises `Unparseable`."""
    return list(_bounds(parse(expr)))


def _bounds(node: ast.Expr) -> Iterator[Bound]:
    if isinstance(node, ast.BinaryExpr):
        sign = str(node.op)
        if sign in FLIPPED and (number := constant_of(node.rhs)) is not None:
            yield Bound(sign, number, *_scale(node.lhs))
        elif sign in FLIPPED and (number := constant_of(node.lhs)) is not None:
            yield Bound(FLIPPED[sign], number, *_scale(node.rhs))
        yield from _bounds(node.lhs)
        yield from _bounds(node.rhs)
    elif isinstance(node, ast.Call):
        for argument in node.args:
            yield from _bounds(argument)
    elif isinstance(node, ast.AggregateExpr | ast.ParenExpr | ast.SubqueryExpr):
        yield from _bounds(node.expr)


def constant_of(node: ast.Expr) -> float | None:
    if isinstance(node, ast.NumberLiteral):
        return node.val
    if isinstance(node, ast.ParenExpr):
        return constant_of(node.expr)
    if isinstance(node, ast.BinaryExpr) and str(node.op) in _ARITHMETIC:
        left, right = constant_of(node.lhs), constant_of(node.rhs)
        if left is not None and right:
            return float(_ARITHMETIC[str(node.op)](left, right))
    return None


def _scale(node: ast.Expr) -> Scale:
    if isinstance(node, ast.BinaryExpr):
        return _combined(node)
    if isinstance(node, ast.AggregateExpr) and str(node.op) in _COUNTING:
        return None, 1
    if isinstance(node, ast.AggregateExpr | ast.ParenExpr | ast.SubqueryExpr):
        return _scale(node.expr)
    if isinstance(node, ast.Call):
        name = node.func.name
        if name in ("time", "timestamp"):
            return "s", 1
        if name in _COUNTING:
            return None, 1
        if name in ("rate", "irate"):
            return "per_s", 1
        if name != "histogram_quantile":
            return next((_scale(one) for one in node.args if constant_of(one) is None), (None, 1))
    return _named(node)


def _named(node: ast.Expr) -> Scale:
    metric = next((one.metric or "" for one in selectors_under(node)), "")
    last = re.sub(r"_(?:bucket|sum|total|max)$", "", metric).rpartition("_")[2]
    return _SUFFIXES.get(last, (None, 1))


def _combined(node: ast.BinaryExpr) -> Scale:
    sign, left, right = str(node.op), constant_of(node.lhs), constant_of(node.rhs)
    unit, factor = _scale(node.rhs if left is not None else node.lhs)
    if sign == "*" and (by := left or right):
        return unit, factor / by
    if sign == "/" and right:
        return unit, factor * right
    if sign == "/":
        is_mean = any((one.metric or "").endswith("_sum") for one in selectors_under(node.lhs))
        scaled = factor if unit in (None, "per_s", "bytes") else 1
        return _named(node.lhs) if is_mean else ("percent", 100 * scaled)
    return unit, factor
