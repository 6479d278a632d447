"""Alertmanager's label matchers, and the regular expressions that it shares with Prometheus."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import Any

import re2

from trueup.parsers.selectors import Matcher

_BETWEEN_COMMAS = re.compile(r'(?:[^,"\\]|\\.|"(?:[^"\\]|\\.)*+"?|\\$)++', re.DOTALL)
_MATCHER = re.compile(r'("(?:[^"\\]|\\.)*+"|[^\s=!~"]++)\s*+(=~|=|!=|!~)\s*+(.*)', re.DOTALL)
_VALUE = re.compile(r'"((?:[^"\\]|\\.)*+)"|((?:[^"\\]|\\.|\\$)*+)', re.DOTALL)
_ESCAPES = {"n": "\n", '"': '"', "\\": "\\"}


def parse_matchers(text: str) -> list[Matcher]:
    """Read `{a="b",c=~d}`, where braces and quotes are optional. Raises `ValueError`."""
    matchers = []
    for part in _BETWEEN_COMMAS.findall(text.removeprefix("{").removesuffix("}")):
        if not part.strip():
            continue
        if not (found := _MATCHER.fullmatch(part.strip())):
            raise ValueError("a matcher is not of the form label=value")
        matchers.append(Matcher(_unquoted(found[1]), found[2], _unquoted(found[3])))
    return matchers


def _unquoted(text: str) -> str:
    if not (found := _VALUE.fullmatch(text)):
        raise ValueError("a matcher has a stray double quote")
    return re.sub(r"\\(.)", lambda one: _ESCAPES.get(one[1], one[0]), found[1] or found[2] or "")


@lru_cache(maxsize=4096)
def _compiled(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    with suppress(re2.error):
        return re2.compile(pattern, options)


def matches_whole(pattern: str, value: str) -> bool | None:
    """None if the pattern is not valid."""
    compiled = _compiled(pattern)
    return None if compiled is None else compiled.fullmatch(value) is not None


def accepts(matcher: Matcher, value: str) -> bool | None:
    """A label that is absent has the value ""."""
    fits = value == matcher.value if matcher.op in ("=", "!=") else matches_whole(matcher.value, value)
    return None if fits is None else fits == matcher.positive
