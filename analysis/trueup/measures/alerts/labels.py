"""Which labels a result can carry, from the text alone. Every step errs towards "any"."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

import promql_parser as ast

from trueup.parsers.promql import quote
from trueup.parsers.selectors import ABSENCE_FUNCTIONS, Selector, plain_selector, selector_of

# The values that a label can take, where "" is its absence; "set" is any value but that.
Choices = frozenset[str] | Literal["set", "any"]
ABSENT = frozenset({""})
_KEEP_LABELS = {"rate", "irate", "increase", "delta", "idelta", "deriv", "changes", "resets"}
_KEEP_LABELS |= {"abs", "ceil", "floor", "round", "sgn", "sqrt", "exp", "ln", "log2", "log10", "timestamp"}
_KEEP_LABELS |= {"clamp", "clamp_min", "clamp_max", "sort", "sort_desc", "predict_linear"}
_KEEP_LABELS |= {"histogram_count", "histogram_sum"}
PICK_SERIES = ("topk", "bottomk", "limitk", "limit_ratio")


@dataclass(frozen=True)
class Shape:
    known: dict[str, Choices] = field(default_factory=dict)
    # No label beyond the known ones.
    closed: bool = False

    def of(self, label: str) -> Choices:
        return self.known.get(label, ABSENT if self.closed else "any")

    def grouped(self, keep: bool, labels: list[str]) -> "Shape":
        if keep:
            return Shape({label: self.of(label) for label in labels}, closed=True)
        return self.setting(dict.fromkeys(labels, ABSENT))

    def setting(self, labels: dict[str, Choices]) -> "Shape":
        return Shape(self.known | labels, self.closed)


def matching(node: ast.BinaryExpr) -> tuple[bool, list[str]]:
    """Whether only the listed labels are compared (`on`), or all the others."""
    clause = node.modifier.matching if node.modifier else None
    if clause is None:
        return False, []
    return clause.type == ast.LabelModifierType.Include, sorted(clause.labels)


def grouping(node: ast.AggregateExpr) -> tuple[bool, list[str]]:
    """Whether only the listed labels are kept (`by`), or all the others."""
    if node.modifier is None:
        return True, []
    return node.modifier.type == ast.AggModifierType.By, sorted(node.modifier.labels)


def is_scalar(node: ast.Expr) -> bool:
    match node:
        case ast.ParenExpr() | ast.UnaryExpr():
            return is_scalar(node.expr)
        case ast.BinaryExpr():
            return is_scalar(node.rhs) and is_scalar(node.lhs)
        case ast.Call():
            return bool(node.func.return_type == ast.ValueType.Scalar)
    return isinstance(node, ast.NumberLiteral)


def is_join(node: ast.BinaryExpr) -> bool:
    """Whether it returns something only where series of both sides match."""
    fills = node.modifier and (node.modifier.fill_values.lhs, node.modifier.fill_values.rhs) != (None, None)
    return not (str(node.op) in ("or", "unless") or fills or is_scalar(node.rhs) or is_scalar(node.lhs))


def passed_through(node: ast.Call) -> ast.Expr | None:
    """The argument whose labels a function's result has."""
    name = node.func.name
    if name in _KEEP_LABELS or (name.endswith("_over_time") and name != "absent_over_time"):
        series: list[ast.Expr] = [argument for argument in node.args if not is_scalar(argument)]
        return series[0]
    return None


def sides(node: ast.BinaryExpr) -> tuple[ast.Expr, ast.Expr]:
    """The side that gives the result its labels, and the other."""
    to_many = node.modifier and node.modifier.card == ast.VectorMatchCardinality.OneToMany
    return (node.rhs, node.lhs) if to_many or is_scalar(node.lhs) else (node.lhs, node.rhs)


def copied_labels(node: ast.BinaryExpr) -> list[str] | None:
    """What `group_left` or `group_right` lists; None without either."""
    many = (ast.VectorMatchCardinality.ManyToOne, ast.VectorMatchCardinality.OneToMany)
    return list(node.modifier.group_labels or ()) if node.modifier and node.modifier.card in many else None


def text_of(node: ast.Expr) -> str | None:
    return node.val if isinstance(node, ast.StringLiteral) else None


def contradiction(node: ast.BinaryExpr) -> str | None:
    """Why the sides of a join can never match, whatever series exist."""
    left, right = shape(node.lhs), shape(node.rhs)
    only, listed = matching(node)
    for label in listed if only else sorted({*left.known, *right.known} - set(listed)):
        # Names and types come and go by rules of their own.
        if not label.startswith("__") and _disjoint(left.of(label), right.of(label)):
            return (
                f"the sides of `{node.op}` never match: {label} is {_shown(left.of(label))} on the left"
                f" and {_shown(right.of(label))} on the right"
            )
    return None


def shape(node: ast.Expr, seen: Mapping[Selector, Shape] | None = None) -> Shape:
    """`seen` has what is known of some selectors' series, beyond what their text says."""
    match node:
        case ast.VectorSelector():
            selector = selector_of(node)
            return _selected(selector).setting((seen or {}).get(selector, Shape()).known)
        case ast.MatrixSelector():
            return shape(node.vector_selector, seen)
        case ast.ParenExpr() | ast.UnaryExpr() | ast.SubqueryExpr():
            return shape(node.expr, seen)
        case ast.AggregateExpr() if str(node.op) in PICK_SERIES:
            return shape(node.expr, seen)
        case ast.AggregateExpr() if str(node.op) != "count_values":
            return shape(node.expr, seen).grouped(*grouping(node))
        case ast.Call():
            return _called(node, seen)
        case ast.BinaryExpr():
            return _combined(node, seen)
    return Shape()


def carriers(node: ast.Expr) -> Iterator[tuple[ast.Expr, Selector | None]]:
    """Each branch of an `or`, and the selector whose series give its result their labels."""
    if isinstance(node, ast.ParenExpr):
        yield from carriers(node.expr)
    elif isinstance(node, ast.BinaryExpr) and str(node.op) == "or":
        yield from (*carriers(node.lhs), *carriers(node.rhs))
    else:
        yield node, _carrier(node)


def _carrier(node: ast.Expr) -> Selector | None:
    match node:
        case ast.ParenExpr() | ast.UnaryExpr() | ast.SubqueryExpr() | ast.AggregateExpr():
            return _carrier(node.expr)
        case ast.BinaryExpr():
            return _carrier(sides(node)[0])
        case ast.Call():
            series = [argument for argument in node.args if not is_scalar(argument)]
            return _carrier(series[0]) if series and node.func.name not in ABSENCE_FUNCTIONS else None
    return plain_selector(node)


def is_narrowed(node: ast.Expr) -> bool:
    """Whether it matches two vectors anywhere, which may leave out some of the carrier's series for good."""
    found: list[ast.Expr] = []

    def visit(one: ast.Expr) -> None:
        if isinstance(one, ast.BinaryExpr) and (is_join(one) or str(one.op) == "unless"):
            found.append(one)

    ast.transform(node, post_visit=visit)
    return bool(found)


def _selected(selector: Selector) -> Shape:
    known: dict[str, Choices] = {}
    for matcher in selector.matchers:
        if matcher.positive and matcher.choices:
            known[matcher.label] = frozenset(matcher.choices)
        elif (matcher.op, matcher.value) in (("!=", ""), ("=~", ".+")):
            known.setdefault(matcher.label, "set")
    return Shape(known)


def _called(node: ast.Call, seen: Mapping[Selector, Shape] | None) -> Shape:
    name, arguments = node.func.name, node.args
    if name == "vector" or not arguments:
        return Shape(closed=True)
    if name in ABSENCE_FUNCTIONS:
        return _absent(arguments[0])
    if name == "histogram_quantile":
        return shape(arguments[1], seen).setting(
            {"le": "any"}
        )  # A native histogram keeps a label of that name.
    if name in ("label_replace", "label_join") and (target := text_of(arguments[1])):
        value, *source = map(text_of, arguments[2:])
        constant = name == "label_replace" and source == ["", ""] and value and "$" not in value
        return shape(arguments[0], seen).setting({target: frozenset({value or ""}) if constant else "any"})
    inner = passed_through(node)
    return Shape() if inner is None else shape(inner, seen)


def _absent(watched: ast.Expr) -> Shape:
    """It has the labels that a plain selector fixes, and no others."""
    matchers = (plain_selector(watched) or Selector(None)).matchers
    labels = [one.label for one in matchers]
    return Shape(
        {
            one.label: frozenset({one.value}) if labels.count(one.label) == 1 else "any"
            for one in matchers
            if one.op == "="
        },
        closed=True,
    )


def _combined(node: ast.BinaryExpr, seen: Mapping[Selector, Shape] | None) -> Shape:
    main, other = sides(node)
    if is_scalar(other) or str(node.op) in ("and", "unless"):
        return shape(main, seen)
    if not is_join(node):
        return Shape()
    if (copied := copied_labels(node)) is None:
        return shape(main, seen).grouped(*matching(node))
    giver = shape(other)
    return shape(main, seen).setting({label: giver.of(label) for label in copied})


def _disjoint(left: Choices, right: Choices) -> bool:
    if isinstance(left, frozenset) and isinstance(right, frozenset):
        return not left & right
    return {left, right} == {"set", ABSENT}


def _shown(choices: Choices) -> str:
    if isinstance(choices, str):
        return "always set"
    return " or ".join(quote(value) if value else "absent" for value in sorted(choices))
