"""The least and the most that an expression can be, and so the thresholds that it cannot reach."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import promql_parser as ast

from trueup.measures.alerts.bounds import FLIPPED, constant_of
from trueup.measures.alerts.labels import grouping
from trueup.measures.alerts.obstacles import Kind, Obstacle
from trueup.parsers.promql import Unparseable, parse
from trueup.parsers.selectors import Selector, plain_selector, selector_of, selectors_under

_ZERO_OR_ONE = {"up", "probe_success"}
_STAYS_WITHIN = {"min", "max", "avg", "topk", "bottomk", "sort", "sort_desc", "label_replace", "label_join"}
_STAYS_WITHIN |= {f"{name}_over_time" for name in ("min", "max", "avg", "last")}
_NEVER_NEGATIVE = {"rate", "irate", "increase", "changes", "resets", "abs"}
_MAX_CHAIN = 10


@dataclass(frozen=True)
class Span:
    low: float = -math.inf
    high: float = math.inf
    # Why it is bounded.
    why: str = ""
    # PromQL that shows it.
    query: str | None = None


ANY = Span()


def bucket_selectors(node: ast.Expr) -> Iterator[Selector]:
    found: list[Selector] = []

    def visit(one: ast.Expr) -> None:
        if isinstance(one, ast.Call) and one.func.name == "histogram_quantile":
            found.extend(selectors_under(one.args[1]))

    ast.transform(node, post_visit=visit)
    return iter(found)


class Ranges:
    def __init__(
        self, edges: Callable[[Selector], list[str]], recorded: Callable[[Selector], list[str]]
    ) -> None:
        """`edges` gives the `le` of a selector's series, and `recorded` the expressions that write them."""
        self._edges, self._recorded = edges, recorded
        self._of_rules: dict[Selector, Span] = {}
        self._depth = 0

    def unreachable(self, node: ast.BinaryExpr) -> Obstacle | None:
        """Why a comparison with a number is never true."""
        op, side, number = str(node.op), node.lhs, constant_of(node.rhs)
        if op not in FLIPPED or (node.modifier and node.modifier.return_bool):
            return None
        if number is None:
            op, side, number = FLIPPED[op], node.rhs, constant_of(node.lhs)
        if number is None:
            return None
        span = self._of(side)
        if (op in (">", ">=", "==") and number > span.high) or (op == ">" and number == span.high):
            limit = f"at most {span.high:.10g}"
        elif (op in ("<", "<=", "==") and number < span.low) or (op == "<" and number == span.low):
            limit = f"at least {span.low:.10g}"
        else:
            return None
        summary = f"it tests for {op} {number:.10g}, but the value is {limit}"
        return Obstacle(Kind.UNREACHABLE, summary, detail=span.why, query=span.query) if span.why else None

    def _of(self, node: ast.Expr) -> Span:
        match node:
            case ast.ParenExpr() | ast.SubqueryExpr():
                return self._of(node.expr)
            case ast.MatrixSelector():
                return self._of(node.vector_selector)
            case ast.VectorSelector():
                return self._selected(selector_of(node))
            case ast.AggregateExpr():
                inner = self._of(node.expr)
                if str(node.op) == "sum" and inner.low == 0:
                    return Span(0, math.inf, inner.why)
                return inner if str(node.op) in _STAYS_WITHIN else ANY
            case ast.Call():
                return self._called(node)
            case ast.BinaryExpr():
                return self._combined(node)
        return ANY

    def _selected(self, selector: Selector) -> Span:
        if selector.metric in _ZERO_OR_ONE:
            return Span(0, 1, f"{selector.metric} is 0 or 1")
        if selector not in self._of_rules and self._depth < _MAX_CHAIN:
            # Set first, so that a rule which reads itself ends.
            self._of_rules[selector] = ANY
            self._depth += 1
            try:
                spans = [self._of(parse(expr)) for expr in self._recorded(selector)] or [ANY]
            except Unparseable:
                spans = [ANY]
            self._depth -= 1
            widest = max(spans, key=lambda one: one.high)
            self._of_rules[selector] = Span(
                min(one.low for one in spans), widest.high, widest.why, widest.query
            )
        return self._of_rules.get(selector, ANY)

    def _called(self, node: ast.Call) -> Span:
        name = node.func.name
        if name in _STAYS_WITHIN:
            return self._of(node.args[0])
        if name in _NEVER_NEGATIVE:
            return Span(0, math.inf, f"{name}() is never negative")
        if name == "clamp_max" and (most := constant_of(node.args[1])) is not None:
            return Span(high=most, why="clamp_max() holds it there")
        if name == "histogram_quantile" and 0 <= (constant_of(node.args[0]) or -1) <= 1:
            return self._quantile(node.args[1])
        return ANY

    def _quantile(self, histogram: ast.Expr) -> Span:
        selectors = list(selectors_under(histogram))
        tops = [_top_edge(self._edges(one)) for one in selectors]
        if not tops or None in tops or "label_" in str(histogram):
            return ANY
        top = max(one for one in tops if one is not None)
        why = f"a quantile stops at the top finite bucket, which for {selectors[0].metric} is le={top:.10g}"
        return Span(high=top, why=why, query=f"count by (le) ({selectors[0]})")

    def _combined(self, node: ast.BinaryExpr) -> Span:
        op, left, right = str(node.op), constant_of(node.lhs), constant_of(node.rhs)
        if op == "/" and _is_part_of(node.lhs, node.rhs):
            return Span(0, 1, "it is a share of a whole, from 0 to 1, and not a percentage")
        if op in ("and", "unless"):
            return self._of(node.lhs)
        if op not in ("+", "-", "*", "/") or (left is None) == (right is None) or 0 in (left, right):
            return ANY
        inner, number = self._of(node.lhs if left is None else node.rhs), right or left or 0
        if op == "/" and right is None:
            return ANY
        factor = {"*": number, "/": 1 / number}.get(op, -1 if op == "-" and right is None else 1)
        shift = 0 if op in "*/" else -number if op == "-" and left is None else number
        low, high = sorted(end * factor + shift for end in (inner.low, inner.high))
        return Span(low, high, inner.why.removesuffix(", and not a percentage"), inner.query)


def _top_edge(edges: list[str]) -> float | None:
    """None for a native histogram, whose series have no `le`."""
    try:
        return max((edge for edge in map(float, edges) if math.isfinite(edge)), default=None)
    except ValueError:
        return None


def _is_part_of(part: ast.Expr, whole: ast.Expr) -> bool:
    """The same rate of the same counter, over fewer of its series."""
    if isinstance(part, ast.ParenExpr):
        return _is_part_of(part.expr, whole)
    if isinstance(whole, ast.ParenExpr):
        return _is_part_of(part, whole.expr)
    if isinstance(part, ast.AggregateExpr) and isinstance(whole, ast.AggregateExpr):
        alike = str(part.op) == str(whole.op) == "sum" and grouping(part) == grouping(whole)
        return alike and _is_part_of(part.expr, whole.expr)
    if not (isinstance(part, ast.Call) and isinstance(whole, ast.Call)):
        return False
    if part.func.name != whole.func.name or part.func.name not in ("rate", "irate", "increase"):
        return False
    some, every = part.args[0], whole.args[0]
    if not (isinstance(some, ast.MatrixSelector) and isinstance(every, ast.MatrixSelector)):
        return False
    timings = [(one.range, one.vector_selector.offset, one.vector_selector.at) for one in (some, every)]
    narrow, wide = plain_selector(some) or Selector(None), plain_selector(every) or Selector(None)
    is_same = narrow.metric is not None and narrow.metric == wide.metric and timings[0] == timings[1]
    return is_same and set(wide.matchers) <= set(narrow.matchers)
