"""Judge a relation such as `value >= 2 * reading`, units included. It is parsed here and never run."""

import functools
import math
import operator
import re
from collections.abc import KeysView, Mapping
from dataclasses import dataclass, replace

from trueup.parsers.amounts import BadJustification, parse_amount
from trueup.units import Quantity

MAX_LENGTH = 200
_TOKEN = re.compile(r"[0-9]+(?:\.[0-9]+)?(?: ?%| ?(?!and\b)[a-z]+)?|[a-z_]+|[<>=!]=|\S")
_COMPARE = {
    ">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt,
    "==": operator.eq, "=": operator.eq, "!=": operator.ne, "≥": operator.ge, "≤": operator.le,
}  # fmt: skip
_UNITS = ("s", "bytes", "percent")
_PLAIN, _PERCENT = (0, 0, 0), (0, 0, 1)


@dataclass(frozen=True)
class _Term:
    value: float
    # The power of each of `_UNITS`.
    powers: tuple[int, ...]
    literal: bool


def holds(relation: str, known: Mapping[str, Quantity]) -> bool:
    if len(relation) > MAX_LENGTH:
        raise BadJustification(f"the relation is over {MAX_LENGTH} characters long")
    return _Reader(relation, known).whole()


def worked_out(expression: str, known: Mapping[str, float]) -> float | None:
    """Of the catalogue, where every figure is a plain number. None where one is not known."""
    if not names_in(expression) <= known.keys():
        return None
    return _Reader(
        expression, {name: Quantity(known[name]) for name in names_in(expression)}, lenient=True
    ).amount()


def is_met(relation: str | None, known: Mapping[str, float]) -> bool | None:
    if relation is None or not names_in(relation) <= known.keys():
        return None
    return _is_met(relation, tuple(known[name] for name in names_in(relation)))


@functools.lru_cache(maxsize=2**14)
def _is_met(relation: str, numbers: tuple[float, ...]) -> bool:
    return _Reader(
        relation, dict(zip(names_in(relation), map(Quantity, numbers), strict=True)), lenient=True
    ).whole()


@functools.lru_cache(maxsize=1024)
def names_in(expression: str) -> KeysView[str]:
    """In the order of their first use."""
    return dict.fromkeys(word for word in re.findall(r"[a-z_]+", expression) if word != "and").keys()


class _Reader:
    def __init__(self, relation: str, known: Mapping[str, Quantity], *, lenient: bool = False) -> None:
        self._lenient = lenient
        self._tokens: list[str] = _TOKEN.findall(relation.lower())[::-1]
        self._known = known

    def whole(self) -> bool:
        verdicts = self._comparisons()
        while self._take("and"):
            verdicts += self._comparisons()
        if self._tokens:
            raise BadJustification(f"`{self._tokens[-1]}` is out of place")
        return all(verdicts)

    def amount(self) -> float:
        return self._sum().value

    def _take(self, *wanted: str) -> str | None:
        return self._tokens.pop() if self._tokens and self._tokens[-1] in wanted else None

    def _comparisons(self) -> list[bool]:
        verdicts, left = [], self._sum()
        while sign := self._take(*_COMPARE):
            right = self._sum()
            _common_powers(left, right)
            # 3 * 0.1 must not exceed 0.3.
            other = left.value if math.isclose(left.value, right.value) else right.value
            verdicts.append(_COMPARE[sign](left.value, other))
            left = right
        if not verdicts:
            raise BadJustification("it compares nothing; write it like `value >= 2 * reading`")
        return verdicts

    def _sum(self) -> _Term:
        left = self._product()
        while sign := self._take("+", "-"):
            right = self._product()
            total = left.value + (right.value if sign == "+" else -right.value)
            left = _Term(total, _common_powers(left, right), left.literal and right.literal)
        return left

    def _product(self) -> _Term:
        left = self._atom()
        while sign := self._take("*", "/"):
            right, power = self._atom(), 1 if sign == "*" else -1
            if sign == "/" and right.value == 0:
                if self._lenient:
                    # No comparison holds of it.
                    left = replace(left, value=math.nan)
                    continue
                raise BadJustification("it divides by zero")
            left = _Term(
                left.value * right.value if sign == "*" else left.value / right.value,
                tuple(ours + power * theirs for ours, theirs in zip(left.powers, right.powers, strict=True)),
                left.literal and right.literal,
            )
        return left

    def _atom(self) -> _Term:
        if not self._tokens:
            raise BadJustification("it ends too soon")
        token = self._tokens.pop()
        if token == "(":
            inner = self._sum()
            if not self._take(")"):
                raise BadJustification("a bracket is not closed")
            return inner
        literal = token[0].isdigit()
        if not literal and token not in self._known:
            raise BadJustification(f"`{token}` is not known here; there is {', '.join(self._known)}")
        amount = parse_amount(token) if literal else self._known[token]
        if literal and token[-1].isalpha() and not amount.unit:
            raise BadJustification(f"`{token}` has no known unit; multiply with `*`")
        return _Term(amount.value, tuple(int(amount.unit == unit) for unit in _UNITS), literal)


def _common_powers(left: _Term, right: _Term) -> tuple[int, ...]:
    for one, other in ((left, right), (right, left)):
        # Against a time, a bare 500 could be seconds or milliseconds. Zero and percentages are clear.
        if one.literal and one.powers == _PLAIN and (one.value == 0 or other.powers == _PERCENT):
            return other.powers
    if left.powers != right.powers:
        raise BadJustification(
            'the units do not agree; state the missing one, as in `value * 1ms` or `unit = "s"`'
        )
    return left.powers
