"""Where an expression needs two samples inside a range."""

from dataclasses import dataclass

import promql_parser as ast

from trueup.parsers.promql import parse
from trueup.parsers.selectors import Selector, selector_of, selectors_under

_NEED_TWO_SAMPLES = {"rate", "irate", "increase", "delta", "idelta", "deriv", "predict_linear"}


@dataclass(frozen=True)
class RateWindow:
    function: str
    selector: Selector
    seconds: float
    # Of a subquery, whose step sets the samples.
    step_s: float | None = None


def rate_windows(expr: str) -> list[RateWindow]:
    """Raises `Unparseable`."""
    found = []

    def visit(node: ast.Expr) -> None:
        if isinstance(node, ast.Call) and node.func.name in _NEED_TWO_SAMPLES:
            over = node.args[0]
            while isinstance(over, ast.ParenExpr):
                over = over.expr
            if isinstance(over, ast.MatrixSelector):
                selector = selector_of(over.vector_selector)
                found.append(RateWindow(node.func.name, selector, over.range.total_seconds()))
            elif isinstance(over, ast.SubqueryExpr) and over.range and over.step:
                timing = over.range.total_seconds(), over.step.total_seconds()
                found.extend(RateWindow(node.func.name, one, *timing) for one in selectors_under(over))

    ast.transform(parse(expr), post_visit=visit)
    return list(dict.fromkeys(found))
