"""Series selectors in one spelling, so that equal ones are asked once."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import promql_parser as ast

from trueup.parsers.promql import Unparseable, parse, quote

_OPERATORS = {"MatchOp.Equal": "=", "MatchOp.NotEqual": "!=", "MatchOp.Re": "=~", "MatchOp.NotRe": "!~"}
_PLAIN_METRIC = re.compile(r"[a-zA-Z_:][a-zA-Z0-9_:]*")
_PLAIN_LABEL = re.compile(r"[a-zA-Z_][a-zA-Z0-9_]*")
_LITERAL_CHOICES = re.compile(r"[\w:/ -]+(\|[\w:/ -]+)*")
_KEYWORD = re.compile(r"(?i)inf|nan|bool|on|ignoring|group_left|group_right|atan2")
# Prometheus leaves these out when it reprints a rule.
_EMPTY_CLAUSE = re.compile(r" by \(\)| ignoring \(\)(?: group_(?:left|right) \([^)]*\))?")
ABSENCE_FUNCTIONS = ("absent", "absent_over_time")


def label_text(label: str) -> str:
    return label if _PLAIN_LABEL.fullmatch(label) else quote(label)


@dataclass(frozen=True, order=True)
class Matcher:
    label: str
    op: str
    value: str

    def __str__(self) -> str:
        return f"{label_text(self.label)}{self.op}{quote(self.value)}"

    @property
    def positive(self) -> bool:
        return self.op in ("=", "=~")

    @property
    def choices(self) -> list[str] | None:
        """The values that it names, unless it is a real pattern."""
        if self.op in ("=", "!="):
            return [self.value]
        return self.value.split("|") if _LITERAL_CHOICES.fullmatch(self.value) else None

    def rejects(self, value: str) -> bool:
        """True only where that is certain: patterns are left to the server's regex engine."""
        return self.choices is not None and (value in self.choices) != self.positive


@dataclass(frozen=True)
class Selector:
    metric: str | None
    matchers: tuple[Matcher, ...] = ()

    def __str__(self) -> str:
        name, matchers = self.metric or "", list(self.matchers)
        if name and (not _PLAIN_METRIC.fullmatch(name) or _KEYWORD.fullmatch(name)):
            name, matchers = "", [Matcher("__name__", "=", name), *matchers]
        return f"{name}{{{','.join(map(str, matchers))}}}" if matchers else name

    def only(self, matchers: Iterable[Matcher]) -> "Selector":
        """The same metric under other matchers."""
        return Selector(self.metric, tuple(sorted(set(matchers))))

    def having(self, label: str) -> "Selector":
        return self.only([Matcher(label, "!=", "")])

    def alternatives(self) -> list["Selector"]:
        """One selector for each value of its first `label=~"a|b|c"`."""
        for matcher in self.matchers:
            if matcher.op == "=~" and matcher.label != "__name__" and 1 < len(matcher.choices or ()) <= 20:
                rest = [other for other in self.matchers if other != matcher]
                return [self.only([*rest, Matcher(matcher.label, "=", one)]) for one in matcher.choices or ()]
        return []


def selector_of(node: ast.VectorSelector) -> Selector:
    if node.matchers.or_matchers:
        raise Unparseable("`or` between matchers is MetricsQL, not PromQL")
    matchers = {Matcher(one.name, _OPERATORS[str(one.op)], one.value) for one in node.matchers.matchers}
    metric = node.name
    naming = [one for one in matchers if one.label == "__name__"]
    if metric is None and len(naming) == 1 and naming[0].op == "=" and naming[0].value:
        metric = naming[0].value
        matchers.remove(naming[0])
    return Selector(metric, tuple(sorted(matchers)))


def plain_selector(node: ast.Expr) -> Selector | None:
    """The selector that a node is, looking through brackets and a range."""
    while isinstance(node, ast.ParenExpr):
        node = node.expr
    if isinstance(node, ast.MatrixSelector):
        node = node.vector_selector
    return selector_of(node) if isinstance(node, ast.VectorSelector) else None


def selectors_in(expr: str) -> set[Selector]:
    """What must be looked up to judge an expression. Raises `Unparseable`."""
    return set(selectors_under(parse(expr)))


def selectors_under(node: ast.Expr) -> Iterator[Selector]:
    if selector := plain_selector(node):
        yield selector
    elif isinstance(node, ast.BinaryExpr):
        yield from selectors_under(node.lhs)
        yield from selectors_under(node.rhs)
    elif isinstance(node, ast.Call):
        for argument in node.args:
            yield from selectors_under(argument)
        if node.func.name in ABSENCE_FUNCTIONS and (watched := plain_selector(node.args[0])):
            yield from watched.alternatives()
    elif isinstance(node, ast.AggregateExpr | ast.ParenExpr | ast.UnaryExpr | ast.SubqueryExpr):
        yield from selectors_under(node.expr)
        if isinstance(node, ast.AggregateExpr) and node.param is not None:
            yield from selectors_under(node.param)


@lru_cache(maxsize=16_384)
def canonical(expr: str) -> str:
    """A key that is equal for a rule as written and as the server reprints it. Not for running."""

    def sort_matchers(node: ast.Expr) -> ast.Expr | None:
        vector = node.vector_selector if isinstance(node, ast.MatrixSelector) else node
        if not isinstance(vector, ast.VectorSelector):
            return None
        timing = (getattr(node, "range", None), vector.offset, vector.at and vector.at.at)
        return ast.parse(f"{{key={quote(f'{selector_of(vector)} {timing}')}}}")

    try:
        return _EMPTY_CLAUSE.sub("", str(ast.transform(parse(expr), post_visit=sort_matchers)))
    except ValueError:
        return " ".join(expr.split())
