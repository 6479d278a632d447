"""The question that a join puts to the server: do its sides share a label set, whatever their values?"""

from collections.abc import Iterator
from dataclasses import dataclass

import promql_parser as ast

from trueup.measures.alerts import labels
from trueup.measures.alerts.naming import counts_failures, in_good_times
from trueup.measures.alerts.obstacles import Kind, Obstacle
from trueup.parsers.promql import parse, quote
from trueup.parsers.selectors import Selector, label_text, selector_of
from trueup.tables.alerts import JoinLookup

# Two of the hourly steps, so that series on either side of a step still meet.
_PAST_S = 7200
_MAX_RANGE_S = 86_400


@dataclass(frozen=True)
class Join:
    """Each side as a query without thresholds, reduced to the labels that are compared."""

    left: str
    right: str
    selectors: frozenset[Selector]
    # The same question, with every selector widened to cover a step of the look-back.
    past: str

    @property
    def shared(self) -> str:
        return f"count({self.left} and {self.right})"


class _Opaque(Exception):
    """The labels depend on values or on time, so no simpler query has them all."""


def join_of(node: ast.BinaryExpr) -> Join | None:
    if not labels.is_join(node) or labels.matching(node) == (True, []):
        return None
    now, past = _Outline(0), _Outline(_PAST_S)
    try:
        left, right, past_left, past_right = (
            _group(*labels.matching(node), outline.of(side))
            for outline in (now, past)
            for side in (node.lhs, node.rhs)
        )
    except _Opaque:
        return None
    return Join(left, right, frozenset(now.selectors), f"count({past_left} and {past_right})")


def joins_in(expr: str) -> set[Join]:
    """Raises `Unparseable`."""
    return set(_joins(parse(expr)))


def _joins(node: ast.Expr) -> Iterator[Join]:
    if isinstance(node, ast.BinaryExpr):
        if not (labels.is_join(node) and labels.contradiction(node)) and (join := join_of(node)):
            yield join
        yield from _joins(node.lhs)
        yield from _joins(node.rhs)
    elif isinstance(node, ast.Call):
        for argument in node.args:
            yield from _joins(argument)
    elif isinstance(node, ast.AggregateExpr | ast.ParenExpr | ast.UnaryExpr | ast.SubqueryExpr):
        yield from _joins(node.expr)


def mismatch(op: str, join: Join, lookup: JoinLookup, window: str) -> Obstacle | None:
    """What the server's answer means for a join."""
    if lookup.outcome in ("present", "past"):
        return None
    if lookup.outcome == "unanswered":
        summary = f"it is not known whether the sides of `{op}` match: {lookup.reason}"
        return Obstacle(Kind.UNPROVEN, summary, query=join.shared)
    summary = f"the sides of `{op}` shared no label set in {window}"
    detail = f"the left has {lookup.left_example} and the right {lookup.right_example}"
    born_late = any(counts_failures(one.metric or "") or in_good_times(one) != one for one in join.selectors)
    # `and` is how a rule waits for two things to meet, so other values alone prove nothing.
    certain = lookup.labels_differ or not (born_late or op == "and")
    kind = Kind.JOIN_MISMATCH if certain else Kind.UNPROVEN
    return Obstacle(kind, summary, detail=detail, query=join.shared)


def _group(keep: bool, names: list[str], query: str) -> str:
    if any(name.startswith("__") for name in names):
        raise _Opaque
    return f"group {'by' if keep else 'without'}({','.join(map(label_text, names))})({query})"


class _Outline:
    """Writes a query that has at least the label sets of an expression."""

    def __init__(self, span_s: int) -> None:
        self._span_s = span_s
        self.selectors: set[Selector] = set()

    def of(self, node: ast.Expr, range_s: int = 0) -> str:
        match node:
            case ast.VectorSelector() if not (node.offset or node.at or range_s > _MAX_RANGE_S):
                selector = selector_of(node)
                self.selectors.add(selector)
                widened = f"last_over_time({selector}[{self._span_s + range_s}s])"
                return widened if self._span_s else str(selector)
            case ast.MatrixSelector():
                return self.of(node.vector_selector, int(node.range.total_seconds()))
            case ast.ParenExpr() | ast.UnaryExpr():
                return self.of(node.expr)
            case ast.AggregateExpr() if str(node.op) in labels.PICK_SERIES:
                return self.of(node.expr)
            case ast.AggregateExpr() if str(node.op) != "count_values":
                return _group(*labels.grouping(node), self.of(node.expr))
            case ast.Call():
                return self._called(node)
            case ast.BinaryExpr():
                return self._combined(node)
        raise _Opaque

    def _called(self, node: ast.Call) -> str:
        name = node.func.name
        if (inner := labels.passed_through(node)) is not None:
            return self.of(inner)
        if name == "histogram_quantile":
            return _group(False, ["le"], self.of(node.args[1]))
        if name in ("label_replace", "label_join"):
            texts = [labels.text_of(argument) for argument in node.args[1:]]
            if not any(text is None or text.startswith("__") for text in texts):
                return f"{name}({self.of(node.args[0])},{','.join(quote(text or '') for text in texts)})"
        raise _Opaque

    def _combined(self, node: ast.BinaryExpr) -> str:
        main, other = labels.sides(node)
        if str(node.op) == "or":
            return f"({self.of(main)} or {self.of(other)})"
        if labels.is_scalar(other) or str(node.op) in ("and", "unless"):
            return self.of(main)
        copied = labels.copied_labels(node)
        if copied or not labels.is_join(node):
            raise _Opaque
        return _group(*labels.matching(node), self.of(main)) if copied is None else self.of(main)
