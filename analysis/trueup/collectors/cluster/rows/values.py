"""Spell a value one way, and keep it only where it cannot be a secret."""

import json
import re
from decimal import ROUND_UP
from typing import Any

from trueup.redact import digest
from trueup.redact.names import is_harmless, may_be_secret
from trueup.units import KUBERNETES_SUFFIXES, kubernetes_amount

# One dash and many letters may be a letter and its value, as in `-phunter2`.
_FLAG = re.compile(r"--[A-Za-z][\w.-]{0,60}(?==|$)|-[A-Za-z]$|-[a-z][a-z._-]{0,60}(?==[^=])")
_LARGEST_FIRST = sorted(KUBERNETES_SUFFIXES.items(), key=lambda unit: -unit[1])


def spelled(value: Any) -> str:
    """`8080`, `"8080"` and `8080.0` are one value."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, dict | list):
        return json.dumps(value, sort_keys=True, default=str)
    return "" if value is None else str(value)


def quantity(value: Any) -> str:
    """The largest unit that leaves a whole number, rounded up to thousandths as the API server does."""
    if (amount := kubernetes_amount(text := spelled(value).strip())) is None:
        return text
    thousandths = int((amount * 1000).to_integral_value(ROUND_UP))
    for suffix, size in _LARGEST_FIRST:
        if thousandths and size >= 1 and thousandths % int(size * 1000) == 0:
            return f"{thousandths // int(size * 1000)}{suffix}"
    return f"{thousandths}m" if thousandths else "0"


def guarded(name: str, value: Any) -> str:
    """A number, duration or boolean under a harmless name; else a digest."""
    text = spelled(value)
    if not text:
        return '""'
    return text if is_harmless(name, text) else f"#{digest(name, text)}"


def command_line(words: list[Any]) -> str:
    """Flags keep their names, and each value is guarded under its flag."""
    shown, awaiting = [], ""
    for word in map(spelled, words):
        flag = None if may_be_secret(awaiting) else _FLAG.match(word)
        if flag is None:
            shown.append(guarded(awaiting, word))
        elif flag[0] == word:
            shown.append(word)
        else:
            shown.append(f"{flag[0]}={guarded(flag[0] if flag.end() > 2 else '', word[flag.end() + 1 :])}")
        awaiting = word if word.startswith("--") and _FLAG.fullmatch(word) else ""
    return " ".join(shown)
