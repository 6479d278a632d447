"""Whether a figure in a document agrees with a rule. What two readings could explain is `unknown`."""

import math
import re
from collections.abc import Mapping
from typing import NamedTuple

from trueup.measures.alerts.bounds import Bound, bounds_in
from trueup.parsers.promql import Unparseable
from trueup.tables.rules import Rule
from trueup.tables.runbooks import StatedThreshold, Verdict
from trueup.units import prometheus_seconds

_SCALES = (r"p\d", r"sev\d", "critical|warning|info", "page|ticket", "high|medium|low")
_UNIT_TEXT = {"s": " s", "percent": "%", "bytes": " bytes", "per_s": "/s"}
# A document's GB may be 10^9 bytes or 2^30.
_BINARY_BYTES = [(1024 / 1000) ** power for power in range(5)]


class Agreement(NamedTuple):
    verdict: Verdict
    actual: str | None
    doubt: str | None = None


def agreement(stated: StatedThreshold, rule: Rule, priorities: Mapping[str, list[str]]) -> Agreement:
    if stated.aspect == "priority":
        return _priority(stated.text, rule, priorities)
    try:
        bounds = bounds_in(rule.expr)
    except Unparseable:
        return Agreement("unknown", None, "the rule's expression cannot be parsed")
    if stated.aspect == "for":
        return _duration(stated.value or 0, rule, bounds)
    return _threshold(stated, rule, bounds)


def same(one: float, other: float) -> bool:
    return math.isclose(one, other, rel_tol=1e-6)


def _priority(text: str, rule: Rule, priorities: Mapping[str, list[str]]) -> Agreement:
    labels = {key: rule.labels[key] for key in ("severity", "priority") if key in rule.labels}
    actual = ", ".join(f"{key}: {value}" for key, value in labels.items())
    if not labels or re.search(r"[{$]", actual):
        return Agreement("unknown", actual or None, "the rule has no fixed severity or priority label")
    stated, levels = _level(text), {_level(value) for value in labels.values()}
    mapped = {_level(one) for name, given in priorities.items() if _level(name) == stated for one in given}
    if levels & {stated, *mapped}:
        return Agreement("pass", actual)
    scale = next((scale for scale in _SCALES if re.fullmatch(scale, stated)), "")
    if mapped or any(re.fullmatch(scale, level) for level in levels):
        return Agreement("fail", actual)
    return Agreement("unknown", actual, f"say which severity {text} stands for, in `runbooks.priorities`")


def _level(text: str) -> str:
    level = re.sub(r"[- _]", "", text.lower())
    return {"warn": "warning", "crit": "critical"}.get(level, level)


def _duration(seconds: float, rule: Rule, bounds: list[Bound]) -> Agreement:
    actual = f"for: {rule.for_s / 60:g}m" if rule.for_s % 60 == 0 else f"for: {rule.for_s:g}s"
    if same(seconds, rule.for_s):
        return Agreement("pass", actual)
    windows = [prometheus_seconds(one) or 0 for one in re.findall(r"(?:\[|offset )(\w+)", rule.expr)]
    ages = [one.number * one.factor for one in bounds if one.unit in ("s", None)]
    if not rule.for_s or any(same(seconds, one) or same(seconds, one + rule.for_s) for one in windows + ages):
        return Agreement(
            "unknown", actual, "the time may be a window or an age in the expression, and not `for`"
        )
    return Agreement("fail", actual)


def _threshold(stated: StatedThreshold, rule: Rule, bounds: list[Bound]) -> Agreement:
    for bound in bounds:
        if _matches(stated, bound):
            return Agreement("pass", _shown(bound))
    actual = " and ".join(map(_shown, bounds)) or None
    # Beside another comparison, one with zero only guards a division or selects series.
    deciding = [bound for bound in bounds if bound.number] or bounds
    if stated.unit == "s" and same(stated.value or 0, rule.for_s) and all(one.unit != "s" for one in bounds):
        return Agreement("pass", _duration(rule.for_s, rule, bounds).actual)
    if len(deciding) != 1 or deciding[0].direction in ("==", "!="):
        return Agreement("unknown", actual, "the rule has no single threshold")
    bound = deciding[0]
    if stated.direction and stated.direction[0] != bound.direction[0]:
        return Agreement("unknown", actual, "the document and the rule compare in opposite directions")
    if stated.unit != bound.unit and not (stated.unit is None and stated.direction and bound.number):
        return Agreement("unknown", actual, "the rule's unit does not show, or is another")
    return Agreement("fail", actual)


def _matches(stated: StatedThreshold, bound: Bound) -> bool:
    value, scaled = stated.value or 0, bound.number * bound.factor
    if stated.direction and stated.direction[0] != bound.direction[0]:
        # "Over 90% full" is "under 10% free".
        return stated.unit == bound.unit == "percent" and same(100 - value, scaled)
    if stated.unit is None:
        step = {(">=", ">"): -1, (">", ">="): 1}.get((stated.direction or "", bound.direction), 0)
        return same(value, bound.number) or same(value, scaled) or same(value + step, bound.number)
    if stated.unit == bound.unit:
        return any(same(value * by, scaled) for by in (_BINARY_BYTES if bound.unit == "bytes" else [1]))
    usual = {"percent": (1, 100), "s": (1, 0.001)}.get(stated.unit, (1,))
    # A rate of seconds is a share of time, as for CPU.
    may_be = bound.unit is None or (bound.unit, stated.unit) == ("per_s", "percent")
    return may_be and any(same(value, scaled * by) for by in usual)


def _shown(bound: Bound) -> str:
    plain = f"{bound.direction} {bound.number:.12g}"
    if bound.unit and bound.factor != 1:
        return f"{plain} ({bound.number * bound.factor:.12g}{_UNIT_TEXT[bound.unit]})"
    return plain + _UNIT_TEXT.get(bound.unit or "", "")
