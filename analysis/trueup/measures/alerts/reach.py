"""What an expression can return, given what each of its selectors can.

Every step over-approximates, so `NEVER` is certain as long as the selectors' answers hold.
"""

import math
import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import Enum
from itertools import product

import promql_parser as ast

from trueup.measures.alerts.labels import ABSENT, contradiction, is_join, shape
from trueup.measures.alerts.obstacles import Kind, Obstacle, impossible
from trueup.parsers.promql import HOLE
from trueup.parsers.selectors import (
    ABSENCE_FUNCTIONS,
    Selector,
    plain_selector,
    selector_of,
    selectors_under,
)

# The only values that a result can take, or None for any.
Values = frozenset[float] | None


class Returns(Enum):
    NEVER = "never"
    SOMETIMES = "sometimes"
    ALWAYS = "always"


@dataclass(frozen=True)
class Reach:
    returns: Returns
    values: Values = None
    # Why it returns nothing, or why only a fallback is left of it.
    obstacles: tuple[Obstacle, ...] = ()
    scalar: bool = False
    # The result of count(), which is never 0.
    counted: bool = False

    @property
    def never(self) -> bool:
        return self.returns is Returns.NEVER


SOMETIMES = Reach(Returns.SOMETIMES)
_ZERO_OR_NAN = frozenset({0.0, math.nan})
_MAX_VALUES = 16
# A join inside a longer subquery may read from before the look-back.
_MAX_JOIN_SHIFT_S = 86_400
_COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
    ">=": operator.ge,
    "<=": operator.le,
}
_ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: a / b if b else a * math.copysign(math.inf, b),
}
_KEEP_SAMPLES = {"label_replace", "label_join", "sort", "sort_desc"}
_PICK_A_VALUE = {"min", "max", "topk", "bottomk", "last_over_time", "min_over_time", "max_over_time"}
_KEEP_ZERO = {"sum", "avg", "abs", "ceil", "floor", "sqrt", "rate", "irate", "increase", "delta"}
_KEEP_ZERO |= {"sum_over_time", "avg_over_time"}


def nothing(*obstacles: Obstacle) -> Reach:
    return Reach(Returns.NEVER, frozenset(), _distinct(obstacles))


def either(branches: Iterable[Reach]) -> Reach:
    """The union of results, as `or` gives it."""
    every = list(branches)
    obstacles = _distinct(obstacle for branch in every for obstacle in branch.obstacles)
    alive = [branch for branch in every if not branch.never]
    if not alive:
        return nothing(*obstacles)
    always = any(branch.returns is Returns.ALWAYS for branch in alive)
    known = all(branch.values is not None for branch in alive)
    values = _values(value for branch in alive for value in branch.values or ()) if known else None
    return Reach(Returns.ALWAYS if always else Returns.SOMETIMES, values, obstacles)


class Evaluation:
    """One walk over a tree. `select` is given a selector and how many seconds back it reads.

    `match` is given a join and says whether its sides can meet. `unreachable` judges a threshold.
    """

    def __init__(
        self,
        select: Callable[[Selector, float], Reach],
        match: Callable[[ast.BinaryExpr], Reach],
        unreachable: Callable[[ast.BinaryExpr], Obstacle | None] = lambda _comparison: None,
    ) -> None:
        self._unreachable = unreachable
        self._select = select
        self._match = match
        # What absent() watches, and what `unless` would suppress with, for remarks.
        self.watched: list[tuple[Selector | None, Reach]] = []
        self.suppressors: list[Reach] = []

    def of(self, node: ast.Expr, back_s: float = 0) -> Reach:
        match node:
            case ast.NumberLiteral():
                return Reach(Returns.ALWAYS, _values([node.val]), scalar=True)
            case ast.VectorSelector():
                return self._select(selector_of(node), back_s + _shift_s(node))
            case ast.MatrixSelector():
                return self.of(node.vector_selector, back_s + node.range.total_seconds())
            case ast.SubqueryExpr():
                span_s = node.range.total_seconds() if node.range else 0
                return _perhaps(self.of(node.expr, back_s + span_s + _shift_s(node)))
            case ast.ParenExpr():
                return self.of(node.expr, back_s)
            case ast.UnaryExpr():
                inner = self.of(node.expr, back_s)
                return replace(inner, values=_combine("*", inner.values, _values([-1])), counted=False)
            case ast.AggregateExpr():
                return _aggregate(str(node.op), self.of(node.expr, back_s), node.param is not None)
            case ast.Call():
                return self._call(node, back_s)
            case ast.BinaryExpr():
                reach = self._binary(node, self.of(node.lhs, back_s), self.of(node.rhs, back_s))
                if not reach.never and (obstacle := self._unreachable(node)):
                    return nothing(obstacle)
                if reach.never or not is_join(node):
                    return reach
                if why := contradiction(node):
                    return nothing(Obstacle(Kind.JOIN_MISMATCH, why))
                met = SOMETIMES if back_s > _MAX_JOIN_SHIFT_S else self._match(node)
                return met if met.never else reach
        return Reach(Returns.ALWAYS, scalar=True)

    def _call(self, node: ast.Call, back_s: float) -> Reach:
        name = node.func.name
        arguments = [self.of(argument, back_s) for argument in node.args]
        if name == "vector":
            return replace(arguments[0], scalar=False)
        series = next((argument for argument in arguments if not argument.scalar), None)
        if series is None:
            return Reach(Returns.ALWAYS, scalar=node.func.return_type == ast.ValueType.Scalar)
        if name in ABSENCE_FUNCTIONS:
            self.watched.append((plain_selector(node.args[0]), series))
            if series.returns is Returns.ALWAYS:
                return nothing(impossible(f"{name}() is given something that always has a value"))
            return Reach(Returns.ALWAYS if series.never else Returns.SOMETIMES, _values([1]))
        if name == "scalar":
            values = None if series.values is None else series.values | {math.nan}
            return Reach(Returns.ALWAYS, values, series.obstacles, scalar=True)
        if series.never or name in _KEEP_SAMPLES:
            return series
        if name == "histogram_quantile" and _lost_its_bounds(node.args[1]):
            return nothing(impossible("histogram_quantile() is given buckets without their le label"))
        return Reach(Returns.SOMETIMES, _values_after(name, series.values), series.obstacles)

    def _binary(self, node: ast.BinaryExpr, left: Reach, right: Reach) -> Reach:
        op, modifier = str(node.op), node.modifier
        if op == "or":
            return either([left, right])
        if op == "unless":
            return self._unless(node, left, right)
        if modifier and (modifier.fill_values.lhs, modifier.fill_values.rhs) != (None, None):
            return either([left, right]) if left.never and right.never else SOMETIMES
        if left.never or right.never:
            return nothing(*(found for side in (left, right) if side.never for found in side.obstacles))
        if op == "and":
            return _perhaps(left)
        # Two vectors may fail to match on their labels; a scalar matches everything.
        always = left.returns is right.returns is Returns.ALWAYS and (left.scalar or right.scalar)
        result = Reach(
            Returns.ALWAYS if always else Returns.SOMETIMES,
            obstacles=_distinct(left.obstacles + right.obstacles),
            scalar=left.scalar and right.scalar,
        )
        if op not in _COMPARISONS:
            return replace(result, values=_combine(op, left.values, right.values))
        truths = _truths(op, left, right)
        if modifier and modifier.return_bool:
            return replace(result, values=_values(map(float, truths)))
        if True not in truths:
            return nothing(*_why_false(op, left, right))
        result = replace(result, values=right.values if left.scalar else left.values)
        return _perhaps(result) if False in truths else result

    def _unless(self, node: ast.BinaryExpr, left: Reach, right: Reach) -> Reach:
        self.suppressors.append(right)
        if left.never or right.never:
            return left
        matching = node.modifier.matching if node.modifier else None
        on_nothing = matching and matching.type == ast.LabelModifierType.Include and not matching.labels
        if on_nothing and right.returns is Returns.ALWAYS:
            return nothing(*right.obstacles or [impossible("`unless on()` always suppresses it")])
        return _perhaps(left)


def _lost_its_bounds(histogram: ast.Expr) -> bool:
    """Only classic buckets need `le`; a native histogram carries its bounds in each sample."""
    classic = all((one.metric or "").endswith("_bucket") for one in selectors_under(histogram))
    # A variable may stand for `le`, and VictoriaMetrics has its own name for it.
    other_name = any(label in str(histogram) for label in (HOLE, "vmrange"))
    return classic and not other_name and shape(histogram).of("le") == ABSENT


def _aggregate(name: str, inner: Reach, has_parameter: bool) -> Reach:
    if inner.never:
        return inner
    values = _values([1]) if name == "group" else _values_after(name, inner.values)
    result = Reach(inner.returns, values, inner.obstacles, counted=name == "count")
    return _perhaps(result) if has_parameter else result


def _values_after(function: str, values: Values) -> Values:
    if function in _PICK_A_VALUE or (function in _KEEP_ZERO and _is_zero(values)):
        return values
    return None


def _combine(op: str, left: Values, right: Values) -> Values:
    if op not in _ARITHMETIC:
        return None
    if left is not None and right is not None:
        return _values(_ARITHMETIC[op](a, b) for a, b in product(left, right))
    if _is_nan(left) or _is_nan(right):
        return _values([math.nan])
    if (op in "*/" and _is_zero(left)) or (op == "*" and _is_zero(right)):
        return _ZERO_OR_NAN
    return None


def _truths(op: str, left: Reach, right: Reach) -> set[bool]:
    if left.values is not None and right.values is not None:
        return {_COMPARISONS[op](a, b) for a, b in product(left.values, right.values)}
    if _is_nan(left.values) or _is_nan(right.values):
        return {op == "!="}
    if left.counted and right.values and all(value < 1 or (op, value) == ("<", 1) for value in right.values):
        return {op in ("!=", ">", ">=")}
    return {True, False}


def _why_false(op: str, left: Reach, right: Reach) -> tuple[Obstacle, ...]:
    if left.counted and not _is_nan(right.values):
        return (impossible("count() of no series is empty, never 0; absent() tests for that"),)
    constant = tuple(found for side in (left, right) if side.values is not None for found in side.obstacles)
    return constant or (impossible(f"`{_shown(left.values)} {op} {_shown(right.values)}` is never true"),)


def _shown(values: Values) -> str:
    return "x" if values is None else " or ".join(sorted(f"{value:g}" for value in values))


def _values(values: Iterable[float]) -> Values:
    # NaN is unequal to itself, so a set finds it only as the same object.
    distinct = frozenset(math.nan if math.isnan(value) else float(value) for value in values)
    # 0 and -0 are one member, so dividing by it may give either infinity.
    if math.inf in distinct or -math.inf in distinct:
        distinct |= {math.inf, -math.inf}
    return distinct if len(distinct) <= _MAX_VALUES else None


def _is_zero(values: Values) -> bool:
    return values is not None and values <= _ZERO_OR_NAN


def _is_nan(values: Values) -> bool:
    return values == frozenset({math.nan})


def _perhaps(reach: Reach) -> Reach:
    return reach if reach.never else replace(reach, returns=Returns.SOMETIMES)


def _shift_s(node: ast.VectorSelector | ast.SubqueryExpr) -> float:
    if node.at and node.at.type == ast.AtModifierType.At:
        return math.inf
    return max(node.offset.total_seconds(), 0) if node.offset else 0


def _distinct(obstacles: Iterable[Obstacle]) -> tuple[Obstacle, ...]:
    return tuple(dict.fromkeys(obstacles))
