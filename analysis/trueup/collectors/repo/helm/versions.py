"""Helm's constraints on a chart's version."""

import operator
import re

_TERM = re.compile(r"([<>!=]=?|[~^]>?)?\s*v?((?:\d{1,9}|[xX*])(?:\.(?:\d{1,9}|[xX*])){0,2})([-+][\w.+-]*)?")
_ORDER = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le, "!=": operator.ne}


def satisfies(version: str, constraint: str) -> bool:
    """`3.17` takes any 3.17.x, as `~3.17` does."""
    have = _numbers(version)
    constraint = re.sub(r"(?<!\S)(\S+) - (\S+)", r">=\1 <=\2", constraint[:200])
    ranges = (_TERM.findall(one) for one in constraint.split("||"))
    return any(
        terms and all(_meets(have, sign, _numbers(text)) for sign, text, _ in terms) for terms in ranges
    )


def is_near(version: str, constraint: str) -> bool:
    """It has the same major version, so it takes the same values."""
    return _numbers(version)[:1] == _numbers(constraint)[:1]


def is_exact(constraint: str) -> bool:
    return bool(re.fullmatch(r"=?v?\d+\.\d+\.\d+\S*", constraint))


def _numbers(text: str) -> tuple[int, ...]:
    found = re.search(r"\d{1,9}(?:\.\d{1,9}){0,2}", text)
    return tuple(map(int, found[0].split("."))) if found else ()


def _meets(have: tuple[int, ...], sign: str, wanted: tuple[int, ...]) -> bool:
    if sign in _ORDER:
        return bool(_ORDER[sign](have[: len(wanted)], wanted))
    fixed = {"~": 2, "^": 1 if wanted[:1] != (0,) else 2}.get(sign[:1], 3)
    return have >= wanted and have[: min(fixed, len(wanted))] == wanted[:fixed]
