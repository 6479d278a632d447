"""Whether an alert's signal can last as long as its `for`. A `for` that filters blips does its job."""

from contextlib import suppress
from datetime import timedelta

import promql_parser as ast

from trueup.measures.alerts.bounds import constant_of
from trueup.measures.alerts.inventory import duration_text
from trueup.measures.alerts.obstacles import Kind, Obstacle
from trueup.parsers.promql import Unparseable, parse, quote
from trueup.parsers.selectors import Selector, selector_of
from trueup.tables.alert_delivery import PendingSpells
from trueup.tables.rules import Rule

MIN_SPELLS = 5
_COUNT_EVENTS = {"increase", "changes", "resets", "delta", "rate"}
# Evaluations and scrapes blur both ends of a spell.
_SLACK_S = 120


def may_not_last(rule: Rule) -> bool:
    """Whether the rule is of a form for which `never_lasts` could find a reason."""
    forms = (_label_from_value(rule), compared_series(rule.expr), _event_window_s(rule.expr))
    return bool(rule.for_s and any(forms))


def never_lasts(rule: Rule, seen: PendingSpells) -> Obstacle | None:
    """`seen` is of a rule that has not fired in all the history that was searched."""
    if (seen.expr, seen.for_s) != (rule.expr, rule.for_s) or seen.longest_s >= rule.for_s:
        return None
    times, window_s = seen.spells, _event_window_s(rule.expr)
    if (label := _label_from_value(rule)) and seen.label_sets >= MIN_SPELLS:
        times, why = (
            seen.label_sets,
            f"its label {label} holds $value, so each new value starts the wait again",
        )
    elif seen.spells < MIN_SPELLS:
        return None
    elif seen.samples_between == 0 and (seen.is_regular or seen.usual_gap_s < rule.for_s):
        why = f"its series vanishes after {_text(seen.longest_s)} at most, and then comes back"
    elif window_s and seen.is_regular and window_s / 2 <= seen.longest_s <= window_s + _SLACK_S:
        period = _text(seen.usual_gap_s + seen.longest_s)
        why = f"its event comes about every {period}, and keeps the condition true for only {_text(window_s)}"
    else:
        return None
    return Obstacle(
        Kind.NEVER_LASTS,
        f"it went pending {times:,} times in a week, but never for the {_text(rule.for_s)} of its `for`",
        detail=why,
        query=f"count_over_time(ALERTS{{alertname={quote(rule.name)}}}[7d])",
    )


def _text(seconds: float) -> str:
    return duration_text(timedelta(seconds=seconds))


def _label_from_value(rule: Rule) -> str | None:
    return next((label for label, text in rule.labels.items() if "$value" in text or ".Value" in text), None)


def _bare(node: ast.Expr) -> ast.Expr:
    return _bare(node.expr) if isinstance(node, ast.ParenExpr) else node


def compared_series(expr: str) -> Selector | None:
    """The selector of a rule that tests one series as it stands."""
    with suppress(Unparseable):
        node = _bare(parse(expr))
        if isinstance(node, ast.BinaryExpr) and constant_of(node.rhs) is not None:
            node = _bare(node.lhs)
        if isinstance(node, ast.VectorSelector):
            return selector_of(node)
    return None


def _event_window_s(expr: str) -> float | None:
    """The range of a rule that a single event makes true."""
    with suppress(Unparseable):
        node = _bare(parse(expr))
        if isinstance(node, ast.BinaryExpr) and (str(node.op), constant_of(node.rhs)) in (
            (">", 0),
            (">=", 1),
        ):
            node = _bare(node.lhs)
            node = _bare(node.expr) if isinstance(node, ast.AggregateExpr) else node
            if isinstance(node, ast.Call) and node.func.name in _COUNT_EVENTS:
                over = node.args[0]
                return over.range.total_seconds() if isinstance(over, ast.MatrixSelector) else None
    return None
